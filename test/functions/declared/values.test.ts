import { expect, test } from 'vitest';
import { Catalog, Planner } from '../../../src/index.js';
import { makeLake } from '../../support/fixtures.js';
import { open } from '../../support/open.js';
import { fn } from './support.js';

const SAMPLES: [string, ...string[]][] = [
  ['BOOLEAN', 'true', 'false'],
  ['TINYINT', '-128', '127'],
  ['USMALLINT', '65535'],
  ['INTEGER', '-2147483648'],
  ['UINTEGER', '4294967295'],
  ['BIGINT', '-9223372036854775808', '7'],
  ['UBIGINT', '18446744073709551615'],
  ['HUGEINT', String(-(2n ** 127n))],
  ['UHUGEINT', String(2n ** 128n - 1n)],
  ['BIGNUM', String(-(10n ** 50n))],
  ['FLOAT', '1.1', 'nan', '-inf'],
  ['DOUBLE', '-0.0', '1e308', 'nan', 'inf'],
  ['DECIMAL(4,4)', '-0.5', '0'],
  ['DECIMAL(38,2)', '-123456789012345678901234567890123456.10'],
  ['VARCHAR', '', '\ufeffa text too long to be inlined', 'ü😀'],
  ['BLOB', '', String.raw`a\x00\xFF\x27\x5C`],
  ['UUID', '80000000-0000-0000-0000-00000000000a'],
  ['BIT', '001'],
  ['JSON', '{"a": [1, null]}'],
  ["ENUM('a', 'b')", 'b'],
  ['GEOMETRY', 'POINT (1 2)'],
  ['DATE', '2023-03-22', '0044-03-15 (BC)', '12345-01-01', 'infinity'],
  ['TIME', '24:00:00', '01:02:03.5'],
  ['TIME_NS', '23:59:59.999999999'],
  ['TIMETZ', '24:00:00-15:59:59'],
  ['TIMESTAMP', '2023-03-22 10:00:00.000001', '-infinity'],
  ['TIMESTAMP_S', '1969-12-31 23:59:59'],
  ['TIMESTAMP_MS', '2023-03-22 10:00:00.123'],
  ['TIMESTAMP_NS', '2023-03-22 10:00:00.123456789'],
  ['TIMESTAMPTZ', '2023-10-29 00:30:00+00', '2023-10-29 01:30:00+00', 'infinity'],
  ['INTERVAL', '-14 months 3 days -100 hours 1 microsecond', '0 days', '1 day'],
  ['DATE[]', '[]', '[2023-03-22, NULL]'],
  ['STRUCT("__proto__" BIGINT, "a b" DECIMAL(3,1)[])', '{"__proto__": 1, "a b": [1.5]}'],
  ['MAP(DATE, INTEGER[])', '{}', '{2023-03-22=[1, NULL], 2023-03-23=NULL}'],
];

const literalOf = (type, text) => `'${text}'::${type}`;

test.each(SAMPLES)('a %s goes in and out as rows have it, folded or not', async (type, ...texts) => {
  for (const timeZone of type === 'TIMESTAMPTZ' ? ['UTC', 'Europe/Berlin'] : ['UTC']) {
    const seen = [];
    const same = (value) => (seen.push(value), value);
    const session = await open({ timeZone, functions: [fn('same', [type], type, same, { nulls: 'call' })] });
    const literals = [...texts.map((text) => literalOf(type, text)), `NULL::${type}`];
    const from = `FROM (VALUES ${literals.map((literal) => `(${literal})`).join()}) t(x)`;
    const expected = await session.query(`SELECT x ${from}`);
    const values = expected.rows.flat();
    for (const sql of [`SELECT same(x) ${from}`, `SELECT ${literals.map((literal) => `same(${literal})`).join()}`]) {
      seen.length = 0;
      const { rows, columns } = await session.query(sql);
      expect(rows.flat()).toEqual(values);
      expect(columns[0].type).toBe(expected.columns[0].type);
      expect(seen).toEqual(expect.arrayContaining(values));
      expect(values).toEqual(expect.arrayContaining(seen));
    }
  }
});

test.each([
  ['VARCHAR[][]', `list_transform(range(i % 5), lambda n: [repeat('x', 7 * n), NULL])`],
  ['BIGINT[2]', 'array_value(i, nullif(i % 3, 0))'],
  ['STRUCT(d DATE, l BIGINT[])', `{d: DATE '2023-01-01' + i::INT, l: range(i % 9)}`],
  ['STRUCT(d DATE, s STRUCT(n BIGINT))[]', `[{d: NULL::DATE, s: {n: i}}, NULL]`],
  ['MAP(BIGINT, DECIMAL(9,1))', 'MAP {i: (i / 2)::DECIMAL(9,1), -1: NULL}'],
  ['UNION(n BIGINT, d DATE)[]', `[i::UNION(n BIGINT, d DATE), NULL]`],
  ['TUPLE(BIGINT, DATE)', `(i, DATE '2023-01-01')`],
  ['UNION(n BIGINT, d DATE)', `if(i % 2 = 0, i::UNION(n BIGINT, d DATE), DATE '2023-01-01'::UNION(n BIGINT, d DATE))`],
])('many rows of %s, with NULLs among them, keep their values', async (type, sql) => {
  const t = await makeLake({ 'a.parquet': 'FROM range(5000) t(i)' });
  const session = await open({ tables: { t }, functions: [fn('same', [type], type, (value) => value)] });
  const from = `FROM (SELECT i, CASE WHEN i % 7 > 0 THEN ${sql} END AS x FROM t) ORDER BY i`;
  expect((await session.query(`SELECT same(x) ${from}`)).rows).toEqual((await session.query(`SELECT x ${from}`)).rows);
});

