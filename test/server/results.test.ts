import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Format } from '../../src/server/backend.js';
import { encodeResults, fieldsOf, type ResultShape, typeNamed } from '../../src/server/values/results.js';
import { TYPES_BY_OID } from '../../src/server/values/types.js';
import { open } from '../support/open.js';
import { errorOf, openOracle } from '../support/oracle.js';
import { bodiesOf, copied, copyOutput, encoded, valuesOf } from './encoded.js';

const hex = (text: string): string => Buffer.from(text).toString('hex');
const fieldsFor = (...types: string[]) => fieldsOf(types.map((type) => ({ name: 'v', type: typeNamed(type) })));

/** A value in SQL, PostgreSQL's type, the text, and the binary form if it is not that text. */
type Case = readonly [string, string, string, string?];

const STORED: readonly Case[] = [
  ['true', 'bool', 't', '01'],
  ['(-128)::TINYINT', 'int2', '-128', 'ff80'],
  ['255::UTINYINT', 'int2', '255', '00ff'],
  ['(-32768)::SMALLINT', 'int2', '-32768', '8000'],
  ['65535::USMALLINT', 'int4', '65535', '0000ffff'],
  ['(-2147483648)::INTEGER', 'int4', '-2147483648', '80000000'],
  ['4294967295::UINTEGER', 'int8', '4294967295', '00000000ffffffff'],
  ['9007199254740993', 'int8', '9007199254740993', '0020000000000001'],
  ['18446744073709551615::UBIGINT', 'numeric', '18446744073709551615', '0005000400000000 07341a5802e103bb064f'],
  ['(-0.05)::DECIMAL(3,3)', 'numeric', '-0.050', '0001ffff40000003 01f4'],
  ['10000::DECIMAL(38,2)', 'numeric', '10000.00', '0001000100000002 0001'],
  ['0::DECIMAL(9,2)', 'numeric', '0.00', '0000000000000002'],
  ['0.1::FLOAT', 'float4', '0.1', '3dcccccd'],
  ['1e6::FLOAT', 'float4', '1e+06', '49742400'],
  ["'-0'::DOUBLE", 'float8', '-0', '8000000000000000'],
  ["'-inf'::DOUBLE", 'float8', '-Infinity', 'fff0000000000000'],
  ['1e23', 'float8', '9.999999999999999e+22', '44b52d02c7e14af6'],
  ["'é😀'", 'text', 'é😀'],
  ["''", 'text', ''],
  ["'\\x00a\\x5C\\xFF'::BLOB", 'bytea', '\\x00615cff', '00615cff'],
  [
    "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID",
    'uuid',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
    'a0eebc999c0b4ef8bb6d6bb9bd380a11',
  ],
  ["DATE '1999-12-31'", 'date', '1999-12-31', 'ffffffff'],
  ["DATE '0044-03-15 (BC)'", 'date', '0044-03-15 BC', 'fff49d7b'],
  ["DATE '-infinity'", 'date', '-infinity', '80000000'],
  ["TIME '24:00:00'", 'time', '24:00:00', '000000141dd76000'],
  ["TIMESTAMP '1999-12-31 23:59:59.5'", 'timestamp', '1999-12-31 23:59:59.5', 'fffffffffff85ee0'],
  ["TIMESTAMP 'infinity'", 'timestamp', 'infinity', '7fffffffffffffff'],
  ["'2000-01-01 00:00:00.000001'::TIMESTAMP_NS", 'timestamp', '2000-01-01 00:00:00.000001', '0000000000000001'],
  ["TIMESTAMPTZ '2000-01-01 00:00:00+00'", 'timestamptz', '2000-01-01 05:45:00+05:45', '0000000000000000'],
  [
    "INTERVAL '14 months 1 day 1 second'",
    'interval',
    '1 year 2 mons 1 day 00:00:01',
    '00000000000f4240 00000001 0000000e',
  ],
  [`'{"a": 1.10}'::JSON`, 'json', '{"a": 1.10}'],
  ['[1, NULL]', '_int4', '{1,NULL}', '00000001 00000001 00000017 00000002 00000001 00000004 00000001 ffffffff'],
  ['[]::VARCHAR[]', '_text', '{}', '00000000 00000000 00000019'],
  ['[[1], [], NULL, [2, 3]]', 'json', '[[1],[],null,[2,3]]'],
  ["{'2': 9007199254740993, '1': 0.10, __proto__: '\"'}", 'json', '{"2":9007199254740993,"1":0.10,"__proto__":"\\""}'],
  ["MAP {1: 'nan'::DOUBLE, 2: 1e21}", 'json', '{"1":"NaN","2":1e+21}'],
  [`[{d: DATE '2020-01-02', j: '[1]'::JSON, b: false}]`, 'json', '[{"d":"2020-01-02","j":[1],"b":false}]'],
];

