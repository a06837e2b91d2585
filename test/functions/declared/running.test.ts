import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { duckdb, makeLake } from '../../support/fixtures.js';
import { open, rowsOf } from '../../support/open.js';
import { mockSpark } from '../../session/spark/mock.js';
import { fn, hundreds, makeDays } from './support.js';

const thrown = new RangeError('7 is unlucky');
const picky = fn('picky', ['BIGINT'], 'BIGINT', (n) => {
  if (n === 7n) throw thrown;
  return n;
});

async function collect(batches) {
  const rows = [];
  for await (const batch of batches) rows.push(...batch);
  return rows;
}

test.each([
  'SELECT hundreds(id), count(*) FROM t GROUP BY hundreds(id) HAVING hundreds(id) > 1 ORDER BY 1',
  'SELECT count(*) FROM t a JOIN t b ON hundreds(a.id) = b.kind',
  'SELECT sum(id) FROM t WHERE hundreds(id) = hundreds((SELECT max(id) FROM t))',
  'SELECT sum(id) FROM t a WHERE EXISTS (FROM t b WHERE hundreds(b.id) = a.kind + 3)',
  'SELECT list_transform([id, 900], lambda n: hundreds(n + kind)) FROM t WHERE id = 199 + kind',
  'SELECT list_transform([id, 900], lambda n: hundreds(n)) FROM t WHERE id = 205',
  'SELECT hundreds(sum(id) OVER (ORDER BY id)::BIGINT) FROM t ORDER BY id LIMIT 3',
  'SELECT sum((id).hundreds()) FROM t',
  'SELECT sum(h) FROM v',
  'SELECT sum(thousands(id * 7)) FROM t',
  'SELECT hundreds(id) FROM t WHERE kind = 9',
])('%s gives what a macro does on DuckDB', async (sql) => {
  const t = await makeDays();
  const ddl = `CREATE OR REPLACE VIEW v AS SELECT hundreds(id) AS h FROM t;
    CREATE OR REPLACE MACRO thousands(n) AS hundreds(n) // 10;`;
  const session = await open({ tables: { t }, ddl, functions: [hundreds] });
  const setup = `CREATE OR REPLACE MACRO hundreds(n) AS n // 100; CREATE OR REPLACE VIEW t AS FROM '${t}/*/*.parquet';`;
  expect(await rowsOf(session, sql)).toEqual((await duckdb(`${setup} ${ddl} ${sql}`)).rows);
  expect((await session.verify(sql)).isSame).toBe(true);
});

test('every call of a session runs it', async () => {
  const session = await open({ tables: { t: await makeDays() }, functions: [hundreds], fallback: true });
  const sql = 'SELECT DISTINCT hundreds(id) AS h FROM t WHERE id > 300 ORDER BY 1';
  const rows = [[3n], [4n]];
  expect(await collect(session.stream(sql))).toEqual(rows);
  expect(await collect((await session.cursor(sql)).batches)).toEqual(rows);
  const path = join(await makeLake(), 'out.parquet');
  await session.save(sql, path);
  expect((await duckdb(`FROM '${path}'`)).rows).toEqual([['3'], ['4']]);
  expect(String(await session.profile(sql))).toBeTruthy();
  expect(String((await session.query(`EXPLAIN ANALYZE ${sql}`)).rows)).toContain('hundreds');
  await session.execute(`CREATE TEMP TABLE kept AS ${sql}`);
  await session.execute('CREATE VIEW v AS SELECT hundreds(h * 100) FROM kept');
  expect((await session.query('FROM v')).rows).toEqual(rows);
  expect(await session.query('SELECT hundreds(700) FROM pragma_version()')).toMatchObject({
    rows: [[7n]],
    fallback: expect.any(String),
  });
});

test('a row filter may call it, and it never meets a row that a filter hides', async () => {
  const t = await makeLake({ 'a.parquet': `SELECT i % 10 AS n, 'name ' || n AS name FROM range(20000) t(i)` });
  const seen = new Set();
  const spy = fn('spy', ['VARCHAR'], 'BOOLEAN', (name) => Boolean(seen.add(name)), { volatility: 'stable' });
  const functions = [spy, picky, fn('is_visible', ['BIGINT'], 'BOOLEAN', (n) => n !== 7n)];
  for (const filter of ['is_visible(n)', 'n <> 7', `name <> 'name 7'`]) {
    const session = await open({ tables: { t }, functions, rowFilters: { t: filter } });
    expect(await rowsOf(session, 'SELECT count(*) FROM t WHERE spy(name) AND picky(n) >= 0')).toEqual([['18000']]);
    expect(await rowsOf(session, 'SELECT count(spy(name)), max(picky(n)) FROM t')).toEqual([['18000', '9']]);
    expect(seen).not.toContain('name 7');
  }
});

