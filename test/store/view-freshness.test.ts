import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { deltaTable, mapped } from '../support/delta.js';
import { duckdb, makeLake, writeParquet } from '../support/fixtures.js';
import { field, icebergTable } from '../support/iceberg.js';
import { open } from '../support/open.js';
import { openS3 } from '../support/s3.js';

const VIEW = 'CREATE MATERIALIZED VIEW v AS SELECT k, sum(n) AS total, count(*) FROM t GROUP BY k';
const TOTAL = 'SELECT sum(n)::INT FROM t';
const rowsOf = (n) => `SELECT ${n} AS n FROM range(10)`;

/** The one value of the result, and how many files of `t` were read for it. */
async function answerOf(session, sql = TOTAL) {
  const { rows, scans } = await session.query(sql);
  return [rows[0][0], scans.filter(({ table }) => table === 't').flatMap(({ files }) => files).length];
}

async function built(options) {
  const session = await open({ ddl: VIEW, store: await makeLake(), ...options });
  const outcomes = await session.materialize();
  expect(outcomes.filter(({ error }) => error)).toEqual([]);
  return session;
}

const threeFolders = () => makeLake(Object.fromEntries([1, 2, 3].map((k) => [`k=${k}/a.parquet`, rowsOf(k)])));

describe.each([false, true])('a lake (lazy: %s)', (lazy) => {
  test('is read only where a file is late, rewritten or removed', async () => {
    const root = await threeFolders();
    const session = await built({ tables: { t: root }, lazy });
    expect(await answerOf(session)).toEqual([60, 0]);
    await writeParquet(join(root, 'k=1/late.parquet'), rowsOf(100));
    expect(await answerOf(session)).toEqual([1060, 2]);
    await writeParquet(join(root, 'k=2/a.parquet'), rowsOf(4));
    expect(await answerOf(session)).toEqual([1080, 3]);
    expect(await session.materialize()).toMatchObject([{ builtPieces: 2, currentPieces: 3, pieces: 3 }]);
    rmSync(join(root, 'k=1/late.parquet'));
    expect(await answerOf(session)).toEqual([80, 1]);
    rmSync(join(root, 'k=1'), { recursive: true });
    expect(await answerOf(session)).toEqual([70, 0]);
    expect(await answerOf(session, `${TOTAL} WHERE n > 3`)).toEqual([40, 0]);
  });

  test('that gains a wider type is not summed in the old one', async () => {
    const root = await threeFolders();
    const session = await built({ tables: { t: root }, lazy });
    await writeParquet(join(root, 'k=4/a.parquet'), 'SELECT 0.5::DOUBLE AS n');
    expect((await answerOf(session, 'SELECT sum(n) FROM t'))[0]).toBe(60.5);
  });
});

test('two folders of one key are one piece where an aggregate cannot be combined', async () => {
  const root = await makeLake({
    'k=1/h=1/a.parquet': rowsOf(1),
    'k=1/h=2/a.parquet': 'SELECT unnest([1, 2])::INT AS n',
    'k=2/h=1/a.parquet': rowsOf(3),
  });
  const session = await built({
    tables: { t: root },
    ddl: 'CREATE MATERIALIZED VIEW v AS SELECT k, count(DISTINCT n) AS c FROM t GROUP BY k',
  });
  expect(await answerOf(session, 'SELECT max(c)::INT FROM v')).toEqual([2, 0]);
  await writeParquet(join(root, 'k=1/h=3/a.parquet'), rowsOf(2));
  expect(await answerOf(session, 'SELECT list(c ORDER BY k)::INT[] FROM v')).toEqual([[2, 1], 3]);
});

test('a file that an Iceberg commit lists twice counts twice', async () => {
  const table = await icebergTable({ k: 'int', n: 'int' });
  const files = await table.files('SELECT 1 AS k, 1 AS n FROM range(10)');
  table.commit([...files, ...files]);
  const [other] = await table.append('SELECT 2 AS k, 2 AS n FROM range(10)');
  const session = await built({ tables: { t: table.root } });
  expect(await answerOf(session)).toEqual([40, 0]);
  table.commit([], { removed: [other] });
  expect(await answerOf(session)).toEqual([20, 0]);
  await session.materialize();
  expect(await answerOf(session)).toEqual([20, 0]);
});

