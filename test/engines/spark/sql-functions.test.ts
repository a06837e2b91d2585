import { afterAll, describe, expect, test } from 'vitest';
import { crossProduct, getOrCreate } from '../../../src/common/collections.js';
import { AGGREGATE_CASES, GROUPED_CASES, ROWS, SCALAR_CASES, WINDOW_CASES } from '../../emit/spark-cases.js';
import { openOracle } from '../../support/oracle.js';
import { differences, openEngines } from './sql-support.js';

const oracle = await openOracle();
afterAll(() => oracle.close());
const opened = new Map();
const enginesIn = (timeZone = 'UTC') => getOrCreate(opened, timeZone, () => openEngines(timeZone));
afterAll(() => Promise.all([...opened.values()].map(async (engines) => (await engines).close())));

describe('scalar functions', () => {
  test.each(Object.entries(SCALAR_CASES))('%s', async (_, { timeZone, items, ...domains }) => {
    const engines = await enginesIn(timeZone);
    const rows = crossProduct(Object.values(domains)).map((values) => {
      const key = values.map((value) => value.replace(/::[^']*$/, '')).join();
      return { text: key, key: `'${key.replaceAll("'", "''")}'`, values };
    });
    const from = (some) =>
      `FROM (VALUES ${some.map(({ key, values }) => `(${key}, ${values})`)}) AS t(key, ${Object.keys(domains)})`;

    /** A row on which DuckDB raises an error has no value to compare. TRY finds most of them at once. */
    async function failing(item, some) {
      const caught = await oracle.run(`SELECT key ${from(some)} WHERE try([${item}]) IS NULL`).catch(() => undefined);
      if (caught) return some.filter(({ text }) => caught.rows.some(([key]) => key === text));
      if (some.length === 1) return (await oracle.run(`SELECT ${item} ${from(some)}`).catch(() => false)) ? [] : some;
      const half = some.length >> 1;
      return [...(await failing(item, some.slice(0, half))), ...(await failing(item, some.slice(half)))];
    }
    await oracle.run(`SET TimeZone = '${timeZone ?? 'UTC'}'`);
    const guarded = [];
    for (const item of items) {
      const skipped = await failing(item, rows);
      expect.soft(skipped.length, `DuckDB cannot compute ${item}`).toBeLessThan(rows.length);
      if (skipped.length === rows.length) guarded.push('0');
      else
        guarded.push(
          skipped.length > 0 ? `CASE WHEN key NOT IN (${skipped.map(({ key }) => key)}) THEN ${item} END` : item,
        );
    }
    expect(await differences(engines, guarded, (some) => `SELECT key, ${some} ${from(rows)}`, items)).toEqual([]);
  });
});

describe('aggregates and windows', () => {
  const grouped = (items) => `SELECT g, ${items} FROM ${ROWS} GROUP BY g`;
  const windowed = (items) => `SELECT id, ${items} FROM ${ROWS}`;
  const filtered = AGGREGATE_CASES.map((call) => `${call} FILTER (id NOT IN (1, 6))`);
  const overRows = filtered
    .filter((call) => !/^(first|last)/.test(call))
    .map((call) => `${call} OVER (PARTITION BY g)`);

  test.each([
    ['under GROUP BY', [...AGGREGATE_CASES, ...GROUPED_CASES], grouped],
    ['with FILTER', filtered, grouped],
    ['of no rows', AGGREGATE_CASES, (items) => `SELECT 1, ${items} FROM ${ROWS} WHERE id + g = 0`],
    ['over a window', overRows, windowed],
    ['window functions and frames', WINDOW_CASES, windowed],
  ])('%s', async (_, items, select) => {
    expect(await differences(await enginesIn(), items, select)).toEqual([]);
  });
});

test.each([
  '127::TINYINT + n::TINYINT',
  '9223372036854775807 + n',
  '0::UINTEGER - n::UINTEGER',
  '(999.99 * n)::DECIMAL(4,2)',
  'n // (n - 1)',
  'n % (n - 1)',
  'n << 31',
  "(n || 'd')::DOUBLE",
  "('2020-0' || n)::DATE",
  "(n * 'nan'::DOUBLE)::DECIMAL(9,2)",
  '(n * 1e300)::FLOAT',
  "strptime(n::VARCHAR, '%Y-%m')",
  'make_date(2023, 2, 28 + n)',
])('%s fails on both engines', async (item) => {
  const [engines, sql] = [await enginesIn(), `SELECT ${item} FROM (VALUES (1), (NULL)) AS t(n)`];
  await expect(engines.onDuckDb(sql)).rejects.toMatchObject({ code: 'engine' });
  await expect(engines.onSpark(sql)).rejects.toThrow(/OVERFLOW|BY_ZERO|USER_RAISED|OUT_OF_/);
});
