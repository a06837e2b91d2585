import { linkSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { sum } from '../../src/common/collections.js';
import { makeLake, writeFile } from '../support/fixtures.js';
import { coppice, events, eventsLake, useOwnHome } from './command.js';

useOwnHome();

const SQL = 'SELECT n * 2 AS twice FROM events WHERE k = 1 + 1';

const flat = (operator) => [operator, ...operator.inputs.flatMap(flat)];

test('--format json describes the query for programs', async () => {
  const report = JSON.parse(coppice(['explain', '--format', 'json', '--partitions', ...(await events()), SQL]).stdout);
  expect(report).toMatchObject({
    sql: SQL,
    columns: [{ name: 'twice', type: 'INTEGER' }],
    lineage: [{ name: 'twice', sources: [{ table: 'events', column: 'n' }] }],
    scans: [{ table: 'events', partitions: ['k=2'], fileCount: 2 }],
    hints: [],
    plan: { operator: 'Result', details: '[twice]', estimate: { rows: 1 } },
    emitted: { target: 'duckdb', sql: expect.stringContaining('b.parquet') },
  });
  expect(report.plan.inputs[0].inputs[0].partitions).toEqual([
    { name: 'k=1', kept: false, reason: 'ruled out by k = 2' },
    { name: 'k=2', kept: true, reason: 'kept' },
  ]);
});

test('each operator has its own share of the cost, and each scan of a self-join its alias', async () => {
  const args = [...(await events()), 'SELECT a.n FROM events a JOIN events "b b" ON a.n < "b b".k'];
  const operators = flat(JSON.parse(coppice(['explain', '--format', 'json', ...args]).stdout).plan);
  expect(operators.flatMap(({ alias }) => alias ?? []).sort()).toEqual(['a', 'b b']);
  expect(sum(operators.map(({ estimate }) => estimate.ownShare))).toBeCloseTo(1);
  for (const { estimate, inputs } of operators) {
    const parts = estimate.ownCost + sum(inputs.map((input) => input.estimate.cost));
    expect(Math.abs(parts - estimate.cost)).toBeLessThanOrEqual(2);
  }
  const { stdout } = coppice(['explain', ...args]);
  expect(stdout).toMatch(/Scan events AS a \[n\] .* file bytes \d+\/\d+ \(cost=\d+ own=\d+% rows=2\)$/m);
  expect(stdout).toContain('Scan events AS "b b" [k]');
});

test('--analyze puts the actual rows beside the estimates', async () => {
  const root = await makeLake({ 'k=1/a.parquet': 'FROM range(10) r(n)', 'k=2/a.parquet': 'FROM range(20) r(n)' });
  const args = [
    'explain',
    '--analyze',
    '--partitions',
    '-t',
    `events=${root}`,
    'SELECT sum(n) FROM events WHERE n % 5 = 0',
  ];
  const { plan, spent } = JSON.parse(coppice([...args, '--format', 'json']).stdout);
  expect(flat(plan).slice(-2)).toMatchObject([
    { operator: 'Filter', actual: { rows: 6 } },
    {
      operator: 'Scan',
      actual: { rows: 30, milliseconds: expect.any(Number) },
      partitions: [{ kept: true }, { kept: true }],
    },
  ]);
  expect(spent.counting.statements).toBe(1);
  const { stdout } = coppice(args);
  expect(stdout).toMatch(/Scan events .* rows=30\) \(actual rows=30 time=[\d.]+ms\).*\n +k=1: kept/);
  expect(stdout).toMatch(/^-- Rows were counted afterwards, by 1 more statement in [\d,]+ ms$/m);
});

test('a long condition is not repeated in full for each partition', async () => {
  const sql = `FROM events WHERE k IN (${Array.from({ length: 2000 }, (_, i) => i * 2).join(', ')})`;
  const { stdout } = coppice(['explain', '--partitions', ...(await events())], sql);
  expect(stdout).toMatch(/^ +k=1: ruled out by k IN \(0, 2, .{0,300} 3998\)$/m);
});

