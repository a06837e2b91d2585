import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, test, vi } from 'vitest';
import { duckdb, makeLake, writeFile } from '../support/fixtures.js';
import { coppice, events, MAIN, useOwnHome } from './command.js';

useOwnHome();

describe('query', () => {
  test('prints a table, and on stderr what it read', async () => {
    const { stdout, stderr, status } = coppice([
      'query',
      ...(await events()),
      "SELECT '東京' AS city, n AS total FROM events WHERE k = 2",
    ]);
    expect(stdout.split('\n')).toEqual([
      '┌──────┬───────┐',
      '│ city │ total │',
      '├──────┼───────┤',
      '│ 東京 │    20 │',
      '└──────┴───────┘',
      '',
    ]);
    expect(stderr).toMatch(/^1 of 2 files, \d+ B of \d+ B by file size, [\d,]+ ms\n$/);
    expect(status).toBe(0);
  });

  const sql = `SELECT 9007199254740993 AS n, 'a,"b"' AS n, '' AS empty, NULL AS nothing, [1.50] AS list FROM range(2)`;
  const object = { n: '9007199254740993', n_1: 'a,"b"', empty: '', nothing: null, list: ['1.50'] };

  test('prints CSV', () => {
    const line = '9007199254740993,"a,""b""","",,"[""1.50""]"\n';
    expect(coppice(['query', '--format', 'csv', sql]).stdout).toBe(`n,n,empty,nothing,list\n${line}${line}`);
  });

  test('prints JSON and NDJSON', () => {
    expect(JSON.parse(coppice(['query', '--format', 'json', sql]).stdout)).toEqual([object, object]);
    expect(coppice(['query', '--format', 'ndjson', sql]).stdout).toBe(`${JSON.stringify(object)}\n`.repeat(2));
  });

  test('prints one JSON array however many batches there are', () => {
    expect(JSON.parse(coppice(['query', '--format', 'json', 'SELECT * FROM range(5000)']).stdout)).toHaveLength(5000);
  });

  test.each([
    ['table', '┌───┐\n│ n │\n└───┘\n'],
    ['csv', 'n\n'],
    ['json', '[]\n'],
    ['ndjson', ''],
  ])('prints no rows as %s', (format, expected) => {
    expect(coppice(['query', '--format', format, 'SELECT 1 AS n WHERE false']).stdout).toBe(expected);
  });

  test('shows control characters and floats readably', () => {
    const { stdout } = coppice(['query', "SELECT 'a\n\x1b[2J' AS s, 1.1::FLOAT AS x"]);
    expect(stdout).toContain('│ a\\n\\x1b[2J │ 1.1 │');
  });

  test.each([
    ['UTF-8', (saved: string) => Buffer.from(saved)],
    ['UTF-16LE', (saved: string) => Buffer.from(saved, 'utf16le')],
    ['UTF-16BE', (saved: string) => Buffer.from(saved, 'utf16le').swap16()],
  ])('reads SQL and DDL in %s with a BOM and CRLF, from files and stdin', async (_, encode) => {
    const root = await makeLake();
    const [ddl, file] = [join(root, 'schema.sql'), join(root, 'query.sql')];
    const select = encode("\ufeff-- a comment\r\nSELECT n, 'é\r\n' AS s\r\nFROM answer;\r\n");
    writeFile(ddl, encode('\ufeffCREATE VIEW answer AS\r\nSELECT 42 AS n;\r\n-- the end'));
    writeFile(file, select);
    const args = ['query', '--ddl', ddl, '--format', 'ndjson'];
    for (const { stdout } of [coppice([...args, '--file', file]), coppice(args, select)])
      expect(JSON.parse(stdout)).toEqual({ n: 42, s: 'é\n' });
  });

  test('tells how to make a dump that has no raw bytes', async () => {
    const ddl = join(await makeLake(), 'dump.sql');
    writeFile(ddl, Buffer.from("CREATE TABLE t (b BLOB); INSERT INTO t VALUES ('\xff');", 'latin1'));
    expect(coppice(['query', '--ddl', ddl, 'SELECT 1']).stderr).toMatch(
      /^error: Cannot read ".*dump.sql": .* --hex-blob/,
    );
  });

  test('passes on the dialect and the time zone', () => {
    const args = ['query', '--format', 'csv', '--dialect', 'spark', '--time-zone', 'Asia/Tokyo'];
    const { stdout } = coppice([...args, 'SELECT CAST("2023-01-01 00:00:00Z" AS TIMESTAMPTZ) AS `at`']);
    expect(stdout).toBe('at\n2023-01-01 09:00:00+09\n');
  });

  test('ends quietly when its reader leaves', async () => {
    const child = spawn(process.execPath, [MAIN, 'query', '--format', 'csv', 'SELECT * FROM range(1000000000000)']);
    const [stderr, closed] = [text(child.stderr), once(child, 'close')];
    await once(child.stdout, 'data');
    child.stdout.destroy();
    expect([await stderr, await closed]).toEqual(['', [0, null]]);
  });
});

