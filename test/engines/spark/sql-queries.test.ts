import { afterAll, beforeAll, expect, test } from 'vitest';
import { Catalog, Planner } from '../../../src/index.js';
import { ROWS } from '../../emit/spark-cases.js';
import { openEngines, openSpark, show } from './sql-support.js';

const TABLES = `WITH RECURSIVE t AS NOT MATERIALIZED (FROM ${ROWS}),
  u AS NOT MATERIALIZED (FROM (VALUES (1, 3), (1, NULL), (2, 8), (NULL, 4)) AS u(g, n))`;

let engines, spark;
beforeAll(async () => ([engines, spark] = [await openEngines(), openSpark()]));
afterAll(() => Promise.all([engines.close(), spark.close()]));

test.each(
  Object.entries({
    'NULLs last in both directions': 'SELECT id FROM t ORDER BY i DESC, x, id',
    'the order of lists and intervals':
      'SELECT list(id ORDER BY span), (SELECT id FROM t ORDER BY l DESC LIMIT 1) FROM t WHERE id < 4',
    'a limit beyond an INT': 'SELECT id FROM t ORDER BY id DESC LIMIT 9223372036854775806 OFFSET 2',
    'an offset beyond an INT': 'SELECT id FROM t OFFSET 3000000000',
    'an offset alone': 'SELECT id FROM t ORDER BY id OFFSET 5',
    'grouping sets':
      'SELECT g, i, grouping(i, g), count(*), count(DISTINCT s), sum(g), list(id ORDER BY id) FROM t GROUP BY CUBE (g, i)',
    'grouping sets of no rows':
      'SELECT g, grouping(g), count(*), sum(i) FROM t WHERE id + g = 0 GROUP BY GROUPING SETS ((g), (), ())',
    'intervals as keys': 'SELECT span + INTERVAL 1 DAY AS k, count(span) FROM t GROUP BY k',
    'ANY over a union': 'SELECT id, g = ANY (l) FROM t',
    'one group without an aggregate': 'SELECT 1 FROM t WHERE id + g = 0 HAVING true',
    'a computed key, HAVING and a window':
      'SELECT i // 2 AS h, rank() OVER (ORDER BY sum(id)) FROM t GROUP BY h HAVING count(x) > 0 ORDER BY max(id)',
    'IN as a value':
      'SELECT id, i IN (SELECT n FROM u), i IN (SELECT n FROM u WHERE u.g = t.g), i > ALL (SELECT n FROM u WHERE n > 3) FROM t',
    'NOT IN':
      'SELECT id FROM t WHERE i NOT IN (SELECT n FROM u WHERE n > 0) AND g NOT IN (SELECT n FROM u WHERE u.g = t.i)',
    'NOT IN with a NULL': 'SELECT id FROM t WHERE i NOT IN (SELECT n FROM u)',
    'IN on rows': 'SELECT id, (g, i) IN (SELECT g, n FROM u) FROM t',
    'scalar subqueries':
      'SELECT id, (SELECT n FROM u WHERE n = t.i), (SELECT count(*) FROM u WHERE u.g < t.g) FROM t WHERE id > (SELECT min(g) FROM u) OR EXISTS (FROM u WHERE n = t.i)',
    'outer, semi and anti joins':
      'SELECT t.id, u.n FROM t FULL JOIN u ON t.i = u.n SEMI JOIN u v ON v.g IS NOT DISTINCT FROM u.g ANTI JOIN u w ON w.n = t.id',
    'an ASOF join': 'SELECT id, n FROM t ASOF LEFT JOIN u ON t.g = u.g AND t.id >= u.n',
    'set operations':
      'SELECT i FROM t EXCEPT ALL (SELECT n FROM u INTERSECT SELECT i FROM t) UNION ALL SELECT DISTINCT x FROM t',
    'a shared CTE':
      ', c AS MATERIALIZED (SELECT id, random() AS r FROM t) SELECT count(*) FROM c a JOIN c b ON a.r = b.r',
    'a recursion of over 100 rounds':
      ', r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 102) SELECT sum(n) FROM r',
    'lists unnested together': 'SELECT id, unnest(l), unnest([s]) FROM t WHERE id > 1',
    'an outer lateral view under a join':
      'SELECT id, e, n FROM t LEFT JOIN unnest(l) AS v(e) ON true LEFT JOIN u ON u.g = e',
    series:
      "SELECT * FROM generate_series(3, 1, -2), range(2), range(DATE '2024-01-31', DATE '2024-04-01', INTERVAL 1 MONTH)",
    'names that differ only beyond ASCII':
      'SELECT "É", "é", "select", "a.b`" FROM (SELECT id AS "É", g AS "é", i AS "select", s AS "a.b`" FROM t ORDER BY id LIMIT 2) AS "*/ --"',
    'a result named as its table': "SELECT {'id': -id} AS t FROM t ORDER BY t.id",
    'text that looks like SQL': String.raw`SELECT s || '\'' -- /* ${'$'}{env:HOME} :p ? _1 ${'\0'}', {'${'$'}{a}_1': id}."${'$'}{a}_1" AS "${'$'}{env:HOME}" FROM t`,
    literals:
      "SELECT (-128)::TINYINT, -9223372036854775808, 1e-320, 0.1::FLOAT, 0.000000001, -0.0::DOUBLE, DATE '0001-01-01' - 400, TIMESTAMP '9999-12-31' + INTERVAL 2 DAY, TIME '01:00', NULL, []",
  }),
)('%s', async (_, text) => {
  const sql = `${TABLES} ${text}`;
  const arranged = (rows) => (/ORDER BY [\w ,.]*$/.test(text) ? rows.map(show) : rows.map(show).sort());
  expect(arranged(await engines.onSpark(sql))).toEqual(arranged(await engines.onDuckDb(sql)));
});

