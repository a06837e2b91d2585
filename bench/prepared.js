// A prepared run's planning against a fresh one, from the values to emitted SQL. Each run has other values than the last.
import { Catalog, Planner } from '../dist/index.js';
import { connect } from '../dist/node/index.js';
import { Random } from '../test/fuzz/generator.js';
import { nearby, parameterize } from '../test/fuzz/prepared.js';
import { geomean, milliseconds, times } from './support.js';
import { generateTpcds } from './tpcds-data.js';

const LOOK_UP = 'SELECT c_first_name, c_last_name FROM customer WHERE c_customer_sk = $1';
const random = new Random(1);

/** Sums, since a median would hide the runs that need a new plan. As many rounds before them warm both sides. */
async function compare(planner, statements, rounds) {
  const prepared = await Promise.all(statements.map(({ sql }) => planner.prepare(sql)));
  const totals = statements.map(() => ({ fresh: 0, prepared: 0 }));
  for (let round = -rounds; round < rounds; round++) {
    for (const [i, { sql, draw }] of statements.entries()) {
      const params = draw();
      const fresh = await milliseconds(async () => (await planner.plan(sql, { params })).toSql());
      const again = await milliseconds(async () => (await prepared[i].plan({ params })).toSql());
      if (round < 0) continue;
      totals[i].fresh += fresh / rounds;
      totals[i].prepared += again / rounds;
    }
  }
  return totals;
}

function report(label, totals) {
  const ratios = totals.map(({ fresh, prepared }) => prepared / fresh);
  const typical = geomean(totals.map(({ prepared }) => prepared)).toFixed(2);
  console.log(`${label}: ${times(geomean(ratios))} (${typical} ms), worst ${times(Math.max(...ratios))}`);
}

const { tables, queries } = generateTpcds();
const session = await connect({ tables, cache: false });
await session.analyze();
const ddl = (await session.describe()).map(
  ({ name, columns }) => `CREATE TABLE ${name} (${columns.map((column) => `${column.name} ${column.type}`)});`,
);
const planner = new Planner(Catalog.fromDdl(ddl.join('')));

const templates = queries.map(([, written]) => {
  const { sql, params } = parameterize(written, ({ conditions }) => conditions);
  return { sql, draw: () => nearby(params, random) };
});
const lookUps = [{ sql: LOOK_UP, draw: () => [1 + random.below(100_000)] }];

console.log("A prepared run's planning over a fresh one's, by the geometric mean");
for (const [name, subject] of Object.entries({ session, planner })) {
  report(`  TPC-DS, ${name}`, await compare(subject, templates, 15));
  report(`  look-up, ${name}`, await compare(subject, lookUps, 5000));
}
await session.close();
