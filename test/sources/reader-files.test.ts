import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, test } from 'vitest';
import { coppice, useOwnHome } from '../cli/command.js';
import { duckdb, letFilesSettle, makeLake, writeFile, writeParquet } from '../support/fixtures.js';
import { open as openSession, rowsOf } from '../support/open.js';

const open = (options = {}) => openSession({ allowPaths: true, ...options });

const REFUSAL = /would overwrite or add/;

describe("a reader has DuckDB's files, in DuckDB's order", () => {
  const NAMES =
    `a1 b1 ^1 !1 ]1 -1 é1 .hidden a[1] c[1] b* bb "q" {a,b} (a|b) a+ z sub/a1 sub/x/1 sub-2/a1 sub-2/x/1 [o]/k
    d.@/in t/z t/B/1 t/a/1 t/a/x/1 t/a-b/1 t/a-b/x/1 real/z real/in/i`.split(/\s+/);
  const LINKS = { latest: 'sub', 'l1.@': 'a1.@', 'broken.@': 'nothing', ln: 'real/in', 't/a/up': '..' };
  const PATHS =
    `*.@ [^a]1.@ [!a]1.@ []a]1.@ [!]]1.@ [a-]1.@ [A-z]1.@ [z-a]1.@ [a1.@ ?1.@ ??1.@ [é][é]1.@ a[1].@ c[1].@ b*.@
    "*".@ {a,b}* (a|b)* a+* **.@ ** **/*.@ **/1.@ **/x/* **/*/a1.@ */a1.@ */*.@ */x/1.@ */** latest/** latest sub/ t t/**
    t/*/1.@ [o]/k.@ [o]/*.@ ln/../z.@ ln/../z*.@ ./sub//*.@ */nothing/../a1.@ sub\\*.@ broken.@ */ **/**/*.@`.split(
      /\s+/,
    );

  test.each(['parquet', 'csv'])('of %s', async (format) => {
    const [root, session] = [await makeLake(), await open()];
    const named = (text) => text.replaceAll('@', format);
    for (const [n, name] of NAMES.entries()) {
      const path = join(root, named(`${name}.@`));
      if (format === 'csv') writeFile(path, `n\n${n}\n`);
      else await writeParquet(path, `SELECT ${n} AS n`);
    }
    for (const [name, target] of Object.entries(LINKS)) symlinkSync(named(target), join(root, named(name)));
    const refused = [];
    for (const path of PATHS.flatMap((path) => [`${root}/${path}`, `${relative('.', root)}/${path}`])) {
      const sql = `SELECT n::VARCHAR, filename FROM read_${format}('${named(path)}', filename = true)`;
      const expected = await duckdb(sql).catch(() => undefined);
      if (expected) expect(await rowsOf(session, sql), sql).toEqual(expected.rows);
      else refused.push(await expect(session.query(sql), sql).rejects.toThrow(/No such|No file|only one/));
    }
    expect(refused).toHaveLength(12);
  });

  test('the first file gives the types', async () => {
    const root = await makeLake({
      'region=us/1.parquet': 'SELECT 1 AS v',
      'region=us-east/1.parquet': 'SELECT 2.5::DOUBLE AS v',
    });
    const sql = `SELECT sum(v)::VARCHAR FROM read_parquet('${root}/*/*.parquet')`;
    expect([await rowsOf(await open(), sql), (await duckdb(sql)).rows]).toEqual([[['3.5']], [['3.5']]]);
  });

  test('a name is taken for a glob as soon as that matches', async () => {
    const [root, session] = [await makeLake(), await open()];
    writeFile(join(root, 'a[1].csv'), 'n\n1\n');
    await letFilesSettle();
    expect(await rowsOf(session, `FROM read_csv('${root}/a[1].csv')`)).toEqual([['1']]);
    await expect(session.save(`FROM read_csv('${root}/a[1].csv')`, `${root}/a1.csv`)).rejects.toThrow(REFUSAL);
    writeFile(join(root, 'a1.csv'), 'n\n2\n');
    expect(await rowsOf(session, `FROM read_csv('${root}/a[1].csv')`)).toEqual([['2']]);
  });
});

