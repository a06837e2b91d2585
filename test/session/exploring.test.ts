import { describe, expect, onTestFinished, test } from 'vitest';
import { makeLake, writeFile, writeParquet } from '../support/fixtures.js';
import { open, rowsOf } from '../support/open.js';
import { openOracle, sorted } from '../support/oracle.js';

const TYPED = `SELECT i::TINYINT AS tiny, nullif(i, 2) AS n, (i / 4)::DECIMAL(9, 2) AS price, i / 2 AS ratio, i % 2 = 0 AS even,
  ['Ana', 'ana', NULL][1 + i % 3] AS name, DATE '2024-01-01' + i::INT AS date, TIMESTAMPTZ '2024-01-01 00:00:00+00' + to_hours(i) AS ts,
  TIME '10:00' AS clock, to_days(i::INT) AS span, 'a'::BLOB AS bytes, [i] AS list, {'a b': i, 'c': {'select': 'x'}} AS struct,
  MAP {'k': i} AS map, '00000000-0000-0000-0000-000000000001'::UUID AS id, NULL::INTEGER AS nothing FROM range(6) r(i)`;

const DDL = `CREATE TABLE keyed (id INTEGER PRIMARY KEY, code VARCHAR UNIQUE, price DECIMAL(5, 2) NOT NULL);
  CREATE SCHEMA shop; CREATE TABLE shop.orders (id INTEGER, item INTEGER);
  CREATE VIEW cheap AS SELECT id AS item, price + 1 AS price FROM keyed;`;

/** A session over three lakes, and a DuckDB with the same tables. */
async function openBoth(options = {}) {
  const root = await makeLake({
    't/day=1/a.parquet': TYPED,
    't/day=2/a.parquet': `FROM (${TYPED}) WHERE tiny > 2`,
    'empty/a.parquet': 'SELECT 1 AS n, 2 AS m WHERE false',
  });
  const oracle = await openOracle(DDL);
  for (const name of ['t', 'empty']) await oracle.run(`CREATE TABLE ${name} AS FROM '${root}/${name}/**/*.parquet'`);
  const session = await open({ tables: { t: `${root}/t`, empty: `${root}/empty` }, ddl: DDL, ...options });
  const asText = (rows) => sorted(rows.map((row) => JSON.stringify(row).replace(/"(-?\d+)"/g, '$1')));
  async function expectSame(sql, reference = sql) {
    const [expected, result] = [await oracle.run(reference), await session.query(sql)];
    expect(result.columns.map(({ name }) => name)).toEqual(expected.names);
    expect(result.columns.map(({ type }) => type)).toEqual(expected.types);
    expect(asText(result.toJSON().rows)).toEqual(asText(expected.rows));
    return new Set(result.scans.flatMap(({ files }) => files)).size;
  }
  onTestFinished(oracle.close);
  return { root, session, expectSame };
}

