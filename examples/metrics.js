// node examples/metrics.js: measures that are defined once, and computed for whatever a query groups by.
import { and, cast, extend, findAll, logicalAggregate } from 'coppice';
import { connect } from 'coppice/node';
import { exampleLake } from './lake.js';

const MEASURES = {
  orders: { type: 'BIGINT', sql: 'count(*)' },
  revenue: { type: 'DECIMAL(18,2)', sql: 'sum(cents) / 100 * $rate' },
  average_order: { type: 'DECIMAL(18,2)', sql: 'sum(cents) / 100 * $rate / count(*)' },
};

// Each measure is a column of the view, so `measure(revenue)` binds as an aggregate of the right type.
// The column fails where the rule does not replace it, as in `SELECT revenue` or `measure(revenue) OVER ()`.
const measureColumns = Object.entries(MEASURES).map(
  ([name, { type }]) => `error('Use ${name} as measure(${name}), in a plain aggregate')::${type} AS ${name}`,
);
const ddl = `
  CREATE VIEW sales AS SELECT *, ${measureColumns.join(', ')} FROM events;
  CREATE MACRO measure(name) AS any_value(name)`;

const expandMeasures = logicalAggregate()
  .thenApply(({ root, context, parseAggregate }) => {
    const placeholders = findAll(root.input, 'Project')
      .flatMap(({ assignments }) => assignments)
      .filter(({ column, expr }) => Object.hasOwn(MEASURES, column.name) && expr.input?.fn?.name === 'error');
    const isMeasure = ({ call }) =>
      call.fn.name === 'any_value' && !call.distinct && placeholders.some(({ column }) => column === call.args[0]);
    if (!root.aggregates.some(isMeasure)) return undefined;

    const aggregates = root.aggregates.filter((aggregate) => !isMeasure(aggregate));
    const measures = root.aggregates.filter(isMeasure).map(({ column, call }) => {
      const parsed = parseAggregate(MEASURES[call.args[0].name].sql, root.input, { rate: context.rate });
      // The measure's FILTER applies to each of its aggregates.
      for (const part of parsed.aggregates) {
        const filter = call.filter ? and([call.filter, part.call.filter].filter(Boolean)) : part.call.filter;
        aggregates.push({ ...part, call: { ...part.call, filter } });
      }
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
