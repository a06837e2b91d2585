// node examples/masks.js: columns that are masked by the role of whoever asks.
import { logicalScan, outputOf, replaceColumns } from 'coppice';
import { connect } from 'coppice/node';
import { exampleLake } from './lake.js';

// By role and table. `filename` is masked with `dt`, since a file's path holds its day.
const MASKS = {
  admin: {},
  analyst: { events: { id: 'NULL', ts: 'NULL', dt: "date_trunc('month', dt)", filename: 'NULL' } },
  manager: { events: { cents: 'CASE WHEN country = $country THEN cents END' } },
};

const maskColumns = logicalScan()
  .thenApply(({ root: scan, context, columns, parseExpression }) => {
    if (!Object.hasOwn(MASKS, context.role)) throw new Error(`There is no role "${context.role}"`);
    const masks = MASKS[context.role][scan.table.name] ?? {};
    const masked = [...outputOf(scan)]
      .filter(({ name }) => Object.hasOwn(masks, name))
      .map((column) => ({ column, expr: parseExpression(masks[column.name], scan, context) }));
    return replaceColumns(masked, scan, columns);
  })
  .toRule('MaskColumns');

const session = await connect({
  tables: { events: await exampleLake() },
  // The rule's result holds a scan again, so it runs once and not to a fixed point.
  rules: [{ name: 'Masks', rules: [maskColumns], order: 'bottom-up', repeat: 'once' }],
});

for (const sql of [
  'SELECT max(dt), max(id) FROM events',
  'SELECT count(DISTINCT country) FROM events WHERE cents > 0',
  "SELECT count(*) > 0 FROM events WHERE dt = '2023-03-22'",
  "SELECT count(*) > 0 FROM events WHERE filename LIKE '%2023-03-22%'",
]) {
  console.log(sql);
  for (const context of [{ role: 'admin' }, { role: 'analyst' }, { role: 'manager', country: 'JP' }]) {
    const { rows } = await session.query(sql, { context });
    console.log(`  ${context.role}: ${rows[0].map(String).join(', ')}`);
  }
}
await session.close();
