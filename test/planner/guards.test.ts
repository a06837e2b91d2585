import { describe, expect, test } from 'vitest';
import { Catalog, Planner } from '../../src/index.js';
import { errorOf } from '../support/oracle.js';

const catalog = Catalog.fromDdl(`
  CREATE TABLE visits (day DATE, page VARCHAR) PARTITION BY RANGE (day) (
    PARTITION p2022 VALUES LESS THAN ('2023-01-01'),
    PARTITION p2023 VALUES LESS THAN ('2024-01-01'),
    PARTITION p2024 VALUES LESS THAN ('2025-01-01'));
  CREATE TABLE pages (page VARCHAR);
  CREATE VIEW everything AS FROM visits`);

describe('requirePartitionFilter', () => {
  const planner = new Planner(catalog, { requirePartitionFilter: true });

  test.each([
    "FROM visits WHERE day = '2023-03-22'",
    'FROM everything WHERE year(day) = 2024',
    "FROM visits WHERE day >= '1900-01-01'",
    "FROM visits WHERE (day = '2023-03-22' AND page = 'a') OR day = '2024-03-22'",
    "FROM visits a JOIN visits b USING (day) WHERE a.day = '2023-03-22'",
    'FROM pages',
    'FROM visits LIMIT 0',
  ])('lets through %s', (sql) => {
    expect(planner.plan(sql).columns).not.toEqual([]);
  });

  test.each([
    'FROM visits',
    'FROM everything',
    "FROM visits WHERE page = 'a'",
    'FROM visits WHERE day IS NOT NULL',
    'FROM visits WHERE day = day',
    "FROM visits WHERE day = '2023-03-22' OR page = 'a'",
    'FROM visits WHERE hash(day) = 1',
    'FROM pages WHERE page IN (SELECT page FROM visits)',
    "FROM visits WHERE day = '2023-03-22' UNION ALL FROM visits",
  ])('refuses %s', (sql) => {
    expect(errorOf(() => planner.plan(sql))).toMatchObject({
      code: 'guard',
      message: expect.stringContaining('"visits" needs a filter on day. The query would read 3 of 3 partitions'),
    });
  });

  test('guards only the tables named, and refuses a name that is no table', () => {
    const plan = (names) => new Planner(catalog, { requirePartitionFilter: names }).plan('FROM visits');
    expect(plan(['pages']).scans).toHaveLength(1);
    expect(errorOf(() => plan(['VISITS'])).code).toBe('guard');
    expect(errorOf(() => plan(['visit'])).message).toContain('Did you mean "visits"?');
  });

  test('takes the keys of a Hive table that has no files, and "*" for every table', () => {
    const hive = catalog.merge(Catalog.fromDdl('CREATE TABLE logs (id INT) PARTITIONED BY (dt DATE, host VARCHAR)'));
    const planner = new Planner(hive, { requirePartitionFilter: { logs: 'dt', pages: undefined, '*': true } });
    expect(planner.plan("FROM logs WHERE dt = '2024-01-01'").scans).toHaveLength(1);
    expect(errorOf(() => planner.plan("FROM logs WHERE host = 'a'")).message).toContain('needs a filter on dt');
    expect(errorOf(() => planner.plan('FROM visits')).code).toBe('guard');
  });

  test.each([
    [new Set(['visits'])],
    [new Map([['visits', 'day']])],
    [1],
    ['visits'],
    [null],
    [[1]],
    [{ visits: 1 }],
    [{ visits: new Set(['day']) }],
  ])('refuses the value %o', (requirePartitionFilter) => {
    expect(errorOf(() => new Planner(catalog, { requirePartitionFilter }).plan('FROM pages'))).toMatchObject({
      code: 'bind',
      message: expect.stringContaining('must be a boolean'),
    });
  });

  test('lets "*" stand for the partitioned tables that have no entry', () => {
    const plan = (requirePartitionFilter, sql) => new Planner(catalog, { requirePartitionFilter }).plan(sql);
    expect(plan({ '*': true, VISITS: false }, 'FROM visits').scans).toHaveLength(1);
    expect(plan({ '*': 'day' }, 'FROM pages').scans).toHaveLength(1);
    expect(plan({ '*': 'dt', visits: 'day' }, "FROM visits WHERE day = '2023-01-01'").scans).toHaveLength(1);
    expect(errorOf(() => plan({ '*': 'day', visits: undefined }, 'FROM visits')).code).toBe('guard');
  });

  test("cannot be lifted by a query's options", () => {
    expect(errorOf(() => planner.plan('FROM visits', { requirePartitionFilter: false })).code).toBe('guard');
  });
});

test('maxScanBytes refuses a table of unknown size', () => {
  expect(errorOf(() => new Planner(catalog, { maxScanBytes: 1e9 }).plan('FROM pages'))).toMatchObject({
    code: 'guard',
    message: expect.stringContaining('no files to tell its size'),
  });
});

describe('hints', () => {
  const obstacles = (filter) =>
    new Planner(catalog).plan(`FROM visits WHERE ${filter}`).hints.map(({ obstacle }) => obstacle);

  test.each([
    ['hash(day) % 2 = 0', ['hash']],
    ["md5(day::VARCHAR) = 'x' AND day > '2024-01-01'", ['md5']],
    ['dayofweek(day) = 1', ['dayofweek']],
    ["day::VARCHAR LIKE '%-01'", ['CAST']],
    ["day = '2023-03-22' OR page = 'a'", ['OR']],
    ['year(day) = 2023', []],
    ['year(day) < 3000', []],
    ["day > '1900-01-01'", []],
    ['hash(page) = 1', []],
  ])('%s', (filter, expected) => {
    expect(obstacles(filter)).toEqual(expected);
  });

  test('name the table, the key and the function', () => {
    expect(new Planner(catalog).plan('FROM visits WHERE hash(day) = 1').hints).toEqual([
      {
        table: 'visits',
        column: 'day',
        obstacle: 'hash',
        message: expect.stringMatching(/on day prunes no partition of "visits", as the function hash hides/),
      },
    ]);
  });
});
