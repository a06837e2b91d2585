import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { SparkClient } from '../../../src/engines/spark/client.js';
import { parseConnectionString } from '../../../src/engines/spark/connection-string.js';
import { makeLake } from '../../support/fixtures.js';
import { open } from '../../support/open.js';
import { onSpark } from './both.js';

const DAYS = 10;

async function shop() {
  const days = Array.from({ length: DAYS }, (_, day) => [
    `day=${day}/a.parquet`,
    `SELECT ${day * 5000} + range AS id, nullif(range % 7, 0) * 1.5 AS price, 'n' || range % 3 AS note FROM range(5000)`,
  ]);
  return {
    sales: await makeLake(Object.fromEntries(days)),
    offers: await makeLake({ 'a.parquet': 'SELECT range AS day, range % 5 AS campaign FROM range(10)' }),
  };
}

/** Collects what Spark's own metrics say of each file scan. */
function watchScans() {
  const scans = [];
  const { execute } = SparkClient.prototype;
  const spy = vi.spyOn(SparkClient.prototype, 'execute').mockImplementation(async function* (...args) {
    let nodes = [];
    for await (const response of execute.apply(this, args)) {
      nodes = response.metrics?.metrics ?? nodes;
      yield response;
    }
    for (const {
      executionMetrics: { numFiles, filesSize },
    } of nodes)
      if (numFiles) scans.push({ files: Number(numFiles.value), bytes: Number(filesSize.value) });
  });
  onTestFinished(() => spy.mockRestore());
  return scans;
}

test.each([
  ['statistics', 'SELECT sum(price) FROM sales WHERE id // 5000 IN (3, 4)', 2],
  ['a subplan', 'SELECT sum(price) FROM sales WHERE day = (SELECT max(day) FROM offers WHERE campaign = 1)', 2],
  ['the top rows', 'SELECT id FROM sales ORDER BY id DESC LIMIT 3', 1],
])("by Spark's metrics, it reads only the files kept by %s", async (_, sql, fileCount) => {
  const tables = await shop();
  const measured = watchScans();
  const { rows, scans } = await (await onSpark({ tables })).query(sql);
  expect(rows).toEqual((await (await open({ tables })).query(sql)).rows);
  expect(scans.flatMap(({ files }) => files)).toHaveLength(fileCount);
  // The small subquery runs on the embedded DuckDB.
  const ofSales = scans.filter(({ table }) => table === 'sales');
  expect(measured).toEqual(ofSales.map(({ files, bytes }) => ({ files: files.length, bytes })));
});

test('the keys of a join prune its other side', async () => {
  const options = { tables: await shop() };
  const sql = 'SELECT count(*) FROM sales WHERE day IN (SELECT day FROM offers WHERE campaign = 2)';
  const [expected, found] = [await (await open(options)).query(sql), await (await onSpark(options)).query(sql)];
  expect([found.rows, found.scans]).toEqual([expected.rows, expected.scans]);
  expect(found.scans.find(({ table }) => table === 'sales')?.files ?? []).not.toHaveLength(DAYS);
});

test('queries that overlap see their own files, and leave no view', async () => {
  const sessionId = crypto.randomUUID();
  const engine = `${inject('spark')}/;session_id=${sessionId}`;
  const session = await onSpark({ tables: await shop(), engine });
  const results = await Promise.all(
    [1, 2, 3, 4].map((day) => session.query(`SELECT min(id + 0 * length(note)) FROM sales WHERE day = ${day}`)),
  );
  expect(results.map(({ rows }) => rows[0][0])).toEqual([5000n, 10_000n, 15_000n, 20_000n]);
  await expect(session.query('SELECT note::INT FROM sales')).rejects.toMatchObject({ code: 'engine' });

  const client = new SparkClient(parseConnectionString(engine), {});
  onTestFinished(() => client.close());
  const counts = [];
  for await (const { responseType } of client.execute({ relType: { case: 'sql', value: { query: 'SHOW VIEWS' } } }))
    if (responseType.case === 'arrowBatch') counts.push(responseType.value.rowCount);
  expect(counts).toEqual([0n]);
});

test('a stream gives every row, in order, in several batches', async () => {
  const batches = [];
  for await (const batch of (await onSpark({ tables: await shop() })).stream('SELECT id::INT FROM sales ORDER BY id'))
    batches.push(batch);
  expect(batches.length).toBeGreaterThan(1);
  expect(batches.flat(2)).toEqual(Array.from({ length: DAYS * 5000 }, (_, id) => id));
});

test('a profile has the bytes of the files read', async () => {
  const { bytesRead, scans } = await (
    await onSpark({ tables: await shop() })
  ).profile('SELECT sum(price) FROM sales WHERE day < 3');
  expect(bytesRead).toBe(scans[0].bytes);
});

test('`analyze` finds what it finds on DuckDB, and passes over a column that Spark cannot read', async () => {
  const odd = await makeLake({ 'a.parquet': "SELECT 1 AS id, TIMESTAMP_NS '2024-01-01' AS ts" });
  const tables = { sales: (await shop()).sales, odd };
  const [expected, found] = [await (await open({ tables })).analyze(), await (await onSpark({ tables })).analyze()];
  expect(found.sales.rowCount).toBe(DAYS * 5000);
  for (const [name, { distinct, nullFraction, histogram, frequent }] of Object.entries(expected.sales.columns)) {
    expect(found.sales.columns[name], name).toMatchObject({ distinct, nullFraction, histogram });
    expect(new Map(found.sales.columns[name].frequent), name).toEqual(new Map(frequent));
  }
  expect(Object.keys(found.odd.columns)).toEqual(['id']);
});

test('`analyze` estimates a large table from a sample', async () => {
  const t = await makeLake({ 'a.parquet': 'SELECT range AS id, range % 4 AS quarter FROM range(400000)' });
  const { id, quarter } = (await (await onSpark({ tables: { t } })).analyze()).t.columns;
  expect(quarter.distinct).toBe(4);
  expect(id.distinct / 400_000).toBeCloseTo(1, 1);
  expect(Number(id.histogram[16]) / 400_000).toBeCloseTo(0.5, 1);
});

test.each([
  'SELECT count(*), count(DISTINCT id), max(id) > 1000 FROM sales USING SAMPLE 100 ROWS',
  'SELECT count(*) BETWEEN 2000 AND 3000 FROM sales WHERE day = 3 USING SAMPLE 50% (bernoulli)',
  'WITH s AS (FROM sales USING SAMPLE 20) SELECT count(*) FROM s a JOIN s b USING (id)',
  'PIVOT (FROM sales WHERE day = 3) ON note USING count(price) GROUP BY day',
  "SELECT count(*), upper(min(note COLLATE NOCASE)) FROM sales WHERE note COLLATE NOCASE IN ('N1', 'N2')",
  'DESCRIBE sales',
  'SHOW TABLES',
])('%s gives the rows that DuckDB gives', async (sql) => {
  const options = { tables: await shop() };
  expect((await (await onSpark(options)).query(sql)).rows).toEqual((await (await open(options)).query(sql)).rows);
});
