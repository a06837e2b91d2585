// The 99 queries of TPC-DS at scale 1, after `analyze` and with their planning, against DuckDB alone on the same files.
import { strictEqual } from 'node:assert';
import { connect } from '../dist/node/index.js';
import { geomean, openDuckDb, race, times } from './support.js';
import { generateTpcds } from './tpcds-data.js';

const { tables, queries } = generateTpcds();
const views = Object.entries(tables).map(([name, path]) => `CREATE VIEW ${name} AS FROM '${path}';`);
const db = await openDuckDb(`SET parquet_metadata_cache = true; ${views.join(' ')}`);
const session = await connect({ tables, cache: false });
await session.analyze();

const results = [];
for (const [number, sql] of queries) {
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
