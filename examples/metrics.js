// node examples/metrics.js: measures that are defined once, and computed for whatever a query groups by.
import { cast, extend, logicalAggregate } from 'coppice';
import { connect } from 'coppice/node';
import { exampleLake } from './lake.js';

const MEASURES = {
  orders: { type: 'BIGINT', sql: 'count(*)' },
  revenue: { type: 'DECIMAL(18,2)', sql: 'sum(cents) / 100 * $rate' },
  average_order: { type: 'DECIMAL(18,2)', sql: 'sum(cents) / 100 * $rate / count(*)' },
};

// Each measure is an empty column of the view, so `measure(revenue)` binds as an aggregate of the right type.
const placeholders = Object.entries(MEASURES).map(([name, { type }]) => `NULL::${type} AS ${name}`);
const ddl = `
  CREATE VIEW sales AS SELECT *, ${placeholders.join(', ')} FROM events;
  CREATE MACRO measure(name) AS any_value(name)`;

const isMeasure = ({ call }) => call.fn.name === 'any_value' && Object.hasOwn(MEASURES, call.args[0].name);

const expandMeasures = logicalAggregate()
  .when(({ aggregates }) => aggregates.some(isMeasure))
  .thenApply(({ root, context, parseAggregate }) => {
    const aggregates = root.aggregates.filter((aggregate) => !isMeasure(aggregate));
    const measures = root.aggregates.filter(isMeasure).map(({ column, call }) => {
      const parsed = parseAggregate(MEASURES[call.args[0].name].sql, root.input, { rate: context.rate });
      aggregates.push(...parsed.aggregates);
      return { column, expr: cast(parsed.expr, column.type) };
    });
    return extend(measures, { ...root, aggregates });
  })
  .toRule('ExpandMeasures');

const session = await connect({ tables: { events: await exampleLake() }, ddl, rules: [expandMeasures] });

const sql = `
  SELECT country, measure(orders), measure(revenue), measure(average_order)
  FROM sales WHERE dt = '2023-03-22'
  GROUP BY ROLLUP (country) ORDER BY country`;
for (const [currency, rate] of Object.entries({ USD: 1, EUR: 0.5 })) {
  const { rows, scans } = await session.query(sql, { context: { rate } });
  console.log(`In ${currency}, from ${scans[0].files.length} file:`);
  for (const [country, ...values] of rows) console.log(`  ${country ?? 'All'}: ${values.join(', ')}`);
}
await session.close();
