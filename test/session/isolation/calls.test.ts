import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { connect, CoppiceError } from '../../../src/node/index.js';
import { makeLake, UNSUPPORTED, writeParquet } from '../../support/fixtures.js';
import { open, rowsOf } from '../../support/open.js';
import { CREDENTIALS, openS3 } from '../../support/s3.js';
import { collect, distUrl, mischief, moduleOf, pidOf } from './support.js';

const lake = () =>
  makeLake({
    'k=1/a.parquet': 'SELECT range AS id FROM range(5000)',
    'k=2/a.parquet': 'SELECT range AS id FROM range(5000, 5010)',
  });

const EVERY_TYPE = `
  SELECT NULL, true, 1::TINYINT, 7::BIGINT, '${2n ** 127n - 1n}'::HUGEINT, '${-(10n ** 40n)}'::BIGNUM, '-0.0'::DOUBLE,
    'nan'::FLOAT, 1.50, chr(65279) || 'é' || chr(0), 'a\\xFF'::BLOB, DATE '2023-03-22', '24:00:00'::TIME,
    '10:00:00+02'::TIMETZ, '2023-03-22 10:00:00.123456789'::TIMESTAMP_NS, '2023-03-22 10:00:00+02'::TIMESTAMPTZ,
    INTERVAL '14 months', '00000000-0000-0000-0000-00000000000a'::UUID, '001'::BIT, 'b'::ENUM('a', 'b'), '{"a":1}'::JSON,
    [1, NULL], array_value('x', NULL), {"__proto__": id}, (1, 'x'), MAP {id: [id]}, union_value(u := id), id::VARIANT
  FROM t ORDER BY id`;

test('each call gives what it gives without isolation', async () => {
  const options = { tables: { t: await lake() }, ddl: 'GRANT SELECT ON t TO ann;', timeZone: 'Asia/Tokyo' };
  const [plain, isolated] = [await open(options), await open({ ...options, isolate: true })];
  const folder = await makeLake();
  const sql = 'SELECT count(*) AS n, sum(id) FROM t WHERE hash(k) <> 0 AND id > $1';
  const params = [10];
  const failure = (error) => [error instanceof CoppiceError, error.code, error.message, error.position];
  const planned = (query) => [
    [query.columns, query.scans, query.hints, query.views, query.lineage(), query.toSql(), query.toSql('duckdb')],
    [query.explain(), query.explain({ partitions: true, estimates: false, views: true }), query.explainJson()],
  ];
  const calls = [
    async (session) => (await session.query(EVERY_TYPE)).rows,
    (session) => collect(session.stream(EVERY_TYPE)),
    (session) => collect(session.stream('FROM t WHERE id < 0')),
    (session) => session.query(sql, { params }).then((r) => [r.columns, r.scans, r.hints, r.objects(), r.toJSON()]),
    (session) => session.cursor(sql, { params }).then(async (c) => [c.columns, c.scans, await collect(c.batches)]),
    (session) => session.query('SELECT $1, $2', { params: [new Date(0), Buffer.from('a')] }).then((r) => r.rows),
    (session) => session.plan(sql, { params }).then(planned),
    (session) => session.plan(sql, { params, optimize: false }).then(planned),
    (session) => session.prepare(sql).then(async (s) => [s.parameters, s.columns, (await s.query({ params })).rows]),
    (session) => session.profile(sql, { params }).then((p) => [p.scans, p.explainJson().actual.rows, planned(p.query)]),
    (session) => session.verify('SELECT max(id) FROM t').then((v) => [v.isSame, v.result.objects()]),
    (session) => session.save('FROM t', join(folder, 'out'), { partitionBy: ['k'], overwrite: true }),
    (session) => session.checkOutput('FROM t', join(options.tables.t, 'x.parquet')).catch(failure),
    (session) => session.describe(),
    (session) => session.partitions('t', { where: 'k = 2', columns: ['id'] }),
    (session) => session.versions('t').catch(failure),
    (session) => session.suggest({ bad: 'FROM nothing' }),
    (session) => session.skippedStatements(),
    (session) => session.query('SELECT\n  nope FROM t').catch(failure),
    (session) => collect(session.stream("SELECT (id || 'x')::INT FROM t WHERE id = 1")).catch(failure),
    (session) => session.query('SELECT 1', { timeout: -1 }).catch(failure),
    (session) => session.query('SELECT 1', { signal: AbortSignal.abort() }).catch(failure),
    (session) => session.close().then(() => session.query('SELECT 1').catch(failure)),
  ];
  for (const call of calls) expect(await call(isolated), String(call)).toEqual(await call(plain));
});

