import { describe, expect, test } from 'vitest';
import type { Parameter } from '../../src/bind/literal.js';
import type { BoundValue } from '../../src/server/backend.js';
import { ServerError } from '../../src/server/errors.js';
import { decodeParameter, parameterTypeOf, parseArrayText } from '../../src/server/values/parameters.js';
import { TYPES_BY_OID } from '../../src/server/values/types.js';
import { Random } from '../fuzz/generator.js';
import { open } from '../support/open.js';
import { errorOf } from '../support/oracle.js';
import { valuesOf } from './encoded.js';

const OIDS = Object.fromEntries([...TYPES_BY_OID.values()].map(({ name, oid }) => [name, oid]));
const text = (value: string): BoundValue => ({ format: 'text', bytes: Buffer.from(value) });
const binary = (hex: string): BoundValue => ({ format: 'binary', bytes: Buffer.from(hex.replaceAll(' ', ''), 'hex') });
const castOf = (oid: number): string => `SELECT CAST($1 AS ${parameterTypeOf(oid)?.name})`;

describe('a parameter is the value that PostgreSQL would read', () => {
  test.each([
    ['bool', ' YES ', 't'],
    ['bool', 'of', 'f'],
    ['int2', '-32768', '-32768'],
    ['int4', ' +007 ', '7'],
    ['int8', '-9223372036854775808', '-9223372036854775808'],
    ['float4', '1.00000005960464477539062500001', '1.0000001'],
    ['float8', '-0', '-0'],
    ['float8', '5e-324', '5e-324'],
    ['float8', 'nan', 'NaN'],
    ['text', "\ufeffit's $2; --", "\ufeffit's $2; --"],
    ['bytea', '\\x00 5cFF', '\\x005cff'],
    ['bytea', 'é\\\\\\001', '\\xc3a95c01'],
    ['varbit', 'x0F', '00001111'],
    ['uuid', '{A0EEBC999C0B4EF8BB6D6BB9BD380A11}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
    ['json', '{"a": 1.10}', '{"a": 1.10}'],
    ['date', '2023-02-03T00:00:00.000+01:00', '2023-02-03'],
    ['date', '2023-02-01 +00', '2023-02-01'],
    ['date', '0044-03-15 BC +01', '0044-03-15 BC'],
    ['date', '-Infinity', '-infinity'],
    ['timestamp', '2023-02-01 03:00:00.5+01', '2023-02-01 03:00:00.5'],
    ['timestamp', '0044-03-15T12:00:00.000+00:19 BC', '0044-03-15 12:00:00 BC'],
    ['timestamp', '294247-01-10 04:00:54.775806', '294247-01-10 04:00:54.775806'],
    ['timestamptz', '2023-02-01 03:00:00-05:30:15', '2023-02-01 09:30:15+01'],
    ['timestamptz', '2023-07-01 03:00', '2023-07-01 03:00:00+02'],
    ['timestamptz', '2023-07-01 03:00 asia/kolkata', '2023-06-30 23:30:00+02'],
    ['time', '03:00:00.5+01', '03:00:00.5'],
    ['time', '24:00', '24:00:00'],
    ['timetz', '03:00-0530', '03:00:00-05:30'],
    ['interval', '1 years 2 mons -3 days 4 hours 5 mins 6.5 secs', '1 year 2 mons -3 days +04:05:06.5'],
    ['interval', '1.5 months', '1 mon 15 days'],
    ['interval', '-1 day +23:59:59', '-1 days +23:59:59'],
    ['interval', 'P1Y2W-1DT0.5S', '1 year 13 days 00:00:00.5'],
    ['interval', '-9223372036854775808 us', '-2562047788:00:54.775808'],
    ['_int4', '[0:2]={ 1 ,NULL,"3"}', '{1,NULL,3}'],
    ['_int8', '{1,9223372036854775807}', '{1,9223372036854775807}'],
    ['_int4', '{}', '{}'],
    ['_text', '{"a,b","\\"",null,"NULL","", c d }', '{"a,b","\\"",NULL,"NULL","","c d"}'],
    ['_bytea', '{"\\\\x00",NULL}', '{"\\\\x00",NULL}'],
    ['_date', '{"2023-02-03T00:00:00.000+01:00",infinity}', '{2023-02-03,infinity}'],
  ])('%s %j', async (type, written, expected) => {
    const session = await open({ timeZone: 'Europe/Paris' });
    const oid = OIDS[type];
    const resultOf = async (value: BoundValue, format: BoundValue['format']) =>
      (await valuesOf(session, castOf(oid), format, { params: [decodeParameter(oid, value)] }))[0][0];
    expect(await resultOf(text(written), 'text')).toBe(expected);
    expect(await resultOf(binary(await resultOf(text(written), 'binary')), 'text')).toBe(expected);
  });

  test.each<[string, BoundValue, Parameter]>([
    ['numeric', text(' +001.50 '), '1.50'],
    ['numeric', text('-.5'), '-0.5'],
    ['numeric', text('-0.00'), '0.00'],
    ['numeric', text('1.5E+3'), '1500'],
    ['numeric', text('15e-4'), '0.0015'],
    ['numeric', text(`1.5${'0'.repeat(60)}`), `1.5${'0'.repeat(36)}`],
    ['numeric', text(`${2n ** 128n - 1n}`), `${2n ** 128n - 1n}`],
    ['numeric', binary('0002 0000 4000 0002 0028 01f4'), '-40.05'],
    ['numeric', binary('0001 fffe 0000 0008 0001'), '0.00000001'],
    ['numeric', binary('0001 0002 0000 0000 0001'), '100000000'],
    ['oid', binary('ffffffff'), 4_294_967_295n],
    ['jsonb', binary('01 5b5d'), '[]'],
    ['varchar', binary('c3a9'), 'é'],
    ['date', { format: 'binary', bytes: null }, null],
  ])('%s, as it is bound (%#)', (type, value, expected) => {
    expect(decodeParameter(OIDS[type], value)).toEqual(expected);
  });

  test('an untyped value is text, and an unknown type is refused', () => {
    expect([parameterTypeOf(0), parameterTypeOf(705), decodeParameter(705, text('1.5'))]).toEqual([
      undefined,
      undefined,
      '1.5',
    ]);
    const inet = 869;
    expect(errorOf(() => parameterTypeOf(inet)).sqlState).toBe('0A000');
  });

  test("an array's text in SQL", () => {
    expect(parseArrayText('{1, "NULL" ,null,N\\ULL,a\\ }')).toEqual(['1', 'NULL', null, 'NULL', 'a ']);
  });
});

describe('a malformed value has a SQLSTATE', () => {
  test.each<[string, BoundValue, string]>([
    ['int4', text('1.5'), '22P02'],
    ['int4', text('2147483648'), '22003'],
    ['int4', binary('0001'), '22P03'],
    ['int4', binary('0000000000000001'), '22P03'],
    ['bool', text('o'), '22P02'],
    ['float4', text('1e39'), '22003'],
    ['numeric', text('NaN'), '22003'],
    ['numeric', text(`0.${'3'.repeat(38)}`), '22003'],
    ['numeric', text('1e999999999'), '22003'],
    ['numeric', binary('0000 0000 c000 0000'), '22003'],
    ['numeric', binary('0001 0000 0000 0000 2710'), '22P03'],
    ['text', text('a\0b'), '22021'],
    ['text', binary('c328'), '22021'],
    ['bytea', text('\\x0'), '22P02'],
    ['varbit', text(''), '0A000'],
    ['json', text('[1,]'), '22P02'],
    ['jsonb', binary('02 5b5d'), '22P03'],
    ['date', text('01/02/03'), '22007'],
    ['date', text('2023-02-29'), '22008'],
    ['date', binary('7ffffffe'), '22008'],
    ['time', binary('ffffffffffffffff'), '22008'],
    ['timestamptz', text('2023-02-01 00:00 Nowhere/Land'), '22007'],
    ['timestamptz', text('2023-02-01 00:00 IST'), '22007'],
    ['interval', text('1 parsec'), '22007'],
    ['interval', text('2147483648 days'), '22008'],
    ['_int4', text('{1,}'), '22P02'],
    ['_int4', text('{1.5}'), '22P02'],
    ['_int4', text('{{1},{2}}'), '0A000'],
    ['_int4', binary('00000002 00000000 00000017'), '0A000'],
    ['_int4', binary('00000000 00000000 00000014'), '22P03'],
    ['_int4', binary('00000001 00000000 00000017 7fffffff 00000001'), '22P03'],
  ])('%s (%#)', (type, value, sqlState) => {
    expect(errorOf(() => decodeParameter(OIDS[type], value))).toMatchObject({ name: 'ServerError', sqlState });
  });

  test('any bytes are either refused, or a value that DuckDB casts', async () => {
    const session = await open();
    const random = new Random(1);
    const pieces = [...'0019-+.:{}," eTPDS\\x', '2023-02-01', '12:00', ' BC', ' days', '9999999999', 'infinity'];
    const anyValue = (): BoundValue =>
      random.chance(50)
        ? text(random.several(1, 4, () => random.pick(pieces)).join(''))
        : binary(
            random
              .several(1, 4, () => random.pick(['00000000', '00000001', '7fffffff', '80000000', 'ffffffff']))
              .join(''),
          );
    for (const { oid, name, element } of TYPES_BY_OID.values()) {
      const accepted = Array.from({ length: 1000 }, anyValue).flatMap((value) => {
        try {
          return [decodeParameter(oid, value)];
        } catch (error) {
          if (error instanceof ServerError) return [];
          throw error;
        }
      });
      if (element || name === 'numeric') continue;
      const sql = `SELECT unnest(CAST($1 AS ${parameterTypeOf(oid)?.name}[]))`;
      expect(await valuesOf(session, sql, 'text', { params: [accepted] })).toHaveLength(accepted.length);
    }
  });
});
