import { describe, expect, test, vi } from 'vitest';
import { Catalog, Planner } from '../../../src/index.js';
import { toSubstrait } from '../../../src/substrait/index.js';
import { duckdb } from '../../support/fixtures.js';
import { open, rowsOf } from '../../support/open.js';
import { errorOf } from '../../support/oracle.js';
import { fn, hundreds, makeDays } from './support.js';

const catalog = Catalog.fromDdl(`
  CREATE TABLE t (id BIGINT, small INTEGER, s VARCHAR);
  CREATE MACRO twice(x) AS 2 * x;
  CREATE TYPE mood AS ENUM ('sad', 'glad')`);
const plan = (sql, functions = [hundreds], options = {}) => new Planner(catalog, { functions, ...options }).plan(sql);

describe('a declaration', () => {
  test.each([
    [{ name: 'UPPER' }, 'A built-in function has that name'],
    [{ name: 'nullif' }, 'A built-in function has that name'],
    [{ name: 'try' }, 'A built-in function has that name'],
    [{ name: 'Twice' }, 'A macro or another function has that name'],
    [{ name: 'HUNDREDS' }, 'A macro or another function has that name'],
    [{ name: 'all' }, 'That name is a keyword'],
    [{ name: 'Cube' }, 'That name is a keyword'],
    [{ name: 'read_parquet' }, 'A built-in function has that name'],
    [{ volatile: true }, 'There is no field "volatile". Did you mean "volatility"'],
    [{ targets: { postgres: 'f' } }, 'There is no field "postgres"'],
    [{ targets: 'f' }, 'targets takes names'],
    [{ targets: { duckdb: 1 } }, 'targets takes names'],
    [{ name: '' }, 'It needs a name'],
    [{ parameters: undefined }, 'a list of parameters'],
    [{ parameters: ['BIGNT'] }, /BIGNT/i],
    [{ returns: 'BIGINT); --' }, 'the end of the type'],
    [{ returns: 'VARIANT[]' }, 'cannot return a VARIANT'],
    [{ evaluate: 'x + 1' }, 'evaluate must be a function'],
    [{ monotone: true }, 'Choose from increasing, decreasing'],
    [{ volatility: 'pure' }, 'Choose from immutable, stable, volatile'],
    [{ nulls: 'skip' }, 'Choose from propagate, call'],
  ])('with %o is refused', async (change, message) => {
    const functions = [hundreds, { ...hundreds, name: 'f', ...change }];
    const error = errorOf(() => new Planner(catalog, { functions }));
    expect(error).toMatchObject({ code: 'bind', message: expect.stringContaining('Cannot declare the function') });
    expect(error.message).toMatch(message);
    await expect(open({ functions, ddl: 'CREATE MACRO twice(x) AS 2 * x' })).rejects.toThrow(message);
  });

  test("cannot hide any of DuckDB's functions, which emitted SQL may call", async () => {
    const { rows } = await duckdb(
      `SELECT DISTINCT function_name FROM duckdb_functions()
       WHERE function_type IN ('scalar', 'aggregate', 'window') AND internal
         AND function_name SIMILAR TO '[a-z][a-z0-9_]*' AND function_name NOT LIKE '%collate_%'`,
    );
    const isAccepted = (name) => {
      try {
        return Boolean(new Planner(catalog, { functions: [{ ...hundreds, name }] }));
      } catch {
        return false;
      }
    };
    expect(rows.flat().filter(isAccepted)).toEqual([]);
  });

  test('may name a type of the catalog', async () => {
    const functions = [fn('cheer', ['mood'], 'mood', () => 'glad')];
    const session = await open({ functions, ddl: `CREATE TYPE mood AS ENUM ('sad', 'glad')` });
    expect(await rowsOf(session, `SELECT cheer('sad')`)).toEqual([['glad']]);
  });
});

