import { describe, expect, test } from 'vitest';
import { Catalog, Planner } from '../../src/index.js';
import { coppice, useOwnHome } from '../cli/command.js';
import { makeLake } from '../support/fixtures.js';
import { open } from '../support/open.js';

const DAYS = ['2023-04-01', '2023-04-02', '2023-04-03'];
const EITHER = "dt = '2023-04-01' OR user_id = 7";

const users = (from: number) => `SELECT range AS user_id FROM range(${from}, ${from + 10})`;

/** Each folder has a file of users 0 to 9, and one of users 10 to 19. */
function lake(more: Record<string, string> = {}): Promise<string> {
  const files = DAYS.flatMap((day) => [0, 10].map((from) => [`dt=${day}/${from}.parquet`, users(from)]));
  return makeLake({ ...Object.fromEntries(files), ...more });
}

const declared = Catalog.fromDdl(`CREATE TABLE t (dt DATE, user_id BIGINT) PARTITION BY LIST (dt) (
  ${DAYS.map((day, i) => `PARTITION p${i} VALUES IN ('${day}')`).join(', ')})`);

const obstaclesOf = ({ hints }) => hints.map(({ obstacle }) => obstacle);

useOwnHome();

describe('an OR on a partition key', () => {
  test.each([
    [EITHER, ['OR']],
    ["dt = '2023-04-01' OR user_id % 2 = 0", ['OR']],
    ["dt IN ('2023-04-01', '2023-04-02') OR user_id = 7", ['OR']],
    ['day(dt) < 3 OR user_id = 7 OR user_id = 17', ['OR']],
    ["NOT (dt <> '2023-04-01' AND user_id <> 7)", ['OR']],
    ["(dt = '2023-04-01' AND user_id > 3) OR user_id = 7", ['OR']],
    ["dt = '2023-04-01' OR hash(dt) = 1", ['hash']],
    ['day(dt) = 1 OR (hash(dt) = 1 AND user_id = 7)', ['hash']],
    ["dt = '2023-04-01' OR dt = '2023-04-02'", []],
    ['day(dt) = 1 OR day(dt) > 1', []],
    ["dt > '2000-01-01' OR user_id = 7", []],
    ['user_id = 7 OR user_id = 17', []],
  ])('%s has the same hints on Hive folders, lazy or not, as on declared partitions', async (filter, expected) => {
    const path = await lake();
    const session = await open({ tables: { whole: path, lazy: { path, lazy: true } } });
    for (const table of ['whole', 'lazy'])
      expect(obstaclesOf(await session.plan(`FROM ${table} WHERE ${filter}`)), table).toEqual(expected);
    expect(obstaclesOf(new Planner(declared).plan(`FROM t WHERE ${filter}`))).toEqual(expected);
  });

  test('has none where footers rule out a whole folder', async () => {
    for (const rows of [users(100), 'SELECT NULL::BIGINT AS user_id']) {
      const session = await open({ tables: { t: await lake({ 'dt=2023-04-04/a.parquet': rows }) } });
      const { hints, scans } = await session.plan(`FROM t WHERE ${EITHER}`);
      expect([hints, scans[0].partitions.length]).toEqual([[], 3]);
    }
  });

  test('is named by the text, the JSON and a refusal', async () => {
    const path = await lake();
    const [args, sql] = [['explain', '-t', `t=${path}`], `FROM t WHERE ${EITHER}`];
    const message = 'A filter on dt prunes no partition of "t", as a branch of its OR does not test the key.';
    expect(coppice([...args, sql]).stderr).toContain(`hint: ${message}`);
    expect(JSON.parse(coppice([...args, '--analyze', '--format', 'json', sql]).stdout).hints).toEqual([
      { table: 't', column: 'dt', obstacle: 'OR', message },
    ]);
    const guarded = await open({ tables: { t: path }, requirePartitionFilter: true });
    await expect(guarded.plan(sql)).rejects.toThrow(message);
  });
});
