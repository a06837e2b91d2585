import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { Pool } from '../../../src/session/isolation/pool/pool.js';
import { distUrl, moduleOf } from './support.js';

const SERVICE = `
  import { serveParent } from '${distUrl('session/isolation/pool/serve-parent.js')}';
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => ({ inner }), 0);
  let [failedSignal, hasCursor] = [undefined, false];
  const methods = {
    pid: async () => ({ head: process.pid }),
    nestedHead: async (depth) => ({ head: nested(depth) }),
    nestedBatch: async (depth) => ({ head: 0, batches: [nested(depth)] }),
    fail: async (_, signal) => { failedSignal = signal; throw new Error('failed'); },
    wasAborted: async () => ({ head: failedSignal.aborted }),
    cursor: async () => { hasCursor = true; return { head: 0, batches: [1, 2, 3, 4, 5] }; },
    crashBesideCursor: async () => (hasCursor ? process.exit(1) : { head: 'alone' }),
  };
  serveParent(async () => ({ methods, close: async () => undefined }));`;

async function openPool() {
  const pool = new Pool({ entry: pathToFileURL(await moduleOf(SERVICE)), setup: {}, processes: 1, heapBytes: 200e6 });
  onTestFinished(() => pool.close());
  const ask = async (method: string, input?: unknown) => (await pool.call(method, input)).head;
  return { pool, ask };
}

test('an answer that cannot be written fails its call, and the child goes on', async () => {
  const { ask } = await openPool();
  const pid = await ask('pid');
  for (const method of ['nestedHead', 'nestedBatch'])
    await expect(ask(method, 100_000)).rejects.toMatchObject({
      code: 'engine',
      message: expect.stringContaining('cannot be sent'),
    });
  expect(await ask('pid')).toBe(pid);
});

test('an answer that can be written but not read does not end the parent', async () => {
  const { ask } = await openPool();
  // Where that range of depths lies depends on the version of Node.
  for (const depth of [2000, 2600, 3200, 4000]) {
    const outcome = ask('nestedHead', depth).then(
      () => 'sent',
      ({ code }) => code,
    );
    expect(await ask('nestedHead', 1)).toEqual({ inner: 0 });
    expect(['sent', 'engine']).toContain(await outcome);
  }
});

test('a call that fails in its child stops what it had started', async () => {
  const { ask } = await openPool();
  await expect(ask('fail')).rejects.toThrow('failed');
  expect(await ask('wasAborted')).toBe(true);
});

test('a call is not blamed for a crash beside a waiting cursor', async () => {
  const { pool, ask } = await openPool();
  const { batches } = await pool.stream('cursor', undefined, {});
  const reader = batches[Symbol.asyncIterator]();
  await reader.next();
  // Once this is answered, the cursor has sent all that it may.
  await ask('pid');
  expect(await ask('crashBesideCursor')).toBe('alone');
  await reader.return?.();
});