test('a NULL argument gives NULL without a call, unless the function asks for it', async () => {
  const pair = (a, b) => `${a}${b}`;
  const parameters = ['BIGINT', 'VARCHAR'];
  const functions = [fn('f', parameters, 'VARCHAR', pair), fn('g', parameters, 'VARCHAR', pair, { nulls: 'call' })];
  const session = await open({ functions });
  const sql = `SELECT f(n, 'a'), g(n, 'a'), f(n, NULL), g(n, NULL) FROM (SELECT nullif(i, 0) AS n FROM range(2) t(i))`;
  expect(await rowsOf(session, sql)).toEqual([
    [null, 'nulla', null, 'nullnull'],
    ['1a', '1a', null, '1null'],
  ]);
});

test.each([
  ['SELECT count(DISTINCT next()) FROM t', 84, 84],
  ['SELECT count(DISTINCT after(1)) FROM t', 84, 84],
  ['SELECT count(DISTINCT after(day(dt))) FROM t', 84, 84],
  ['SELECT count(*) FROM t WHERE next() <> next()', 84, 168],
  ['SELECT count(*) FROM (SELECT next() AS n FROM t) WHERE n = n AND n % 2 = 0', 42, 84],
  ['SELECT count(*) FROM t WHERE after(0) BETWEEN 1 AND 10', 10, 84],
])('a volatile function is called once for each row of %s', async (sql, count, calls) => {
  let called = 0;
  const [next, volatile] = [() => ++called, { volatility: 'volatile' }];
  const functions = [fn('next', [], 'INTEGER', next, volatile), fn('after', ['BIGINT'], 'INTEGER', next, volatile)];
  const session = await open({ tables: { t: await makeDays() }, functions });
  expect([await rowsOf(session, sql), called]).toEqual([[[String(count)]], calls]);
});

test('a stable function is asked again in each query', async () => {
  let day = '2023-04-01';
  const functions = [fn('report_day', [], 'DATE', () => day, { volatility: 'stable' })];
  const session = await open({ tables: { t: await makeDays() }, functions });
  const sql = 'SELECT min(id) FROM t WHERE dt = report_day()';
  expect(await rowsOf(session, sql)).toEqual([['100']]);
  day = '2023-04-03';
  expect(await rowsOf(session, sql)).toEqual([['300']]);
});

describe('one that throws', () => {
  test('fails its query with its own error, and no other query', async () => {
    const session = await open({ functions: [picky] });
    const failure = { code: 'engine', message: 'The function picky failed: 7 is unlucky', cause: thrown };
    for (const sql of ['SELECT picky(7)', 'SELECT picky(i) FROM range(9) t(i)']) {
      await expect(session.query(sql)).rejects.toMatchObject(failure);
      await expect(collect(session.stream(sql))).rejects.toMatchObject(failure);
    }
    expect(await rowsOf(session, 'SELECT sum(picky(i)) FROM range(7) t(i)')).toEqual([['21']]);
  });

  test.each([
    ['SELECT count(picky(7)) FROM t WHERE n + m = 99', '0'],
    ['SELECT count(CASE WHEN n > 99 THEN picky(7) END) FROM t', '0'],
    ['SELECT count(CASE WHEN n <> 7 THEN picky(n) END) FROM t', '9000'],
    ['SELECT count(picky(n)) FROM t WHERE m <> 7', '9000'],
    ['SELECT count(try(picky(n))) FROM t', '9000'],
  ])('does not fail %s', async (sql, count) => {
    const t = await makeLake({ 'a.parquet': 'SELECT i % 10 AS n, n AS m FROM range(10000) t(i)' });
    expect(await rowsOf(await open({ tables: { t }, functions: [picky] }), sql)).toEqual([[count]]);
  });
});

