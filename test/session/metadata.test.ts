// What footers answer or rule out beyond filters on plain columns. Every query is also run on a copy of the rows.
import { expect, test } from 'vitest';
import { duckdb, makeLake, writeForeignParquet, writeParquet } from '../support/fixtures.js';
import { open } from '../support/open.js';

const DAYS = 6;

/** Each file has later ids and times than the one before. The third has a NaN, a NULL id and NULL structs. */
function rowsOfDay(day) {
  const unless = (odd, usual) => (day === 3 ? `CASE WHEN n = 0 THEN ${odd} ELSE ${usual} END` : usual);
  return `SELECT ${unless('NULL', `${day * 100} + n::INT`)} AS id, TIMESTAMP '2024-01-0${day}' + to_hours(n) AS ts,
    ${unless("'nan'::DOUBLE", `${day} + n / 10`)} AS x, 'name ${day}' || repeat('z', 100 * n) AS name,
    ${unless('NULL', `{'n': ${day}, 'Geo': {'city': 'city ${day}'}, 'tags': [n]}`)} AS s FROM range(5) r(n)`;
}

async function openLake(options = {}) {
  const days = Array.from({ length: DAYS }, (_, i) => [`dt=2024-01-0${i + 1}/a.parquet`, rowsOfDay(i + 1)]);
  const root = await makeLake({ ...Object.fromEntries(days), 'dt=2024-01-09/a.parquet': `${rowsOfDay(9)} LIMIT 0` });
  await duckdb(`CREATE OR REPLACE TABLE t AS FROM '${root}/*/*.parquet'`);
  return open({ tables: { t: root }, cache: false, ...options });
}

async function filesRead(session, sql) {
  const [result, expected] = [await session.query(sql), await duckdb(sql)];
  const texts = (rows) => rows.map((row) => row.map(String).join()).sort();
  expect(texts(result.rows)).toEqual(texts(expected.rows));
  expect(result.columns.map(({ type }) => type)).toEqual(expected.types);
  return new Set(result.scans.flatMap((scan) => scan.files)).size;
}

test.each([
  ['WITH last AS (SELECT max(dt) AS day FROM t) SELECT id FROM t, last WHERE dt > day - 2', 2],
  [
    'WITH last AS (SELECT max(dt) AS day FROM t) SELECT id FROM t, last WHERE dt = day UNION FROM (SELECT 1 FROM last)',
    1,
  ],
  ['SELECT id FROM t, (SELECT min(ts) AS first FROM t) WHERE ts < first + INTERVAL 1 DAY', 1],
  ["SELECT id FROM t, (SELECT max(dt) AS day FROM t WHERE dt < '2000-01-01') WHERE dt = day", 0],
])('a single row prunes: %s', async (sql, files) => {
  expect(await filesRead(await openLake(), sql)).toBe(files);
});

test.each([
  ['SELECT id, v.n FROM t LEFT JOIN (VALUES (604, 1), (604, 2)) v(id, n) USING (id) ORDER BY t.id DESC LIMIT 3', 1],
  ['FROM (SELECT id FROM t UNION ALL SELECT id - 1000 FROM t) ORDER BY id DESC LIMIT 3', 1],
  ['SELECT epoch(ts) FROM t ORDER BY 1 LIMIT 7', 2],
  ['SELECT -id FROM t ORDER BY 1 LIMIT 2', 2],
  ['SELECT id FROM t ORDER BY id NULLS FIRST LIMIT 2', 2],
  ['SELECT x FROM t ORDER BY x DESC LIMIT 1', 2],
  ['SELECT id % 7 FROM t ORDER BY 1 LIMIT 2', DAYS],
  ['FROM (SELECT ts FROM t EXCEPT ALL SELECT ts FROM t WHERE id > 500) ORDER BY ts DESC LIMIT 2', DAYS + 1],
])('a top-n reads only the files that can have its rows: %s', async (sql, files) => {
  expect(await filesRead(await openLake(), sql)).toBeLessThanOrEqual(files);
});

test('a top-n over an inner join reads on, as the first rows may have no match', async () => {
  const sql =
    'SELECT ts FROM t JOIN (SELECT 101 + range::INT AS n FROM range(2000)) ON id + 100 = n * 2 ORDER BY ts DESC LIMIT 9';
  expect(await filesRead(await openLake(), sql)).toBeGreaterThan(2);
});

