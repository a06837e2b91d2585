// node examples/custom-rule.js: a rule that hides deleted rows from every table that marks them.
import { Catalog, filter, isNull, logicalScan, Planner } from 'coppice';

const hideDeleted = logicalScan()
  .thenApply(({ root }) => {
    const mark = root.columns.find(({ source }) => source.name === 'deleted_at');
    return mark && filter([isNull(mark.column)], root);
  })
  .toRule('HideDeleted');

const catalog = Catalog.fromDdl(`
  CREATE TABLE users (id INTEGER PRIMARY KEY, name VARCHAR, deleted_at TIMESTAMP);
  CREATE TABLE orders (user_id INTEGER, cents INTEGER)`);

// Its result holds a scan again, so the rule runs once and not to a fixed point.
const planner = new Planner(catalog, {
  rules: [{ name: 'Soft deletes', rules: [hideDeleted], order: 'bottom-up', repeat: 'once' }],
});

const query = planner.plan('SELECT name, sum(cents) FROM orders JOIN users ON user_id = id GROUP BY name');
console.log(query.explain());
console.log(query.toSql('duckdb'));