describe('saving', () => {
  useOwnHome();

  test.each([
    ['explain', "FROM read_json('@/j')"],
    ['explain', "FROM read_json('~/j/a.json')"],
    ['explain', "FROM read_json('@/j/' || 'a.json') WHERE false"],
    ['explain', 'FROM read_json($path)'],
    ['substrait', "FROM read_json('@/j/' || 'a.json') WHERE false"],
  ])('%s -o spares the files of %s', (command, query) => {
    const home = process.env.HOME;
    const [path, sql] = [join(home, 'j/a.json'), query.replace('@', home)];
    const args = [command, sql, ...(sql.includes('$') ? ['--param', `path=${path}`] : [])];
    writeFile(path, '{"a": 1}');
    expect(coppice([...args, '-o', path]).stderr).toMatch(REFUSAL);
    expect(readFileSync(path, 'utf8')).toBe('{"a": 1}');
    expect(coppice([...args, '-o', join(home, 'j/plan.txt')]).status).toBe(0);
  });

  test.each([
    "CREATE VIEW v AS FROM read_parquet('@/out')",
    "CREATE VIEW v AS FROM read_parquet('@/link/*/*.parquet')",
    "CREATE VIEW v AS SELECT (SELECT count(*) FROM missing, read_csv('@/none.csv'), read_parquet('@/o' || 'ut/k=1/*'))",
    "CREATE MACRO files(name) AS TABLE FROM read_parquet('@/' || name); CREATE VIEW v AS FROM files('out')",
    "CREATE VIEW v AS FROM read_parquet('@/*/j=2/*.parquet')",
  ])('spares the folder of a view that no query has read: %s', async (ddl) => {
    const root = await makeLake({ 'out/k=1/a.parquet': 'SELECT 1 AS n' });
    symlinkSync('out', join(root, 'link'));
    const session = await open({ ddl: ddl.replaceAll('@', root) });
    const options = { partitionBy: ['j'], overwrite: true };
    await expect(session.save('SELECT 2 AS j, 3 AS n', join(root, 'out'), options)).rejects.toThrow(REFUSAL);
    expect(existsSync(join(root, 'out/k=1/a.parquet'))).toBe(true);
    expect((await session.save('SELECT 3 AS j, 3 AS n', join(root, 'other'), options)).rowCount).toBe(1);
  });

  test("spares the files of a database's view", async () => {
    const root = await makeLake();
    const [database, path] = [join(root, 'd.duckdb'), join(root, 'a.csv')];
    writeFile(path, 'n\n1\n');
    const instance = await DuckDBInstance.create(database);
    const connection = await instance.connect();
    await connection.run(`CREATE VIEW v AS FROM read_csv('${path}')`);
    connection.closeSync();
    instance.closeSync();
    await expect((await open({ database })).save('SELECT 2', path)).rejects.toThrow(REFUSAL);
  });

  test("is stopped by the query's own readers and by those of views, and by no earlier ones", async () => {
    const [root, session] = [await makeLake(), await open()];
    const [path, all] = [join(root, 'a.csv'), `FROM read_csv('${root}/*.csv')`];
    await expect(session.query(`FROM read_csv('${path}')`)).rejects.toThrow(/No such file/);
    await session.save('SELECT 1 AS n', path);
    await session.query(all);
    await session.save('SELECT 2 AS n', join(root, 'b.csv'));
    for (const sql of [all, `EXPLAIN ${all}`]) await expect(session.save(sql, path)).rejects.toThrow(REFUSAL);
    await session.execute(`CREATE VIEW v AS ${all}`);
    await expect(session.save('SELECT 3 AS n', path)).rejects.toThrow(REFUSAL);
    await session.execute('DROP VIEW v');
    await session.save('SELECT 3 AS n', path);
    expect(await rowsOf(session, all)).toEqual([['3'], ['2']]);
  });
});

test('a session keeps only its latest readers, and a query may have more', async () => {
  const root = await makeLake({ 'a.parquet': 'SELECT 1 AS n' });
  let footers = 0;
  const session = await open({ onProgress: () => footers++ });
  const numbered = (n) => `FROM read_parquet('${root}/a.parquet', filename = 'f${n}')`;
  await letFilesSettle();
  for (const n of [0, 0]) await session.query(numbered(n));
  expect(footers).toBe(1);
  const many = Array.from({ length: 40 }, (_, n) => numbered(n + 1)).join(' UNION ALL ');
  expect(await rowsOf(session, `SELECT sum(n) FROM (${many})`)).toEqual([['40']]);
  await session.query(numbered(0));
  expect(footers).toBe(42);
});

test('calls that share a name stay apart, whichever queries opened them', async () => {
  const [root, session] = [await makeLake(), await open()];
  writeFile(join(root, 'a.csv'), 'id,s\n1,NA\n2,na\n');
  const [upper, lower] = ['NA', 'na'].map((text) => `FROM read_csv('${root}/a.csv', nullstr = '${text}')`);
  for (const sql of [upper, lower, `${upper} UNION ALL ${lower}`, `${lower} UNION ALL ${upper}`])
    expect(await rowsOf(session, sql)).toEqual((await duckdb(`SELECT id::VARCHAR, s FROM (${sql})`)).rows);
});
