import { beforeEach, describe, expect, test } from 'vitest';
import { writeShop } from './shop.js';
import { openAsClient } from './sql-support.js';

let tables;
beforeEach(async () => {
  ({ tables } = await writeShop());
});

const open = (options = {}, client = {}) => openAsClient({ tables, ...options }, client);

describe("PostgreSQL's forms", () => {
  test.each([
    ['pg_catalog.upper(pg_catalog.concat(1, 2))', '12'],
    ["'abc' OPERATOR(pg_catalog.~) '^a' COLLATE pg_catalog.default", true],
    ['1 OPERATOR(<) 2', true],
    ["2 = ANY ('{1,2}')", true],
    ["2 <> ALL ('{1,NULL}')", null],
    ["2 = ANY ('{}')", false],
    [`'{"a,b",NULL,"NULL"}'::text[]`, ['a,b', null, 'NULL']],
    ["ARRAY[1, 2] = '{1,2}'", true],
    ["ARRAY[1, 2] @> '{2}'", true],
    ["'{a}' = '{a}'", true],
    ["'{1,2}'::pg_catalog.int2[]", [1, 2]],
    ["'1.23456'::numeric", '1.23456'],
    ['1.23456::numeric', '1.23456'],
    ["'.1234567890123456789'::numeric", '.1234567890123456789'],
    ['123456.789::float8::numeric', '123456.789000000000000'],
    ['(SELECT x::numeric[] FROM (SELECT [0.1::real] AS x))', ['0.100000000000000']],
    ["'{0.1234567890123456789,NULL}'::numeric[]", ['0.1234567890123456789', null]],
    ['16777217::float', 16777217],
    ["'x'::name", 'x'],
    ['7 / 2', 3.5],
    ["'\\x616263'::bytea", 'abc'],
    ["['\\x00ff' = unhex('00ff'), unhex('00ff') IN ('\\x00FF', '\\x'), length('\\x00ff') = 6]", [true, true, true]],
    ["'170141183460469231731687303715884105727'::numeric", '170141183460469231731687303715884105727'],
    [`'{"a/b":[1,{"c":"x"}]}'::json #>> '{a/b,1,c}' = 'x'`, true],
    [`'{"a":["x"]}'::json #> ARRAY['a', '0']`, '"x"'],
    [`[json_extract_path_text('{"a":{"b":1}}', 'a', 'b'), json_extract_path_text('{"a":1}', 'a', NULL)]`, ['1', null]],
    [
      "[substring('a12' FROM '[0-9(]+'), substring('a12' FROM 'a(.)'), substring('a' FROM 'b'), substring('abc' FROM 2)]",
      ['12', '1', null, 'bc'],
    ],
    ["date_bin('15 minutes', TIMESTAMP '2023-01-01 00:20:00', '2001-01-01 00:02:00')", '2023-01-01 00:17:00'],
  ])('%s', async (expression, expected) => {
    expect(await open().rows(`SELECT ${expression}`)).toEqual([[expected]]);
  });

  test.each([
    ["format('%s.%I %L %% %1$s', 1, 'My \"t', 'it''s')", `1."My ""t" 'it''s' % 1`],
    ["format('[%s] %L', NULL, NULL)", '[] NULL'],
    [
      "[quote_ident('a_1'), quote_ident('user'), quote_ident('A'), quote_ident('1a'), quote_ident(NULL)]",
      ['a_1', '"user"', '"A"', '"1a"', null],
    ],
    ["[quote_literal('a\\b'), quote_nullable(NULL), quote_literal(5)]", ["E'a\\\\b'", 'NULL', "'5'"]],
    [
      '[array_lower([7, 8], 1), array_upper([7, 8], 1), array_upper([7], 2), array_length([]::INT[], 1)]',
      [1, 2, null, null],
    ],
    ['array_remove([1, NULL, 2], NULL)', [1, 2]],
    ["json_build_object('a', 1, 'b', json_build_array(2, 'x'))", '{"a":1,"b":[2,"x"]}'],
    ['(SELECT json_agg(id ORDER BY id DESC) FROM stores WHERE id < 2)', '[1,0]'],
    ['(SELECT json_agg(id) FROM stores WHERE id < 0)', null],
    [
      `to_char(TIMESTAMP '2023-03-04 15:06:07.25', 'YYYY-MM-DD"T"HH24:MI:SS.MS % Mon FMDay')`,
      '2023-03-04T15:06:07.250 % Mar Saturday',
    ],
    ["to_date('04/03/2023', 'DD/MM/YYYY')", '2023-03-04'],
    ['make_interval(days => 2, mins => 3)', '2 days 00:03:00'],
    ['[pg_size_pretty(10239), pg_size_pretty(10240), pg_size_pretty(20000000)]', ['10239 bytes', '10 kB', '19 MB']],
    [
      '[user, current_user, current_database(), current_schema, current_schema()]',
      ['ada', 'ada', 'lake', 'public', 'public'],
    ],
    ['current_schemas(true)', ['pg_catalog', 'public']],
    ["[current_setting('TimeZone'), current_setting('a.b', true)]", ['UTC', null]],
    ["(SELECT current_setting(name) FROM (VALUES ('TimeZone')) AS t (name))", 'UTC'],
    ['version()', expect.stringMatching(/^PostgreSQL 15\.0 /)],
  ])('%s', async (expression, expected) => {
    expect(await open().rows(`SELECT ${expression}`)).toEqual([[expected]]);
  });

  test.each([
    ["SELECT parts[n] FROM generate_series(1, 2) AS n, string_to_array('a,b', ',') parts ORDER BY n", [['a'], ['b']]],
    ['SELECT * FROM current_schema()', [['public']]],
    ['SELECT s FROM pg_catalog.generate_subscripts([7, 8], 1) s', [['1'], ['2']]],
    ['SELECT generate_series(1, 2)', [['1'], ['2']]],
    ['SELECT generate_series(1, 2) ORDER BY generate_series(1, 2) DESC', [['2'], ['1']]],
    ['SELECT generate_series(1, 2) ORDER BY generate_series DESC', [['2'], ['1']]],
    ['SELECT len(generate_series(1, 2))', [['2']]],
    ['SELECT (information_schema._pg_expandarray([7, 8])).n', [[1], [2]]],
    ['SELECT x, n FROM information_schema._pg_expandarray([7])', [[7, 1]]],
    ["SELECT user FROM (SELECT 'a column' AS user)", [['a column']]],
    ['SELECT "public"."stores"."id", lake.public.stores.id FROM lake.public.stores WHERE id = 1', [[1, 1]]],
    ['SELECT public.stores.* FROM stores WHERE id = 1', [[1, 'south']]],
    ['WITH stores AS (SELECT 9) FROM stores', [[9]]],
    ['SELECT "source"."count", max FROM (SELECT count(*), max(id) FROM stores) AS "source"', [['4', 3]]],
    ['WITH c AS (SELECT min(id) FROM stores) SELECT min FROM c', [[0]]],
    ['SELECT max FROM (SELECT max(id), 7 AS max FROM stores)', [[7]]],
    ['SELECT country, count(*) FROM sales GROUP BY 1 ORDER BY count DESC LIMIT 1', [['US', '102']]],
  ])('%s', async (sql, expected) => {
    expect(await open().rows(sql)).toEqual(expected);
  });

  test.each([
    ["to_char(now(), 'Month')", /format 'Month' of to_char is not supported/],
    ["to_char(1.5, '9.9')", /to_char of DECIMAL/],
    ["format('%5s', 1)", /not supported/],
    ["format('%s')", /needs more arguments/],
    ['2 OPERATOR(*) 3 + 1', /OPERATOR\(\*\) is not supported/],
    ["current_setting('nope')", /unrecognized configuration parameter/],
    ['array_upper(1, 1)', /^array_upper cannot take these arguments[^]*LINE 1: SELECT array_upper/],
    ['filename FROM sales', /no column "filename"/],
    ["* FROM read_parquet('a.parquet')", /read_parquet is not supported/],
  ])('refuses %s', async (rest, message) => {
    await expect(open().rows(`SELECT ${rest}`)).rejects.toThrow(message);
  });
});

