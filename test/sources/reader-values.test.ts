import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { duckdb, letFilesSettle, makeLake, writeFile } from '../support/fixtures.js';
import { open as openSession } from '../support/open.js';
import { openS3 } from '../support/s3.js';

const open = (options = {}) => openSession({ allowPaths: true, ...options });

const FILES = {
  'day.csv': 'd,t,f,b\n13/02/2020,13/02/2020 01:02:03,2.5,yes\n,,,\n14/02/2020,14/02/2020 00:00:00,3.5,no\n',
  'comma.csv': 'p;s\n1,50;1,5\n2;2\n',
  'zone.csv': 'z,t,u,l\n2020-01-01 10:00:00+02,1:02,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,"[1,02]"\n',
  'text.csv': 'p\n1.5\nabc\n',
  'f.csv': 'f,d\n2.5,13/02/2020\n',
  'bad.csv': 'a,b\n1,1\n2,x\n3,y\n4,4\nz,5\n6\n',
  'h/k=01/a.csv': 'k,f\n7,2.5\n',
  'h/k=02/a.csv': 'k,f\n8,x\n9,1.50\n',
  'day.json': '{"d": "13/02/2020", "f": 2.5}',
  'bad.json': '{"a": 1, "b": 1}\n{"a": 2, "b": "x"}\n{"a": 3, "b\n5\n{"a": "z", "b": 7}\n',
};

async function files() {
  const root = await makeLake();
  for (const [name, text] of Object.entries(FILES)) writeFile(join(root, name), text);
  return root;
}

/** OFFSET keeps DuckDB from pushing the cast into its scan. */
const typedRows = async (sql) => (await duckdb(`SELECT COLUMNS(*)::VARCHAR FROM (FROM (${sql}) OFFSET 0)`)).rows;
const textOf = (value) => (Array.isArray(value) ? `[${value.join(', ')}]` : (value?.toString() ?? null));
const rowsOf = async (session, sql) => (await session.query(sql)).rows.map((row) => row.map(textOf));
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

describe('a value is of its column, whatever is above the scan', () => {
  test.each([
    "FROM read_csv('@/day.csv')",
    "FROM read_csv('@/comma.csv', delim = ';', decimal_separator = ',', types = {p: 'DECIMAL(5,2)', s: VARCHAR})",
    "FROM read_csv('@/zone.csv', columns = {z: TIMESTAMPTZ, t: TIME, u: UUID, l: 'INT[]'}, header = true)",
    "FROM read_csv('@/text.csv', columns = {p: 'DECIMAL(5,2)'}, header = true, ignore_errors = true)",
    "FROM read_csv('@/h/*/*', types = {f: 'DECIMAL(3,1)'}, hive_types = {k: 'DECIMAL(3,1)'}, ignore_errors = true)",
    "FROM read_json('@/day.json', dateformat = '%d/%m/%Y')",
    "WITH c AS MATERIALIZED (FROM read_csv('@/f.csv')) SELECT f::INT AS f, d::VARCHAR AS d FROM c",
    "WITH c AS MATERIALIZED (FROM '@/f.csv') SELECT f::INT AS f, d::VARCHAR AS d FROM c",
    "WITH c AS MATERIALIZED (FROM read_json('@/day.json')) SELECT f::INT AS f FROM c",
  ])('%s', async (query) => {
    const [root, out, s3] = [await files(), await makeLake(), await openS3()];
    const [sql, session] = [query.replace('@', root), await open({ s3: s3.options })];
    const expected = await typedRows(sql);
    expect(await rowsOf(session, sql)).toEqual(expected);
    expect(await rowsOf(session, `SELECT COLUMNS(*)::VARCHAR FROM (${sql})`)).toEqual(expected);
    expect(await rowsOf(session, query.replace('@', s3.upload(root, 'texts')))).toEqual(expected);
    await session.save(sql, join(out, 'a.parquet'));
    await session.save(sql, join(out, 'a.csv'));
    for (const saved of [`'${out}/a.parquet'`, `read_csv('${out}/a.csv', all_varchar = true, header = true)`])
      expect(sorted(await typedRows(`FROM ${saved}`))).toEqual(sorted(expected));
  });

  test('text that is no DECIMAL is an error', async () => {
    const sql = `FROM read_csv('${await files()}/text.csv', columns = {p: 'DECIMAL(5,2)'}, header = true)`;
    await expect((await open()).query(sql)).rejects.toThrow(/abc/);
  });

  test("an instant is shown in the session's zone", async () => {
    const sql = `SELECT z FROM read_csv('${await files()}/zone.csv', types = {z: TIMESTAMPTZ})`;
    expect(await rowsOf(await open({ timeZone: 'Asia/Tokyo' }), sql)).toEqual([['2020-01-01 17:00:00+09']]);
  });
});

