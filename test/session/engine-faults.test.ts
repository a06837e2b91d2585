// Queries on which DuckDB itself goes wrong over files, unless the SQL or the settings keep it from that.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeLake } from '../support/fixtures.js';
import { open } from '../support/open.js';

const rowsOf = async (session, sql) => (await session.query(sql)).rows.map(String);

describe('a top-n over Hive folders', () => {
  const sales = (shop) => `SELECT ${shop * 10} + i AS id, i / 4 AS x, (${shop} + i) % 2 AS g FROM range(3) r(i)`;
  async function shops() {
    const root = await makeLake({
      ...Object.fromEntries([1, 2, 3].map((shop) => [`sales/shop=${shop}/a.parquet`, sales(shop)])),
      'shops.parquet': "FROM (VALUES (1::BIGINT, 'a'), (2, 'b'), (3, 'c')) v(shop, name)",
    });
    return open({ tables: { sales: join(root, 'sales'), shops: join(root, 'shops.parquet') } });
  }

  test.each([
    ['ORDER BY id LIMIT 5', ['20,0', '21,0.25']],
    ['ORDER BY id LIMIT 5 OFFSET 1', ['20,0', '21,0.25', '22,0.5']],
    ['LIMIT 3 OFFSET 1', ['20,0']],
    ['QUALIFY row_number() OVER (PARTITION BY g ORDER BY id) <= 2', ['20,0']],
  ])('keeps its rows below a join on the key: %s', async (rest, rows) => {
    const sql = `SELECT id, x FROM (FROM sales ${rest}) JOIN shops USING (shop) WHERE name = 'b' ORDER BY id`;
    expect(await rowsOf(await shops(), sql)).toEqual(rows);
  });

  test('is written so that DuckDB can fetch a float column late', async () => {
    const query = await (await shops()).plan('SELECT max(x) FROM (FROM sales ORDER BY id DESC LIMIT 2)');
    expect(query.toSql()).not.toContain('file_index');
  });
});

test('a recursive CTE ends with one thread', async () => {
  const root = await makeLake({ 'a.parquet': 'SELECT i AS id, nullif(i // 2, 0) AS parent FROM range(1, 8) t(i)' });
  const sql = `WITH RECURSIVE tree AS (SELECT id, 0 AS depth FROM t WHERE parent IS NULL
    UNION ALL SELECT t.id, depth + 1 FROM t JOIN tree ON t.parent = tree.id) SELECT max(depth), count(*) FROM tree`;
  expect(await rowsOf(await open({ tables: { t: root }, threads: 1 }), sql)).toEqual(['2,7']);
});

test('a list can lie between two others', async () => {
  const session = await open({ tables: { t: await makeLake({ 'a.parquet': 'SELECT [i] AS l FROM range(5) t(i)' }) } });
  expect(await rowsOf(session, 'FROM t WHERE l BETWEEN [1] AND [2]')).toEqual(['1', '2']);
});

describe('a constant that fails', () => {
  const days = async () =>
    open({
      tables: {
        t: await makeLake({
          'dt=2023-04-01/a.parquet': 'SELECT 1 AS n',
          'dt=2023-04-02/a.parquet': 'SELECT 2 AS n',
        }),
      },
    });

  test.each([
    ["dt <= '2023-04-31'", /2023-04-31/],
    ["dt IN ('2023-05-01', '2023-04-31')", /2023-04-31/],
    ["NOT (dt > '2023-04-31') OR n = 7", /2023-04-31/],
    ["year(dt) = 2020 + 'x'::INT", /'x'/],
    ["CASE WHEN n > 1 THEN n = 'u_42' ELSE false END", /u_42/],
    ['n = 2147483647 + 1', /Overflow/],
    ['n // 0 = 7', /Division by zero/],
  ])('rules out no file in %s', async (condition, cause) => {
    const session = await days();
    await session.plan(`FROM t WHERE ${condition}`);
    await expect(session.query(`SELECT count(*) FROM t WHERE ${condition}`)).rejects.toThrow(cause);
  });

  test.each([
    "CASE WHEN n > 5 THEN dt = '2023-04-31' ELSE false END",
    "dt = TRY('2023-04-31'::DATE)",
    "n = 7 AND dt = '2023-04-31'",
  ])('is no error where no row meets it: %s', async (condition) => {
    expect(await rowsOf(await days(), `SELECT count(*) FROM t WHERE ${condition}`)).toEqual(['0']);
  });
});

