import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import { makeLake, writeFile } from '../support/fixtures.js';
import { open } from '../support/open.js';

const SHOP = `
  CREATE SCHEMA sales;
  CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
  CREATE SEQUENCE ids;
  CREATE TABLE sales.orders (
    id INTEGER PRIMARY KEY DEFAULT nextval('ids'), "the ""code""" VARCHAR UNIQUE, cents BIGINT NOT NULL CHECK (cents > 0),
    feeling mood, doubled AS (cents * 2), extra STRUCT("a b" INTEGER[]));
  INSERT INTO sales.orders VALUES (1, 'a', 150, 'it''s ok', {'a b': [1]}), (2, NULL, 50, 'sad', NULL);
  CREATE MACRO euros(cents) AS cents / 100, (cents, rate) AS cents / 100 * rate;
  CREATE MACRO above(least) AS TABLE SELECT id FROM sales.orders WHERE cents > least;
  CREATE VIEW sales.large (n) AS SELECT id FROM orders WHERE euros(cents) > 1;
  CREATE VIEW settings AS FROM duckdb_settings();
  CREATE TABLE people (name VARCHAR COLLATE nocase CHECK (name <> ''), born DATE DEFAULT today());
  INSERT INTO people (name) VALUES ('a'), ('b');
  CREATE TABLE copied AS SELECT 'a' COLLATE nocase AS name;
  CREATE TABLE notes (" COLLATE " VARCHAR DEFAULT ' COLLATE ');
  CREATE VIEW all_notes AS FROM notes;`;

async function runIn(path: string, sql: string) {
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  const rows = (await connection.runAndReadAll(sql)).getRows();
  connection.closeSync();
  instance.closeSync();
  return rows;
}

async function makeDatabase(sql = SHOP, name = 'shop.duckdb'): Promise<string> {
  const path = join(await makeLake(), name);
  await runIn(path, sql);
  return path;
}

test.each<[string, unknown[][]]>([
  ['SELECT * FROM sales.orders WHERE id = 1', [[1, 'a', 150n, "it's ok", 300n, { 'a b': [1] }]]],
  ['SELECT id FROM orders ORDER BY feeling', [[2], [1]]],
  ['SELECT n FROM sales.large', [[1]]],
  ["SELECT euros(150), euros(150, 2), 'sad'::mood", [[1.5, 3, 'sad']]],
  ['FROM above(100)', [[1]]],
  ['FROM notes', []],
])('%s', async (sql, rows) => {
  expect((await (await open({ database: await makeDatabase() })).query(sql)).rows).toEqual(rows);
});

test('knows NOT NULL and keys', async () => {
  const session = await open({ database: await makeDatabase() });
  const query = await session.plan('SELECT DISTINCT id, cents, feeling FROM orders');
  expect(query.columns.map(({ nullable }) => nullable)).toEqual([false, false, true]);
  expect(query.toSql('duckdb')).not.toMatch(/DISTINCT|GROUP BY/);
});

test('refuses a view in SQL that is not supported when it is used', async () => {
  await expect((await open({ database: await makeDatabase() })).query('FROM settings')).rejects.toThrow(
    /duckdb_settings/,
  );
});

test.each(['people', 'copied'])('the collation of a column of %s holds', async (table) => {
  const session = await open({ database: await makeDatabase() });
  const { rows } = await session.query(`SELECT name, name COLLATE C = 'A' FROM ${table} WHERE name = 'A'`);
  expect(rows).toEqual([['a', false]]);
});

test.each([
  ['a.parquet', 'notes'],
  ['a.parquet', 'all_notes'],
  ['a.csv', 'notes'],
  ['a.csv', 'all_notes'],
])('a table at %s wins over the one in the database, read as %s', async (file, relation) => {
  const root = await makeLake({ 'a.parquet': 'SELECT 7::BIGINT AS n' });
  writeFile(join(root, 'a.csv'), 'n\n7\n');
  const session = await open({ database: await makeDatabase(), tables: { notes: join(root, file) } });
  expect((await session.query(`FROM ${relation}`)).rows).toEqual([[7n]]);
});

test('leaves the file as it is, and emits SQL that runs in it', async () => {
  const database = await makeDatabase(SHOP, "bob's shop.v2.duckdb");
  const before = readFileSync(database);
  const session = await open({ database });
  const sql = (await session.plan('FROM sales.large')).toSql('duckdb');
  await session.close();
  expect(readFileSync(database).equals(before)).toBe(true);
  expect(await runIn(database, sql)).toEqual([[1]]);
});

test('sees a file that is replaced', async () => {
  const database = await makeDatabase('CREATE TABLE t AS SELECT 1 AS a', 'memory.duckdb');
  const session = await open({ database });
  await Promise.all([session.query('FROM t'), session.query('FROM t')]);
  renameSync(await makeDatabase("CREATE TABLE t AS SELECT 'x' AS b"), database);
  expect((await session.query('FROM t')).objects()).toEqual([{ b: 'x' }]);
});

test('names a file that is missing or is no database', async () => {
  const database = join(await makeLake(), 'x.duckdb');
  const query = async () => (await open({ database })).query('SELECT 1');
  await expect(query()).rejects.toMatchObject({ code: 'data', message: expect.stringContaining(database) });
  writeFile(database, 'a,b\n');
  await expect(query()).rejects.toMatchObject({ code: 'data', message: expect.stringContaining(database) });
});
