import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { logicalFilter, logicalSort } from '../../src/index.js';
import { duckdb, makeLake, writeForeignParquet, writeParquet, UNSUPPORTED } from '../support/fixtures.js';
import { open } from '../support/open.js';

const lake = () =>
  makeLake({
    'k=a/1.parquet': 'SELECT i AS n, i / 7 AS x FROM range(1, 4) t(i)',
    'k=b/1.parquet': 'SELECT i AS n, NULL::DOUBLE AS x FROM (VALUES (4::BIGINT), (4), (NULL)) t(i)',
  });

describe('fallback', () => {
  const pivot = `PIVOT (SELECT k, n FROM t) ON k USING sum(n) ${UNSUPPORTED}`;

  test('runs what is unsupported on plain DuckDB, and says so', async () => {
    const tables = { t: await lake(), unused: '/no/such/lake' };
    await expect((await open({ tables })).query(pivot)).rejects.toMatchObject({ code: 'unsupported' });

    const session = await open({ tables, fallback: true });
    const result = await session.query(`${pivot}; -- by key`);
    expect(result.objects()).toEqual([{ a: 6n, b: 8n }]);
    expect(result.toJSON().fallback).toMatch(/current_setting is not supported$/);
    const cursor = await session.cursor(pivot);
    expect([cursor.fallback, await cursor.batches.toArray()]).toEqual([result.fallback, [result.rows]]);

    expect((await session.query('FROM t')).fallback).toBeUndefined();
    await expect(session.query('SELECT nothing FROM t')).rejects.toMatchObject({ code: 'bind' });
  });

  test('gives the values, labels and parameters that a planned query gives', async () => {
    const session = await open({ tables: { t: await lake() }, fallback: true, timeZone: 'Asia/Tokyo' });
    const sql = `SELECT $at AS a, 'infinity'::DATE AS a, 1.50 AS d, [{'n': n}] AS l, $list[2] AS i FROM t WHERE n = $N`;
    const params = { at: new Date(0), n: 2, list: ['x', 'y'], unused: 1 };
    const [planned, plain] = [
      await session.query(sql, { params }),
      await session.query(`${sql} ${UNSUPPORTED}`, { params }),
    ];
    expect(plain.fallback).toBeDefined();
    expect(plain.rows).toEqual(planned.rows);
    expect(plain.columns).toEqual(planned.columns.map((column) => ({ ...column, nullable: true })));
  });

  test('sees views, macros and a database, and keeps nothing that a statement sets', async () => {
    const database = join(await makeLake(), 'shop.duckdb');
    await duckdb(`ATTACH '${database}'; CREATE SCHEMA shop.s; CREATE TABLE shop.s.top AS SELECT 2 AS m; DETACH shop`);
    const ddl = `CREATE VIEW outer_view AS SELECT twice(n) AS n FROM inner_view;
                 CREATE VIEW inner_view AS FROM lake.t, s.top WHERE n <= m; CREATE MACRO twice(x) AS x * 2`;
    const session = await open({ tables: { 'lake.t': await lake() }, ddl, database, fallback: true });
    await session.query("SET GLOBAL default_order = 'DESC'");
    expect((await session.query(`FROM outer_view ORDER BY n ${UNSUPPORTED}`)).rows).toEqual([[2n], [4n]]);
  });

  test('reads a folder by its path, and passes over a broken table that it does not name', async () => {
    const session = await open({ tables: { t: '/no/such/lake' }, allowPaths: true, fallback: true });
    expect((await session.query(`SELECT count(*) FROM '${await lake()}' ${UNSUPPORTED}`)).rows).toEqual([[6n]]);
  });

  test('warns that it skips the rules, and says so in the result', async () => {
    const rules = [
      logicalSort()
        .thenApply(() => undefined)
        .toRule('Mask'),
    ];
    const warned = once(process, 'warning');
    const session = await open({ tables: { t: await lake() }, fallback: true, rules });
    expect(String(await warned)).toMatch(/^CoppiceWarning: fallback runs a query without your rules/);
    expect((await session.query(pivot)).toJSON().fallback).toMatch(
      /is not supported. The session's rules were skipped.$/,
    );
  });

  test('can be timed out', async () => {
    const session = await open({ fallback: true, timeout: 300 });
    await expect(session.query(`SELECT sum(hash(range)) FROM range(1e13::BIGINT) ${UNSUPPORTED}`)).rejects.toThrow(
      'timed out',
    );
  });
});

