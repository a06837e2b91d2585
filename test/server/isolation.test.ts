import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ServerError } from '../../src/server/errors.js';
import { isolatedBackend } from '../../src/server/isolation/isolated-backend.js';
import { openLocalBackend } from '../../src/server/local-backend.js';
import { DEEP_JSON, ENDLESS, mischief } from '../session/isolation/support.js';
import { duckdb, makeLake } from '../support/fixtures.js';
import { icebergTable } from '../support/iceberg.js';
import { openS3 } from '../support/s3.js';
import { served } from './served.js';

const CLIENT = { user: 'ann', database: 'lake', processId: 1, settings: {}, timeZone: 'UTC', access: {} };
const NEVER = new AbortController().signal;

async function run(backend, sql, { values = [], signal = NEVER } = {}) {
  const described = values.length > 0 ? await backend.describe({ sql, parameterOids: [] }, CLIENT, signal) : undefined;
  const execution = { sql, described, values, output: { kind: 'rows', formats: [] } };
  const { batches, ...head } = await backend.execute(execution, CLIENT, signal);
  const rows = [];
  for await (const { bytes, ends } of batches) rows.push([Buffer.from(bytes).toString('hex'), [...ends]]);
  return { described, head, rows };
}

async function openIsolated(options = {}) {
  const backend = await isolatedBackend({ cache: false, ...options });
  onTestFinished(() => backend.close());
  return backend;
}

test('rows and errors are those of the local backend', async () => {
  const [local, isolated] = [openLocalBackend({ cache: false }), await openIsolated()];
  onTestFinished(() => local.close());
  expect(await isolated.start()).toEqual(await local.start());
  const sql = 'SELECT range, range::TEXT FROM range(10000) WHERE range > $1';
  const values = [{ format: 'text', bytes: Buffer.from('7') }];
  expect(await run(isolated, sql, { values })).toEqual(await run(local, sql, { values }));

  const failure = (error) => [error instanceof ServerError, error.sqlState, error.message, error.details];
  for (const wrong of ['SELECT nope', "SELECT (range || 'x')::INT FROM range(1)"])
    expect(await run(isolated, wrong).catch(failure)).toEqual(await run(local, wrong).catch(failure));
});

test('a crash, a full heap, a timeout and a cancellation each have their SQLSTATE', async () => {
  const backend = await openIsolated({ isolate: { module: await mischief(), heapBytes: 100e6 } });
  await expect(run(backend, DEEP_JSON)).rejects.toMatchObject({ sqlState: 'XX000' });
  await expect(run(backend, 'SELECT swell(0)')).rejects.toMatchObject({ sqlState: '53200' });
  await expect(run(backend, ENDLESS, { signal: AbortSignal.timeout(300) })).rejects.toMatchObject({
    sqlState: '57014',
  });
  expect((await run(backend, 'SELECT 1')).rows).toHaveLength(1);

  const timed = await openIsolated({ timeout: 1000, isolate: { module: await mischief() } });
  await expect(run(timed, 'SELECT spin(0)')).rejects.toMatchObject({ sqlState: '57014' });
});

test('a bad option fails at the start', async () => {
  await expect(isolatedBackend({ threads: 0 })).rejects.toMatchObject({ code: 'bind' });
});

test('several children share S3, an Iceberg table and a DuckDB file', async () => {
  const ids = 'SELECT range::INT AS id FROM range(10000)';
  const [s3, iceberg, folder] = [await openS3(), await icebergTable({ id: 'int' }), await makeLake()];
  await iceberg.append(ids);
  const database = join(folder, 'shop.duckdb');
  await duckdb(`ATTACH '${database}' AS shop; CREATE TABLE shop.stored AS ${ids}; DETACH shop`);
  const { logIn } = await served({
    tables: { remote: s3.upload(await makeLake({ 'a.parquet': ids, 'b.parquet': ids }), 'remote'), ice: iceberg.root },
    database,
    s3: s3.options,
    cache: join(folder, 'cache'),
    isolate: { processes: 3, module: await mischief() },
  });
  const clients = await Promise.all(Array.from({ length: 6 }, () => logIn()));
  const sql = 'SELECT pid(0), sum(id)::INT FROM remote JOIN ice USING (id) JOIN stored USING (id)';
  const answers = (await Promise.all(clients.map(({ rows }) => rows(sql)))).flat();
  expect(answers.map(([, total]) => total)).toEqual(clients.map(() => 99_990_000));
  expect(new Set(answers.map(([pid]) => pid)).size).toBeGreaterThan(1);
});
