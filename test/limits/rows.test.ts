// Large queries take other paths through the planner, and must still give DuckDB's rows.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { connect } from '../../src/node/index.js';
import { openOracle, sorted } from '../support/oracle.js';
import { DOUBLING, EVENT_COLUMNS, list, SHAPES, wideTable } from './shapes.js';

const WIDTH = 250;
const folder = mkdtempSync(join(tmpdir(), 'coppice-limits-'));
const oracle = await openOracle(`
CREATE TABLE events (${EVENT_COLUMNS});
CREATE TABLE t (${EVENT_COLUMNS});
${wideTable(WIDTH)}
CREATE MACRO twice(x) AS x + x;
CREATE MACRO guarded(x) AS CASE WHEN s <> 's1' THEN x + x END;
INSERT INTO events SELECT i, nullif(i % 9, 8) * 3, i % 7, 's' || i, DATE '2000-01-01' + (i % 3)::INT FROM range(30) r(i);
INSERT INTO t FROM events WHERE id < 5 OR id = 8;
INSERT INTO wide SELECT ${list(WIDTH, (i) => `nullif(i + ${i}, 9)`)} FROM range(3) r(i);`);
const tables = { events: join(folder, 'events'), t: join(folder, 't.parquet'), wide: join(folder, 'wide.parquet') };
await oracle.run(`COPY events TO '${tables.events}' (FORMAT parquet, PARTITION_BY (day))`);
await oracle.run(`COPY t TO '${tables.t}'; COPY wide TO '${tables.wide}'`);
const session = await connect({ tables });

afterAll(async () => {
  await session.close();
  oracle.close();
  rmSync(folder, { recursive: true });
});

const asText = (rows) => sorted(rows.map((row) => row.map(String)));

/** DuckDB itself takes quadratic time on some of them. Past 250 links, a chain is cut into lambdas. */
const SIZES = { '|| chain': 600, '+ chain': 600, '+ and - chain': 600, 'CTE chain of aggregates': 120 };

test.each(Object.entries(SHAPES))('%s', async (name, { sql, params, size }) => {
  const n = SIZES[name] ?? Math.min(WIDTH, size / 10);
  const expected = await oracle.run(params ? SHAPES['IN list'].sql(n) : sql(n));
  const { rows } = await session.query(sql(n), { params: params?.(n) });
  expect(asText(rows)).toEqual(asText(expected.rows));
});

/** DuckDB fails on nested correlated aggregates, and takes long on some others. */
const DEPTHS = { 'correlated aggregates': 1, 'correlated CTEs': 4, 'IN subqueries': 4, 'CTEs that filter': 4, CASE: 8 };

test.each(Object.entries(DOUBLING))('%s, at a depth that DuckDB can spell out', async (name, { sql, options }) => {
  await oracle.expectSame(sql(DEPTHS[name] ?? 9), options);
});

test('nested correlated aggregates', async () => {
  const reference = 'SELECT 20 * (SELECT count(*) FROM t u WHERE u.v < t.v) + v FROM t';
  await oracle.expectSame(DOUBLING['correlated aggregates'].sql(20), { reference });
});

test.each([
  ['aliases', 'SELECT v::HUGEINT AS a0, ' + list(40, (i) => `v::HUGEINT << ${i + 1}`) + ' FROM t'],
  ['macro arguments', 'SELECT v::HUGEINT << 40 FROM t'],
  ['NULLIF', 'SELECT id FROM events WHERE k BETWEEN 2 AND 8'],
])('%s, at a depth that it cannot', async (name, reference) => {
  expect((await oracle.expectSame(DOUBLING[name].sql(40), { reference })).toSql()).toContain('lambda');
});

test('a repeated operand that may fail is computed for no more rows than before', async () => {
  const large = `${'twice('.repeat(7)}(6 // (id - 1))${')'.repeat(7)}`;
  await oracle.expectSame(`SELECT guarded(${large}) AS x FROM t`);
});

test('a long chain may hold aggregates, and be a grouping key', async () => {
  const chain = (item) => list(300, () => item, ' + ');
  await oracle.expectSame(`SELECT ${chain('v')} AS a, ${chain('max(k)')} AS b FROM t GROUP BY ${chain('v')}`);
});

test('a CTE of a long list that nothing reads is not bound', async () => {
  const chain = list(40, (i) => `c${i + 1} AS (FROM c${i})`);
  await oracle.expectSame(`WITH c0 AS (FROM t), bad AS (FROM missing), ${chain} FROM c40`);
});
