// node --expose-gc bench/load.js: memory over 10,000 queries in one session, 100 at a time, while files are added.
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '../dist/node/index.js';
import { milliseconds, openDuckDb, times } from './support.js';

const [KEYS, CLIENTS, WARM_UP, QUERIES] = [100, 100, 2000, 10_000];
const root = mkdtempSync(join(tmpdir(), 'coppice-bench-'));
const duckdb = await openDuckDb();
await duckdb.run(
  `COPY (SELECT range % ${KEYS} AS k, range AS n FROM range(100000)) TO '${root}' (FORMAT parquet, PARTITION_BY k)`,
);
duckdb.close();
const session = await connect({ tables: { t: root }, cache: false, timeout: 600_000 });
const { signal } = new AbortController();

let added = 0;
function addFile() {
  const draft = join(root, '.draft');
  mkdirSync(draft);
  copyFileSync(join(root, 'k=0', readdirSync(join(root, 'k=0'))[0]), join(draft, 'data.parquet'));
  renameSync(draft, join(root, `k=${KEYS + added++}`));
}

/** Every query has a text of its own, and its answer is checked. */
async function serve(count, clients) {
  let next = 0;
  async function client() {
    for (let i = next++; i < count; i = next++) {
      if (i % 500 === 0) addFile();
      const { rows } = await session.query(`SELECT min(n) + ${i} FROM t WHERE k = ${i % KEYS}`, { signal });
      if (rows[0][0] !== BigInt((i % KEYS) + i)) throw new Error(`Query ${i} gave ${rows}`);
    }
  }
  const time = await milliseconds(() => Promise.all(Array.from({ length: clients }, client)));
  globalThis.gc();
  return { ...process.memoryUsage(), perQuery: time / count };
}

const warm = await serve(WARM_UP, CLIENTS);
const loaded = await serve(QUERIES, CLIENTS);
const alone = await serve(WARM_UP, 1);
console.log(
  `After ${QUERIES} more queries: heap ${times(loaded.heapUsed / warm.heapUsed)}, resident ${times(loaded.rss / warm.rss)}`,
);
console.log(`Queries a second, ${CLIENTS} clients over one: ${times(alone.perQuery / loaded.perQuery)}`);
await session.close();
rmSync(root, { recursive: true });