describe('one that is only declared', () => {
  const declared = fn('size_of', ['VARCHAR'], 'INTEGER');
  const sql = 'SELECT max(size_of(s)) FROM t';

  test('runs under its name on DuckDB', async () => {
    const functions = [{ ...declared, targets: { duckdb: 'length' } }];
    const session = await open({ tables: { t: await makeDays() }, functions });
    expect(await session.verify(sql)).toMatchObject({ isSame: true, result: { rows: [[303]] } });
  });

  test('without one is planned, and refused when it would run', async () => {
    const tables = { t: await makeDays() };
    const session = await open({ tables, functions: [declared] });
    expect((await session.plan(sql)).toSql()).toContain('size_of(');
    const refusal = { code: 'unsupported', message: expect.stringContaining('size_of is only declared') };
    await expect(session.query(sql)).rejects.toMatchObject(refusal);
    const lenient = await open({ tables, functions: [declared], fallback: true });
    await expect(lenient.query(sql)).rejects.toThrow('size_of is only declared');
  });

  test.each([declared, { ...declared, evaluate: (s) => s.length }])('is refused on Spark', async (own) => {
    const { url: engine } = await mockSpark();
    const session = await open({ tables: { t: await makeDays() }, functions: [own], engine });
    await expect(session.query(sql)).rejects.toThrow('The function size_of cannot run on Spark');
  });
});

test('a view that calls one is not stored, and a query may call one on a stored view', async () => {
  const ddl = `CREATE MATERIALIZED VIEW own AS SELECT hundreds(id) AS h, count(*) AS n FROM t GROUP BY 1;
    CREATE MATERIALIZED VIEW plain AS SELECT kind, sum(id)::BIGINT AS total FROM t GROUP BY 1`;
  const options = { tables: { t: await makeDays() }, ddl, store: await makeLake() };
  const first = await open({ ...options, functions: [hundreds] });
  const [own, plain] = await first.materialize();
  expect(String(own.error)).toContain('calls a function of your own');
  expect(plain.error).toBeUndefined();
  const later = await open({ ...options, functions: [{ ...hundreds, evaluate: () => 0n }] });
  expect(await rowsOf(later, 'SELECT max(h) FROM own')).toEqual([['0']]);
  expect(await rowsOf(later, 'SELECT max(hundreds(total)) FROM plain')).toEqual([['0']]);
  const advice = await later.suggest({ q: 'SELECT hundreds(id), count(*) FROM t GROUP BY 1' });
  expect(JSON.stringify(advice)).not.toContain('hundreds(');
});