test('a result is labelled as PostgreSQL labels it', async () => {
  const { labels } = await open().query(
    `SELECT count(*), id::text, 1 + 1, 1::int, CASE WHEN true THEN 1 END, extract(year FROM now()), 1 AS Plain, 2 AS "Quoted",
       (SELECT max(id) FROM stores), region LIKE 'a', * FROM stores GROUP BY id, region`,
  );
  expect(labels.join(' ')).toBe('count id ?column? int4 case extract plain Quoted max ?column? id region');
});

test("views, macros and row filters keep DuckDB's meaning", async () => {
  const ddl = `CREATE VIEW v AS SELECT format('{}!', 1) AS a, 1.23456::numeric AS b; CREATE MACRO m(x) AS format('{}?', x)`;
  const { rows } = open({ ddl, rowFilters: { stores: "format('{}', id) = '1'" } });
  expect(await rows("SELECT *, m(format('%s', 2)), (SELECT count(*) FROM stores) FROM v")).toEqual([
    ['1!', '1.235', '2?', '1'],
  ]);
});

test('the search path decides between tables of one name', async () => {
  const options = { tables: { t: tables.stores, 'a.t': tables.sales, 'public.p': tables.stores } };
  const count = async (search_path, name) =>
    (await open(options, { settings: { search_path } }).rows(`SELECT count(*) FROM ${name}`))[0][0];
  expect([await count('public', 't'), await count('nope, "a", public', 't'), await count('a', 'public.t')]).toEqual([
    '4',
    '300',
    '4',
  ]);
  expect([await count('public', 'p'), await count('a', 'public.p')]).toEqual(['4', '4']);
});

