import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { defaultCostModel } from '../../src/index.js';
import { deltaTable } from '../support/delta.js';
import { duckdb, makeLake, writeParquet } from '../support/fixtures.js';
import { open } from '../support/open.js';

const rowsOfDay = (day) => `SELECT (${day * 100} + i)::INTEGER AS id, nullif(i % 4, 3) AS kind FROM range(20) t(i)`;
const fileOf = (day) => `dt=2023-04-0${day}/a.parquet`;
const fourDays = () => makeLake(Object.fromEntries([1, 2, 3, 4].map((day) => [fileOf(day), rowsOfDay(day)])));
const filesOf = ({ scans }) => scans.flatMap(({ files }) => files).length;

describe.each([false, true])('a prepared statement (lazy: %s)', (lazy) => {
  test.each([
    ['SELECT count(*), sum(id) FROM t WHERE id >= $1', [300, 305, 200, 419, 420, 1000, 300.5, null]],
    ['SELECT count(*) FROM t WHERE dt >= $1', ['2023-04-03', '2023-04-02', '2023-05-01', '2023-04-04']],
    ['SELECT id FROM t WHERE id > $1 ORDER BY id LIMIT 3', [199, 217, 299, 418]],
    ['SELECT count(*) FROM t WHERE dt = $1 AND id >= 200', ['2023-04-02', '2023-04-01', '2023-04-03']],
    ['SELECT count(*) FROM t a JOIN t b USING (dt, kind) WHERE a.dt = $1', ['2023-04-02', '2023-04-04', '2023-04-09']],
    ['SELECT max(id) FROM t WHERE id = ANY ($1)', [[101, 102], [301, 401], [], [null, 205]]],
  ])("gives DuckDB's rows from the files that literals read: %s", async (sql, values) => {
    const root = await fourDays();
    const session = await open({ tables: { t: root }, lazy });
    const statement = await session.prepare(sql);
    for (const value of [...values, ...values]) {
      const written = JSON.stringify(value).replaceAll('"', "'");
      const expected = await duckdb(`WITH t AS (FROM '${root}/*/*.parquet') ${sql.replace('$1', written)}`);
      const result = await statement.query({ params: [value] });
      expect(result.toJSON().rows).toEqual(expected.rows);
      expect(filesOf(result)).toBe(filesOf(await session.query(sql, { params: [value] })));
    }
  });

  test('sees files that are new, rewritten and removed', async () => {
    const root = await fourDays();
    const statement = await (
      await open({ tables: { t: root }, lazy })
    ).prepare('SELECT max(id) FROM t WHERE dt = $day');
    const highest = async (day) => (await statement.query({ params: { day: `2023-04-0${day}` } })).rows[0][0];
    expect([await highest(1), await highest(2), await highest(5)]).toEqual([119, 219, null]);
    await writeParquet(join(root, fileOf(5)), rowsOfDay(5));
    await writeParquet(join(root, fileOf(1)), rowsOfDay(9));
    rmSync(join(root, fileOf(2)));
    expect([await highest(1), await highest(2), await highest(5)]).toEqual([919, null, 519]);
  });

  test('sees a file that widens a column', async () => {
    const root = await fourDays();
    const session = await open({ tables: { t: root }, lazy });
    const statement = await session.prepare('SELECT count(*) FROM t WHERE dt = $1 AND id > 3000000000');
    const count = async (day) => (await statement.query({ params: [day] })).rows[0][0];
    expect([await count('2023-04-01'), await count('2023-04-02')]).toEqual([0n, 0n]);
    await writeParquet(join(root, 'dt=2023-04-03/b.parquet'), 'SELECT 4000000000 AS id');
    expect(await count('2023-04-03')).toBe(1n);
  });

  test('follows a changed schema, and fails clearly without a column that it needs', async () => {
    const root = await makeLake({ 'a.parquet': 'SELECT 1 AS id' });
    const statement = await (await open({ tables: { t: root }, lazy })).prepare('FROM t WHERE id = $1');
    const signature = () => [...statement.parameters, ...statement.columns].map(({ name, type }) => `${name} ${type}`);
    expect(signature()).toEqual(['1 INTEGER', 'id INTEGER']);
    await writeParquet(join(root, 'b.parquet'), "SELECT 2::BIGINT AS id, 'x' AS note");
    expect((await statement.query({ params: [2] })).objects()).toEqual([{ id: 2n, note: 'x' }]);
    expect(signature()).toEqual(['1 BIGINT', 'id BIGINT', 'note VARCHAR']);
    for (const name of ['a', 'b']) await writeParquet(join(root, `${name}.parquet`), 'SELECT 1 AS other');
    await expect(statement.query({ params: [2] })).rejects.toMatchObject({
      code: 'bind',
      message: expect.stringContaining('no column "id"'),
    });
  });
});

