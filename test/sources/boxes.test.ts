import { join } from 'node:path';
import type { SchemaElement, Statistics } from 'hyparquet';
import { describe, expect, test } from 'vitest';
import { summarize, valuesOf } from '../../src/sources/parquet/statistics.js';
import { TEXT_END } from '../../src/types/domain.js';
import * as t from '../../src/types/type.js';
import { allValues, between, contains, only, ONLY_NULL, withNull } from '../../src/types/value-set.js';
import { makeLake, tableAt, writeForeignParquet, writeParquet } from '../support/fixtures.js';

/** The boxes of each file, over all columns. */
async function boxesAt(root: string) {
  const { columns, lake } = await tableAt(root);
  return lake?.files.map((file) => file.boxes(columns));
}

describe('the box of a written file', () => {
  test.each([
    ['BOOLEAN', 'true', 'true', only(true)],
    ['TINYINT', '-128', '5', between(-128n, 5n)],
    ['UINTEGER', '1', '4000000000', between(1n, 4_000_000_000n)],
    ['UBIGINT', '1', '18446744073709551615', between(1n, 2n ** 64n - 1n)],
    ['BIGINT', '-1', '9007199254740993', between(-1n, 9_007_199_254_740_993n)],
    ['DECIMAL(9,2)', '-1.10', '0.29', between(-110n, 29n)],
    ['DECIMAL(38,4)', '-0.0001', '1234567890.1234', between(-1n, 12_345_678_901_234n)],
    ['DECIMAL(22,2)', '1.11', '99999999999999999999.99', between(111n, 10n ** 22n - 1n)],
    ['DATE', '1969-12-31', '1970-01-03', between(-1n, 2n)],
    ['TIME', '00:00:01', '00:01:00', between(1_000_000n, 60_000_000n)],
    ['TIMESTAMP_MS', '1969-12-31 23:59:59.999', '1970-01-01 00:00:01', between(-1000n, 1_000_000n)],
    ['TIMESTAMP_NS', '1969-12-31 23:59:59.999999999', '1970-01-01 00:00:00.000000001', between(-1n, 1n)],
    ['TIMESTAMPTZ', '1970-01-01 01:00:00+01', '1970-01-01 00:00:01+00', between(0n, 1_000_000n)],
    ['VARCHAR', '\ufeffa', '😀', between('\ufeffa', '😀')],
    ['DOUBLE', '-1.5', '2', between(-1.5, 2)],
    ['BLOB', 'a', 'b', allValues(t.BLOB, false)],
  ])('of %s from %s to %s', async (type, low, high, expected) => {
    const root = await makeLake({ 'a.parquet': `SELECT unnest(['${low}', '${high}'])::${type} AS x` });
    expect(await boxesAt(root)).toEqual([[[expected]]]);
  });

  test('holds decimals that a double cannot', async () => {
    const digits = [2n ** 53n + 1n, -(2n ** 53n) - 1n, 10n ** 37n + 1n, 123_456_789_012_345_678_901_234_567n];
    for (const value of digits) {
      const text = String(value).replace(/\d{10}$/, '.$&');
      const root = await makeLake({ 'a.parquet': `SELECT '${text}'::DECIMAL(38,10) AS x` });
      const [[[values]]] = (await boxesAt(root))!;
      expect([contains(values, value), contains(values, value + value / 10n ** 12n)]).toEqual([true, false]);
    }
  });

  test('knows NULLs, missing columns, widened columns and empty files', async () => {
    const root = await makeLake({
      'a.parquet': 'SELECT unnest([1, NULL]) AS x, NULL::INT AS y',
      'b.parquet': 'SELECT 2.5::DECIMAL(2,1) AS x',
      'c.parquet': 'SELECT 1 AS x WHERE false',
    });
    expect(await boxesAt(root)).toEqual([[[withNull(only(10n)), ONLY_NULL]], [[only(25n), ONLY_NULL]], []]);
  });

  test('finds the bounds of a column that follows nested ones', async () => {
    const root = await makeLake({ 'a.parquet': 'SELECT {a: 1, b: 2} AS s, [NULL::INT] AS l, 7 AS x' });
    const [[[struct, list, x]]] = (await boxesAt(root))!;
    expect([struct, list, x]).toEqual([allValues(t.BLOB), allValues(t.BLOB), only(7n)]);
  });

  test('is one for each row group', async () => {
    const root = await makeLake();
    await writeParquet(join(root, 'a.parquet'), 'FROM range(4096)', ', ROW_GROUP_SIZE 2048');
    expect(await boxesAt(root)).toEqual([[[between(0n, 2047n)], [between(2048n, 4095n)]]]);
  });

  test('is everything without statistics', async () => {
    const root = await makeLake();
    const columnData = [{ name: 'x', data: [1, 2], type: 'INT32' as const }];
    writeForeignParquet(join(root, 'a.parquet'), { columnData, statistics: false });
    expect(await boxesAt(root)).toEqual([[[allValues(t.INTEGER)]]]);
  });

  test('takes a Hive key from its folder, not from a stored column of its name', async () => {
    const folders = ['k=50%25', 'k=NULL', 'k=__HIVE_DEFAULT_PARTITION__', 'k=a+b%2Fc%'];
    const root = await makeLake(Object.fromEntries(folders.map((name) => [`${name}/a.parquet`, "SELECT 'x' AS k"])));
    expect((await boxesAt(root))?.flat(2)).toEqual([only('50%'), only('NULL'), ONLY_NULL, only('a+b/c%')]);
  });
});

