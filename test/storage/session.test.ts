import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { mockSpark } from '../session/spark/mock.js';
import { duckdb, makeLake, writeForeignParquet, UNSUPPORTED } from '../support/fixtures.js';
import { failureOf, fileOf, isForData, largeFileOf, openLake, TOTAL, valueOf } from './support.js';

const openDays = async (options?) =>
  openLake({ 'k=1/a.parquet': await largeFileOf(1), 'k=2/a b.parquet': await largeFileOf(2) }, options);

describe('text', () => {
  test.each([
    ['a.csv', 'n,word\n1,a\n2,b\n'],
    ['a.tsv.gz', gzipSync('n\tword\n1\ta\n2\tb\n')],
    ['a.json', '[{"n": 1, "word": "a"}, {"n": 2, "word": "b"}]'],
    ['a.ndjson', '{"n": 1, "word": "a"}\n{"n": 2, "word": "b"}\n'],
  ])('in %s is fetched once', async (name, body) => {
    const { s3, session } = await openLake({ [name]: body }, { tables: { t: `s3://lake/t/${name}` } });
    expect((await session.query('FROM t')).rows).toEqual([
      [1n, 'a'],
      [2n, 'b'],
    ]);
    expect(await valueOf(session)).toBe(3n);
    expect(s3.takeRequests('GET')).toHaveLength(1);
  });

  test.each([undefined, 0])('at a glob follows its objects, with cacheBytes: %s', async (cacheBytes) => {
    const objects = { 'a.csv': 'n\n1\n', 'b.csv': 'word;n\nx;2\n', 'c.txt': 'n\n100\n' };
    const { s3, session } = await openLake(objects, { tables: { t: 's3://lake/t/*.csv' }, cacheBytes });
    expect(await valueOf(session)).toBe(3n);
    s3.put('t/a.csv', 'n\n5\n');
    s3.put('t/d.csv', 'n\n10\n');
    s3.remove('t/b.csv');
    expect(await valueOf(session)).toBe(15n);
  });

  test('at a glob is fetched side by side', async () => {
    const { s3, session } = await openLake(
      { 'a.csv': 'n\n1\n', 'b.csv': 'n\n2\n' },
      { tables: { t: 's3://lake/t/*.csv' } },
    );
    const waiting = [];
    const untilBothAsk = (answer) => waiting.push(answer) >= 2 && waiting.forEach((release) => release());
    s3.intercept(({ kind }) => (kind === 'GET' ? new Promise(untilBothAsk) : undefined));
    expect(await valueOf(session)).toBe(3n);
    expect(s3.takeRequests('GET')).toHaveLength(2);
  });

  test('that is replaced as it is fetched is read anew', async () => {
    const { s3, session } = await openLake({ 'a.csv': 'n\n1\n' }, { tables: { t: 's3://lake/t/a.csv' } });
    s3.intercept(({ kind }) => void (kind === 'GET' && s3.put('t/a.csv', 'n\n2\n')));
    expect(await valueOf(session)).toBe(2n);
  });

  test.each(['n,m\n1,2\n3,4\n5,6,7\n', ''])('that is faulty, as %j is, is named by its own path', async (body) => {
    const { session } = await openLake({ 'a.csv': body }, { tables: { t: 's3://lake/t/a.csv' } });
    const { code, message } = await failureOf(session.query(TOTAL));
    expect([code, message]).toEqual([
      'data',
      expect.stringMatching(/^Cannot read "s3:\/\/lake\/t\/a.csv"(?![^]*leases)/),
    ]);
  });
});

test('a lake is indexed lazily, unless `lazy` is false', async () => {
  const { session, connect } = await openLake({ 'k=1/a': fileOf(1), 'k=2/a': fileOf(2), 'k=3/a': fileOf(3) });
  const scanOf = async (asked) => (await asked.query(`${TOTAL} WHERE k = 2`)).scans[0];
  const files = ['s3://lake/t/k=2/a'];
  expect(await scanOf(session)).toMatchObject({ files, fileCount: 2, isFullyListed: false });
  expect(await scanOf(await connect({ lazy: false }))).toMatchObject({ files, fileCount: 3, isFullyListed: true });
});

test('a remote table joins a local one, and is saved, streamed and analyzed', async () => {
  const root = await makeLake({ 'near/a.parquet': "SELECT 2 AS k, 'two' AS word" });
  const { session } = await openDays({ tables: { t: 's3://lake/t', near: join(root, 'near') } });
  const sql = 'SELECT word, sum(n)::INT FROM t JOIN near USING (k) GROUP BY 1';
  await session.save(sql, join(root, 'out.parquet'));
  expect((await duckdb(`FROM '${root}/out.parquet'`)).rows).toEqual([['two', 4000]]);
  const rows = [];
  for await (const batch of session.stream(sql)) rows.push(...batch);
  expect(rows).toEqual([['two', 4000]]);
  expect((await session.analyze()).t.rowCount).toBe(4000);
  expect(await failureOf(session.save(sql, 's3://lake/out.parquet'))).toMatchObject({ code: 'unsupported' });
});

