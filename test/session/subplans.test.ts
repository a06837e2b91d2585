import { expect, test } from 'vitest';
import { makeLake } from '../support/fixtures.js';
import { open } from '../support/open.js';

async function openShop() {
  const root = await makeLake({
    'events/dt=2024-01-01/a.parquet': 'SELECT 1 AS id',
    'events/dt=2024-01-02/a.parquet': 'SELECT 2 AS id',
    'events/dt=2024-01-03/a.parquet': 'SELECT 3 AS id',
    'days.parquet': "FROM (VALUES (DATE '2024-01-02', 'x'), (DATE '2024-01-01', '1')) t(day, note)",
  });
  const session = await open({ tables: { events: `${root}/events`, days: `${root}/days.parquet` } });
  return async (sql) => {
    const { rows, scans } = await session.query(sql);
    const files = scans.filter(({ table }) => table === 'events').flatMap((scan) => scan.files).length;
    return { rows, files, planned: await session.plan(sql) };
  };
}

test("a scalar subquery's value prunes, and never enters the plan", async () => {
  const { rows, files, planned } = await (
    await openShop()
  )('SELECT id FROM events WHERE dt = (SELECT max(day) FROM days)');
  expect([rows, files]).toEqual([[[2]], 1]);
  expect(planned.toSql()).toContain('max(');
  expect(planned.scans[0].files).toHaveLength(3);
});

test('a value prunes through an expression that may fail, and inside another subplan', async () => {
  const query = await openShop();
  expect(await query('SELECT id FROM events WHERE dt = (SELECT max(day) FROM days) + 1')).toMatchObject({
    rows: [[3]],
    files: 1,
  });
  expect(await query('SELECT (SELECT sum(id) FROM events WHERE dt = (SELECT min(day) FROM days))')).toMatchObject({
    rows: [[1n]],
    files: 1,
  });
});

test('a false EXISTS reads nothing of the outer table', async () => {
  const query = await openShop();
  expect(await query("SELECT id FROM events WHERE EXISTS (FROM days WHERE note LIKE '%y')")).toMatchObject({
    rows: [],
    files: 0,
  });
  expect(await query("SELECT len(list(id)) FROM events WHERE 'x' IN (SELECT note FROM days)")).toMatchObject({
    rows: [[3n]],
    files: 3,
  });
});

test('running a subplan early raises no error of its own', async () => {
  const query = await openShop();
  const none = "SELECT id FROM events WHERE EXISTS (FROM days WHERE note LIKE '%y') AND";
  expect((await query(`${none} id = (SELECT max(note::INT) FROM days)`)).rows).toEqual([]);
  expect((await query(`${none} dt = (SELECT day FROM days)`)).rows).toEqual([]);
  await expect(query('SELECT id FROM events WHERE dt = (SELECT day FROM days)')).rejects.toThrow('More than one row');
});

test.each([
  '0.1::DOUBLE + 0.2',
  '-0.0::DOUBLE',
  '1.1::FLOAT',
  '170141183460469231731687303715884105727',
  "'infinity'::TIMESTAMP",
  "DATE '0044-03-15 (BC)'",
  "TIMESTAMPTZ '2024-01-01 00:00:00.000001+05'",
  "INTERVAL '1 month -2 days 3 seconds'",
  "'it''s ' || chr(0) || chr(65279)",
  "'\\xFF'::BLOB",
  '[1, NULL]',
  'NULL::INT',
])('the value %s comes back unchanged', async (value) => {
  const { rows } = await (
    await openShop()
  )(`SELECT (SELECT first(${value}) FROM days)::VARCHAR IS NOT DISTINCT FROM (${value})::VARCHAR`);
  expect(rows).toEqual([[true]]);
});
