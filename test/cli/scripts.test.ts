import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeLake, writeFile } from '../support/fixtures.js';
import { coppice, events, hasTerminal, onTerminal, useOwnHome } from './command.js';

useOwnHome();

const STEPS = `CREATE VIEW second AS FROM events WHERE k = 2;
  CREATE TEMP TABLE kept AS SELECT n, ';' AS text FROM second; SET TimeZone = 'Asia/Tokyo';`;
const LAST = "SELECT n, hour(TIMESTAMPTZ '2023-01-01 00:00:00+00') AS h FROM kept";

test('the shell runs statements, and lists what they made', async () => {
  const { stdout, status } = coppice(['shell', '--format', 'csv', ...(await events())], `${STEPS}\n.tables\n${LAST}`);
  expect([stdout, status]).toEqual(['events\nkept\nsecond\nn,h\n20,9\n', 0]);
});

test.skipIf(!hasTerminal)('Tab offers a new view', async () => {
  const shell = onTerminal(['shell', ...(await events())]);
  await shell.see('coppice> ');
  shell.type('CREATE VIEW zebras AS FROM events;\r');
  await shell.see('coppice> ');
  shell.type('FROM zeb');
  shell.type('\t');
  await shell.see('zebras');
});

test('query runs a script, and saves or verifies it', async () => {
  const [table, out] = [await events(), join(await makeLake(), 'out.csv')];
  expect(coppice(['query', '--format', 'csv', ...table, `SELECT 1 AS a; ${STEPS} ${LAST}`]).stdout).toBe(
    'a\n1\nn,h\n20,9\n',
  );
  expect(coppice(['query', '--verify', ...table, `${STEPS} ${LAST}`]).stderr).toContain('the same 1 row');
  expect(coppice(['query', '-o', out, ...table], `${STEPS} ${LAST}; DROP TABLE kept`).status).toBe(0);
  expect(readFileSync(out, 'utf8')).toBe('n,h\n20,9\n');
  expect(coppice(['query', '-o', out, ...table, STEPS]).stderr).toContain('--output needs a query');
});

test('query stops at the first failure, and gives its line', async () => {
  const { stdout, stderr, status } = coppice([
    'query',
    ...(await events()),
    `${STEPS}\nSELECT nothing FROM kept; ${LAST}`,
  ]);
  expect([stdout, status]).toEqual(['', 1]);
  expect(stderr).toMatch(/no column "nothing"[^]*line 3/i);
});

test('check plans each script by itself, and runs nothing', async () => {
  const folder = await makeLake();
  writeFile(
    join(folder, 'a.sql'),
    `${STEPS} CREATE TEMP TABLE x AS SELECT n, n, error('ran') FROM events; FROM x; ${LAST}`,
  );
  writeFile(join(folder, 'b.sql'), 'FROM kept');
  const { stdout, stderr } = coppice(['check', ...(await events()), folder]);
  expect(stdout).toMatch(/^\S+b.sql:1: bind: There is no table "kept"/);
  expect(stderr).toContain('1 of 2 files passed');
});

test("explain does not write over a reader's file", async () => {
  const path = join(await makeLake(), 'a.json');
  writeFile(path, '{"a": 1}');
  const { stderr } = coppice(['explain', '--format', 'json', '-o', path, `FROM read_json(['${path}'])`]);
  expect([stderr, readFileSync(path, 'utf8')]).toEqual([expect.stringContaining('would overwrite'), '{"a": 1}']);
});

test('EXPLAIN is printed as lines, by query and by the shell', async () => {
  const [table, sql] = [await events(), 'FROM events WHERE k = 2'];
  const plan = coppice(['explain', ...table, sql]).stdout;
  expect(coppice(['query', ...table, `EXPLAIN ${sql}`]).stdout).toBe(plan);
  expect(coppice(['shell', '--format', 'csv', ...table], `EXPLAIN /* it */ ${sql}`).stdout).toBe(plan);
  expect(coppice(['query', '--format', 'csv', ...table, `EXPLAIN ${sql}`]).stdout).toMatch(/^explain_key,/);
  expect(coppice(['shell', ...table], 'EXPLAIN FROM events WHERE k = 2 OR hash(n) = 1').stderr).toContain('hint:');
});

test("the shell's EXPLAIN tells nothing of hidden rows", async () => {
  const flags = [...(await events()), '--row-filter', 'events=n = 10'];
  const { stdout, stderr } = coppice(['shell', ...flags], 'EXPLAIN FROM events; EXPLAIN ANALYZE FROM events;');
  expect(stdout).toMatch(/Scan events\n$/);
  expect(stderr).toContain('EXPLAIN ANALYZE is refused under row filters');
});

test("explain carries out a script's statements, and explains its last query", async () => {
  const table = await events();
  const { stdout } = coppice([
    'explain',
    ...table,
    `${STEPS} SELECT error('ran'); FROM second, kept; DROP VIEW second`,
  ]);
  expect(stdout).toMatch(/Scan events .*files 1\/2/);
  expect(stdout).toContain('Scan kept');
  expect(coppice(['explain', ...table, STEPS]).stderr).toContain('There is no query to explain');
});

test.each([
  ['explain', 'TEMP TABLE'],
  ['explain', 'VIEW'],
  ['query', 'TEMP TABLE'],
  ['query', 'VIEW'],
])('%s does not write over the file behind a %s', async (command, kind) => {
  const path = join(await makeLake(), 'a.json');
  writeFile(path, '{"a": 1}');
  for (const from of [`read_json('${path}')`, `'${path}'`]) {
    const { stderr } = coppice([command, '-o', path, `CREATE ${kind} x AS FROM ${from}; FROM x`]);
    expect([stderr, readFileSync(path, 'utf8')]).toEqual([expect.stringContaining('would overwrite'), '{"a": 1}']);
  }
});