test('on S3, a current view costs a listing and no data', async () => {
  const [root, s3] = [await threeFolders(), await openS3()];
  const options = {
    tables: { t: s3.upload(root, 't') },
    s3: s3.options,
    store: await makeLake(),
    cache: await makeLake(),
    ddl: VIEW,
  };
  await built(options);
  const session = await open(options);
  s3.takeRequests();
  expect(await answerOf(session)).toEqual([60, 0]);
  expect(s3.takeRequests('GET')).toEqual([]);
  await writeParquet(join(root, 'k=2/a.parquet'), rowsOf(4));
  s3.upload(root, 't');
  expect(await answerOf(session)).toEqual([80, 1]);
});

test('on S3, a filter on a view by its name lists only the folders that it reaches', async () => {
  const [root, s3] = [await threeFolders(), await openS3()];
  const session = await built({ tables: { t: s3.upload(root, 't') }, s3: s3.options });
  s3.takeRequests();
  expect(await answerOf(session, 'SELECT total::INT FROM v WHERE k = 2')).toEqual([20, 0]);
  expect(
    s3.takeRequests('LIST').filter(({ query }) => !query.delimiter && query.prefix === 't/' && !query['start-after']),
  ).toEqual([]);
});

test('a Delta table: deletion vectors, earlier versions, and columns that swap their names', async () => {
  const fields = (first, second) => [
    mapped('k', 'integer', 1, 'k'),
    mapped(first, 'integer', 2, 'n'),
    mapped(second, 'integer', 3, 'm'),
  ];
  const metadata = { partitionColumns: ['k'], configuration: { 'delta.columnMapping.mode': 'name' } };
  const table = await deltaTable(fields('n', 'm'), { ...metadata, features: ['columnMapping', 'deletionVectors'] });
  const first = await table.append('SELECT 1 AS n, 7 AS m FROM range(10)', { partitionValues: { k: '1' } });
  await table.append('SELECT 2 AS n, 7 AS m FROM range(10)', { partitionValues: { k: '2' } });
  const session = await built({ tables: { t: table.root } });
  expect(await answerOf(session)).toEqual([30, 0]);
  const once = table.deleteRows(first, [0]);
  expect(await answerOf(session)).toEqual([29, 1]);
  await session.materialize();
  expect(await answerOf(session)).toEqual([29, 0]);
  expect(await answerOf(session, `${TOTAL} AT (VERSION => 2)`)).toEqual([30, 2]);
  table.deleteRows(once, [0, 1]);
  expect(await answerOf(session)).toEqual([28, 1]);
  table.commit(table.metaData(fields('m', 'n'), metadata));
  expect(await answerOf(session)).toEqual([126, 2]);
});

test('an Iceberg table: appends, equality deletes, and a column that is dropped and added again', async () => {
  const table = await icebergTable({ k: 'int', n: 'int' }, { spec: ['identity(k)'] });
  await table.append('SELECT 1 AS k, range::INT AS n FROM range(10)');
  await table.append('SELECT 2 AS k, 2 AS n FROM range(10)');
  const session = await built({ tables: { t: table.root } });
  expect(await answerOf(session)).toEqual([65, 0]);
  await table.append('SELECT 3 AS k, 100 AS n');
  expect(await answerOf(session)).toEqual([165, 1]);
  table.commit(await table.equalityDeletes('SELECT 1 AS k, 9 AS n', ['n']));
  expect(await answerOf(session)).toEqual([156, 2]);
  await session.materialize();
  expect(await answerOf(session)).toEqual([156, 0]);
  table.setSchema([field(1, 'k', 'int'), field(3, 'n', 'int')]);
  expect((await answerOf(session))[0]).toBe(null);
});