/** Parquet has no such types. */
const COMPUTED: readonly Case[] = [
  ["'-100000000000000000000'::HUGEINT", 'numeric', '-100000000000000000000', '0001000540000000 0001'],
  ['7::UHUGEINT', 'numeric', '7', '0001000000000000 0007'],
  [`'1${'0'.repeat(400)}'::BIGNUM`, 'numeric', `1${'0'.repeat(400)}`, '0001006400000000 0001'],
  ["'100000001'::BIT", 'varbit', '100000001', '00000009 8080'],
  ["'b'::ENUM('a', 'b')", 'text', 'b'],
  ["'POINT(1 2)'::GEOMETRY", 'text', 'POINT (1 2)'],
  ["'00:00:01-00:00:15'::TIMETZ", 'timetz', '00:00:01-00:00:15', '00000000000f4240 0000000f'],
  ["'00:00:00.000002'::TIME_NS", 'time', '00:00:00.000002', '0000000000000002'],
  ["'2000-01-01 00:00:01'::TIMESTAMP_S", 'timestamp', '2000-01-01 00:00:01', '00000000000f4240'],
  ["'2000-01-01 00:00:00.001'::TIMESTAMP_MS", 'timestamp', '2000-01-01 00:00:00.001', '00000000000003e8'],
  ["'2000-01-01 00:00:00+00'::TIMESTAMPTZ_NS", 'timestamptz', '2000-01-01 05:45:00+05:45', '0000000000000000'],
  ["INTERVAL '-1 month 1 day'", 'interval', '-1 mons +1 day', '0000000000000000 00000001 ffffffff'],
  ['[NULL]', '_text', '{NULL}', '00000001 00000001 00000019 00000001 00000001 ffffffff'],
  ['[true]::BOOLEAN[1]', '_bool', '{t}', '00000001 00000000 00000010 00000001 00000001 00000001 01'],
  ["(1, 'a' || chr(0))", 'json', '[1,"a\\u0000"]'],
  ['union_value(n := 1.5)::UNION(s VARCHAR, n DECIMAL(2,1))', 'json', '{"n":1.5}'],
  ['MAP {[1]: 0.1::FLOAT}', 'json', '{"[1]":0.1}'],
  ["{a: [9007199254740993], b: 'x', c: NULL::INT}::VARIANT", 'json', '{"a":[9007199254740993],"b":"x","c":null}'],
];

async function expectForms(session, sql: string, cases: readonly Case[]): Promise<void> {
  const { columns } = await session.query(sql);
  const fields = fieldsFor(...columns.map(({ type }) => type));
  expect(fields.map(({ oid }) => TYPES_BY_OID.get(oid)?.name)).toEqual(cases.map(([, type]) => type));
  const nulls = cases.map(() => null);
  expect(await valuesOf(session, sql, 'text')).toEqual([cases.map(([, , text]) => text), nulls]);
  const binary = cases.map(([, , text, bytes = hex(text)]) => bytes.replaceAll(' ', ''));
  expect(await valuesOf(session, sql, 'binary')).toEqual([binary, nulls]);
}

function withNulls(cases: readonly Case[]): string {
  const items = cases.map(([sql], index) => `${sql} AS c${index}`);
  return `SELECT v.* FROM range(2) AS r (n) LEFT JOIN (SELECT ${items.join(', ')}) AS v ON n = 0 ORDER BY n`;
}

