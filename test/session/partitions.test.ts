import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { TablePartitions } from '../../src/node/index.js';
import { deltaTable } from '../support/delta.js';
import { duckdb, makeLake, writeFile, writeParquet } from '../support/fixtures.js';
import { icebergTable } from '../support/iceberg.js';
import { open } from '../support/open.js';
import { openS3 } from '../support/s3.js';

const ids = (from: number, to: number) => `SELECT range AS id FROM range(${from}, ${to})`;

const hiveLake = () =>
  makeLake({
    'k=10/a.parquet': ids(20, 25),
    'k=2/a.parquet': ids(0, 3),
    'k=2/b.parquet': ids(3, 7),
    'k=__HIVE_DEFAULT_PARTITION__/a.parquet': ids(30, 31),
  });

/** For each partition: its name, files and rows, and the bounds of each column. */
const outline = ({ partitions }: TablePartitions) =>
  partitions.map(({ name, files, rowCount, ranges }) => [
    name,
    files.length,
    rowCount,
    ...ranges.flatMap(({ min, max }) => [min, max]),
  ]);

const HIVE_OUTLINE = [
  ['k=__HIVE_DEFAULT_PARTITION__', 1, 1, null, null],
  ['k=2', 2, 7, '2', '2'],
  ['k=10', 1, 5, '10', '10'],
];

describe.each([false, true])('a Hive lake, with lazy %s', (lazy) => {
  test('has its folders, with sizes, rows and keys', async () => {
    const root = await hiveLake();
    const listing = await (await open({ tables: { t: root }, lazy })).partitions('T');
    expect(outline(listing)).toEqual(HIVE_OUTLINE);
    const [[bytes]] = (await duckdb(`SELECT sum(size)::INT FROM read_blob('${root}/*/*')`)).rows;
    expect(listing).toMatchObject({
      table: 't',
      keys: [{ column: 'k', isConstant: true }],
      fileCount: 4,
      bytes,
      rowCount: 13,
      isRowCountExact: true,
      ranges: [{ column: 'k', type: 'BIGINT', min: '2', max: '10', mayHaveNulls: true }],
    });
    const path = join(root, 'k=2/b.parquet');
    expect(listing.partitions[1].files[1]).toMatchObject({ path, bytes: statSync(path).size, rowCount: 4 });
  });

  test.each([
    ['k = $k', [['k=10', 1, 5, '10', '10', '20', '24']]],
    ['id BETWEEN 4 AND 5 -- by footers', [['k=2', 1, 4, '2', '2', '3', '6']]],
    ['k IS NULL', [['k=__HIVE_DEFAULT_PARTITION__', 1, 1, null, null, '30', '30']]],
    ['k = 5', []],
    ['false', []],
  ])('is pruned by %s', async (where, expected) => {
    const session = await open({ tables: { t: await hiveLake() }, lazy });
    const params = where.includes('$') ? { k: 10 } : undefined;
    expect(outline(await session.partitions('t', { where, columns: ['ID', 'k'], params }))).toEqual(expected);
  });

  test('is listed as it is now', async () => {
    const root = await hiveLake();
    const session = await open({ tables: { t: root }, lazy });
    await session.partitions('t');
    await writeParquet(join(root, 'k=11/a.parquet'), ids(0, 2));
    expect(outline(await session.partitions('t'))).toEqual([...HIVE_OUTLINE, ['k=11', 1, 2, '11', '11']]);
  });
});

test('keys are in the order of their folders, also where nothing is listed', async () => {
  const session = await open({ tables: { t: await makeLake({ 'year=2023/month=3/a.parquet': ids(0, 1) }) } });
  expect((await session.partitions('t', { where: 'year = 1' })).keys).toEqual([
    { column: 'year', isConstant: true },
    { column: 'month', isConstant: true },
  ]);
});

test('of a lake on S3, only footers are fetched', async () => {
  const s3 = await openS3();
  const root = await makeLake({ 'k=1/a.parquet': 'SELECT hash(range) AS id FROM range(500000)' });
  let fetched = 0;
  const onFetch = () => fetched++;
  const session = await open({ tables: { t: s3.upload(root, 'events') }, s3: s3.options, onFetch });
  const listing = await session.partitions('t');
  expect([outline(listing), fetched]).toEqual([[['k=1', 1, 500_000, '1', '1']], 0]);
  expect(listing.partitions[0].files[0].path).toMatch(/^s3:\/\/.*k=1\/a.parquet$/);
});