const BAD_CSV = "read_csv('@/bad.csv', columns = {a: INT, b: INT}, header = true, ignore_errors = true)";
const BAD_JSON = "read_json('@/bad.json', columns = {a: INT, b: INT}, format = 'nd', ignore_errors = true)";

describe.each([BAD_CSV, BAD_JSON])('%s keeps the rows that DuckDB keeps', (call) => {
  test.each([
    'FROM R',
    'SELECT a FROM R',
    'SELECT count(*) FROM R',
    'SELECT count(*), count(b) FROM R',
    'SELECT a FROM (FROM R)',
    'SELECT a FROM R WHERE b IS NULL OR b IS NOT NULL',
    'SELECT x.a FROM R x LEFT JOIN (SELECT DISTINCT range AS id FROM range(9)) d ON x.b = d.id',
    'SELECT count(*) FROM R x LEFT JOIN (SELECT DISTINCT range AS id FROM range(9)) d ON x.b = d.id',
    'SELECT (SELECT count(a) FROM R), (SELECT sum(b) FROM R), (SELECT count(*) FROM R)',
    'SELECT a FROM R UNION ALL SELECT b FROM R',
    'SELECT x.a FROM R x JOIN R y ON x.a = y.b',
    'WITH c AS (FROM R) SELECT x.a FROM c x, c y WHERE x.a = y.b',
    'SELECT a FROM R x WHERE EXISTS (FROM R y WHERE y.b = x.a)',
  ])('%s', async (query) => {
    const [root, out, session] = [await files(), join(await makeLake(), 'a.parquet'), await open()];
    const sql = query.replace(/\bR\b/g, call.replace('@', root));
    const expected = sorted(await typedRows(sql));
    expect(sorted(await rowsOf(session, sql))).toEqual(expected);
    await session.save(`FROM (${sql}) t(first)`, out);
    expect(sorted(await typedRows(`FROM '${out}'`))).toEqual(expected);
  });
});

test('the rows that are counted for a scan are those of the run', async () => {
  const [from, session] = [BAD_CSV.replace('@', await files()), await open()];
  const [[, plan]] = await rowsOf(session, `EXPLAIN ANALYZE SELECT sum(a), sum(b) FROM ${from}`);
  expect(plan).toMatch(/Scan .*actual rows=2\b/);
});

test('a materialized view does not change which rows are skipped', async () => {
  const root = await files();
  const from = `FROM ${BAD_CSV.replace('@', root)} JOIN t ON a = t.id`;
  writeFile(join(root, 't.csv'), 'id\n1\n2\n3\n4\n');
  await letFilesSettle();
  const ddl = `CREATE MATERIALIZED VIEW m AS SELECT a, count(*) AS n, sum(b) AS total ${from} GROUP BY a`;
  const session = await open({ ddl, tables: { t: join(root, 't.csv') }, store: await makeLake() });
  await session.materialize();
  expect((await session.query(`SELECT a, count(*) ${from} GROUP BY a`)).rows).toHaveLength(4);
  expect((await session.query('FROM m')).rows).toHaveLength(2);
});