test('JSON that fails midway is left unclosed', () => {
  const sql = "SELECT (CASE WHEN range < 1000000 THEN '1' ELSE 'x' || range END)::HUGEINT AS n FROM range(1000001)";
  const args = [MAIN, 'query', '--format', 'json', sql];
  const { stdout, stderr, status } = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: Infinity });
  expect([status, stdout.slice(0, 1), stdout.includes(']')]).toEqual([1, '[', false]);
  expect(stderr).toMatch(/^error: .*x1000000/);
});

test('JSON keeps the order of labels that are numbers', () => {
  expect(coppice(['query', '--format', 'ndjson', 'SELECT 1 AS a, 2 AS "2023"']).stdout).toBe('{"a":1,"2023":2}\n');
});

describe('sources', () => {
  test('joins a lake, a CSV file and a database', async () => {
    const root = await makeLake();
    writeFile(join(root, 'names.csv'), 'k;name\r\n2;two\r\n');
    const instance = await DuckDBInstance.create(join(root, 'x.duckdb'));
    const connection = await instance.connect();
    await connection.run('CREATE TABLE rates AS SELECT 2 AS k, 3 AS rate');
    connection.closeSync();
    instance.closeSync();
    const sources = [...(await events()), '-t', `names=${root}/names.csv`, '--database', join(root, 'x.duckdb')];
    const sql = 'SELECT name, n * rate AS total FROM events JOIN names USING (k) JOIN rates USING (k)';
    expect(coppice(['query', ...sources, '--format', 'csv', sql]).stdout).toBe('name,total\ntwo,60\n');
  });

  test('--derive reaches its table', async () => {
    const args = ['query', ...(await events()), '--format', 'csv', 'SELECT k FROM events WHERE n = 20', '--derive'];
    expect(coppice([...args, 'events.k=n // 10']).stdout).toBe('k\n2\n');
    expect(coppice([...args, 'events.day=n']).stderr).toContain('no key "day"');
  });

  test('--no-cache leaves the cache folder empty', async () => {
    expect(coppice(['query', '--no-cache', ...(await events()), 'FROM events']).status).toBe(0);
    expect(readdirSync(process.env.XDG_CACHE_HOME!)).toEqual([]);
  });
});

describe('--output', () => {
  test('saves the rows and prints none', async () => {
    const path = join(await makeLake(), 'out.csv');
    const { stdout, stderr } = coppice(['query', ...(await events()), '-o', path, 'SELECT n FROM events WHERE k = 2']);
    expect([stdout, readFileSync(path, 'utf8')]).toEqual(['', 'n\n20\n']);
    expect(stderr).toMatch(/^Saved 1 row to .*\n1 of 2 files/);
  });

  async function killedWhileSaving(signal: NodeJS.Signals) {
    const root = await makeLake();
    const path = join(root, 'out.csv');
    writeFile(path, 'earlier');
    const sql = 'SELECT * FROM range(1000000000000) WHERE hash(range) % 1000000 = 0';
    const child = spawn(process.execPath, [MAIN, 'query', '-o', path, sql]);
    const closed = once(child, 'close');
    try {
      await vi.waitUntil(() => readdirSync(root).length > 1, { timeout: 60_000 });
    } finally {
      child.kill(signal);
    }
    const [status] = await closed;
    return { status, files: readdirSync(root), content: readFileSync(path, 'utf8') };
  }

  test.each(['SIGINT', 'SIGTERM'] as const)('leaves the folder as it was on %s', async (signal) => {
    expect(await killedWhileSaving(signal)).toEqual({ status: 1, files: ['out.csv'], content: 'earlier' });
  });

  test('leaves the earlier file whole when it is killed', async () => {
    expect((await killedWhileSaving('SIGKILL')).content).toBe('earlier');
  });
});