test('views, the time zone, statistics and a refresh hold in every child, and in a replacement', async () => {
  const root = await lake();
  const isolate = { processes: 2, module: await mischief() };
  const session = await open({ tables: { t: root }, freshness: 'snapshot', isolate });
  const inBoth = (sql) => Promise.all([rowsOf(session, sql), rowsOf(session, sql)]);
  const counts = await inBoth('SELECT pid(0), count(*) FROM t');
  expect(counts[0][0][0]).not.toBe(counts[1][0][0]);

  await writeParquet(join(root, 'k=3/a.parquet'), 'SELECT 9999::BIGINT AS id');
  await session.refresh();
  await Promise.all([
    session.execute('CREATE VIEW a AS SELECT 1 AS id'),
    session.execute('CREATE VIEW b (n) AS SELECT max(id) FROM a'),
    session.execute('CREATE OR REPLACE VIEW A AS FROM t'),
    session.execute('CREATE VIEW IF NOT EXISTS a AS SELECT 2 AS id'),
    session.execute('CREATE VIEW gone AS SELECT 3'),
    session.execute('DROP VIEW gone'),
    session.execute("SET TimeZone = 'asia/tokyo'"),
    expect(session.execute('CREATE OR REPLACE VIEW a AS FROM nothing')).rejects.toMatchObject({ code: 'bind' }),
    expect(session.execute('CREATE TEMP TABLE x AS SELECT 1')).rejects.toMatchObject({ code: 'unsupported' }),
  ]);
  const statement = await session.prepare(`SELECT n, '2020-01-01 00:00:00+00'::TIMESTAMPTZ FROM b`);
  const explain = 'EXPLAIN SELECT id % 7 FROM t WHERE id % 2 = 0 GROUP BY id';
  await session.analyze();
  const [analyzed] = await inBoth(explain);

  const check = async () => {
    const results = await Promise.all([statement.query(), statement.query()]);
    expect(results.map(({ rows }) => rows)).toEqual(Array(2).fill([[9999n, '2020-01-01 09:00:00+09']]));
    expect(await inBoth(explain)).toEqual([analyzed, analyzed]);
    await expect(session.query('FROM gone')).rejects.toMatchObject({ code: 'bind' });
  };
  await check();
  await expect(session.query('SELECT crash(0)')).rejects.toMatchObject({ code: 'engine' });
  await check();
});

test('callbacks run in the caller', async () => {
  const root = await lake();
  const s3 = await openS3();
  s3.upload(root, 'remote');
  const credentials = vi.fn(async () => CREDENTIALS);
  const [onProgress, onFetch, onBuilt, aborted] = [vi.fn(), vi.fn(), vi.fn(), vi.fn()];
  const lookUp = async (name, { signal }) => {
    if (name === 'broken') throw new Error('no answer');
    if (name === 'slow') return new Promise(() => signal.addEventListener('abort', aborted));
    return name === 'remote' ? { path: `s3://${s3.bucket}/remote`, s3: { ...s3.options, credentials } } : undefined;
  };
  const ddl = 'CREATE MATERIALIZED VIEW sums AS SELECT k, sum(id) AS total FROM t GROUP BY k';
  const store = await makeLake();
  const session = await open({ tables: { t: root }, ddl, store, lookUp, onProgress, onFetch, isolate: true });

  expect(await rowsOf(session, 'SELECT sum(id) FROM remote WHERE k = 2')).toEqual([['50045']]);
  for (const callback of [credentials, onProgress, onFetch]) expect(callback).toHaveBeenCalled();
  await expect(session.query('FROM broken')).rejects.toThrow('Cannot look up "broken": no answer');
  expect(await session.materialize({ onProgress: onBuilt })).toMatchObject([{ name: 'sums' }]);
  expect(onBuilt).toHaveBeenLastCalledWith({ name: 'sums', done: 2, total: 2 });
  expect(await session.stored()).toMatchObject([{ name: 'sums' }]);
  await expect(session.query('FROM slow', { timeout: 500 })).rejects.toMatchObject({ code: 'cancelled' });
  await vi.waitFor(() => expect(aborted).toHaveBeenCalled());
});

test('rules come from a module, and get a context of plain data', async () => {
  const module = await moduleOf(`
    import { logicalScan, filter } from '${distUrl('index.js')}';
    export default { rules: [{ order: 'bottom-up', repeat: 'once', name: 'Hide', rules: [
      logicalScan().thenApply(({ root, context, parseExpression }) =>
        filter([parseExpression('id < ' + context.limits.get('id'), root)], root)).toRule('Hide'),
    ] }] };`);
  const session = await open({ tables: { t: await lake() }, isolate: { module } });
  const count = (context) => session.query('SELECT count(*) FROM t', { context });
  expect((await count({ limits: new Map([['id', 3]]) })).rows).toEqual([[3n]]);
  await expect(count({ user: new (class User {})() })).rejects.toThrow('context.user is an instance of a class');
  await expect(count({ mayRead: () => true })).rejects.toThrow('context.mayRead is a function');

  const query = await session.plan('SELECT 1');
  expect(() => query.plan).toThrow(expect.objectContaining({ code: 'unsupported' }));
  await expect(session.query('SELECT 1', { onStep() {} })).rejects.toMatchObject({ code: 'unsupported' });
});

test.each([
  [{ functions: [{ name: 'f' }] }, 'give its path in `isolate: { module }`'],
  [{ onStep() {} }, 'onStep is not supported'],
  [{ timeZone: 'Mars/Olympus' }, 'There is no time zone "Mars/Olympus"'],
  [{ isolate: { processes: 0 } }, 'processes must be a whole number'],
  [{ isolate: { modul: 'rules.js' } }, 'isolate has no option "modul"'],
  [{ isolate: { module: 'missing.js' } }, 'Cannot load'],
])('connect refuses %o', async (options, message) => {
  await expect(connect({ isolate: true, ...options })).rejects.toThrow(message);
});

test.each(['export const rules = [];', 'export default { rule: [] };'])(
  'connect refuses the module %s',
  async (code) => {
    await expect(connect({ isolate: { module: await moduleOf(code) } })).rejects.toThrow(
      'must be an object with any of',
    );
  },
);

test('queries one after another stay in one child, also with fallback', async () => {
  const session = await open({ fallback: true, isolate: { module: await mischief() } });
  const first = await pidOf(session);
  const sql = `SELECT 1 ${UNSUPPORTED}`;
  expect(await session.query(sql)).toMatchObject({ rows: [[1]], fallback: expect.any(String) });
  expect(await collect(session.stream('FROM range(10000)'))).toHaveLength(10000);
  expect(await pidOf(session)).toBe(first);
});
