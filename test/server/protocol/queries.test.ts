import pg from 'pg';
import Cursor from 'pg-cursor';
import { describe, expect, onTestFinished, test } from 'vitest';
import { served } from '../served.js';
import { CONVERSATIONS, replay } from './conversations.js';
import { serveShop } from './servers.js';
import { bind, execute, FLUSH, message, parse, query, SYNC, WireClient } from './wire-client.js';

async function open(options = {}) {
  const { address, log } = await serveShop(options);
  const client = await WireClient.logIn(address);
  return { client, log, ask: async (sql) => (await client.ask(query(sql))).slice(0, -1) };
}

describe('answers as PostgreSQL does', () => {
  test.each(CONVERSATIONS)('$title', async ({ text }) => {
    expect(await replay((await serveShop()).address, text)).toBe(text);
  });
});

test('node-postgres runs parameters, a named statement and a cursor', async () => {
  const client = new pg.Client({ ...(await serveShop()).address, user: 'ada', ssl: false });
  await client.connect();
  onTestFinished(() => client.end());
  const text = 'SELECT count(*)::INT AS n FROM sales WHERE id < $1';
  for (const n of [5, 150]) expect((await client.query({ name: 'n', text, values: [100 + n] })).rows).toEqual([{ n }]);
  const cursor = client.query(new Cursor('SELECT id::INT AS id FROM sales ORDER BY id'));
  const pages = [await cursor.read(170), await cursor.read(170)];
  expect(pages.map(({ length }) => length)).toEqual([170, 130]);
  expect(pages.flat().map(({ id }) => id)).toEqual(Array.from({ length: 300 }, (_, i) => 100 + i));
});

test('row limits cut across batches without losing or repeating a row', async () => {
  const { client } = await open();
  const executes = [1, 2047, 2048, 3000, 0].map((maxRows) => execute('', maxRows));
  const replies = await client.ask(parse('', 'SELECT * FROM range(10000)'), bind('', ''), ...executes, SYNC);
  expect(replies.filter((reply) => reply[0] === '(')).toEqual(Array.from({ length: 10_000 }, (_, i) => `(${i})`));
  expect(replies.at(-2)).toBe('SELECT 2904');
});

test('Flush gets the answers so far', async () => {
  const { client } = await open();
  client.send(parse('', 'SELECT 1'), bind('', ''), execute(''), FLUSH);
  expect(await client.until(/^SELECT/)).toEqual(['parsed', 'bound', '(1)', 'SELECT 1']);
});

test.each([
  ['25006', ['INSERT INTO stores VALUES (1)', 'DROP TABLE stores', 'VACUUM', 'GRANT ALL ON stores TO x']],
  ['25006', ['COPY stores FROM STDIN', "COPY stores TO 'out.csv'", 'COPY (DELETE FROM stores RETURNING id) TO STDOUT']],
  ['25006', ['PREPARE a AS DELETE FROM stores', 'PREPARE a (int) AS INSERT INTO stores VALUES ($1)']],
  ['25006', ['FROM stores FOR SHARE', 'FROM stores s FOR NO KEY UPDATE OF s', 'FROM (FROM stores FOR KEY SHARE) s']],
  ['25006', ['(SELECT 1 INTO t)', 'SELECT id INTO TEMP t FROM stores', 'FROM stores LIMIT 1 FOR UPDATE SKIP LOCKED']],
  ['25006', ['EXPLAIN CREATE TABLE t AS SELECT 1', 'EXPLAIN (ANALYZE) INSERT INTO stores VALUES (1)']],
  ['25006', ['WITH a AS MATERIALIZED (UPDATE stores SET id = 1) FROM a', 'WITH a AS (SELECT 1) MERGE INTO stores']],
  ['0A000', ["PREPARE TRANSACTION 'a'", 'LISTEN a', 'DECLARE c SCROLL CURSOR FOR SELECT 1', "COMMIT PREPARED 'a'"]],
  ['42501', ['SET ROLE admin', "SET SESSION AUTHORIZATION 'admin'", "SELECT set_config('role', 'admin', false)"]],
  ['22023', ["SET client_encoding = 'LATIN1'", 'SET DateStyle = German', 'SET IntervalStyle = sql_standard']],
  ['22023', ['SET standard_conforming_strings = off', 'SET bytea_output = escape', 'SET extra_float_digits = 0']],
  ['22023', ['SET TIME ZONE 5.5', "SET TIME ZONE 'GMT+05:30'", "SELECT set_config('timezone', 'nowhere', false)"]],
  ['55P02', ['SET is_superuser = on']],
])('refuses with %s: %j', async (code, statements) => {
  const { ask } = await open();
  for (const sql of statements) expect(await ask(sql), sql).toEqual([`ERROR ${code}`]);
});

test('a name that looks like a lock is a name', async () => {
  const { ask } = await open();
  expect(await ask('SELECT [update + 1 FOR update IN [1, 2]], [share FOR share IN [3]]')).toContain('({2,3}, {3})');
});

