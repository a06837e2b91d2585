import { setImmediate } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { sharedAccount } from '../../../src/server/auth/accounts.js';
import { openLocalBackend } from '../../../src/server/local-backend.js';
import { listen } from '../../../src/server/protocol/listener.js';
import { textRows } from '../../../src/server/protocol/wire/replies.js';
import { writeShop } from '../shop.js';

export async function serve(backend, options = {}) {
  const log = [];
  const defaults = { accounts: sharedAccount(undefined), log: (entry) => log.push(entry) };
  const listener = await listen({ ...defaults, ...options, backend, host: '127.0.0.1', port: 0 });
  onTestFinished(() => listener.close({ drainTimeout: 0 }));
  return { address: { host: listener.host, port: listener.port }, listener, log };
}

export async function serveShop(options = {}) {
  const backend = openLocalBackend({ tables: (await writeShop()).tables, cache: false });
  onTestFinished(() => backend.close());
  return serve(backend, options);
}

const FIELDS = [{ name: 'a', oid: 25, size: -1, modifier: -1 }];
const SMALL = textRows([['x']]);
const LARGE = textRows([['x'.repeat(2 ** 16)]]);

/** A backend whose queries are `endless`, `held` until the test lets go, `broken`, `large` or else one small row. */
export function scriptedBackend() {
  const runs = [];
  async function* batchesOf(run) {
    if (run.sql === 'held') await new Promise((release) => (run.release = release));
    do {
      await setImmediate();
      run.batches++;
      yield run.sql === 'endless' || run.sql === 'large' ? LARGE : SMALL;
    } while (run.sql === 'endless');
  }
  return {
    runs,
    start: async () => ({ initial: 'UTC', known: ['UTC'] }),
    describe: async ({ parameterOids }) => ({ parameterOids, fields: FIELDS }),
    async execute({ sql }, client, signal) {
      if (sql === 'broken') throw new TypeError('at /secret/path');
      const run = { sql, client, signal, batches: 0 };
      runs.push(run);
      return { fields: FIELDS, read: { files: 0, bytes: 0 }, assignments: [], batches: batchesOf(run) };
    },
  };
}