test('a table that is looked up is found in public, and no system table is asked for', async () => {
  const asked = [];
  const lookUp = (name) => {
    asked.push(name);
    return name === 'found' ? { path: tables.stores } : undefined;
  };
  const { rows } = open({ lookUp });
  expect(await rows('SELECT count(*) FROM public.found, stores, pg_catalog.pg_database')).toEqual([['16']]);
  expect(asked.sort()).toEqual(['found', 'public.found']);
});

test('a table that is looked up keeps its place on the search path, and a macro may read one', async () => {
  const lookUp = (name) => (['a.stores', 'found'].includes(name) ? tables.sales : undefined);
  const ddl = 'CREATE MACRO how_many() AS (SELECT count(*) FROM found)';
  const { rows } = open({ lookUp, ddl }, { settings: { search_path: 'a, public' } });
  expect(await rows('SELECT count(*) FROM stores')).toEqual([['300']]);
  expect(await rows('SELECT how_many()')).toEqual([['300']]);
});

test("under another dialect a query has that dialect's meaning, and a driver's query on the catalog does not", async () => {
  const { rows } = open({ dialect: 'spark' });
  expect(await rows('SELECT "id" FROM public.stores WHERE id = 1')).toEqual([['id']]);
  expect(await rows('SELECT "datname" FROM pg_database')).toEqual([['lake']]);
});

test('a backslash escapes in LIKE on the catalog, and only there', async () => {
  const { rows } = open({ tables: { a_b: tables.stores, axb: tables.stores } });
  expect(await rows("SELECT relname FROM pg_class WHERE relname LIKE 'a\\_b'")).toEqual([['a_b']]);
  expect(await rows("SELECT 'a_b' LIKE 'a\\_b' FROM a_b LIMIT 1")).toEqual([[false]]);
});
