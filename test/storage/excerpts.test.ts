import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { duckdb, makeLake, writeForeignParquet, writeParquet, UNSUPPORTED } from '../support/fixtures.js';
import { open } from '../support/open.js';
import { openS3 } from '../support/s3.js';
import { failureOf, fileOfQuery, isForData, largeFileOf, openLake, valueOf } from './support.js';

const GROUP = 2048;

/** For each column, its value in the row `i`. */
const COLUMNS = {
  flag: 'i % 3 = 0',
  tiny: '(i % 100)::TINYINT',
  small: 'i::SMALLINT',
  unsigned: 'i::UINTEGER',
  hashed: 'hash(i)',
  huge: 'i::HUGEINT',
  single: '(i / 7)::FLOAT',
  double: "if(i % 50 = 0, 'nan'::DOUBLE, i / 7)",
  money: '(i / 100)::DECIMAL(9,2)',
  wide: '(i / 7)::DECIMAL(38,10)',
  word: "'w' || i % 5",
  note: 'md5(i::TEXT)',
  bytes: 'unhex(md5(i::TEXT))',
  uuid: 'md5(i::TEXT)::UUID',
  day: "DATE '2020-01-01' + i::INT",
  clock: "TIME '00:00' + to_seconds(i)",
  moment: "TIMESTAMP '2020-01-01' + to_seconds(i)",
  nanos: "(TIMESTAMP '2020-01-01' + to_seconds(i))::TIMESTAMP_NS",
  instant: 'to_timestamp(i)',
  span: 'to_days(i::INT)',
  document: "json_object('a', i)",
  list: 'range(i % 4)',
  matrix: '[[i, NULL], [], NULL]',
  struct: "{a: i, deep: {note: 'n' || i, list: [i]}}",
  structs: "[{a: i, b: 'x'}, NULL]",
  map: "MAP {'k' || i % 3: [i]}",
  variant: '{a: i}::VARIANT',
  shape: "('POINT(' || i || ' 1)')::GEOMETRY",
  place: "('POINT(1 ' || i % 90 || ')')::GEOMETRY",
  absent: 'NULL::INT',
};

async function openFile(write: (path: string) => unknown) {
  const [root, s3] = [await makeLake(), await openS3()];
  const path = join(root, 'a.parquet');
  await write(path);
  s3.put('a.parquet', readFileSync(path));
  // No copy is kept, so that each query has an excerpt of its own.
  const session = await open({ tables: { t: 's3://lake/a.parquet' }, s3: s3.options, cacheBytes: 0 });
  const expectSame = async (sql: string) => {
    const expected = await duckdb(`WITH t AS MATERIALIZED (FROM '${path}') ${sql}`);
    expect((await session.query(sql)).toJSON().rows, sql).toEqual(expected.rows);
  };
  return { s3, session, expectSame };
}

test.each([
  ['snappy', ''],
  ['zstd and the second version', ", COMPRESSION zstd, PARQUET_VERSION 'V2'"],
])('each type of column is read alone from some row groups, with %s', async (_, options) => {
  const items = Object.entries(COLUMNS).map(([name, value]) => `CASE WHEN i % 11 > 0 THEN ${value} END AS "${name}"`);
  const rows = `SELECT ${items.slice(0, 20)}, i, ${items.slice(20)} FROM range(${GROUP * 5}) r(i)`;
  const { expectSame } = await openFile((path) => writeParquet(path, rows, `, ROW_GROUP_SIZE ${GROUP}${options}`));
  for (const name of Object.keys(COLUMNS))
    await expectSame(`SELECT "${name}"::TEXT FROM t WHERE i BETWEEN 4090 AND 4110 OR i > 10230 ORDER BY i`);
  await expectSame('SELECT COLUMNS(*)::TEXT FROM t WHERE i IN (3, 7001) ORDER BY t.i');
  await expectSame('SELECT max(struct.deep.note) FROM t');
  // DuckDB would ask this column's Bloom filter, which an excerpt lacks.
  await expectSame("SELECT count(*) FROM t WHERE word = 'w3'");
});