describe('a dimension', () => {
  const JOINED = "SELECT sum(n)::INT FROM t JOIN d USING (k) WHERE name = 'a'";
  const ddl = `CREATE TABLE d (k INT PRIMARY KEY, name TEXT); CREATE TABLE t (n INT, k INT NOT NULL REFERENCES d);
    CREATE MATERIALIZED VIEW v AS SELECT name, sum(n) FROM t JOIN d USING (k) GROUP BY 1`;

  async function withCsv() {
    const d = join(await makeLake(), 'd.csv');
    writeFileSync(d, 'k,name\n1,a\n2,a\n3,b\n');
    return { d, session: await built({ tables: { t: await threeFolders(), d }, ddl }) };
  }

  test('that changes makes every piece stale', async () => {
    const { d, session } = await withCsv();
    expect(await answerOf(session, JOINED)).toEqual([30, 0]);
    writeFileSync(d, 'k,name\n1,a\n2,b\n3,a\n');
    expect(await answerOf(session, JOINED)).toEqual([40, 3]);
  });

  test.each(['csv', 'parquet'])('of %s that is gone fails no query that does not name it', async (format) => {
    const d = join(await makeLake(), `d.${format}`);
    await duckdb(`COPY (SELECT range::INT AS k, 'a' AS name FROM range(4)) TO '${d}'`);
    const session = await built({ tables: { t: await threeFolders(), d }, ddl });
    expect(await answerOf(session)).toEqual([60, 0]);
    rmSync(d);
    expect(await answerOf(session)).toEqual([60, 3]);
  });
});

describe('a definition', () => {
  test('may be spelt otherwise, and is stale once it means something else', async () => {
    const options = { tables: { t: await threeFolders() }, store: await makeLake() };
    await built({
      ...options,
      ddl: `${VIEW}; CREATE MACRO f(x) AS x; CREATE MATERIALIZED VIEW w AS SELECT max(f(n)) AS top FROM t`,
    });
    const respelt = 'CREATE MATERIALIZED VIEW V AS select x.k as key, SUM(n) s, count(*) from t x group by all';
    expect(await answerOf(await open({ ...options, ddl: respelt }))).toEqual([60, 0]);
    const changed = await open({
      ...options,
      ddl: 'CREATE MACRO f(x) AS -x; CREATE MATERIALIZED VIEW w AS SELECT max(f(n)) AS top FROM t',
    });
    expect(await answerOf(changed, 'FROM w')).toEqual([-1, 3]);
  });

  test('is built for each time zone', async () => {
    const root = await makeLake({
      'a.parquet': "SELECT TIMESTAMPTZ '2024-01-01 23:00Z' + to_minutes(range) AS ts FROM range(3)",
    });
    const options = {
      tables: { t: root },
      store: await makeLake(),
      ddl: 'CREATE MATERIALIZED VIEW v AS SELECT day(ts)::INT, count(*) FROM t GROUP BY 1',
    };
    const utc = await built(options);
    expect(await answerOf(await open({ ...options, timeZone: 'Asia/Tokyo' }), 'FROM v')).toEqual([2, 1]);
    expect(await answerOf(await built({ ...options, timeZone: 'Asia/Tokyo' }), 'FROM v')).toEqual([2, 0]);
    expect(await answerOf(utc, 'FROM v')).toEqual([1, 0]);
  });

  test('that reads the date lasts for that day', async () => {
    const later = (days) =>
      vi
        .spyOn(Date, 'now')
        .mockImplementation(() => Math.round(performance.timeOrigin + performance.now()) + days * 86_400_000);
    onTestFinished(() => vi.restoreAllMocks());
    const root = await makeLake({ 'a.parquet': 'SELECT current_date + range::INT AS day FROM range(-5, 5)' });
    const session = await built({
      tables: { t: root },
      ddl: 'CREATE MATERIALIZED VIEW v AS SELECT count(*)::INT FROM t WHERE day < current_date',
    });
    expect(await answerOf(session, 'FROM v')).toEqual([5, 0]);
    later(2);
    expect(await answerOf(session, 'FROM v')).toEqual([7, 1]);
    await session.materialize();
    expect(await answerOf(session, 'FROM v')).toEqual([7, 0]);
  });

  test('that is volatile or does not bind fails only its own building', async () => {
    const ddl = `CREATE MATERIALIZED VIEW lucky AS SELECT n FROM t WHERE random() < 2;
      CREATE MATERIALIZED VIEW ticking AS SELECT now(), count(*) FROM t GROUP BY 1;
      CREATE MATERIALIZED VIEW broken AS SELECT missing FROM t; CREATE MATERIALIZED VIEW failing AS SELECT (n || 'x')::INT FROM t;
      CREATE MATERIALIZED VIEW odd AS FROM t POSITIONAL JOIN t u;
      CREATE TABLE bare (n INT); CREATE MATERIALIZED VIEW rowless AS FROM bare; ${VIEW}`;
    const session = await open({ tables: { t: await threeFolders() }, store: await makeLake(), ddl });
    const errors = (await session.materialize()).map(({ error }) => error);
    expect(errors).toEqual([
      ...['volatile', 'clock', 'missing', 'convert', 'not supported', 'no files'].map((part) =>
        expect.stringContaining(part),
      ),
      undefined,
    ]);
    expect(await answerOf(session)).toEqual([60, 0]);
    expect(await answerOf(session, 'SELECT count(*)::INT FROM lucky')).toEqual([30, 3]);
    await expect(session.query('FROM broken')).rejects.toThrow('missing');
  });
});