describe('guards', () => {
  test.each([
    [{ maxScanBytes: 200_000 }, 'SELECT mode(note) FROM t'],
    [{ maxScanBytes: 200_000 }, 'SELECT mode(note) FROM t WHERE k <= (SELECT max(n) FROM t WHERE k = 2)'],
    [{ requirePartitionFilter: true }, 'SELECT mode(note) FROM t'],
  ])('%j refuses %s before any data is fetched', async (guard, sql) => {
    const { s3, session } = await openDays(guard);
    expect(await failureOf(session.query(sql))).toMatchObject({ code: 'guard' });
    expect(s3.takeRequests().filter(isForData)).toEqual([]);
    expect(await valueOf(session, `${TOTAL} WHERE k = 2`)).toBe(4000n);
  });

  test('a query names a bucket only with allowPaths', async () => {
    const { s3, session, connect } = await openDays();
    const sql = "SELECT sum(t.n) FROM 's3://lake/t' WHERE k = 2";
    expect(await failureOf(session.query(sql))).toMatchObject({ code: 'bind' });
    expect(s3.requests).toEqual([]);
    expect(await valueOf(await connect({ tables: {}, allowPaths: true }), sql)).toBe(4000n);
  });

  test('a row filter holds', async () => {
    const { session } = await openDays({ rowFilters: { t: 'n = $n' } });
    expect(await valueOf(session, 'SELECT count(*) FROM t', { filterParams: { n: 2 } })).toBe(2000n);
  });
});

describe('other engines are given the remote paths', () => {
  test("in toSql('duckdb'), also once there are copies", async () => {
    const { s3, session } = await openDays({ tables: { t: 's3://lake/t', u: 's3://lake/u.csv' } });
    s3.put('u.csv', 'm\n1\n');
    const sql = 'SELECT n, m FROM t, u WHERE k = 2';
    await session.query(sql);
    const paths = (await session.plan(sql)).toSql('duckdb').match(/'[^']*\/[^']*\.(parquet|csv)'/g);
    expect(paths.sort()).toEqual(["'s3://lake/t/k=2/a b.parquet'", "'s3://lake/u.csv'"]);
  });

  test.each([
    [undefined, 's3a://lake/t'],
    [{ 's3://lake/t': 'gs://mirror/events' }, 'gs://mirror/events'],
    [{ 's3://lake': 's3://lake' }, 's3://lake/t'],
  ])('on Spark, with the mapping %j', async (enginePaths, folder) => {
    const spark = await mockSpark();
    const { s3, session } = await openDays({ engine: spark.url, enginePaths });
    await session.query('SELECT n FROM t WHERE k = 2');
    const { references } = spark.requests('executePlan').at(-1).plan.root.relType.value;
    const inputs = references.map(({ relType }) => relType.value.input.relType);
    const [{ value }] = inputs.filter((input) => input.case === 'project');
    expect(value.input.relType.value.dataSource.paths).toEqual([`${folder}/k=2/a b.parquet`]);
    expect(s3.takeRequests().filter(isForData)).toEqual([]);
  });
});

describe('plain DuckDB reads copies', () => {
  test('for verify', async () => {
    const { s3, session } = await openDays({ tables: { t: 's3://lake/t', u: 's3://lake/u.csv' } });
    s3.put('u.csv', 'k,m\n2,5\n');
    const { isSame, result } = await session.verify('SELECT k, sum(n * m) FROM t JOIN u USING (k) GROUP BY k');
    expect([isSame, result.rows]).toEqual([true, [[2n, 20_000n]]]);
  });

  test('for verify, which believes no footer', async () => {
    const path = join(await makeLake(), 'a.parquet');
    writeForeignParquet(path, { columnData: [{ name: 'n', type: 'INT32', data: [1, 50] }] }, { max_value: 2 });
    const { session } = await openLake({ 'a.parquet': readFileSync(path) });
    expect(await session.verify('SELECT n FROM t WHERE n > 10')).toMatchObject({ isSame: false, onlyDuckDb: [[50]] });
  });

  test.each(['t', "'s3://lake/t'"])('for a fallback on %s', async (table) => {
    const { session } = await openDays({ fallback: true, allowPaths: true });
    const { fallback, rows } = await session.query(
      `PIVOT (SELECT k, n FROM ${table}) ON k USING sum(n) ${UNSUPPORTED}`,
    );
    expect([fallback, rows]).toEqual([expect.any(String), [[2000n, 4000n]]]);
  });
});

test('profile counts the requests that the store saw, and their bytes', async () => {
  const { s3, session } = await openDays();
  const { fetched } = await session.profile(TOTAL);
  const requests = s3.takeRequests();
  expect(fetched).toEqual({ requests: requests.length, bytes: requests.reduce((sum, { bytes }) => sum + bytes, 0) });
});