describe('while DuckDB calls it', () => {
  /** Runs a script in a process of its own, since a deadlock would stop the test's timers too. */
  async function run(script: string) {
    const files = [1, 2, 3, 4].map((n) => [`${n}.parquet`, 'FROM range(300000) t(id)']);
    const source = `
      import { connect } from '${new URL('../../../dist/node/index.js', import.meta.url)}';
      let calls = 0, onCall = () => {};
      const evaluate = (id) => (calls++, onCall(), id);
      const functions = [{ name: 'f', parameters: ['BIGINT'], returns: 'BIGINT', evaluate, volatility: 'stable' }];
      const tables = { t: ${JSON.stringify(await makeLake(Object.fromEntries(files)))} };
      const session = await connect({ tables, functions, threads: 4, cache: false });
      const [rows, endless] = ['SELECT f(id) FROM t', 'SELECT sum(f(id + i)) FROM t, range(1000000) r(i)'];
      const start = (sql) => session.stream(sql)[Symbol.asyncIterator]();
      ${script}`;
    const options = { encoding: 'utf8', timeout: 25_000, killSignal: 'SIGKILL' } as const;
    const { status, stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', source], options);
    return { status, output: (stdout + stderr).trim() };
  }

  test.each([
    ['a reader may stop', 'for (let i = 0; i < 5; i++) for await (const _ of session.stream(rows)) break;', ''],
    ['a stream may be abandoned', 'await start(rows).next();', ''],
    ['a session may close under a stream', 'await start(rows).next(); await session.close(); process.exit();', ''],
    [
      'a session may close under a fetch',
      `const next = start(endless).next().catch((error) => console.log(error.code));
       await new Promise((resolve) => (onCall = resolve)); await session.close(); await next; process.exit();`,
      'cancelled',
    ],
    [
      'a query times out',
      'await session.query(endless, { timeout: 500 }).catch((error) => console.log(error.code));',
      'cancelled',
    ],
    [
      'the event loop turns between chunks',
      `const stop = new AbortController();
       onCall = () => calls === 50000 && setImmediate(() => stop.abort());
       await session.query(endless, { signal: stop.signal }).catch((error) => console.log(error.code, calls < 1e6));`,
      'cancelled true',
    ],
  ])('%s', { timeout: 30_000 }, async (_, script, output) => {
    expect(await run(script)).toEqual({ status: 0, output });
  });

  test('an exit does not hang', { timeout: 30_000 }, async () => {
    const { output } = await run('onCall = () => process.exit(); session.query(endless);');
    expect(output).toContain('holds up the exit');
  });
});

test('a prepared statement types its parameters by it, and prunes by each value', async () => {
  const session = await open({ tables: { t: await makeDays() }, functions: [{ ...hundreds, monotone: 'increasing' }] });
  const prepared = await session.prepare('SELECT min(id) FROM t WHERE hundreds(id) = hundreds($1)');
  expect(prepared.parameters.map(({ type }) => type)).toEqual(['BIGINT']);
  for (const id of [200n, 300n, 400n]) {
    const { rows, scans } = await prepared.query({ params: [id + 5n] });
    expect([rows, scans[0].files.length]).toEqual([[[id]], 1]);
  }
});

test('a list of functions with a hole is refused', async () => {
  await expect(open({ functions: [null] })).rejects.toMatchObject({ code: 'bind' });
});

test('an instance of a class is a declaration', async () => {
  class Scale {
    name = 'scale';
    parameters = ['BIGINT'];
    returns = 'BIGINT';
    factor = 3n;
    evaluate(n) {
      return n * this.factor;
    }
  }
  const session = await open({ functions: [new Scale()] });
  expect((await session.query('SELECT scale(2), scale(i) FROM range(5, 6) t(i)')).rows).toEqual([[6n, 15n]]);
});

test('a function does not capture the operator of its name', async () => {
  const functions = [fn('div', ['DOUBLE', 'DOUBLE'], 'DOUBLE', (a, b) => a / b)];
  const session = await open({ functions, dialect: 'spark' });
  expect((await session.query('SELECT 5 div 2, div(5, 2)')).rows).toEqual([[2n, 2.5]]);
});

test('an instant keeps the seconds of its offset, and a Date is no result', async () => {
  const same = fn('same', ['TIMESTAMPTZ'], 'TIMESTAMPTZ', (at) => at);
  const dated = fn('dated', ['BIGINT'], 'DATE', () => new Date(0));
  const session = await open({ functions: [same, dated], timeZone: 'Africa/Monrovia' });
  const instants = ['1970-01-01 00:00:00.5Z', '2024-01-01 00:00:00Z', '0044-03-15 (BC) 00:00:00Z', 'infinity'];
  const sql = `SELECT bool_and(same(x) IS NOT DISTINCT FROM x) FROM unnest([NULL, '${instants.join("', '")}']::TIMESTAMPTZ[]) t(x)`;
  expect((await session.query(sql)).rows).toEqual([[true]]);
  await expect(session.query('SELECT dated(i) FROM range(1) t(i)')).rejects.toThrow('returned a Date, which');
});

describe('a name in targets.duckdb', () => {
  const named = (name, duckdb) => fn(name, ['VARCHAR'], 'VARCHAR', undefined, { targets: { duckdb } });

  test.each(['geo.zone_of', 'zone'])('that is missing fails only its calls: %s', async (target) => {
    const session = await open({ functions: [named('zone', target)] });
    expect((await session.query('SELECT 1')).rows).toEqual([[1]]);
    await expect(session.query("SELECT zone('a')")).rejects.toMatchObject({ code: 'engine' });
  });

  test("may be the function's own", async () => {
    const own = { ...named('pg_typeof', 'pg_typeof'), parameters: ['INTEGER'] };
    const session = await open({ functions: [own] });
    expect(await session.verify('SELECT pg_typeof(1)')).toMatchObject({
      isSame: true,
      result: { rows: [['integer']] },
    });
  });

  test.each(['shout', 'geo.zone_of', 'shop.geo.zone_of'])('may be a macro of the database: %s', async (target) => {
    const database = join(await makeLake(), 'shop.duckdb');
    await duckdb(`
      ATTACH '${database}' AS shop; CREATE SCHEMA shop.geo; CREATE TABLE shop.t AS SELECT 'a' AS a;
      CREATE MACRO shop.shout(x) AS upper(x); CREATE MACRO shop.geo.zone_of(x) AS upper(x); DETACH shop`);
    const session = await open({ database, functions: [named('zone', target)] });
    expect(await session.verify('SELECT zone(a) FROM t')).toMatchObject({ isSame: true, result: { rows: [['A']] } });
  });
});