describe('every type', () => {
  const timeZone = 'Asia/Kathmandu';

  test('from a Parquet file', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'coppice-values-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const path = join(folder, 't.parquet');
    const oracle = await openOracle();
    await oracle.run(`COPY (${withNulls(STORED)}) TO '${path}'`);
    oracle.close();
    await expectForms(await open({ tables: { t: path }, timeZone }), 'FROM t', STORED);
  });

  test('from a query', async () => {
    await expectForms(await open({ timeZone }), withNulls(COMPUTED), COMPUTED);
  });

  test('a field has the precision and scale of a decimal', () => {
    expect(fieldsFor('DECIMAL(9,2)', 'DECIMAL(9,2)[]', 'INTEGER', '"NULL"')).toEqual([
      { name: 'v', oid: 1700, size: -1, modifier: 589_830 },
      { name: 'v', oid: 1231, size: -1, modifier: 589_830 },
      { name: 'v', oid: 23, size: 4, modifier: -1 },
      { name: 'v', oid: 25, size: -1, modifier: -1 },
    ]);
  });

  test('IntervalStyle chooses the text of intervals', async () => {
    const sql = "SELECT INTERVAL '1 year -3 days -90.5 seconds', [INTERVAL '0 days']";
    const settings = { intervalstyle: 'iso_8601' };
    expect(await valuesOf(await open(), sql, 'text', { settings })).toEqual([['P1Y-3DT-1M-30.5S', '{PT0S}']]);
  });
});

describe('what a format cannot hold is an error', () => {
  test.each([
    ["'2020-01-01 00:00:00.123456789'::TIMESTAMP_NS", '2020-01-01 00:00:00.123456789', '22008'],
    ["['00:00:00.0000001'::TIME_NS]", '{00:00:00.0000001}', '22008'],
    ["DATE '5877642-06-25 (BC)'", '5877642-06-25 BC', '22008'],
    ["TIMESTAMP '290309-12-22 (BC) 00:00:00'", '290309-12-22 00:00:00 BC', '22008'],
    ["repeat('9', 131072)::BIGNUM", '9'.repeat(131_072), '22003'],
  ])('%s is only sent as text', async (value, text, sqlState) => {
    const session = await open();
    expect(await valuesOf(session, `SELECT ${value}`, 'text')).toEqual([[text]]);
    await expect(valuesOf(session, `SELECT ${value}`, 'binary')).rejects.toMatchObject({ sqlState });
  });

  test('a text with a NUL is only sent as binary', async () => {
    const session = await open();
    const sql = "SELECT 'a' || chr(0) || 'b'";
    const failure = { sqlState: '22021' };
    expect(await valuesOf(session, sql, 'binary')).toEqual([['610062']]);
    await expect(valuesOf(session, sql, 'text')).rejects.toMatchObject(failure);
    await expect(valuesOf(session, 'SELECT [chr(0)]', 'text')).rejects.toMatchObject(failure);
    await expect(copied(session, sql, copyOutput('csv'))).rejects.toMatchObject(failure);
  });
});

describe('a run whose types differ from those described', () => {
  test.each([
    ['NULL', 'DATE[]', 'binary', null],
    ['[NULL]', 'INTEGER[]', 'text', '{NULL}'],
    ['[NULL]', 'INTEGER[][]', 'text', '[null]'],
    ['-2', 'BIGINT', 'binary', 'fffffffffffffffe'],
    ['[2::TINYINT]', 'DOUBLE[]', 'text', '{2}'],
    ['5', 'DECIMAL(18,3)', 'binary', '00010000000000000005'],
    ['1.23456', 'DECIMAL(18,3)', 'text', '1.23456'],
    ['0.1::FLOAT', 'DOUBLE', 'text', '0.10000000149011612'],
  ])('%s is sent as %s', async (value, type, format, expected) => {
    const rows = await valuesOf(await open(), `SELECT ${value}`, format as Format, { fields: fieldsFor(type) });
    expect(rows).toEqual([[expected]]);
  });
});

