import { expect, onTestFinished, test } from 'vitest';
import { ServerError } from '../../src/server/errors.js';
import { isolatedBackend } from '../../src/server/isolation/isolated-backend.js';
import { openLocalBackend } from '../../src/server/local-backend.js';
import { DEEP_JSON, ENDLESS, mischief } from '../session/isolation/support.js';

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
  expect(await isolated.timeZones()).toEqual(await local.timeZones());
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
