// One large file of sales and two dimensions, on which no filter can skip anything.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDuckDb } from './support.js';

const draw = (salt, count) => `(hash(i + ${salt}e9::BIGINT) % ${count})::INT`;
const TABLES = {
  sales: `SELECT i AS id, DATE '2022-01-01' + ${draw(1, 1000)} AS day, ${draw(2, 300_000)} AS customer, ${draw(3, 2000)} AS shop,
      ['open', 'paid', 'paid', 'paid', 'sent', 'sent', 'returned'][1 + ${draw(4, 7)}] AS state, ${draw(5, 50_000)} AS cents,
      'Browser/' || ${draw(6, 60)} || '.0 (System ' || ${draw(7, 12)} || '; rv:' || ${draw(8, 3)} || ')' AS agent,
      '{"coupon": "C' || ${draw(9, 50)} || '", "gift": ' || ${draw(10, 2)} || '}' AS extras
    FROM range(8000000) r(i)`,
  shops: `SELECT i::INT AS shop, 'Town ' || i % 300 AS town, 'Region ' || i % 12 AS region FROM range(2000) r(i)`,
  customers: `SELECT i::INT AS customer, 'Customer ' || i AS name, ${draw(1, 300_000)} AS partner FROM range(300000) r(i)`,
};

/** The tables' paths, and a plain DuckDB with a view of each. The files go when the process ends. */
export async function writeSales() {
  const root = mkdtempSync(join(tmpdir(), 'coppice-bench-'));
  process.on('exit', () => rmSync(root, { recursive: true }));
  const db = await openDuckDb('SET parquet_metadata_cache = true');
  const tables = {};
  for (const [name, sql] of Object.entries(TABLES)) {
    tables[name] = join(root, `${name}.parquet`);
    await db.run(`COPY (${sql}) TO '${tables[name]}'; CREATE VIEW ${name} AS FROM '${tables[name]}'`);
  }
  return { tables, db };
}