test('runs share one search, also at once and in turn with other queries', async () => {
  const costs = vi.fn(defaultCostModel.join);
  const tables = { t: await fourDays(), u: await fourDays() };
  const session = await open({ tables, costModel: { ...defaultCostModel, join: costs } });
  await session.analyze();
  const statement = await session.prepare('SELECT max(a.id) FROM t a JOIN t b USING (id) WHERE a.dt = $1');
  const highest = async (day) => {
    const plan = await statement.plan({ params: [`2023-04-0${day}`] });
    return (await duckdb(plan.toSql())).rows[0][0];
  };
  await highest(1);
  await session.query('SELECT count(*) FROM u');
  costs.mockClear();
  expect(await Promise.all([2, 3, 4, 1].map(highest))).toEqual([219, 319, 419, 119]);
  expect(costs.mock.calls.length).toBe(0);
});

test.each([
  ['SELECT 0.10::DECIMAL(9,2) + $1', '0.20', '0.30'],
  ['SELECT 10.00::DECIMAL(9,2) * $1', '0.075', '0.75000'],
  ["SELECT TIMESTAMP '2024-01-02' - $1 > DATE '2023-12-31'", '1 day', true],
  ['SELECT year($1)', '2024-01-01', 2024n],
  ["SELECT DATE '2024-01-01' IN $1", ['2024-01-01', null], true],
  ["WITH p AS (SELECT $1 AS d) SELECT DATE '2024-01-02' > d FROM p", '2024-01-01', true],
  ["SELECT max(d) FROM (SELECT DATE '2024-01-02' AS d UNION ALL SELECT $1)", '2024-1-10', '2024-01-10'],
  ["SELECT DATE '2024-01-01' >= $1 AND TIMESTAMP '2024-01-01 09:00' < $1", '2024-01-01 10:00', true],
])('a text is a value of the type that it announces for %s', async (sql, value, expected) => {
  const statement = await (await open()).prepare(sql);
  for (let run = 0; run < 2; run++) expect((await statement.query({ params: [value] })).rows).toEqual([[expected]]);
});

test('such a text follows a column that changes its type', async () => {
  const root = await makeLake({ 'a.parquet': "SELECT DATE '2024-01-01' AS moment" });
  const statement = await (await open({ tables: { t: root } })).prepare('SELECT count(*) FROM t WHERE moment IN $1');
  const count = async () => (await statement.query({ params: [['2024-01-01 10:00']] })).rows[0][0];
  await count();
  await writeParquet(join(root, 'a.parquet'), "SELECT TIMESTAMP '2024-01-01 10:00' AS moment");
  expect(await count()).toBe(1n);
});

test('it reads a version by the clock', async () => {
  const table = await deltaTable({ id: 'integer' });
  const statement = await (
    await open({ tables: { t: table.root } })
  ).prepare('SELECT count(*) FROM t AT (TIMESTAMP => now() - INTERVAL 1 DAY) WHERE id = $1');
  expect((await statement.query({ params: [1] })).rows).toEqual([[0n]]);
});

test('a view that has become a PIVOT finds its values in each run', async () => {
  const session = await open();
  await session.execute('CREATE VIEW v AS SELECT 1 AS n');
  const statement = await session.prepare('FROM v');
  await session.execute("CREATE OR REPLACE VIEW v AS PIVOT (SELECT 'a' AS tag, 2 AS n) ON tag USING max(n)");
  for (let run = 0; run < 2; run++) expect((await statement.query()).objects()).toEqual([{ a: 2 }]);
});

