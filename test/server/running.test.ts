/** A server's query starts before its files are checked, and runs on while its client reads. */
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DuckDbEngine } from '../../src/engines/duckdb/engine.js';
import { jobOf } from '../../src/engines/engine.js';
import { mostRowsOf } from '../../src/engines/row-bound.js';
import { makeLake, writeFile, writeParquet } from '../support/fixtures.js';
import { open } from '../support/open.js';
import { served } from './served.js';

const idsFrom = (first: number, count: number) => `SELECT ${first} + range::INT AS id FROM range(${count})`;

/** Gives the signal of each job that DuckDB gets, and makes a change just before the first reads its files. */
function watchEngine(change?: () => Promise<void>) {
  const { run, stream } = DuckDbEngine.prototype;
  const spies = { run: vi.spyOn(DuckDbEngine.prototype, 'run'), stream: vi.spyOn(DuckDbEngine.prototype, 'stream') };
  onTestFinished(() => Object.values(spies).forEach((spy) => spy.mockRestore()));
  const signals: (AbortSignal | undefined)[] = [];
  const begin = async (signal?: AbortSignal) => {
    if (signals.push(signal) === 1) await change?.();
  };
  spies.run.mockImplementation(async function (this: DuckDbEngine, job, signal) {
    await begin(signal);
    return run.call(this, job, signal);
  });
  spies.stream.mockImplementation(async function* (this: DuckDbEngine, job, signal) {
    await begin(signal);
    yield* stream.call(this, job, signal);
  });
  return signals;
}

async function servedFile(count: number, options = {}) {
  const root = await makeLake({ 'a.parquet': idsFrom(0, count) });
  const { logIn } = await served({ tables: { t: root }, ...options });
  return { path: join(root, 'a.parquet'), ...(await logIn()) };
}

describe('a file that changes', () => {
  test.each([
    ['fetched at once', 100, {}],
    ['streamed in one batch', 100, { maxResultBytes: 1e6 }],
    ['streamed in many', 20_000, {}],
  ])('before the first row starts a query again that is %s', async (_, count, options) => {
    const { path, rows } = await servedFile(count, options);
    // The old footer proves the filter true, so the first plan has none.
    const signals = watchEngine(() => writeParquet(path, idsFrom(-7, count + 10)));
    const found = await rows('SELECT id FROM t WHERE id >= 0');
    expect(found).toEqual(Array.from({ length: count + 3 }, (_, id) => [id]));
    expect(signals[0]?.aborted).toBe(true);
  });

  test('after the first row fails the query', async () => {
    const { path, rows, failure } = await servedFile(20_000);
    await rows('BEGIN');
    await rows('DECLARE c CURSOR FOR SELECT id FROM t');
    expect(await rows('FETCH 1 FROM c')).toEqual([[0]]);
    await writeParquet(path, idsFrom(5, 30_000));
    expect(await failure('FETCH ALL FROM c')).toMatchObject({ code: '58030' });
  });
});

test.each(['CLOSE c', 'ROLLBACK', 'leaving'])('a query that has started is stopped by %s', async (how) => {
  const { client, rows } = await (await served()).logIn();
  const signals = watchEngine();
  await rows('BEGIN');
  await rows('DECLARE c CURSOR FOR FROM range(1000000000000)');
  await rows('FETCH 1 FROM c');
  expect(signals.map((signal) => signal?.aborted)).toEqual([false]);
  await (how === 'leaving' ? client.end() : rows(how));
  await vi.waitFor(() => expect(signals[0]?.aborted).toBe(true), 30_000);
});

test('the engines of every zone are closed with the server', async () => {
  const { server, logIn } = await served();
  const { rows } = await logIn();
  const [opened, closed] = [vi.spyOn(DuckDbEngine.prototype, 'inZone'), vi.spyOn(DuckDbEngine.prototype, 'close')];
  onTestFinished(() => [opened, closed].forEach((spy) => spy.mockRestore()));
  const zones = Intl.supportedValuesOf('timeZone').filter((zone) => zone.startsWith('Europe/'));
  for (const zone of zones.slice(0, 20)) {
    await rows(`SET TimeZone = '${zone}'`);
    await rows('FROM range(1)');
  }
  await server.close({ drainTimeout: 0 });
  expect([opened.mock.calls.length, closed.mock.calls.length]).toEqual([20, 21]);
});

test.each<[string, number]>([
  ['FROM t', 30],
  ['FROM t WHERE id >= 100', 20],
  ['FROM t WHERE id < 0', 0],
  ['FROM t LIMIT 3 OFFSET 9', 3],
  ['FROM range(100000) ORDER BY hash(range) LIMIT 4', 4],
  ['FROM t ORDER BY id OFFSET 2', 30],
  ['SELECT sum(id) FROM t WHERE id % 2 = 5', 1],
  ['SELECT id, count(*) FROM t GROUP BY ROLLUP (id)', 60],
  ['SELECT sum(id) FROM t GROUP BY GROUPING SETS ((), ())', 2],
  ['SELECT id, rank() OVER (ORDER BY id), (SELECT sum(id) FROM t) FROM t', 30],
  ['FROM t UNION ALL FROM t UNION ALL VALUES (1), (2)', 62],
  ['SELECT unnest([id, id, id]) FROM t', Infinity],
  ['FROM t a, t b', Infinity],
  ['FROM csv', Infinity],
  ['WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 50) FROM r', Infinity],
])('%s has at most %d rows', async (sql, bound) => {
  const root = await makeLake({ 't/a.parquet': idsFrom(0, 10), 't/b.parquet': idsFrom(100, 20) });
  writeFile(join(root, 'a.csv'), 'id\n1\n2\n');
  const session = await open({ tables: { t: join(root, 't'), csv: join(root, 'a.csv') } });
  expect(mostRowsOf(jobOf((await session.plan(sql)).plan))).toBe(bound);
  expect((await session.query(sql)).rows.length).toBeLessThanOrEqual(bound);
});