test("another writer's row groups are read in any selection, also from a copy that has more", async () => {
  const ids = Array.from({ length: 400 }, (_, id) => id);
  const columnData = [
    { name: 'text', type: 'STRING', data: ids.map((id) => (id % 7 === 0 ? null : `${id}`.repeat(40))) },
    { name: 'id', type: 'INT32', data: ids },
  ];
  const { s3, expectSame } = await openFile((path) => writeForeignParquet(path, { columnData, rowGroupSize: 2 }));
  const scattered = ids.filter((id) => id % 4 === 0);
  await expectSame(`SELECT text FROM t WHERE id IN (${scattered}) ORDER BY id`);

  const keeping = await open({ tables: { t: 's3://lake/a.parquet' }, s3: s3.options });
  for (const wanted of [scattered, scattered, [8, 9, 100, 101, 398], [100, 101], [398], [9, 10], ids, [5]]) {
    const { rows } = await keeping.query(`SELECT id FROM t WHERE id IN (${wanted}) ORDER BY id`);
    expect(rows.flat()).toEqual(wanted);
  }
});

test('only the needed columns of the kept row groups are fetched', async () => {
  const rows = `SELECT range AS i, sha256(i || 'a') AS a, sha256(i || 'b') AS b, sha256(i || 'c') AS c FROM range(${GROUP * 10})`;
  const { s3, expectSame } = await openFile((path) => writeParquet(path, rows, `, ROW_GROUP_SIZE ${GROUP}`));
  await expectSame('SELECT max(a) FROM t WHERE i BETWEEN 5000 AND 5100');
  const requests = s3.takeRequests().filter(isForData);
  expect(requests).toHaveLength(1);
  expect(requests[0].bytes).toBeLessThan(s3.objects.get('a.parquet').body.length / 25);
});

test('a long column is fetched in parts', async () => {
  const rows = 'SELECT repeat(sha256(range::TEXT), 8) AS note FROM range(20000)';
  const { s3, expectSame } = await openFile((path) => writeParquet(path, rows, ', COMPRESSION uncompressed'));
  await expectSame('SELECT bit_xor(hash(note))::TEXT FROM t');
  expect(s3.takeRequests().filter(isForData)).toHaveLength(2);
});

test('a footer that is longer than the first read takes a second', async () => {
  const items = Array.from({ length: 600 }, (_, index) => `${index} AS column_${index}`);
  const { s3, session } = await openFile((path) => writeParquet(path, `SELECT ${items}`));
  await session.plan('FROM t');
  expect(s3.takeRequests('GET')).toHaveLength(2);
  expect(await valueOf(session, 'SELECT column_599 FROM t')).toBe(599);
});

test('a file gives its rows without a request where none of its columns is needed', async () => {
  const objects = { 'k=1/a.parquet': await largeFileOf(1), 'k=2/a.parquet': await fileOfQuery('SELECT 5 AS late') };
  const { s3, session } = await openLake({ ...objects, 'k=3/a.parquet': await fileOfQuery('SELECT 1 AS n LIMIT 0') });
  const { rows } = await session.query('SELECT k, late, count(*) FROM t GROUP BY ALL ORDER BY k');
  expect(rows).toEqual([
    [1n, null, 2000n],
    [2n, 5, 1n],
  ]);
  expect(s3.takeRequests().filter(isForData)).toEqual([]);
});

describe('a damaged object is named by its own path', () => {
  const DAMAGES = {
    'no footer': (file) => file.subarray(0, -100),
    'damaged pages': (file) => Buffer.from(file).fill(255, 4, 2000),
    'lost its middle': (file) => Buffer.concat([file.subarray(0, 100), file.subarray(-2000)]),
  };

  test.each(Object.keys(DAMAGES))('if it has %s', async (damage) => {
    const whole = await largeFileOf(1);
    const objects = { 'k=1/a.parquet': whole, 'k=2/a.parquet': DAMAGES[damage](await largeFileOf(2)) };
    const { session } = await openLake(objects, { fallback: true });
    expect(await valueOf(session, 'SELECT sum(n) FROM t WHERE k = 1')).toBe(2000n);
    const calls = {
      query: () => session.query('SELECT max(reverse(note)) FROM t'),
      stream: () => session.stream('SELECT note FROM t WHERE k = 2')[Symbol.asyncIterator]().next(),
      verify: () => session.verify('SELECT max(note) FROM t WHERE n = 1 AND k = 1'),
      fallback: () => session.query(`PIVOT t ON k USING max(note) ${UNSUPPORTED}`),
    };
    for (const [name, call] of Object.entries(calls)) {
      const { message } = await failureOf(call());
      expect.soft(message, name).toContain('"s3://lake/t/k=2/a.parquet"');
      expect.soft(message, name).not.toContain('leases');
    }
  });
});