describe('statistics', () => {
  const DISTRUSTED = { nulls: 'none', hasFalseBounds: true };
  const bytes = (...values: number[]) => Uint8Array.from(values);
  const summary = (type: t.SqlType, physical: SchemaElement['type'], statistics: Statistics, writer = '') =>
    summarize({ element: { name: 'x', type: physical }, type, writer }, 10n, { null_count: 0n, ...statistics });

  test('that are deprecated hold for signed numbers only', () => {
    expect(summary(t.INTEGER, 'INT32', { min: -1, max: 2 })).toEqual({
      nulls: 'none',
      low: -1n,
      high: 2n,
      isExact: false,
    });
    expect(summary(t.UINTEGER, 'INT32', { min: 1, max: 2 })).toEqual(DISTRUSTED);
    expect(summary(t.VARCHAR, 'BYTE_ARRAY', { min: bytes(97), max: bytes(98) })).toEqual(DISTRUSTED);
  });

  test.each<[string, t.SqlType, SchemaElement['type'], Statistics]>([
    ['of INT96', t.TIMESTAMP, 'INT96', { min_value: 1n, max_value: 2n }],
    ['with a NaN', t.DOUBLE, 'DOUBLE', { min_value: 1, max_value: NaN }],
    ['in reverse', t.INTEGER, 'INT32', { min_value: 2, max_value: 1 }],
    ['beyond their type', t.TINYINT, 'INT32', { min_value: 1, max_value: 300 }],
  ])('%s are ignored', (_, type, physical, statistics) => {
    expect(summary(type, physical, statistics)).toEqual(DISTRUSTED);
  });

  test('of the wrong length give no bounds', () => {
    expect(summary(t.INTEGER, 'INT32', { min_value: bytes(1), max_value: bytes(2) })).toEqual({
      nulls: 'none',
      isExact: false,
    });
  });

  test('that are truncated still bound the text', () => {
    const cutInTwo = { min_value: bytes(97), max_value: bytes(98, 0xc3) };
    expect(summary(t.VARCHAR, 'BYTE_ARRAY', cutInTwo)).toEqual({ nulls: 'none', low: 'a', isExact: false });
    const prefix = { max_value: bytes(98), is_max_value_exact: false };
    expect(summary(t.VARCHAR, 'BYTE_ARRAY', prefix).high).toBe(`b${TEXT_END}`);
  });

  test('of decimals in bytes are signed, and ignored from writers that misordered them', () => {
    const [type, bounds] = [t.decimalType(9, 2), { min_value: bytes(0xff, 0x38), max_value: bytes(0, 200) }];
    expect(summary(type, 'BYTE_ARRAY', bounds)).toMatchObject({ low: -200n, high: 200n });
    expect(summary(type, 'BYTE_ARRAY', bounds, 'parquet-cpp version 1.5.1')).toEqual(DISTRUSTED);
  });

  test('without a count of NULLs allow them', () => {
    const counted = summary(t.INTEGER, 'INT32', { null_count: undefined, min_value: 1, max_value: 1 });
    expect(valuesOf(counted, t.INTEGER, t.INTEGER, 'UTC')).toEqual(withNull(only(1n)));
  });

  test('do not survive a cast that reorders, or that needs time-zone data', () => {
    const bounds = { nulls: 'none', low: 9n, high: 10n } as const;
    expect(valuesOf(bounds, t.INTEGER, t.VARCHAR, 'UTC')).toEqual(allValues(t.VARCHAR));
    expect(valuesOf(bounds, t.TIMESTAMP, t.TIMESTAMPTZ, 'Asia/Tokyo')).toEqual(allValues(t.TIMESTAMPTZ, false));
  });
});