describe('a shape that does not fit is refused before a row is read', () => {
  const unread = { [Symbol.asyncIterator]: () => expect.fail('A batch was read') };
  const stateOf = (types: string[], shape: Partial<ResultShape>): string => {
    const defaults = { fields: fieldsFor(...types), output: { kind: 'rows', formats: [] }, settings: {} } as const;
    return errorOf(() => encodeResults(unread, { types: types.map(typeNamed), ...defaults, ...shape })).sqlState;
  };

  test.each([
    ['BIGINT', 'INTEGER'],
    ['UINTEGER', 'INTEGER'],
    ['BIGINT', 'DOUBLE'],
    ['DOUBLE', 'FLOAT'],
    ['DECIMAL(9,2)', 'BIGINT'],
    ['VARCHAR', 'INTEGER'],
    ['TIMESTAMPTZ', 'TIMESTAMP'],
    ['INTEGER[]', 'INTEGER'],
    ['INTEGER', 'INTEGER[]'],
    ['BIGINT[]', 'INTEGER[]'],
  ])('%s for %s', (type, described) => {
    expect(stateOf([type], { fields: fieldsFor(described) })).toBe('0A000');
  });

  test('another count of columns or formats, an unknown column or style', () => {
    expect(stateOf(['DATE', 'DATE'], { fields: fieldsFor('DATE') })).toBe('0A000');
    expect(stateOf(['DATE'], { output: { kind: 'rows', formats: ['text', 'text'] } })).toBe('08P01');
    expect(stateOf(['DATE'], { output: copyOutput('csv', { forceQuote: ['w'] }) })).toBe('42703');
    expect(stateOf(['INTERVAL'], { settings: { intervalstyle: 'sql_standard' } })).toBe('0A000');
  });
});

describe('messages', () => {
  test('each row ends where `ends` says, in batches that stay as they were given', async () => {
    const sql = "SELECT n, repeat('é', n % 300) FROM range(5000) AS r (n) ORDER BY n";
    const batches = await encoded(await open(), sql, { output: { kind: 'rows', formats: ['binary', 'text'] } });
    const messages = batches.flatMap(({ bytes, ends }) =>
      Array.from(ends, (end, row) => Buffer.from(bytes.subarray(ends[row - 1] ?? 0, end))),
    );
    expect(batches.length).toBeGreaterThan(1);
    expect(messages.map((message) => [Number(message.readBigInt64BE(11)), message.toString('utf8', 23)])).toEqual(
      Array.from({ length: 5000 }, (_, n) => [n, 'é'.repeat(n % 300)]),
    );
  });

  test('no rows are no batch, but for the header and trailer of COPY', async () => {
    const session = await open();
    const sql = 'SELECT 1 AS a WHERE false';
    expect(await encoded(session, sql)).toEqual([]);
    const [header] = await encoded(session, sql, { output: copyOutput('csv', { header: true }) });
    expect([bodiesOf([header], 'd').map(String), header.ends.length]).toEqual([['a\n'], 0]);
  });

  test("binary COPY has its header in the first row's message", async () => {
    const batches = await encoded(await open(), 'SELECT 7::SMALLINT', { output: copyOutput('binary') });
    expect(bodiesOf(batches, 'd').map((body) => body.toString('hex'))).toEqual([
      '5047434f50590aff0d0a00' + '00000000' + '00000000' + '0001000000020007',
      'ffff',
    ]);
    expect(batches.map(({ ends }) => ends.length)).toEqual([1, 0]);
  });

  test('COPY keeps NULL, the empty text and delimiters apart', async () => {
    const session = await open();
    const sql = `SELECT NULL AS "a,b", '' AS c, 'x,"\\' || chr(9) || chr(10) AS d, 1 AS e`;
    const textOf = async (output) => String(await copied(session, sql, output));
    expect(await textOf(copyOutput('text'))).toBe('\\N\t\tx,"\\\\\\t\\n\t1\n');
    expect(await textOf(copyOutput('csv', { header: true, forceQuote: ['e'] }))).toBe(
      '"a,b",c,d,e\n,"","x,""\\\t\n","1"\n',
    );
  });
});