describe('verify', () => {
  const without = (pattern) => [pattern.thenApply(({ root }) => root.input).toRule('Wrong')];

  test.each(["FROM t WHERE k = 'b'", 'SELECT k, sum(x) FROM t GROUP BY k ORDER BY k DESC', 'FROM t ORDER BY k'])(
    'finds no difference in %s',
    async (sql) => {
      const session = await open({ tables: { t: await lake() } });
      expect(await session.verify(sql)).toMatchObject({ isSame: true, onlyCoppice: [], onlyDuckDb: [] });
    },
  );

  test('finds wrong rows, and counts repeats', async () => {
    const session = await open({ tables: { t: await lake() }, rules: without(logicalFilter()) });
    expect(await session.verify('SELECT k FROM t WHERE n IS NOT NULL')).toMatchObject({
      isSame: false,
      onlyCoppice: [['b']],
      onlyDuckDb: [],
      mayVary: false,
    });
  });

  test('reads the files for itself, and so sees one that the index lacks', async () => {
    const root = await lake();
    const session = await open({ tables: { t: root }, freshness: 'snapshot' });
    await session.query('FROM t');
    await writeParquet(join(root, 'k=c%2F/1.parquet'), 'SELECT 9::BIGINT AS n, 0e0 AS x');
    expect(await session.verify('SELECT k, n FROM t')).toMatchObject({ isSame: false, onlyDuckDb: [['c/', 9n]] });
  });

  test('believes no bounds, and follows declarations, globs and keys above the root', async () => {
    const root = join(await makeLake(), 'x=outer [1]');
    writeForeignParquet(join(root, 'k=NULL/a.parquet'), {
      columnData: [{ name: 'x', type: 'DOUBLE', data: [1, NaN] }],
    });
    await writeParquet(join(root, 'k=2/_temporary/b.parquet'), 'SELECT 200e0 AS x');
    await writeParquet(join(root, 'k=2/b.parquet'), "SELECT 2e0 AS x, '7' AS s");
    const ddl = 'CREATE TABLE declared (k SMALLINT, s INT, x FLOAT, missing DATE)';
    const session = await open({ tables: { t: root, declared: root, one: join(root, 'k=2/b.parquet') }, ddl });
    for (const sql of ['FROM t WHERE x > 100', 'FROM declared', 'SELECT max(x) FROM t', 'FROM one']) {
      const { isSame, result } = await session.verify(sql);
      expect([isSame, result.rows.length > 0], sql).toEqual([true, true]);
    }
    const globbed = await open({ tables: { t: `${await lake()}/k={a,c}/*.parquet` } });
    expect(await globbed.verify('SELECT count(*), max(k) FROM t')).toMatchObject({
      isSame: true,
      result: { rows: [[3n, 'a']] },
    });
  });

  test('finds a wrong order', async () => {
    const session = await open({ tables: { t: await lake() }, rules: without(logicalSort()) });
    expect(await session.verify('SELECT n FROM t ORDER BY n DESC')).toMatchObject({
      isSame: false,
      isMisordered: true,
    });
  });

  test('says where the query has no one answer', async () => {
    expect(await (await open()).verify('SELECT random()')).toMatchObject({ isSame: false, mayVary: true });
  });

  test('does not get round a row filter', async () => {
    const session = await open({ tables: { t: await lake() }, rowFilters: { t: "k = 'a'" } });
    await expect(session.verify('FROM t')).rejects.toMatchObject({ code: 'guard' });
  });
});