describe('as in DuckDB', () => {
  test.each([
    ['DESCRIBE t', 0],
    ['DESC keyed', 0],
    ['SHOW shop.orders', 0],
    ['DESCRIBE cheap', 0],
    ['DESCRIBE TABLE empty', 0],
    ["DESCRIBE SELECT sum(n) AS total, NULL AS none, 'a'::ENUM('a', '\"b\" ') AS e, (1, 2) AS pair FROM t", 0],
    ["SELECT column_name FROM (DESCRIBE t) WHERE column_type LIKE '%INT%'", 0],
    ['SHOW TABLES', 0],
    ['SHOW TABLES FROM shop', 0],
    ['SHOW TABLES FROM memory', 0],
    ['SHOW TABLES FROM memory.SHOP', 0],
    ['FROM (DESC keyed)', 0],
    [
      'PIVOT (SELECT range % 70 AS k, nullif(range, 3) AS v, range % 3 AS g FROM range(99)) ON k USING count(*) AS n, sum(v) AS s, count(DISTINCT v) AS d, first(v) AS f',
      0,
    ],
    ['SHOW ALL TABLES', 0],
    ['SHOW SCHEMAS', 0],
    ['SHOW DATABASES', 0],
    ['FROM information_schema.columns', 0],
    ["SELECT * EXCLUDE (is_insertable_into) FROM information_schema.tables WHERE table_name <> 't'", 0],
    ["SELECT * EXCLUDE (view_definition) FROM information_schema.views WHERE table_catalog = 'memory'", 0],
    ['FROM information_schema.key_column_usage', 0],
    ["SELECT * EXCLUDE (enforced) FROM information_schema.table_constraints WHERE constraint_type <> 'CHECK'", 0],
    [
      'SELECT table_name, count(*) AS n FROM information_schema.tables JOIN information_schema.columns USING (table_name) GROUP BY 1',
      0,
    ],
    ['SUMMARIZE t', 2],
    ['SUMMARIZE empty', 1],
    ['SUMMARIZE SELECT n, n, name COLLATE NOACCENT AS name FROM t WHERE day = 2', 1],
    ['PIVOT (SELECT name, even, n FROM t WHERE day = 2) ON name USING sum(n)', 1],
    ['PIVOT t ON tiny * 5 USING count(n) AS n, max(day) AS last GROUP BY even', 2],
    ['PIVOT t ON even, day GROUP BY tiny', 2],
    ['PIVOT t ON even IN (true), name USING sum(n) GROUP BY day', 2],
    ['PIVOT t ON tiny IN (SELECT tiny FROM t WHERE day = 2 ORDER BY 1 DESC) USING sum(n) GROUP BY day', 2],
    ['PIVOT empty ON n USING count(*)', 1],
    ['PIVOT (PIVOT t ON even USING sum(n) GROUP BY day, tiny) ON day USING sum("true") GROUP BY tiny', 2],
    [
      'WITH a AS (FROM t WHERE day = 2) FROM (PIVOT a ON even USING sum(n) GROUP BY day) JOIN (PIVOT a ON tiny GROUP BY day) USING (day)',
      1,
    ],
  ])('%s', async (sql, files) => {
    const { expectSame } = await openBoth();
    expect(await expectSame(sql)).toBeLessThanOrEqual(files);
  });
});

test('row filters hide rows from SUMMARIZE, and values from PIVOT', async () => {
  const { expectSame } = await openBoth({ rowFilters: { t: 'tiny < 2' } });
  const visible = '(SELECT tiny, day, n FROM t WHERE tiny < 2)';
  await expectSame('SUMMARIZE SELECT tiny, day, n FROM t', `SUMMARIZE FROM ${visible}`);
  await expectSame('PIVOT t ON tiny USING sum(n) GROUP BY day', `PIVOT ${visible} ON tiny USING sum(n) GROUP BY day`);
});

test('guards refuse what would read rows, and nothing that only describes', async () => {
  const { session, expectSame } = await openBoth({ requirePartitionFilter: true, maxScanBytes: 1 });
  for (const sql of ['SUMMARIZE t', 'PIVOT t ON name GROUP BY day', 'FROM t USING SAMPLE 1'])
    await expect(session.query(sql)).rejects.toMatchObject({ code: 'guard' });
  for (const sql of ['DESCRIBE t', 'SHOW TABLES', 'FROM information_schema.columns']) await expectSame(sql);
});

test.each([false, true])('a new file gives DESCRIBE its column and PIVOT its value, with lazy: %s', async (lazy) => {
  const root = await makeLake({ 'day=1/a.parquet': "SELECT 'a' AS kind" });
  const session = await open({ tables: { t: root }, lazy });
  const labels = async () =>
    (await session.query('PIVOT (SELECT kind FROM t) ON kind')).columns.map(({ name }) => name);
  expect(await labels()).toEqual(['a']);
  await writeParquet(`${root}/day=2/a.parquet`, `SELECT 'it''s "b"' AS kind, 1 AS added`);
  expect(await labels()).toEqual(['a', `it's "b"`]);
  await writeParquet(`${root}/day=3/a.parquet`, 'SELECT 1 AS later');
  expect((await rowsOf(session, 'SELECT column_name FROM (DESCRIBE t)')).flat()).toEqual([
    'kind',
    'added',
    'later',
    'day',
  ]);
});

