import { join } from 'node:path';
import { expect, test } from 'vitest';
import { duckdb, makeLake, writeParquet } from '../support/fixtures.js';
import { served } from './served.js';
import { writeShop } from './shop.js';

async function open(options = {}) {
  const { tables } = await writeShop();
  const { logIn, log } = await served({ tables, ...options });
  const expected = async (sql) => (await duckdb(`WITH sales AS (FROM '${tables.sales}/*/*.parquet') ${sql}`)).rows;
  return { tables, log, expected, ...(await logIn()) };
}

test.each([
  ['price > #', ['10.255', '10.245', '3', '-1', null]],
  ['price * # > 5', ['0.3333', '2']],
  ['id = #', [105, 3_000_000_000, null]],
  ['dt = #::DATE', ['2023-01-02', '2024-01-01']],
  ['ts < #::TIMESTAMP', ['2023-01-02 03:00:00.5']],
])('a named statement with %s keeps the rows that the literal does', async (condition, values) => {
  const { client, expected } = await open();
  const sqlWith = (value) => `SELECT count(*) FROM sales WHERE ${condition.replace('#', value)}`;
  for (const value of values) {
    const { rows } = await client.query({ name: 's', text: sqlWith('$1'), values: [value], rowMode: 'array' });
    expect(rows, String(value)).toEqual(await expected(sqlWith(condition.includes('::') ? `'${value}'` : value)));
  }
});

test('parameters may be arrays, limits and results', async () => {
  const { rows, expected } = await open();
  const sql = (ids, prices, limit) =>
    `SELECT id FROM sales WHERE store_id = ANY (${ids}) AND price <> ALL (${prices}) ORDER BY id LIMIT ${limit}`;
  expect(await rows(sql('$1', '$2', '$3'), [[1, 2], ['0.25', '0.501'], 3])).toEqual(
    await expected(sql('[1, 2]', '[0.25, 0.501]', 3)),
  );
  expect(await rows(sql('$1', '$2', '$3'), [[], [], 3])).toEqual([]);
  expect(await rows('SELECT $1::numeric, $2::int8 * $2, $3', ['1.234567890123456789', 100_000, 'x'])).toEqual([
    ['1.234567890123456789', '10000000000', 'x'],
  ]);
});

test('a JSON path may be a parameter', async () => {
  expect(await (await open()).rows(`SELECT '{"a":[7]}'::json #>> $1`, [['a', '0']])).toEqual([['7']]);
});

test('a value that is none of its type is an error, and is not rounded', async () => {
  const { failure } = await open();
  expect(await failure('SELECT count(*) FROM sales WHERE store_id > $1', ['1.5'])).toMatchObject({ code: '22P02' });
});

test('an error that has advice on parameters has its position too', async () => {
  const told = await (await open()).failure('SELECT upper(id) FROM sales WHERE id = $1', [1]);
  expect(told).toMatchObject({ code: '42883', position: '8', message: expect.not.stringContaining('LINE') });
});

test('a parameter prunes, and the log tells how far', async () => {
  const { rows, log } = await open();
  for (const day of ['2023-01-02', '2023-01-03'])
    await rows('SELECT sum(price) FROM public.sales WHERE dt = $1', [day]);
  expect(log.map(({ user, files }) => [user, files])).toEqual([
    ['ada', 1],
    ['ada', 1],
  ]);
});

test.each([
  ['x = $1', '0.1'],
  ['x = ANY ($1)', ['0.1', '7']],
])('a real in %s prunes', async (condition, value) => {
  const root = await makeLake({ 'a.parquet': 'SELECT 0.1::REAL AS x', 'b.parquet': 'SELECT 0.2::REAL AS x' });
  const { logIn, log } = await served({ tables: { t: root } });
  expect(await (await logIn()).rows(`FROM t WHERE ${condition}`, [value])).toEqual([[0.1]]);
  expect(log).toMatchObject([{ files: 1 }]);
});