describe('a top-n with NULLS FIRST over an outer join', () => {
  test.each([
    't FULL JOIN u ON k = j',
    't RIGHT JOIN u ON k = j',
    'u LEFT JOIN t ON k = j',
    '(SELECT id::BIGINT AS id FROM t FULL JOIN u ON k = j UNION ALL SELECT 50)',
  ])('finds no row unmatched in %s', async (from) => {
    const file = (i) => [`t/${i}.parquet`, `SELECT ${i * 5000} + n::INT AS id, id AS k FROM range(5000) r(n)`];
    const root = await makeLake({
      ...Object.fromEntries(Array.from({ length: 10 }, (_, i) => file(i))),
      'u.parquet': 'SELECT n::INT AS j FROM range(5000) r(n) UNION ALL SELECT 49999',
    });
    const session = await open({ tables: { t: join(root, 't'), u: join(root, 'u.parquet') }, threads: 1 });
    expect(await rowsOf(session, `SELECT id FROM ${from} ORDER BY id NULLS FIRST LIMIT 2`)).toEqual(['0', '1']);
  });
});

describe('a value that is found at run time', () => {
  test.each(['1900-01-01 00:00:00+00', '0044-03-15 (BC) 12:00:00+00', '-infinity'])(
    'comes back as %s',
    async (instant) => {
      const files = Array.from({ length: 12 }, (_, i) => [
        `${i}.parquet`,
        `SELECT ${i} AS id, TIMESTAMPTZ '${i === 0 ? instant : `2023-01-${i} 00:00:00+00`}' AS z`,
      ]);
      const session = await open({
        tables: { t: await makeLake(Object.fromEntries(files)) },
        timeZone: 'Europe/Paris',
      });
      for (const sql of [
        'SELECT id FROM t WHERE z = (SELECT min(z) FROM t)',
        'SELECT a.id FROM t a JOIN t b USING (z) WHERE b.id = 0',
      ])
        expect(await rowsOf(session, sql)).toEqual(['0']);
    },
  );

  test('does not change the type of a function of it', async () => {
    const session = await open({
      tables: { t: await makeLake({ 'a.parquet': "SELECT 'day' AS unit, DATE '2023-01-31' AS d" }) },
    });
    for (const unit of ['(SELECT unit FROM t)', "(SELECT 'day')"])
      expect(await rowsOf(session, `SELECT 'D' || date_part(${unit}, d) FROM t`)).toEqual(['D31.0']);
  });
});

test('a field is read by its name where files order their structs differently', async () => {
  const root = await makeLake({
    '0.parquet': 'SELECT {a: 1, b: 10} AS s',
    '1.parquet': 'SELECT {b: 1, a: 20} AS s',
    '2.parquet': 'SELECT {b: 5} AS s',
  });
  const session = await open({ tables: { t: root } });
  expect((await session.query('SELECT s.a FROM t ORDER BY 1')).rows).toEqual([[1], [20], [null]]);
  expect((await session.query('SELECT s.b FROM t WHERE s.a = 20')).rows).toEqual([[1]]);
});

test("DuckDB may still filter a shared CTE's rows before a cast meets them", async () => {
  const root = await makeLake({ 'a.parquet': "FROM (VALUES (0, 'bad'), (1, '1'), (2, '2')) v(k, s)" });
  const session = await open({ tables: { t: root } });
  const sql =
    'WITH c AS (SELECT k, s::INT AS n FROM t) SELECT n FROM c WHERE k + 1 = 2 UNION ALL SELECT n FROM c WHERE k + 1 = 3';
  expect((await session.query(sql)).rows.sort()).toEqual([[1], [2]]);
});
