// Compares the default cost model with DuckDB's time on one thread, for a query on each of its constants.
import { TRANSFORMATION_NAMES } from '../dist/cost/transform/driver.js';
import { NANOSECONDS_PER_UNIT } from '../dist/cost/default-model.js';
import { connect } from '../dist/node/index.js';
import { writeSales } from './sales.js';
import { geomean, race, times } from './support.js';

const QUERIES = {
  'read a number': 'SELECT sum(cents) FROM sales',
  'read four': 'SELECT sum(cents), sum(id), sum(shop), sum(customer) FROM sales',
  'an OR of ranges': 'SELECT sum(id) FROM sales WHERE cents BETWEEN 0 AND 9999 OR cents BETWEEN 20000 AND 29999',
  CASE: 'SELECT sum(CASE WHEN shop < 1000 THEN cents ELSE 1 END) FROM sales',
  date_trunc: "SELECT max(date_trunc('month', day + id::INT % 2)) FROM sales",
  strftime: "SELECT max(strftime(day + id::INT % 2, '%Y-%m')) FROM sales",
  'a JSON path': "SELECT max(extras ->> 'coupon') FROM sales",
  'a regular expression': "SELECT max(regexp_extract(agent || shop, 'System (\\d+)', 1)) FROM sales",
  'few groups': 'SELECT shop, sum(cents) FROM sales GROUP BY 1',
  'many groups': 'SELECT max(total) FROM (SELECT customer, sum(cents) AS total FROM sales GROUP BY 1)',
  'a group for each row': 'SELECT max(total) FROM (SELECT id, sum(cents) AS total FROM sales GROUP BY 1)',
  'a distinct count': 'SELECT count(DISTINCT customer) FROM sales',
  'join a small table': 'SELECT max(town) FROM sales JOIN shops USING (shop)',
  'join a larger one': 'SELECT sum(partner) FROM sales JOIN customers USING (customer)',
  'join without a key':
    'SELECT count(*) FROM customers, shops WHERE (partner = shop OR customer = shop) AND shop < 200',
  'a top-n': 'SELECT id FROM sales ORDER BY cents + shop LIMIT 10',
  'an unordered window':
    'SELECT max(cents / total) FROM (SELECT cents, sum(cents) OVER (PARTITION BY shop) AS total FROM sales)',
  'an ordered window': 'SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY shop ORDER BY cents) AS r FROM sales)',
};

const { tables, db } = await writeSales();
db.close();
const session = await connect({ tables, cache: false, threads: 1, disabledRules: TRANSFORMATION_NAMES });
await session.analyze();

const results = [];
for (const [name, sql] of Object.entries(QUERIES)) {
  const modelled = ((await session.plan(sql)).explainJson().estimate.cost * NANOSECONDS_PER_UNIT) / 1e6;
  const [measured] = await race(3, () => session.query(sql));
  results.push({ name, modelled, measured });
}
await session.close();

// Only the proportions steer a choice, so the machine's own speed is taken out.
const scale = geomean(results.map(({ modelled, measured }) => measured / modelled));
const errorOf = ({ modelled, measured }) => (modelled * scale) / measured;
console.table(
  Object.fromEntries(
    results.map((result) => [
      result.name,
      { ms: Math.round(result.measured), 'model over measure': times(errorOf(result)) },
    ]),
  ),
);
const factors = results.map(errorOf).map((error) => Math.max(error, 1 / error));
console.log(
  `The model is off by ${times(geomean(factors))} on average, and at worst by ${times(Math.max(...factors))}.`,
);