test('a scalar subquery with two rows is an error', async () => {
  await expect(engines.onSpark(`${TABLES} SELECT (SELECT n FROM u WHERE u.g = t.g) FROM t`)).rejects.toThrow(
    /TOO_MANY_ROWS/,
  );
});

test('names of tables and columns stay names', async () => {
  await spark.run(
    "CREATE TEMPORARY VIEW `order` AS SELECT 1 AS IDENTIFIER('`$\\u007benv:HOME}`'), 2 AS `a``b*/`, 3 AS `_1`",
  );
  const catalog = Catalog.fromDdl('CREATE TABLE "order" ("${env:HOME}" INTEGER, "a`b*/" INTEGER, _1 INTEGER)');
  const query = new Planner(catalog).plan('SELECT "*/".*, abs(o._1) FROM "order" "*/" JOIN "order" o USING (_1)');
  expect(await spark.query(query)).toEqual([[1, 2, 3, 3]]);
});

test('a condition above a row filter never meets a hidden row', async () => {
  await spark.run(
    "CREATE TEMPORARY VIEW notes AS SELECT id AS tenant, if(id = 1, '7', 'secret') AS body FROM range(3)",
  );
  const catalog = Catalog.fromDdl('CREATE TABLE notes (tenant BIGINT, body VARCHAR)');
  // Spark runs a subquery after the plain conditions beside it, so this filter is the one that it would run too late.
  const planner = new Planner(catalog, { rowFilters: { notes: 'tenant IN (SELECT * FROM range(1, 2))' } });
  const query = planner.plan('SELECT tenant FROM notes WHERE body::INTEGER > 0');
  expect(await spark.query(query)).toEqual([[1n]]);
  const unguarded = query.toSql('spark').replace('monotonically_increasing_id() >= 0', 'true');
  await expect(spark.run(unguarded)).rejects.toThrow(/secret/);
});

test('JSON with a repeated key is an error, and is not called invalid', async () => {
  const plan = (text) => new Planner(new Catalog()).plan('SELECT json_valid(unnest([?]))', { params: [text] });
  expect(await spark.query(plan('[{"a": 1}, {"a": 2}]'))).toEqual([[true]]);
  await expect(spark.query(plan('{"a": 1, "a": 2}'))).rejects.toThrow(/MALFORMED/);
});
