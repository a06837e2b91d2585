// The 99 queries of TPC-DS at scale 1, after `analyze` and with their planning, against DuckDB alone on the same files.
// Data and queries come from the generator in conda-forge's DuckDB 1.1.3. These are not official TPC results.
import { strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { connect } from '../dist/node/index.js';
import { condaEnvironment } from '../scripts/conda.js';
import { geomean, openDuckDb, race, times } from './support.js';

const GENERATE = `
import duckdb, json, sys
db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.execute("SET enable_progress_bar = false; CALL dsdgen(sf = 1)")
db.execute(f"EXPORT DATABASE '{sys.argv[1]}' (FORMAT parquet)")
print(json.dumps(db.execute("FROM tpcds_queries()").fetchall()))`;

const root = mkdtempSync(join(tmpdir(), 'coppice-bench-'));
process.on('exit', () => rmSync(root, { recursive: true }));
const python = join(condaEnvironment('python-duckdb=1.1.3'), 'bin', 'python');
const queries = JSON.parse(execFileSync(python, ['-c', GENERATE, root], { encoding: 'utf8' }));
const files = readdirSync(root).filter((file) => file.endsWith('.parquet'));
const tables = Object.fromEntries(files.map((file) => [basename(file, '.parquet'), join(root, file)]));

const views = Object.entries(tables).map(([name, path]) => `CREATE VIEW ${name} AS FROM '${path}';`);
const db = await openDuckDb(`SET parquet_metadata_cache = true; ${views.join(' ')}`);
const session = await connect({ tables, cache: false });
await session.analyze();

const results = [];
for (const [number, written] of queries) {
  // One query has this alias, which has since become a keyword.
  const sql = written.replace(/\) AT,/, ') am,');
  strictEqual((await session.query(sql)).rows.length, (await db.run(sql)).length);
  const [theirs, ours, planning] = await race(
    3,
    () => db.run(sql),
    () => session.query(sql),
    () => session.plan(sql),
  );
  results.push({ number, theirs, ours, planning, ratio: ours / theirs });
}
await session.close();
db.close();

const total = (side) => results.reduce((sum, result) => sum + result[side], 0);
const sorted = results.toSorted((a, b) => a.ratio - b.ratio);
const listed = (some) =>
  some.map(({ number, ratio, ours }) => `${number} (${times(ratio)}, ${Math.round(ours)} ms)`).join(', ');
console.log(
  `Coppice's time over DuckDB's: ${times(total('ours') / total('theirs'))} in all, of which planning is ${times(total('planning') / total('theirs'))}.`,
);
console.log(`By the geometric mean: ${times(geomean(results.map(({ ratio }) => ratio)))}.`);
console.log(`Best: ${listed(sorted.slice(0, 3))}. Worst: ${listed(sorted.slice(-3))}.`);