describe('--steps', () => {
  test('prints a diff for each rule, once, and then the plan', async () => {
    const { stdout } = coppice(['explain', '--steps', '--analyze', ...(await events()), SQL]);
    expect(stdout).toMatch(
      /^1\. FoldConstants \(Simplify\)\n- Filter k = .*1 \+ 1.*\n\+ Filter k = 2\n {4}Scan events/,
    );
    expect(stdout.match(/PrunePartitions/g)).toHaveLength(1);
    expect(stdout).toMatch(/\n\nResult \[twice\] \(cost/);
  });

  test('marks the words that changed, and shows one of the alternatives that a search rule offers', async () => {
    const sql = 'SELECT a.n FROM events a JOIN events b USING (n) WHERE a.k = 2';
    const { steps } = JSON.parse(coppice(['explain', '--steps', '--format', 'json', ...(await events()), sql]).stdout);
    const named = (name: string) => steps.filter(({ rule }: { rule: string }) => rule === name);
    expect(named('PrunePartitions')[0].lines.at(-1).parts).toContainEqual({ text: '1', marked: true });
    expect(named('JoinCommute')).toMatchObject([{ offers: 2 }]);
  });
});

test('an empty file is named as such', async () => {
  const file = join(await makeLake(), 'empty.sql');
  writeFile(file, '\ufeff\r\n');
  expect(coppice(['explain', '--file', file]).stderr).toBe(`error: "${file}" is empty\n`);
});

describe('--output', () => {
  test('takes its format from the name, and a failure leaves the earlier file', async () => {
    const root = await makeLake();
    const args = ['explain', ...(await events()), '-o', join(root, 'plan.json')];
    expect(coppice([...args, SQL])).toMatchObject({ stdout: '', status: 0 });
    expect(coppice([...args, 'SELECT nope']).status).toBe(1);
    expect(JSON.parse(readFileSync(join(root, 'plan.json'), 'utf8')).sql).toBe(SQL);
    expect(readdirSync(root)).toEqual(['plan.json']);
  });

  test('never writes into the earlier file, so a kill cannot leave half of one', async () => {
    const root = await makeLake();
    const [path, earlier] = [join(root, 'plan.txt'), join(root, 'earlier.txt')];
    writeFile(path, 'earlier');
    linkSync(path, earlier);
    coppice(['explain', '-o', path, 'SELECT 1 AS n']);
    expect([readFileSync(path, 'utf8').slice(0, 10), readFileSync(earlier, 'utf8')]).toEqual(['Result [n]', 'earlier']);
  });

  test('never replaces what the command reads', async () => {
    const [root, lake] = [await makeLake(), await eventsLake()];
    const [file, data] = [join(root, 'query.sql'), join(root, 'data.json')];
    writeFile(file, `FROM '${data}' WHERE false`);
    writeFile(data, '{"a":1}');
    for (const output of [file, data, root, join(lake, 'k=1/a.parquet')]) {
      const { stderr, status } = coppice(['explain', '-t', `events=${lake}`, '-f', file, '-o', output]);
      expect([status, stderr.slice(0, 18)], output).toEqual([1, 'error: Cannot save']);
    }
    expect(readFileSync(data, 'utf8')).toBe('{"a":1}');
  });
});

test.each([
  [[], '1 of 2 partitions kept', '1 of 2 partitions, 1 of 2 files'],
  [['--lazy'], '1 of at least 2 partitions kept', '1 of at least 2 partitions, 1 of at least 1 files'],
])('the page and a guard count the folders that were not read, with %j', async (flags, share, amount) => {
  const args = ['explain', ...flags, ...(await events()), 'SELECT n FROM events WHERE k = 1'];
  const [, packed] = /<script id="data"[^>]*>([^<]*)/.exec(coppice([...args, '--format', 'html']).stdout);
  expect(JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString()).maps).toMatchObject([{ share }]);
  expect(coppice([...args, '--max-scan-bytes', '1']).stderr).toContain(amount);
});