test('it streams, opens a cursor and plans', async () => {
  const session = await open({ tables: { t: await fourDays() } });
  const statement = await session.prepare('SELECT id FROM t WHERE id = $1');
  const rowsIn = async (batches) => {
    const rows = [];
    for await (const batch of batches) rows.push(...batch);
    return rows;
  };
  expect(await rowsIn(statement.stream({ params: [201] }))).toEqual([[201]]);
  const cursor = await statement.cursor({ params: [202] });
  expect([cursor.columns[0].name, filesOf(cursor), await rowsIn(cursor.batches)]).toEqual(['id', 1, [[202]]]);
  expect((await duckdb((await statement.plan({ params: [203] })).toSql())).rows).toEqual([[203]]);
  await expect(statement.query({ params: [1], signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'cancelled',
  });
  await session.close();
  await expect(statement.query({ params: [1] })).rejects.toMatchObject({ code: 'cancelled' });
});

test("it follows the session's views and time zone", async () => {
  const session = await open();
  await session.execute('CREATE VIEW v AS SELECT 1 AS n');
  const statement = await session.prepare('SELECT n, hour($1::TIMESTAMPTZ) FROM v');
  const run = async () => (await statement.query({ params: [new Date(0)] })).rows;
  expect(await run()).toEqual([[1, 0n]]);
  await session.execute('CREATE OR REPLACE VIEW v AS SELECT 2 AS n');
  await session.execute("SET TimeZone = 'Asia/Tokyo'");
  expect(await run()).toEqual([[2, 9n]]);
});

test('it reads a materialized view as far as each value allows', async () => {
  const ddl = 'CREATE MATERIALIZED VIEW v AS SELECT dt, sum(id) AS total FROM t GROUP BY dt';
  const session = await open({ tables: { t: await fourDays() }, ddl, store: await makeLake() });
  const statement = await session.prepare('SELECT sum(id) FROM t WHERE dt = $1');
  const run = async (day) => [
    (await statement.query({ params: [day] })).rows[0][0],
    (await statement.plan({ params: [day] })).views[0].isUsed,
  ];
  expect(await run('2023-04-01')).toEqual([2190n, false]);
  await session.materialize();
  expect(await run('2023-04-02')).toEqual([4190n, true]);
});

test('each run is under its own row filter and guard', async () => {
  const options = { tables: { t: await fourDays() }, rowFilters: { t: 'kind = $kind' }, requirePartitionFilter: true };
  const statement = await (await open(options)).prepare('SELECT min(id) FROM t WHERE $1 IS NULL OR dt = $1');
  const lowest = async (day, kind) => (await statement.query({ params: [day], filterParams: { kind } })).rows[0][0];
  expect([await lowest('2023-04-01', 0), await lowest('2023-04-01', 2), await lowest('2023-04-02', 1)]).toEqual([
    100, 102, 201,
  ]);
  await expect(lowest(null, 0)).rejects.toMatchObject({ code: 'guard' });
});

test.each([
  ['EXPLAIN FROM t WHERE id = $1', [1], ['INTEGER']],
  ['SHOW TimeZone', [], []],
  ['DESCRIBE t', [], []],
  ['SELECT column_name FROM information_schema.columns WHERE table_name = $1', ['t'], ['VARCHAR']],
])('it takes %s', async (sql, params, types) => {
  const session = await open({ tables: { t: await fourDays() } });
  const statement = await session.prepare(sql);
  const expected = await session.query(sql, { params });
  const named = ({ columns }) => columns.map(({ name, type }) => [name, type]);
  expect([statement.parameters.map(({ type }) => type), named(statement)]).toEqual([types, named(expected)]);
  expect((await statement.query({ params })).rows).toEqual(expected.rows);
});

test('it reads a path, and refuses what is no query or does not bind', async () => {
  const root = await fourDays();
  const session = await open({ allowPaths: true });
  const statement = await session.prepare(`SELECT id FROM read_parquet('${root}/*/*.parquet') WHERE id = $1`);
  expect((await statement.query({ params: [105] })).rows).toEqual([[105]]);
  await expect(session.prepare('CREATE VIEW v AS SELECT 1')).rejects.toMatchObject({ code: 'unsupported' });
  await expect(session.prepare('PIVOT (SELECT 1 AS a) ON a')).rejects.toThrow(/PIVOT .* IN/);
  await expect(session.prepare('FROM nowhere')).rejects.toMatchObject({ code: 'bind' });
  await expect(session.prepare('FROM read_parquet($1)')).rejects.toThrow(/constant/);
});