test.each([
  ['s.n = 4', 1],
  ['s.n > 100', 0],
  ["s.geo.CITY = 'city 2'", 1],
  ['s.n IS NULL', DAYS],
  ['s.n NOT IN (1, 2)', 4],
  ['s.tags[1] = 2', DAYS],
  ['x > 5.9', 2],
  ['x < 2', 2],
])('struct fields, and floats whose NaNs are counted: %s', async (condition, files) => {
  const read = await filesRead(await openLake(), `SELECT id FROM t WHERE ${condition}`);
  expect(read).toBeLessThanOrEqual(files);
});

test('without a count of NaNs, any file may have one', async () => {
  const root = await makeLake();
  writeForeignParquet(`${root}/a.parquet`, { columnData: [{ name: 'x', type: 'DOUBLE', data: [1, NaN, 2] }] });
  await writeParquet(`${root}/b.parquet`, 'SELECT 3::DOUBLE AS x');
  const session = await open({ tables: { t: root }, cache: false });
  const { rows, scans } = await session.query('SELECT x FROM t WHERE x > 100');
  expect([rows, scans[0].files]).toEqual([[[NaN]], [`${root}/a.parquet`]]);
  expect((await session.query('SELECT max(x), min(x) FROM t')).rows).toEqual([[NaN, 1]]);
});

test.each([
  'SELECT dt, count(*), count(id), min(id), max(ts) FROM t GROUP BY dt',
  'SELECT DISTINCT dt FROM t',
  'SELECT count(DISTINCT dt) FROM t',
  "SELECT dayofweek(dt) < 3, count(*) FROM t WHERE dt > '2024-01-01' GROUP BY ROLLUP (1)",
  'SELECT min(id), max(id), min(ts), max(dt) FROM t',
])('footers answer %s', async (sql) => {
  expect(await filesRead(await openLake(), sql)).toBe(0);
});

test.each([
  ['SELECT max(name) FROM t', 1],
  ['SELECT max(x), min(x) FROM t', 3],
  ['SELECT dt, sum(id) FROM t GROUP BY dt', DAYS + 1],
  ['SELECT dt, count(*) FROM t WHERE id % 2 = 0 GROUP BY dt', DAYS],
])('they do not answer %s', async (sql, most) => {
  const read = await filesRead(await openLake(), sql);
  expect(read).toBeGreaterThan(0);
  expect(read).toBeLessThanOrEqual(most);
});

test('footers do not count or bound the rows that a row filter hides', async () => {
  const session = await openLake({ rowFilters: { t: 'id % 100 = 1' } });
  expect((await session.query('SELECT max(id), min(id), count(*) FROM t')).rows).toEqual([[601, 101, BigInt(DAYS)]]);
  const { rows } = await session.query('SELECT count(*) FROM t GROUP BY dt');
  expect(rows).toEqual(Array(DAYS).fill([1n]));
});

test('row groups are skipped under a row filter', async () => {
  const root = await makeLake();
  const rows =
    "SELECT n % 7 AS tenant, TIMESTAMP '2024-01-01' + to_minutes(n) AS ts, md5(n::TEXT) AS note FROM range(100000) r(n)";
  await writeParquet(`${root}/a.parquet`, rows, ', ROW_GROUP_SIZE 4096');
  const session = await open({ tables: { t: root }, cache: false, rowFilters: { t: 'tenant = 3' } });
  const bytesRead = async (sql) => (await session.profile(sql)).bytesRead;
  const oneDay = await bytesRead("SELECT max(note) FROM t WHERE date(ts) = '2024-02-05'");
  expect(oneDay).toBeLessThan((await bytesRead('SELECT max(note) FROM t')) / 5);
});

test("a footer's count of distinct values steers the plan without analyze", async () => {
  const root = await makeLake({
    'a.parquet': "SELECT 'page/' || n % 50 AS few, 'page/' || n AS many FROM range(300000) r(n)",
  });
  const session = await open({ tables: { t: root }, cache: false });
  const rulesFor = async (column) => {
    const fired = [];
    const onStep = ({ batch, rule }) => batch === 'Transform' && fired.push(rule);
    await session.plan(`SELECT md5(${column}), count(*) FROM t GROUP BY 1`, { onStep });
    return fired;
  };
  expect([await rulesFor('few'), await rulesFor('many')]).toEqual([['AggregateBeforeExpression'], []]);
});