describe('a call', () => {
  test.each([
    ['hundreds(s)', 'hundreds(VARCHAR) does not match hundreds(BIGINT)'],
    ['hundreds(1.5)', 'does not match hundreds(BIGINT)'],
    ['hundreds()', 'hundreds() does not match hundreds(BIGINT)'],
    ['hundreds(x := 1)', 'takes no named argument'],
    ['hundreds(id) OVER ()', 'not an aggregate'],
    ['hundreds(DISTINCT id)', 'not an aggregate'],
    ['hundrds(id)', 'Did you mean "hundreds"?'],
  ])('%s is refused', (call, message) => {
    expect(() => plan(`SELECT ${call} FROM t`)).toThrow(message);
  });

  test.each(['duckdb', 'spark', 'doris'])('binds in the %s dialect, with implicit casts', async (dialect) => {
    const session = await open({
      dialect,
      functions: [{ ...hundreds, name: 'Hundreds' }],
      tables: { t: await makeDays() },
    });
    const sql = `SELECT max(HUNDREDS(CAST(id AS INT))), hundreds('250'), hundreds(NULL) FROM t`;
    expect(await rowsOf(session, sql)).toEqual([['4', '2', null]]);
    await expect(session.query('SELECT hundrds(1)')).rejects.toThrow('Did you mean "hundreds"?');
  });

  test.each(['a "b"); --', 'a.b', 'Éa', 'current_user', 'pg_typeof'])('of a function called %s runs', async (name) => {
    const session = await open({ functions: [fn(name, ['BOOLEAN'], 'BOOLEAN', (value) => value)] });
    const call = `"${name.replaceAll('"', '""')}"(b)`;
    const sql = `SELECT ${call} OR NOT b FROM (SELECT i = 0 AS b FROM range(2) t(i))`;
    expect(await rowsOf(session, sql)).toEqual([[true], [true]]);
  });

  test('means its own function in each planner and session', async () => {
    const text = fn('hundreds', ['VARCHAR'], 'VARCHAR', (s) => `${s}00`);
    const sessions = [await open({ functions: [hundreds] }), await open({ functions: [text] })];
    const sql = `SELECT hundreds('700'), hundreds(if(i = 0, '300', NULL)::BIGINT) FROM range(1) t(i)`;
    expect(await rowsOf(sessions[0], sql)).toEqual([['7', '3']]);
    expect(await rowsOf(sessions[1], sql.replace('BIGINT', 'TEXT'))).toEqual([['70000', '30000']]);
    expect(() => plan('SELECT hundreds(1)', [])).toThrow('There is no function "hundreds"');
  });
});

describe('folding', () => {
  test('replaces a call of an immutable function', () => {
    expect(plan('SELECT hundreds(250) AS x').toSql()).not.toContain('hundreds');
  });

  test.each(['stable', 'volatile'])('never calls a %s one', (volatility) => {
    const evaluate = vi.fn(() => 1n);
    const functions = [{ ...hundreds, evaluate, volatility, monotone: 'increasing' }];
    expect(plan('FROM t WHERE id = hundreds(250)', functions).toSql()).toContain('hundreds(');
    expect(evaluate).not.toHaveBeenCalled();
  });
});