test("row filters and users' rules are no part of what is stored, and hold for every query", async () => {
  const options = {
    tables: { t: await threeFolders() },
    store: await makeLake(),
    ddl: `${VIEW}; CREATE MATERIALIZED VIEW top AS FROM t ORDER BY n DESC LIMIT 1`,
  };
  const filtered = await built({ ...options, rowFilters: { t: 'n < 3' } });
  expect((await answerOf(filtered))[0]).toBe(30);
  expect((await answerOf(filtered, 'SELECT sum(total)::INT FROM v'))[0]).toBe(30);
  expect((await answerOf(filtered, 'SELECT n FROM top'))[0]).toBe(2);
  expect((await filtered.plan(TOTAL)).views[0].reason).toContain('row filter');
  expect(await answerOf(await open(options))).toEqual([60, 0]);
  expect(await answerOf(await open(options), 'SELECT n FROM top')).toEqual([3, 0]);
});

test('a guard that names a key lets through a view, and the few files that it lacks', async () => {
  const root = await threeFolders();
  const options = { tables: { t: root }, store: await makeLake(), ddl: VIEW, requirePartitionFilter: { t: 'k' } };
  const session = await built(options);
  expect((await answerOf(session))[0]).toBe(60);
  await writeParquet(join(root, 'k=4/a.parquet'), 'SELECT 1 AS n');
  expect((await answerOf(session))[0]).toBe(61);
  await expect(session.query('SELECT median(n) FROM t')).rejects.toMatchObject({ code: 'guard' });
});

test('guards count what is read, and a value found at run time chooses pieces', async () => {
  const root = await threeFolders();
  const options = { tables: { t: root }, store: await makeLake(), ddl: VIEW };
  const session = await built(options);
  expect(await answerOf(session, `${TOTAL} WHERE n > (SELECT min(k) FROM v)`)).toEqual([50, 0]);
  expect(await answerOf(await open({ ...options, requirePartitionFilter: true, lazy: true }))).toEqual([60, 0]);
  await expect((await open({ ...options, maxScanBytes: 10 })).query(TOTAL)).rejects.toMatchObject({ code: 'guard' });
  const query = await session.plan(TOTAL);
  expect((await duckdb(query.toSql('duckdb'))).rows).toEqual([[60]]);
  expect(() => query.toSql('spark')).toThrow('stored view');
});
