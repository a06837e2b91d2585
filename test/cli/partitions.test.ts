import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { makeLake } from '../support/fixtures.js';
import { coppice, events, eventsLake, MAIN, useOwnHome } from './command.js';

useOwnHome();

describe('partitions', () => {
  test('prints a row for each partition, and the totals on stderr', async () => {
    const root = await eventsLake();
    const { size } = statSync(join(root, 'k=1/a.parquet'));
    const { stdout, stderr } = coppice(['partitions', root, '--format', 'csv']);
    expect(stdout).toBe(`partition,files,bytes,rows,is_exact,k\nk=1,1,${size},1,true,1\nk=2,1,${size},1,true,2\n`);
    expect(stderr).toBe(`2 partitions, 2 files, ${2 * size} B, 2 rows\nk: from 1 to 2\n`);
  });

  test('lists the files that a condition keeps', async () => {
    const flags = ['--files', '--where', 'n > 15', '--columns', 'n', '--format', 'json'];
    expect(JSON.parse(coppice(['partitions', ...(await events()), 'events', ...flags]).stdout)).toMatchObject([
      { partition: 'k=2', file: expect.stringMatching(/k=2\/b.parquet$/), rows: 1, k: '2', min_n: '20', max_n: '20' },
    ]);
  });

  test('is in the shell, for a name or a path', async () => {
    const script = `.partitions "events";\n.partitions '${await eventsLake()}'\n.partitions`;
    const { stdout, stderr } = coppice(['shell', '--format', 'csv', ...(await events())], script);
    expect(stdout).toMatch(/^(partition,.*\nk=1,.*\nk=2,.*\n){2}$/);
    expect(stderr).toContain('.partitions needs the name');
  });

  test('suggests a name for one that is misspelt', async () => {
    const { stderr, status } = coppice(['partitions', ...(await events()), 'event']);
    expect([status, stderr]).toEqual([1, 'error: There is no table "event". Did you mean "events"?\n']);
  });
});

describe('--partition-by', () => {
  test('saves Hive folders, and replaces them only with --overwrite', async () => {
    const out = join(await makeLake(), 'out');
    const save = ['query', ...(await events()), 'SELECT *, 1 AS one FROM events', '-o', out, '--partition-by'];
    expect(coppice([...save, 'k, one']).stderr).toMatch(/^Saved 2 rows in 2 partitions to /);
    expect(readdirSync(join(out, 'k=2'))).toEqual(['one=1']);
    expect(coppice([...save, 'n']).stderr).toContain('the folder is not empty');
    expect(coppice([...save, 'n', '--overwrite']).status).toBe(0);
    expect(readdirSync(out)).toEqual(['n=10', 'n=20']);
  });

  test.each([
    [['--partition-by', 'k'], '--partition-by needs --output'],
    [['--overwrite'], '--overwrite needs --output'],
    [['-o', 'out', '--partition-by', 'k,'], 'Write it as in year,month'],
    [['-o', 'out.csv', '--partition-by', 'k'], 'partitions are saved as Parquet'],
    [['-o', '.', '--partition-by', 'k'], 'Name a new folder inside it'],
  ])('refuses %j', (flags, message) => {
    const { stdout, stderr, status } = coppice(['query', ...flags, 'SELECT 1 AS n, 2 AS k']);
    expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining(message)]);
  });

  test('leaves nothing behind on Ctrl-C', async () => {
    const root = await makeLake();
    const sql = 'SELECT range % 3 AS k, range FROM range(1000000000000) WHERE hash(range) % 100 = 0';
    const child = spawn(process.execPath, [MAIN, 'query', '-o', join(root, 'out'), '--partition-by', 'k', sql]);
    const closed = once(child, 'close');
    try {
      await vi.waitUntil(() => readdirSync(root).length > 0, { timeout: 60_000 });
    } finally {
      child.kill('SIGINT');
    }
    expect([(await closed)[0], readdirSync(root)]).toEqual([1, []]);
  });
});