test('a flat folder, named by its path, has the ranges of the columns asked for', async () => {
  const root = await makeLake({
    'a.parquet': "SELECT unnest([1.5, -2])::DOUBLE AS x, unnest(['', 'b']) AS s, [1] AS l, unnest([true, false]) AS b",
    'b.parquet': "SELECT 7::DOUBLE AS x, repeat('z', 5000) AS s",
    'empty.parquet': 'SELECT 100::DOUBLE AS x WHERE false',
  });
  const listing = await (await open({ allowPaths: true })).partitions(root, { columns: ['x', 'l', 'b', 's'] });
  const [[name, fileCount, rowCount, ...bounds]] = outline(listing);
  expect([name, fileCount, rowCount, listing.keys]).toEqual([null, 3, 3, []]);
  expect(bounds.slice(0, -1)).toEqual(['-2', '7', null, null, 'false', 'true', '']);
  // The footer has only the start of so long a text.
  expect(bounds.at(-1)).toMatch(/^z+[{-~]$/);
});

describe('declared partitions', () => {
  const ddl = `CREATE TABLE t (id BIGINT) PARTITION BY RANGE (id) (
    PARTITION low VALUES LESS THAN (10), PARTITION mid VALUES LESS THAN (20), PARTITION high VALUES LESS THAN MAXVALUE)`;

  test('are in their own order, the empty ones too', async () => {
    const t = await makeLake({ 'low/a.parquet': ids(0, 3), 'high/a.parquet': ids(20, 25) });
    const session = await open({ ddl, tables: { t }, dialect: 'doris' });
    expect(outline(await session.partitions('t'))).toEqual([
      ['low', 1, 3, '0', '2'],
      ['mid', 0, 0, null, null],
      ['high', 1, 5, '20', '24'],
    ]);
    expect(outline(await session.partitions('t', { where: 'id IN (7, 22)' }))).toEqual([['high', 1, 5, '20', '24']]);
  });

  test('have their declared bounds where the table has no files', async () => {
    expect(outline(await (await open({ ddl })).partitions('t'))).toEqual([
      ['low', 0, null, null, '9'],
      ['mid', 0, null, '10', '19'],
      ['high', 0, null, '20', null],
    ]);
  });
});

test('Iceberg has the range of the column behind a transform, and an upper bound after deletes', async () => {
  const table = await icebergTable({ id: 'long', ts: 'timestamp' }, { spec: ['day(ts)'] });
  const rows = "SELECT range AS id, TIMESTAMP '2023-03-22' + INTERVAL (range * 8) HOUR AS ts FROM range(5)";
  await table.append(rows);
  table.commit(await table.equalityDeletes(`${rows} WHERE range = 4`, ['id']));
  const session = await table.open();
  const listing = await session.partitions('t');
  expect(outline(listing)).toEqual([
    ['ts_day=2023-03-22', 1, 3, '2023-03-22 00:00:00', '2023-03-22 16:00:00'],
    ['ts_day=2023-03-23', 1, 2, '2023-03-23 00:00:00', '2023-03-23 08:00:00'],
  ]);
  expect([listing, ...listing.partitions].map(({ isRowCountExact }) => isRowCountExact)).toEqual([false, true, false]);
  expect(listing.keys).toEqual([{ column: 'ts', isConstant: false }]);
  expect((await session.partitions('t', { where: "ts < '2023-03-23'" })).fileCount).toBe(1);
});

test('Delta leaves out deleted rows, and has no count for a file without statistics', async () => {
  const table = await deltaTable(
    { id: 'long', k: 'integer' },
    { partitionColumns: ['k'], features: ['deletionVectors'] },
  );
  table.deleteRows(await table.append(ids(0, 5), { partitionValues: { k: '1' } }), [0, 1]);
  await table.append(ids(5, 9), { partitionValues: { k: '2' }, stats: null });
  const listing = await (await table.open()).partitions('t');
  expect(outline(listing)).toEqual([
    ['k=1', 1, 3, '1', '1'],
    ['k=2', 1, null, '2', '2'],
  ]);
  expect(listing).toMatchObject({ rowCount: null, isRowCountExact: false });
});

test('a table without files has nothing to list', async () => {
  const listing = await (await (await icebergTable({ id: 'long' })).open()).partitions('t');
  expect(listing).toMatchObject({ partitions: [], fileCount: 0, bytes: 0, rowCount: 0, isRowCountExact: true });
});

test('text files have their sizes, and their rows in all', async () => {
  const root = await makeLake();
  writeFile(join(root, 'a.csv'), 'id\n1\n2\n');
  writeFile(join(root, 'b.csv'), 'id\n3\n');
  const listing = await (await open({ tables: { t: join(root, '*.csv') } })).partitions('t', { columns: ['id'] });
  expect(outline(listing)).toEqual([[null, 2, 3, null, null]]);
  expect(listing.partitions[0].files).toMatchObject([
    { bytes: 7, rowCount: null },
    { bytes: 5, rowCount: null },
  ]);
});

test.each([
  ['evnts', {}, /There is no table "evnts". Did you mean "events"/],
  ['./lake', {}, /There is no table/],
  ['recent', {}, /it is a view/],
  ['bare', {}, /declared but has no files/],
  ['stored', {}, /is a DuckDB table/],
  ['missing', {}, /No such file or folder/],
  ['events', { columns: ['idd'] }, /"idd"/],
  ['events', { where: 'k = 1 UNION SELECT 1' }, /the end of the condition/],
  ['events', { where: 'k IN (SELECT id FROM events)' }, /cannot read a table/],
])('%s with %j is refused', async (name, options, message) => {
  const database = join(await makeLake(), 'shop.duckdb');
  await duckdb(`ATTACH '${database}' AS shop; CREATE TABLE shop.stored (id INT); DETACH shop`);
  const ddl = 'CREATE TABLE bare (id INT); CREATE VIEW recent AS FROM events';
  const session = await open({ ddl, database, tables: { events: await hiveLake(), missing: `${database}.csv` } });
  await expect(session.partitions(name, options)).rejects.toThrow(message);
});

test('guards refuse no listing', async () => {
  const session = await open({ tables: { t: await hiveLake() }, requirePartitionFilter: true, maxScanBytes: 1 });
  expect(outline(await session.partitions('t'))).toEqual(HIVE_OUTLINE);
});

test('a table with a row filter is neither listed, nor read by a condition', async () => {
  const session = await open({
    tables: { secret: await hiveLake(), other: await hiveLake() },
    ddl: 'CREATE MACRO has(n) AS EXISTS (FROM secret WHERE id = n)',
    rowFilters: { 'main.Secret': 'k = 2' },
  });
  for (const name of ['secret', 'MAIN.SECRET'])
    await expect(session.partitions(name)).rejects.toMatchObject({ code: 'guard' });
  for (const where of ['has(20)', 'has(999)'])
    await expect(session.partitions('other', { where })).rejects.toThrow('cannot read a table');
  expect(outline(await session.partitions('other'))).toEqual(HIVE_OUTLINE);
});

test.each(['UTC', 'Asia/Tokyo', 'Asia/Kolkata', 'America/St_Johns'])(
  'bounds are as a query in %s prints them',
  async (timeZone) => {
    const rows = "SELECT unnest(['1969-01-01 00:00:00.5+00', '2023-07-01 23:00:00+00'])::TIMESTAMPTZ AS ts";
    const session = await open({ tables: { t: await makeLake({ 'a.parquet': rows }) }, timeZone });
    const [{ min, max }] = (await session.partitions('t', { columns: ['ts'] })).ranges;
    expect([[min], [max]]).toEqual((await session.query('FROM t ORDER BY ts')).rows);
  },
);

test('an error quotes only what the user wrote', async () => {
  const session = await open({ tables: { t: await hiveLake() } });
  for (const name of ['nope', 's.a'])
    await expect(session.partitions('t', { columns: [name] })).rejects.toThrow(/^There is no column [^\n]*$/);
  await expect(session.partitions('t', { where: 'nope = 1' })).rejects.toThrow('LINE 1: nope = 1');
});
