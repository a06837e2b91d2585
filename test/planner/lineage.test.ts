import { expect, test } from 'vitest';
import { Catalog, Planner } from '../../src/index.js';

const planner = new Planner(
  Catalog.fromDdl(`
    CREATE TABLE a (k INT, x INT, tags VARCHAR[], doc JSON);
    CREATE TABLE sales.b (k INT, y INT);
    CREATE VIEW doubled AS SELECT k, x * 2 AS twice FROM a`),
);

const sourcesIn = (query) =>
  query.lineage().map(({ sources }) =>
    sources
      .map(({ table, column }) => `${table}.${column}`)
      .sort()
      .join(' '),
  );

test.each([
  ['SELECT x, x + k, 1 FROM a WHERE tags IS NULL ORDER BY doc', ['a.x', 'a.k a.x', '']],
  ['SELECT twice FROM doubled', ['a.x']],
  ['WITH c AS (SELECT k, x AS v FROM a) SELECT l.v + r.v, r.k FROM c l JOIN c r USING (k)', ['a.x', 'a.k']],
  ['SELECT x FROM a UNION SELECT y FROM b', ['a.x sales.b.y']],
  ['SELECT x FROM a INTERSECT SELECT y FROM b', ['a.x sales.b.y']],
  ['SELECT x FROM a EXCEPT SELECT y FROM b', ['a.x']],
  ['SELECT (SELECT max(y) FROM b WHERE b.k = a.k), x IN (SELECT y FROM b) FROM a', ['sales.b.y', 'a.x sales.b.y']],
  ['SELECT EXISTS (SELECT y FROM b WHERE b.k = a.k) FROM a', ['a.k sales.b.k']],
  ['SELECT tag FROM a LATERAL VIEW explode(tags) v AS tag', ['a.tags']],
  ['SELECT e.key, unnest(tags) FROM a, json_each(doc) e', ['a.doc', 'a.tags']],
  ['SELECT v FROM a, LATERAL (VALUES (x), (k)) t(v)', ['a.k a.x']],
  ['SELECT k, count(*), sum(x) FILTER (doc IS NULL) FROM a GROUP BY ROLLUP (k)', ['a.k', '', 'a.doc a.x']],
  ['SELECT lag(x) OVER (ORDER BY k) FROM a', ['a.k a.x']],
  ['SELECT k FROM a FULL JOIN b USING (k)', ['a.k sales.b.k']],
  ['SELECT list_transform(tags, lambda t: t || x) FROM a', ['a.tags a.x']],
  ['WITH RECURSIVE r(n) AS (SELECT x FROM a UNION SELECT n + y FROM r, b) FROM r', ['a.x sales.b.y']],
  ['SELECT x FROM a WHERE false UNION ALL SELECT y FROM b', ['a.x sales.b.y']],
])('%s', (sql, expected) => {
  expect(sourcesIn(planner.plan(sql))).toEqual(expected);
});

test('names each column as the result does', () => {
  expect(planner.plan('SELECT x AS "A b", x AS "A b" FROM a').lineage()).toEqual(
    Array(2).fill({ name: 'A b', sources: [{ table: 'a', column: 'x' }] }),
  );
});