describe('pruning', () => {
  const increasing = { monotone: 'increasing' };
  const throwAbove = (id) => {
    if (id > 419n || id === 219n) throw new Error('out of range');
    return id / 100n;
  };
  const functions = [
    { ...hundreds, ...increasing },
    fn('negated', ['BIGINT'], 'BIGINT', (id) => -id, { monotone: 'decreasing' }),
    fn('minus', ['BIGINT', 'BIGINT'], 'BIGINT', (a, b) => a - b, increasing),
    fn('holed', ['BIGINT'], 'BIGINT', (id) => (id === 205n || id === 300n ? null : id), increasing),
    fn('or_zero', ['BIGINT'], 'BIGINT', (id) => id ?? 0n, { ...increasing, nulls: 'call' }),
    fn('root', ['DOUBLE'], 'DOUBLE', Math.sqrt, increasing),
    fn('head', ['VARCHAR'], 'VARCHAR', (s) => s.slice(0, 302), increasing),
    fn('is_odd_day', ['DATE'], 'BOOLEAN', (day) => Number(day.slice(-2)) % 2 === 1),
    fn('drifting', ['BIGINT'], 'BIGINT', (id) => id / 100n, { ...increasing, volatility: 'stable' }),
    fn('picky', ['BIGINT'], 'BIGINT', throwAbove, increasing),
  ];
  const macros = `
    CREATE MACRO hundreds(id) AS id // 100; CREATE MACRO negated(id) AS -id; CREATE MACRO minus(a, b) AS a - b;
    CREATE MACRO holed(id) AS if(id IN (205, 300), NULL, id); CREATE MACRO or_zero(id) AS coalesce(id, 0);
    CREATE MACRO root(x) AS CASE WHEN x < 0 THEN 'nan'::DOUBLE ELSE sqrt(x) END; CREATE MACRO head(s) AS left(s, 302);
    CREATE MACRO is_odd_day(d) AS day(d) % 2 = 1; CREATE MACRO drifting(id) AS id // 100;
    CREATE MACRO picky(id) AS id // 100;`.replaceAll('CREATE', 'CREATE OR REPLACE');

  test.each<[string, number?]>([
    ['hundreds(id) = 3', 1],
    ['hundreds(id) <> 3', 3],
    ['hundreds(id) BETWEEN 2 AND 3', 2],
    ['hundreds(id + 100) IN (2, 9)', 1],
    ['hundreds(id) = 9', 0],
    ['id = hundreds(20500)', 1],
    ['negated(id) < -305', 2],
    ['hundreds(negated(id)) = -1', 1],
    ['minus(id, 100) < 50', 1],
    ['minus(500, id) BETWEEN 285 AND 290'],
    ['minus(id, id - kind) = 3'],
    ['holed(id) >= 200'],
    ['holed(id) IS NULL'],
    ['holed(id) = 310', 1],
    ['or_zero(id) = 0', 4],
    ['or_zero(id) > 400', 1],
    ['root(x) < 2'],
    ['root(x) > 100'],
    [`head(s) = repeat('n', 300) || '31'`],
    [`head(s) = '205'`],
    ['is_odd_day(dt)', 2],
    ['drifting(id) = 3', 4],
    ['CASE WHEN id <> 219 THEN picky(id) END = 2'],
  ])('%s gives the rows of its SQL', async (filter, files) => {
    const t = await makeDays();
    const session = await open({ tables: { t }, functions });
    const select = `SELECT count(*), sum(id), min(dt)`;
    const result = await session.query(`${select} FROM t WHERE ${filter}`);
    const expected = await duckdb(`${macros} ${select} FROM '${t}/*/*.parquet' WHERE ${filter}`);
    expect(result.toJSON().rows).toEqual(expected.rows);
    if (files !== undefined) expect(result.scans.flatMap((scan) => scan.files)).toHaveLength(files);
  });
});

describe('targets', () => {
  const substrait = { urn: 'extension:com.example:geo', name: 'zone' };
  const targets = { duckdb: 'geo.zone of', spark: 'geo.zone-of', substrait };
  const zone = fn('zone', ['BIGINT', 'VARCHAR'], 'INTEGER', undefined, { targets });
  const sql = 'SELECT zone(small, s) + 1 AS z FROM t';

  test('each gets its own name', () => {
    const query = plan(sql, [zone]);
    expect(query.toSql('duckdb')).toMatch(/CAST\(geo\."zone of"\(CAST\(\S+ AS BIGINT\), \S+\) AS INTEGER\)/);
    expect(query.toSql('spark')).toMatch(/CAST\(geo\.`zone-of`\(CAST\(\S+ AS BIGINT\), \S+\) AS INT\)/);
    const { json } = toSubstrait(query.plan, ['z'], { legacy: true });
    const declared = json.extensions.map(({ extensionFunction: { name, extensionUrnReference } }) => [
      name,
      json.extensionUrns.find((urn) => urn.extensionUrnAnchor === extensionUrnReference).urn,
    ]);
    expect(Object.fromEntries(declared)).toEqual({
      'add:i32_i32': 'extension:io.substrait:functions_arithmetic',
      'zone:i64_str': substrait.urn,
    });
  });

  test('without one, SQL has the declared name and Substrait a rejection', () => {
    const query = plan('SELECT area(id) AS a FROM t', [fn('area', ['BIGINT'], 'BIGINT')]);
    for (const target of ['duckdb', 'spark']) expect(query.toSql(target)).toContain('area(');
    expect(toSubstrait(query.plan, ['a'])).toMatchObject({
      reason: 'unsupported-operator',
      detail: 'The function area has no name in targets.substrait.',
    });
  });

  test('Spark cannot call JavaScript, but gets its folded value', () => {
    expect(() => plan('SELECT hundreds(id) FROM t').toSql('spark')).toThrow('The JavaScript function hundreds');
    expect(plan('SELECT hundreds(700) AS x FROM t').toSql('spark')).toContain('7');
  });
});
