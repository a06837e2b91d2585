import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeLake, writeFile, UNSUPPORTED } from '../support/fixtures.js';
import { coppice, ENDLESS, events, eventsLake, useOwnHome } from './command.js';

useOwnHome();

const csv = (...args: string[]) => coppice(['query', '--format', 'csv', ...args]);

test('--version is that of the package', () => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  expect(coppice(['--version']).stdout).toBe(`${version}\n`);
});

test('the help of every command ends with examples of it', () => {
  const { stdout } = coppice(['--help']);
  const commands = [...stdout.matchAll(/^ {2}(\w+) \[options\]/gm)].map(([, name]) => name!);
  expect(commands).toContain('shell');
  for (const name of commands) expect(coppice([name, '--help']).stdout).toContain(`Examples:\n  coppice ${name} `);
});

test('--param gives values by name and by position, and they prune', async () => {
  const named = csv(...(await events()), '-p', 'k=2', '-p', "s=it's", 'SELECT n, $s AS s FROM events WHERE k = $k');
  expect([named.stdout, named.stderr.slice(0, 12)]).toEqual([`n,s\n20,"it's"\n`, '1 of 2 files']);
  expect(csv('-p', '40', '-p', '2', 'SELECT ? + ? AS n').stdout).toBe('n\n42\n');
});

test('FROM takes a path, except under a row filter', async () => {
  const lake = await eventsLake();
  expect(csv(`SELECT n FROM '${lake}' WHERE k = 2`).stdout).toBe('n\n20\n');
  const filtered = ['-t', `events=${lake}`, '--row-filter', 'events=k = $tenant', '-p', 'tenant=1'];
  expect(csv(...filtered, 'SELECT n FROM events').stdout).toBe('n\n10\n');
  expect(csv(...filtered, `SELECT n FROM '${lake}'`)).toMatchObject({ stdout: '', status: 1 });
});

test('a hint goes to stderr', async () => {
  const { stdout, stderr } = csv(...(await events()), 'SELECT n FROM events WHERE hash(k) = hash(2::BIGINT)');
  expect(stdout).toBe('n\n20\n');
  expect(stderr).toMatch(/^hint: .*hash/);
});

test('--fallback runs what is not supported, and says so', async () => {
  const args = [...(await events()), `SELECT sum(n) AS n FROM events ${UNSUPPORTED}`];
  expect(csv(...args).status).toBe(1);
  const { stdout, stderr } = csv('--fallback', ...args);
  expect(stdout).toBe('n\n30\n');
  expect(stderr).toMatch(/^fallback: This ran on plain DuckDB, unpruned\. .*current_setting/);
});

test('--verify passes the same rows, and fails on others', async () => {
  const args = ['--verify', ...(await events()), 'SELECT k FROM events WHERE n = 20'];
  const same = csv(...args);
  expect([same.stdout, same.status]).toEqual(['k\n2\n', 0]);
  expect(same.stderr).toContain('plain DuckDB gives the same 1 row');
  const other = csv('--verify', 'SELECT uuid()');
  expect(other.status).toBe(1);
  expect(other.stderr).toMatch(/Only Coppice gives 1 row:.*Only DuckDB gives 1 row:.*several right answers/s);
});

test.each([
  [['--timeout', '0.3', ENDLESS], '300 ms'],
  [['--timeout', 'soon', 'SELECT 1'], 'seconds'],
  [['--memory-limit', '2MB', '--threads', '1', 'SELECT list(range) FROM range(50000000)'], /memory/i],
  [['--threads', '0', 'SELECT 1'], 'above 0'],
  [['--max-scan-bytes', '10 gallons', 'SELECT 1'], '500MB'],
  [['--fallback', '--max-scan-bytes', '1GB', 'SELECT 1'], 'cannot be combined'],
  [['--engin=sc://127.0.0.1/;token=secret', 'SELECT 1'], 'token=***'],
])('%j fails', (args, message) => {
  const { stderr, status } = csv(...args);
  expect(status).toBe(1);
  expect(stderr).toMatch(message);
});

describe('check', () => {
  test('reports every failing statement of a folder, by file and line', async () => {
    const root = await makeLake();
    writeFile(join(root, 'good.sql'), 'FROM events WHERE k = 1;');
    writeFile(join(root, 'notes.txt'), 'not SQL');
    writeFile(join(root, 'latin.sql'), Buffer.from("SELECT 'café'", 'latin1'));
    writeFile(join(root, 'team/two.SQL'), '-- all\r\nFROM events;\r\n\r\nSELECT\r\nnope;\r\n');
    const { stdout, stderr, status } = coppice(['check', ...(await events()), '--require-partition-filter', root]);
    const reports = stdout.split('\n').filter((line) => line.startsWith(root));
    expect(reports.map((line) => line.slice(root.length).split(': ', 2))).toEqual([
      ['/latin.sql', 'error'],
      ['/team/two.SQL:2', 'guard'],
      ['/team/two.SQL:5', 'bind'],
    ]);
    expect([stderr, status]).toEqual(['1 of 3 files passed\n', 1]);
  });

  test('passes under the limits, and not above them', async () => {
    const root = await makeLake();
    writeFile(join(root, 'a.sql'), 'FROM events');
    const args = ['check', ...(await events()), root];
    expect(coppice([...args, '--max-scan-bytes', '1mb'])).toMatchObject({ stdout: '', status: 0 });
    expect(coppice([...args, '--max-scan-bytes', '0.1kB']).stdout).toContain('the limit is 100.');
    expect(coppice([...args, '--require-partition-filter-on', 'events']).stdout).toContain('needs a filter on k');
    const on = (value) => coppice([...args, '--require-partition-filter', '--require-partition-filter-on', value]);
    expect(on('events=k').stdout).toContain('needs a filter on k');
    expect(on('events=k,kk').stdout).toContain('needs a filter on k');
    expect(on('events=kk').stdout).toContain('"kk", which is no partition key of "events". Did you mean "k"?');
    expect(on('events=').stderr).toContain('Write it as in events, events=dt');
  });

  test('fails on a folder without SQL', async () => {
    expect(coppice(['check', await makeLake()]).stderr).toContain('holds no .sql file');
  });
});