test('a VARIANT argument is the value that it holds', async () => {
  const session = await open({ functions: [fn('kind', ['VARIANT'], 'VARCHAR', (value) => typeof value)] });
  expect((await session.query(`SELECT kind(1::VARIANT), kind('a'::VARIANT)`)).rows).toEqual([['number', 'string']]);
});

async function resultsOf(type, result) {
  const session = await open({ functions: [fn('f', ['BIGINT'], type, () => result)] });
  return ['SELECT f(1)', 'SELECT f(i) FROM range(1) t(i)'].map((sql) => () => session.query(sql));
}

test.each<[string, unknown, unknown]>([
  ['BIGINT', 3, 3n],
  ['INTEGER', 3n, 3],
  ['FLOAT', 0.1, Math.fround(0.1)],
  ['DECIMAL(5,2)', '1.5', '1.50'],
  ['DECIMAL(5,2)', '1.5000', '1.50'],
  ['DECIMAL(5,2)', '999.990', '999.99'],
  ['DECIMAL(5,2)', '-0.00', '0.00'],
  ['TIMESTAMPTZ', '2023-03-22T10:00:00.000Z', '2023-03-22 10:00:00+00'],
  ['TIMESTAMP', '2023-03-22T10:00:00.000Z', '2023-03-22 10:00:00'],
  ['INTERVAL', '2 hours', '02:00:00'],
])('a %s may be given as %s', async (type, result, expected) => {
  for (const run of await resultsOf(type, result)) expect((await run()).rows).toEqual([[expected]]);
});

test.each<[string, unknown]>([
  ['BIGINT', undefined],
  ['BIGINT', '1'],
  ['BIGINT', 1.5],
  ['BIGINT', 2 ** 53],
  ['BIGINT', 2n ** 63n],
  ['UTINYINT', -1],
  ['BOOLEAN', 1],
  ['DOUBLE', 1n],
  ['FLOAT', 1e300],
  ['VARCHAR', 1],
  ['VARCHAR', '\ud800'],
  ['DECIMAL(5,2)', '1.005'],
  ['DECIMAL(5,2)', '1000'],
  ['DECIMAL(5,2)', 1.5],
  ['DATE', '2023-02-30'],
  ['DATE', '2023-02-01 10:00:00'],
  ['DATE', '9999999-01-01'],
  ['DATE', new Date(0)],
  ['TIME', '10:00:00.1234567'],
  ['TIMESTAMP', '2023-02-01 10:00:00+02'],
  ['TIMESTAMP_S', '2023-02-01 10:00:00.5'],
  ['TIMESTAMP_NS', '2500-01-01 00:00:00'],
  ['INTERVAL', '1.5 months'],
  ['UUID', 'a'],
  ['BLOB', 'ü'],
  ['JSON', '{'],
  ["ENUM('a')", 'b'],
  ['INTEGER[]', [1, 0.5]],
  ['INTEGER[]', new Array(1)],
  ['INTEGER[2]', [1]],
  ['STRUCT(a INTEGER)', {}],
  ['STRUCT(a INTEGER)', { a: 1, b: 2 }],
  ['MAP(INTEGER, INTEGER)', new Map([[1, 1]])],
  ['MAP(INTEGER, INTEGER)', [{ key: null, value: 1 }]],
  ['MAP(INTEGER, INTEGER)', [1, 1n].map((key) => ({ key, value: 1 }))],
  ['UNION(a INTEGER)', { tag: 'b', value: 1 }],
])('a %s cannot be %s', async (type, result) => {
  for (const run of await resultsOf(type, result))
    await expect(run()).rejects.toThrow(/^The function f returned .*, which is no value of /);
});

test('an async function is an error, and its rejection is not left unhandled', async () => {
  const session = await open({ functions: [fn('f', ['BIGINT'], 'BIGINT', () => Promise.reject(new Error('late')))] });
  await expect(session.query('SELECT f(1)')).rejects.toThrow('The function f returned a promise');
});

test('the planner leaves an instant outside UTC to the engine, and SET TimeZone changes its text', async () => {
  const functions = [fn('shown', ['TIMESTAMPTZ'], 'VARCHAR', (instant) => instant)];
  const sql = `SELECT shown('2023-03-22 10:00:00+00')`;
  const sqlIn = (timeZone) => new Planner(Catalog.fromDdl(''), { functions, timeZone }).plan(`${sql} AS x`).toSql();
  expect(sqlIn('UTC')).not.toContain('shown');
  expect(sqlIn('Asia/Tokyo')).toContain('shown');
  const session = await open({ functions });
  await session.execute(`SET TimeZone = 'Asia/Tokyo'`);
  expect((await session.query(sql)).rows).toEqual([['2023-03-22 19:00:00+09']]);
  expect((await session.verify(sql)).isSame).toBe(true);
});