test('information_schema opens only the tables that its filter reaches', async () => {
  const root = await makeLake({ 'good/a.parquet': 'SELECT 1 AS n' });
  writeFile(`${root}/bad/a.parquet`, 'no Parquet');
  const ddl =
    'CREATE VIEW broken AS FROM nowhere; CREATE VIEW names AS SELECT table_name FROM information_schema.tables';
  const session = await open({ tables: { good: `${root}/good`, bad: `${root}/bad` }, ddl, allowPaths: true });
  await session.query(`FROM '${root}/good/a.parquet'`);
  expect((await rowsOf(session, 'FROM names')).flat()).toEqual(['bad', 'broken', 'good', 'names']);
  const columns = 'SELECT column_name FROM information_schema.columns';
  expect(await rowsOf(session, `${columns} WHERE table_name IN ('good', 'broken')`)).toEqual([['n']]);
  await expect(session.query(columns)).rejects.toMatchObject({ code: 'data' });
  await expect(session.query('FROM tables')).rejects.toMatchObject({ code: 'bind' });
});

test('a PIVOT in a CTE reads the CTEs before it, and one in a view finds its values each time', async () => {
  const session = await open({ ddl: 'CREATE VIEW v AS PIVOT range(2) ON range' });
  const result = await session.query('WITH a AS (SELECT 7 AS n), b AS (PIVOT a ON n USING sum(n)) FROM b, v');
  expect(result.objects()).toEqual([{ 7: 7n, 0: 1n, 1: 1n }]);
});

test('a PIVOT is planned with its values, and a temporary table keeps a collation', async () => {
  const session = await open();
  expect((await session.plan('PIVOT range(2) ON range')).columns.map(({ name }) => name)).toEqual(['0', '1']);
  await session.execute("CREATE TEMP TABLE t AS SELECT 'Ana' COLLATE NOCASE AS name, [name] AS names");
  expect(await rowsOf(session, "SELECT name, names FROM t WHERE name = 'ANA'")).toEqual([['Ana', ['Ana']]]);
  expect(await rowsOf(session, 'SHOW TABLES')).toEqual([['t']]);
  expect(await rowsOf(session, 'SELECT table_catalog, table_type FROM information_schema.tables')).toEqual([
    ['temp', 'LOCAL TEMPORARY'],
  ]);
  await expect(session.query('SHOW TABLES FROM nope')).rejects.toThrow('There is no schema nope');
});

describe('EXPLAIN', () => {
  const sql = 'SELECT sum(n) FROM t WHERE day = 2 AND even';

  test('gives the plan as one row, and with ANALYZE the actual rows', async () => {
    const { session } = await openBoth();
    expect((await session.query(`/* why */ explain ${sql}`)).objects()).toEqual([
      { explain_key: 'physical_plan', explain_value: (await session.plan(sql)).explain() },
    ]);
    expect((await rowsOf(session, `EXPLAIN ANALYZE ${sql}`))[0][1]).toMatch(/Filter .*actual rows=1\b/);
    await expect(session.query('EXPLAIN SELECT nope')).rejects.toMatchObject({ position: { column: 16 } });
    for (const misplaced of [
      '(EXPLAIN SELECT 1)',
      'WITH t AS (SELECT 1) EXPLAIN FROM t',
      'SELECT 1 UNION (EXPLAIN SELECT 1)',
    ])
      await expect(session.query(misplaced)).rejects.toMatchObject({ code: 'unsupported' });
    await expect(session.execute('CREATE TEMP TABLE x AS EXPLAIN SELECT 1')).rejects.toThrow(/EXPLAIN/);
  });

  test('tells nothing of hidden rows', async () => {
    const { session } = await openBoth({ rowFilters: { t: 'tiny < 2' } });
    const [[, text]] = await rowsOf(session, `EXPLAIN ${sql}`);
    expect(text).toMatch(/Filter day = .*\n +Scan t$/);
    expect(text).not.toMatch(/rows=|tiny/);
    await expect(session.query(`EXPLAIN ANALYZE ${sql}`)).rejects.toMatchObject({ code: 'guard' });
    await expect(session.query('EXPLAIN PIVOT t ON tiny')).rejects.toMatchObject({ code: 'unsupported' });
  });
});