test("a string ends where the server's dialect says, unless a driver wrote it", async () => {
  const { rows } = await (await served({ dialect: 'spark' })).logIn();
  expect(await rows(String.raw`SELECT 'it\'s; a', "\";"`)).toEqual([["it's; a", '";']]);
  await rows('PREPARE a AS SELECT $1');
  expect(await rows(String.raw`EXECUTE a('\')')`)).toEqual([["')"]]);
  const ofDriver = String.raw`SELECT nspname FROM pg_namespace WHERE nspname LIKE 'public' ESCAPE '\'`;
  expect(await rows(ofDriver)).toEqual([['public']]);
});

test.each([
  ['TIMESTAMP_NS', '2024-03-31 02:30:00.123456789'],
  ['TIMESTAMPTZ_NS', '2024-03-31 02:30:00.123456789+02'],
  ['TIME_NS', '02:30:00.123456789'],
])('a parameter keeps the digits of a %s', async (type, value) => {
  const { client } = await open();
  const sql = `SELECT count(*) FROM (SELECT '${value}'::${type} AS t) WHERE t = $1`;
  expect(await client.ask(parse('', sql), bind('', '', [value]), execute(''), SYNC)).toContain('(1)');
});

test('EXECUTE rounds no argument, and runs only queries', async () => {
  const { client, ask } = await open();
  expect(await ask('PREPARE a (nope) AS SELECT $1')).toEqual(['ERROR 42704']);
  expect(await ask('PREPARE a AS FROM stores WHERE id > $1; EXECUTE a(1.5)')).toEqual(['PREPARE', 'ERROR 22P02']);
  await client.ask(parse('itself', 'EXECUTE itself'), SYNC);
  expect(await ask('EXECUTE itself')).toEqual(['ERROR 0A000']);
});

test('refuses FunctionCall, and goes on', async () => {
  const { client } = await open();
  expect(await client.ask(message('F', Buffer.alloc(10)))).toEqual(['ERROR 0A000', 'ready I']);
});

test('warns that no isolation level holds a snapshot', async () => {
  const { ask } = await open();
  expect(await ask('BEGIN ISOLATION LEVEL REPEATABLE READ')).toEqual(['WARNING 01000', 'BEGIN']);
  expect(await ask('SET TRANSACTION ISOLATION LEVEL SERIALIZABLE')).toEqual(['WARNING 01000', 'SET']);
  expect(await ask('SHOW transaction_isolation')).toContain('(serializable)');
});

test.each([
  ['-7', 'Etc/GMT+7'],
  ["'+2'", 'Etc/GMT-2'],
  ["INTERVAL '-08:00' HOUR TO MINUTE", 'Etc/GMT+8'],
  ["INTERVAL '+00:00' HOUR TO MINUTE", 'UTC'],
  ["'GMT+01:00'", 'Etc/GMT+1'],
  ["'<+03>-03'", 'Etc/GMT-3'],
  ["'+04:00'", 'Etc/GMT+4'],
])('SET TIME ZONE %s is %s', async (given, zone) => {
  const { ask } = await open();
  expect(await ask(`SET TIME ZONE ${given}; SHOW timezone`)).toContain(`(${zone})`);
});

test('SHOW ALL lists settings, and SHOW TABLES is a query', async () => {
  const { ask } = await open();
  expect((await ask('SHOW ALL')).filter((row) => row.startsWith('(server_version_num, 150000, '))).toHaveLength(1);
  expect((await ask('SHOW TABLES')).slice(1)).toEqual(['(sales)', '(stores)', 'SELECT 2']);
});

test('a result is bounded in bytes, over all its fetches', async () => {
  const { ask } = await open({ maxResultBytes: 100_000 });
  expect((await ask('SELECT * FROM range(100)')).at(-1)).toBe('SELECT 100');
  expect((await ask('COPY (SELECT * FROM range(100000)) TO STDOUT')).at(-1)).toBe('ERROR 54000');
  await ask('DECLARE c CURSOR WITH HOLD FOR SELECT * FROM range(100000)');
  expect((await ask('MOVE 5000 c; '.repeat(20))).at(-1)).toBe('ERROR 54000');
  expect(await ask('FETCH c')).toContain('ERROR 55000');
});

test('logs each query, and no value of a parameter', async () => {
  const { client, log, ask } = await open();
  await ask("SET application_name = 'a'; SELECT id FROM sales WHERE dt = '2023-01-02'");
  await client.ask(parse('', 'SELECT $1::INT'), bind('', '', ['secret']), execute(''), SYNC);
  await client.ask(parse('', 'FROM sales'), bind('', ''), execute('', 2), SYNC);
  await client.ask(parse('', 'SELECT nope'), SYNC);
  expect(log).toMatchObject([
    { kind: 'query', user: 'postgres', database: 'postgres', rows: 100, files: 1, outcome: 'ok' },
    { sql: 'SELECT $1::INT', outcome: 'failed', sqlState: '22P02' },
    { rows: 2, files: 3, outcome: 'closed' },
    { outcome: 'failed', sqlState: '42703' },
  ]);
  expect(log[0].bytes).toBeGreaterThan(0);
  expect(JSON.stringify(log)).not.toContain('secret');
});