describe('explain', () => {
  test('prints the plan and what it would read', async () => {
    const { stdout, stderr } = coppice(['explain', ...(await events()), 'SELECT n FROM events WHERE k = 2']);
    expect(stdout).toMatch(/Scan.*events/);
    expect(stderr).toMatch(/^1 of 2 files/);
  });

  test('--sql prints a statement that any DuckDB runs', async () => {
    const { stdout } = coppice(['explain', '--sql', ...(await events()), 'SELECT n FROM events WHERE k = 2']);
    expect(stdout).not.toContain('a.parquet');
    expect((await duckdb(stdout)).rows).toEqual([[20]]);
  });

  test('--partitions needs only DDL', async () => {
    const ddl = join(await makeLake(), 'schema.sql');
    writeFile(
      ddl,
      'CREATE TABLE t (k INT) PARTITION BY LIST (k) (PARTITION p_one VALUES IN (1), PARTITION p_two VALUES IN (2))',
    );
    const { stdout, stderr } = coppice(['explain', '--partitions', '--ddl', ddl, 'SELECT * FROM t WHERE k = 2']);
    expect(stdout).toContain('p_one');
    expect(stderr).toMatch(/^1 of 2 partitions/);
  });
});

test.each([
  [['query', 'SELECT 1 +'], 'LINE 1'],
  [['query', '--format', 'csv', "SELECT ('x' || range)::INT FROM range(1)"], 'x0'],
  [['query', '--table', 't=no-such-folder', 'SELECT * FROM t'], 'No such file or folder'],
  [['query', '--table', 'lake/k=1', 'SELECT 1'], 'events=./lake'],
  [['query', '--table', 't=a', '--table', 't=b', 'SELECT 1'], 'given twice'],
  [['query', '--file', 'no-such-file.sql'], 'Cannot read "no-such-file.sql"'],
  [['query', '--file', 'a.sql', 'SELECT 1'], 'not both'],
  [['query', '--format', 'xml', 'SELECT 1'], 'table, csv, json, ndjson'],
  [['query', '--cte-threshold', 'many', 'SELECT 1'], 'whole number'],
  [['query', '--derive', 'dt=date(ts)', 'SELECT 1'], 'events.dt=date(ts)'],
  [['query', '--derive', 'events.dt=date(ts)', 'SELECT 1'], 'no --table gives'],
  [['query', '--database', 'no-such.duckdb', 'SELECT 1'], 'No such database file'],
  [['query', '--output', 'x.csv', '--format', 'json', 'SELECT 1'], 'cannot be used with'],
  [['explain'], 'Give a query'],
])('%j fails with a message and no stack trace', (args, message) => {
  const { stdout, stderr, status } = coppice(args);
  expect([status, stdout]).toEqual([1, '']);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('analyze keeps statistics for the next command, and explain --analyze tells what was spent', async () => {
  const root = await makeLake({ 'a.parquet': "SELECT if(i = 0, 'a', 'b') AS s FROM range(1000) r(i)" });
  const table = ['--table', `t=${root}`];
  expect(coppice(['analyze', ...table]).stdout).toBe('t: 1,000 rows, 1 columns\n');
  const { stdout } = coppice(['explain', '--analyze', '--pin-join-order', ...table, "FROM t WHERE s = 'b'"]);
  expect(stdout).toMatch(
    /^Result \[s\] \(cost=\d+ own=\d+% rows=999\) \(actual rows=999\).*-- Read 1 file and [\d.]+ k?B in \d+ ms\. The bytes are what DuckDB read/s,
  );
});
