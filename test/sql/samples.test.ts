import { afterAll, expect, test } from 'vitest';
import { findAll } from '../../src/plan/traverse.js';
import { makeLake } from '../support/fixtures.js';
import { open } from '../support/open.js';
import { errorOf, openOracle } from '../support/oracle.js';

const oracle = await openOracle(`
  CREATE TABLE t (id BIGINT, kind BIGINT);
  CREATE TABLE none (id BIGINT);
  INSERT INTO t SELECT range, nullif(range % 10, 3) FROM range(20000);`);
afterAll(oracle.close);

test.each([
  'SELECT count(*) FROM t USING SAMPLE 7',
  'SELECT count(*) FROM t USING SAMPLE 0 ROWS',
  'SELECT count(*) FROM t USING SAMPLE 1_000_000 ROWS',
  'SELECT count(*) FROM t USING SAMPLE 5 ROWS (system)',
  'SELECT count(*) FROM t USING SAMPLE 10% (reservoir)',
  'SELECT count(*) FROM t USING SAMPLE (100 PERCENT)',
  'SELECT count(*) FROM none USING SAMPLE 5',
  'SELECT count(*) FROM t a TABLESAMPLE 3, t b TABLESAMPLE reservoir(4 ROWS)',
  'SELECT count(*) FROM t a JOIN t b USING (id) USING SAMPLE 9',
  'SELECT count(*) FROM t WHERE id IN (SELECT id FROM t USING SAMPLE 12)',
  'SELECT max(id) < 19999 OR min(id) > 0 FROM t USING SAMPLE 1',
  'SELECT id FROM t USING SAMPLE 5 ROWS (reservoir, 42)',
  'SELECT id FROM t WHERE kind = 1 USING SAMPLE 1% (bernoulli, 7)',
  'SELECT id FROM t TABLESAMPLE bernoulli(0.1 PERCENT) REPEATABLE (7) ORDER BY id DESC LIMIT 3',
  'WITH s AS (FROM t USING SAMPLE 50) SELECT count(*) FROM s a JOIN s b USING (id)',
  'WITH s AS (FROM t USING SAMPLE 50) SELECT count(*) FROM s WHERE id >= (SELECT min(id) FROM s)',
  'SELECT count(*), count(n) FROM (SELECT (SELECT max(id) FROM t WHERE t.id <= s.id) AS n FROM t s TABLESAMPLE 20 WHERE id >= 0)',
  'SELECT sum((SELECT count(*) FROM t TABLESAMPLE 5 WHERE t.id >= -r.range)) FROM range(3) r',
])('%s', async (sql) => {
  await oracle.expectSame(sql);
  await oracle.expectSame(sql, { cteThreshold: Infinity });
});

test.each([
  ['SELECT count(*) < 50 FROM t WHERE kind = 1 USING SAMPLE 100', 'Filter'],
  ['SELECT count(*) < 50 FROM t TABLESAMPLE 100 WHERE kind = 1', 'Filter'],
  ['SELECT count(*) BETWEEN 800 AND 1200 FROM t WHERE kind = 1 USING SAMPLE 50% (bernoulli)', 'Sample'],
])('%s has a %s on top', async (sql, kind) => {
  const { plan } = await oracle.expectSame(sql);
  expect(findAll(plan, 'Aggregate')[0].input.kind).toBe(kind);
});

test.each([
  ['FROM t USING SAMPLE 101%', 'at most 100%'],
  ['FROM t USING SAMPLE 5 ROWS (bernoulli)', 'takes a percentage'],
  ['FROM t USING SAMPLE 5 (magic)', 'reservoir, bernoulli or system'],
  ['FROM t USING SAMPLE ($1)', 'a number'],
  ['SELECT (SELECT 1 FROM (FROM t WHERE t.id = none.id) USING SAMPLE 1) FROM none', 'outer query'],
])('%s is refused', (sql, message) => {
  expect(errorOf(() => oracle.plan(sql)).message).toContain(message);
});

test('a percentage is pruned, a number of rows is drawn from all, and neither from hidden rows', async () => {
  const days = [1, 2, 3].map((day) => [`day=${day}/a.parquet`, 'SELECT range AS id FROM range(100)']);
  const session = await open({ tables: { t: await makeLake(Object.fromEntries(days)) }, rowFilters: { t: 'id < 10' } });
  const read = async (sql) => {
    const { rows, scans } = await session.query(sql);
    return [...rows[0], scans[0].files.length];
  };
  expect(await read('SELECT count(id) FROM t WHERE day = 2 USING SAMPLE 100% (bernoulli)')).toEqual([10n, 1]);
  expect(await read('SELECT count(*), max(id) < 10 FROM t USING SAMPLE 25')).toEqual([25n, true, 3]);
  expect(await read('SELECT count(id) FROM t WHERE day = 2 USING SAMPLE 30')).toEqual([10n, 3]);
});