test.each(['EXPLAIN', 'DESCRIBE'])('%s of set_config sets nothing', async (word) => {
  const { rows } = await open();
  await rows(`${word} SELECT set_config('application_name', 'mine', false)`);
  expect(await rows('SHOW application_name')).toEqual([['']]);
});

test('a named statement sees new files, and fails rather than send another column', async () => {
  const { client, rows, tables } = await open();
  const run = (name, text) =>
    client.query({ name, text, rowMode: 'array' }).then(
      (result) => result.rows,
      ({ code }) => code,
    );
  const [count, all] = ['SELECT count(*) FROM sales', 'SELECT * FROM sales WHERE id = 1'];
  expect([await run('count', count), await run('all', all)]).toEqual([[['300']], []]);
  await writeParquet(join(tables.sales, 'dt=2023-01-04/part.parquet'), "SELECT 1::BIGINT AS id, 'new' AS note");
  expect([await run('count', count), await run('all', all)]).toEqual([[['301']], '0A000']);
  expect((await rows(`${all} AND $1`, [true]))[0]).toContain('new');
});

test('an unnamed statement is described anew once its table has changed', async () => {
  const { rows, tables } = await open();
  const sql = 'SELECT * FROM stores WHERE id = $1';
  for (let run = 0; run < 2; run++) expect(await rows(sql, [1])).toEqual([[1, 'south']]);
  await writeParquet(tables.stores, 'SELECT 1.5::DOUBLE AS id');
  expect(await rows(sql, [1.5])).toEqual([[1.5]]);
});

test('a named statement follows the settings of its connection', async () => {
  const { client, rows } = await open();
  const text = "SELECT current_setting('application_name'), TIMESTAMPTZ '2023-01-01 00:00:00+00'::text";
  const run = async () => (await client.query({ name: 's', text, rowMode: 'array' })).rows;
  expect(await run()).toEqual([['', '2023-01-01 00:00:00+00']]);
  await rows("SELECT set_config('TimeZone', $1, false), set_config('application_name', $2, false)", [
    'Asia/Tokyo',
    'mine',
  ]);
  expect(await run()).toEqual([['mine', '2023-01-01 09:00:00+09']]);
});

test('a PIVOT finds its values in either protocol, and never sends one under the label of another', async () => {
  const { client, tables } = await open();
  const text = 'PIVOT (SELECT country FROM sales) ON country';
  for (const query of [{ text }, { text, name: 'p' }])
    expect((await client.query(query)).rows).toEqual([{ DE: '99', US: '102' }]);
  for (const day of [1, 2, 3])
    await writeParquet(join(tables.sales, `dt=2023-01-0${day}/part.parquet`), "SELECT unnest(['BR', 'JP']) AS country");
  await expect(client.query({ text, name: 'p' })).rejects.toMatchObject({ code: '0A000' });
});

test.each([
  ['SELECT nope FROM sales', '42703', '8'],
  ['SELECT 1 FROM sales, nowhere', '42P01', '22'],
  ['SELECT nope(1)', '42883', '8'],
  ["SELECT 'é😀', (1", '42601', '16'],
  ['SELECT 1::nope', '42704', '11'],
  ['SELECT id FROM sales, stores', '42702', '8'],
  ['SELECT id, count(*) FROM sales', '42803', '8'],
  ['SELECT $1', '42P02', '8'],
  ["SELECT 'x'::int", '22P02', undefined],
  ['SELECT 1 // (id - id) FROM stores', '22012', undefined],
  ['SELECT 2147483647 + id FROM stores', '22003', undefined],
  ['SELECT (SELECT id FROM stores)', '21000', undefined],
])('%s fails with %s', async (sql, code, position) => {
  const told = await (await open()).failure(sql);
  expect(told).toMatchObject({ code, position });
  expect(told.message).not.toContain('LINE');
});