test("finding a PIVOT's values counts toward maxScanBytes", async () => {
  const root = await makeLake({ 'a.parquet': 'SELECT range % 3 AS k FROM range(1000)' });
  const [{ bytes }] = (await (await open({ tables: { t: root } })).plan('FROM t')).scans;
  const run = async (maxScanBytes) => (await open({ tables: { t: root }, maxScanBytes })).query('PIVOT t ON k');
  expect((await run(2 * bytes)).rows).toEqual([[334n, 333n, 333n]]);
  await expect(run(2 * bytes - 1)).rejects.toThrow(/left after finding a PIVOT's values/);
});

test.each([
  [
    'WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM (PIVOT (SELECT i, 1 k FROM r) ON k)) FROM r',
    'unsupported',
  ],
  ['SELECT (WITH c AS (SELECT range a) SELECT count(*) FROM (PIVOT c ON a)) FROM range(2)', 'unsupported'],
  [Array(21).fill('(PIVOT range(1) ON range)').join(' UNION ALL '), 'limit'],
])('%s is refused', async (sql, code) => {
  await expect((await open()).query(sql)).rejects.toMatchObject({ code });
});

test('a materialized view of a sample is not stored', async () => {
  const [t, store] = [await makeLake({ 'a.parquet': 'FROM range(9)' }), await makeLake()];
  const session = await open({
    tables: { t },
    store,
    ddl: 'CREATE MATERIALIZED VIEW m AS SELECT sum(range) FROM t USING SAMPLE 2',
  });
  expect((await session.materialize())[0].error).toMatch(/volatile/);
});

test('a PIVOT with too many values is refused by the limit on columns', async () => {
  const session = await open();
  await expect(session.query('PIVOT range(100000) ON range')).rejects.toThrow(/columns/);
});

describe('a collation prunes by its own order', () => {
  const files = {
    'a.parquet': "SELECT 'Zoe' AS s",
    'b.parquet': "SELECT 'ana' AS s",
    'c.parquet': "SELECT 'Éva' AS s",
  };

  test.each([
    ["s COLLATE NOCASE = 'ZOE'", ['Zoe']],
    ["s COLLATE NOCASE < 'b'", ['ana']],
    ["s COLLATE NOACCENT LIKE 'E%'", ['Éva']],
    ["s COLLATE de BETWEEN 'b' AND 'f'", ['Éva']],
  ])('%s', async (condition, found) => {
    const session = await open({ tables: { t: await makeLake(files) } });
    expect((await rowsOf(session, `FROM t WHERE ${condition}`)).flat()).toEqual(found);
  });

  test('where a column declares it, also in a row filter, a top-n and an extreme', async () => {
    const options = { tables: { t: await makeLake(files) }, ddl: 'CREATE TABLE t (s VARCHAR COLLATE NOCASE.NOACCENT)' };
    const session = await open(options);
    expect(await rowsOf(session, "FROM t WHERE s = 'EVA'")).toEqual([['Éva']]);
    expect(await rowsOf(session, 'FROM t ORDER BY s LIMIT 1')).toEqual([['ana']]);
    expect(await rowsOf(session, 'SELECT min(s), max(s) FROM t')).toEqual([['ana', 'Zoe']]);
    expect((await session.verify("FROM t WHERE s = 'EVA'")).isSame).toBe(true);
    expect(await rowsOf(await open({ ...options, fallback: true }), "FROM t INTERSECT SELECT 'EVA'")).toHaveLength(1);
    expect(await rowsOf(await open({ ...options, rowFilters: { t: "s = 'zoe'" } }), 'FROM t')).toEqual([['Zoe']]);
  });
});
