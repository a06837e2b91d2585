import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as c from '../../src/index.js';
import { connect } from '../../src/node/index.js';
import { makeLake } from '../support/fixtures.js';
import { errorOf } from '../support/oracle.js';
import { columnOf, once, onScanOf } from './support.js';

const [ADMIN, GUEST] = [{ context: { role: 'admin' } }, { context: { role: 'guest' } }];

const masks = onScanOf('t', ({ root, context, columns, parseExpression }) => {
  if (context.role === 'admin') return undefined;
  const mask = (name, text) => ({ column: columnOf(root, name), expr: parseExpression(text, root) });
  return c.replaceColumns([mask('land', "'hidden'"), mask('pay', 'pay // 100 * 100')], root, columns);
});

async function open(options = {}) {
  const root = await makeLake({
    't/land=BR/a.parquet': 'FROM (VALUES (1, 123), (2, NULL)) v(id, pay)',
    't/land=JP/a.parquet': 'FROM (VALUES (3, 456), (4, 456)) v(id, pay)',
    'allowed.parquet': 'SELECT 3 AS id',
  });
  const tables = { t: join(root, 't'), allowed: join(root, 'allowed.parquet') };
  const session = await connect({ tables, cache: false, store: join(root, 'store'), rules: [masks], ...options });
  onTestFinished(() => session.close());
  const text = async (sql, asker) => (await session.query(sql, asker)).rows.join(';');
  return { session, text, root };
}

test.each([
  ["SELECT count(*) FROM t WHERE land = 'BR'", '2', '0'],
  ["SELECT count(*) FROM t WHERE land = 'hidden'", '0', '4'],
  ['SELECT count(*) FROM t WHERE pay > 450', '2', '0'],
  ['SELECT min(pay), max(pay), max(land) FROM t', '123,456,JP', '100,400,hidden'],
  ['SELECT land, count(*) FROM t GROUP BY 1 ORDER BY 1', 'BR,2;JP,2', 'hidden,4'],
  ['SELECT pay FROM t ORDER BY pay DESC LIMIT 1', '456', '400'],
  ["SELECT count(*) FROM t JOIN (VALUES ('JP')) v(land) USING (land)", '2', '0'],
  ['SELECT 123 IN (SELECT pay FROM t WHERE pay > 0)', 'true', 'false'],
  ['WITH w AS (FROM t) SELECT max(a.pay + b.pay) FROM w a, w b', '912', '800'],
  [
    'SELECT to_json(t)::VARCHAR FROM t WHERE id = 1',
    '{"id":1,"pay":123,"land":"BR"}',
    '{"id":1,"pay":100,"land":"hidden"}',
  ],
  ["SELECT max FROM (SUMMARIZE t) WHERE column_name = 'pay'", '456', '400'],
  ['PIVOT (SELECT land, id FROM t) ON land USING sum(id)', '3,7', '10'],
])('each asker in turn gets its own answer to %s', async (sql, ofAdmin, ofGuest) => {
  const { text } = await open();
  expect([await text(sql, ADMIN), await text(sql, GUEST), await text(sql, ADMIN)]).toEqual([ofAdmin, ofGuest, ofAdmin]);
  expect(await Promise.all([text(sql, GUEST), text(sql, ADMIN)])).toEqual([ofGuest, ofAdmin]);
});

test('a masked key prunes by its mask alone, and other columns prune as ever', async () => {
  const { session } = await open();
  const filesOf = async (condition) =>
    (await session.query(`FROM t WHERE ${condition}`, GUEST)).scans.flatMap(({ files }) => files);
  expect(await filesOf("land = 'BR'")).toEqual(await filesOf("land = 'XX'"));
  expect(await filesOf('pay = 123')).toEqual(await filesOf('pay = 124'));
  expect(await filesOf('id = 1')).toHaveLength(1);
});

test('a materialized view does not undo a mask', async () => {
  const { session, text } = await open({
    ddl: 'CREATE MATERIALIZED VIEW top AS SELECT land, max(pay) AS pay FROM t GROUP BY land',
  });
  expect(await session.materialize()).toEqual([expect.not.objectContaining({ error: expect.anything() })]);
  for (const sql of ['FROM top ORDER BY 1', 'SELECT land, max(pay) FROM t GROUP BY land ORDER BY 1']) {
    expect([await text(sql, ADMIN), await text(sql, GUEST)]).toEqual(['BR,123;JP,456', 'hidden,400']);
    expect((await session.plan(sql, GUEST)).views).toMatchObject([{ isUsed: false }]);
  }
});

test('lineage is that of the query as written, and shows nothing of a mask', async () => {
  const { session } = await open();
  expect((await session.plan('SELECT pay FROM t', GUEST)).lineage()).toEqual([
    { name: 'pay', sources: [{ table: 't', column: 'pay' }] },
  ]);
});

test('a mask may have a subquery on the column that it masks', async () => {
  const rule = onScanOf('t', ({ root, columns, parseExpression }) => {
    const expr = parseExpression('CASE WHEN EXISTS (FROM allowed a WHERE a.id = t.id) THEN id END', root);
    return c.replaceColumns([{ column: columnOf(root, 'id'), expr }], root, columns);
  });
  const { text } = await open({ rules: [rule] });
  expect(await text('SELECT id FROM t ORDER BY id')).toBe('3;;;');
});

test('every call that plans a query gives its context to the rules', async () => {
  const { session, text, root } = await open();
  const sql = 'SELECT DISTINCT land FROM t';
  expect(await text(`EXPLAIN ${sql}`, GUEST)).toContain("'hidden'");
  expect(await text(`EXPLAIN ANALYZE ${sql}`, GUEST)).toContain("'hidden'");
  expect((await session.profile(sql, GUEST)).query.explain()).toContain("'hidden'");
  expect((await session.verify(sql, GUEST)).onlyCoppice).toEqual([['hidden']]);
  expect((await session.suggest({ sql }, GUEST)).skipped).toEqual({});
  expect((await session.save(sql, join(root, 'out.csv'), GUEST)).rowCount).toBe(1);
  for await (const batch of session.stream(sql, GUEST)) expect(batch).toEqual([['hidden']]);
  await session.execute(`CREATE TEMP TABLE kept AS ${sql}`, GUEST);
  expect(await text('FROM kept', ADMIN)).toBe('hidden');
});

test("a view is planned under its reader's context, whoever made it", async () => {
  const { session, text } = await open();
  await session.execute('CREATE VIEW pays AS SELECT max(pay) FROM t');
  await session.execute('CREATE VIEW lands AS PIVOT (SELECT land, id FROM t) ON land USING sum(id)', ADMIN);
  expect([await text('FROM pays', GUEST), await text('FROM lands', GUEST)]).toEqual(['400', '10']);
  expect([await text('FROM pays', ADMIN), await text('FROM lands', ADMIN)]).toEqual(['456', '3,7']);
});

test('calls that run no query of the user need no context', async () => {
  const { session } = await open();
  expect((await session.partitions('t')).partitions).toHaveLength(2);
  expect(await session.describe()).toHaveLength(2);
  expect(Object.keys(await session.analyze())).toHaveLength(2);
});

test('a prepared statement is planned for the context of each run', async () => {
  const own = onScanOf('t', ({ root, context, parseExpression }) =>
    c.filter([parseExpression('id <= $1', root, [context])], root),
  );
  const prepared = await (await open({ rules: [own] })).session.prepare('SELECT max(id) FROM t WHERE id <> $1');
  const answers = [];
  for (const context of [2, 4, 2, 1]) answers.push((await prepared.query({ params: [4], context })).rows[0][0]);
  expect(answers).toEqual([2, 3, 2, 1]);
});

test('a missing context fails the query, and the error names the rule', async () => {
  const { session } = await open();
  const error = await session.query('FROM t').catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toMatch(/^The rule UnderTest failed: .*'role'/);
});

const catalog = c.Catalog.fromDdl('CREATE TABLE t (id INTEGER)');

test("a rule's own error reaches the caller with its class and message", () => {
  class Forbidden extends Error {}
  const refusals = [new Forbidden('No'), new c.CoppiceError('guard', 'No'), Object.freeze(new TypeError('No'))];
  for (const refusal of refusals) {
    const rule = onScanOf('t', () => {
      throw refusal;
    });
    expect(() => new c.Planner(catalog, { rules: [rule] }).plan('FROM t')).toThrow(
      expect.toSatisfy((error) => error === refusal),
    );
    expect(refusal.message).toBe('No');
  }
  expect(refusals[0].rule).toBe('UnderTest');
});

test('a rule can be applied with only the catalog, options and columns', () => {
  const delegating = (inner) =>
    once(
      c
        .logicalScan()
        .thenApply(({ root, catalog, options, columns }) =>
          inner.rules[0].transform(root, { catalog, options, columns }),
        )
        .toRule('Outer'),
    );
  const plan = (action) => new c.Planner(catalog, { rules: [delegating(onScanOf('t', action))] }).plan('FROM t');
  expect(plan(({ root }) => c.limit(1, root)).explain()).toContain('Limit');
  expect(errorOf(() => plan(({ root, parseExpression }) => parseExpression('id', root))).code).toBe('bind');
});

test.each([
  ['explore', false],
  ['implement', true],
])('a dearer result of an %s rule, which has the context too, is taken: %s', (promise, isTaken) => {
  const seen = new Set();
  const sorted = c
    .logicalResult(c.logicalScan())
    .thenApply(({ root, context, parseExpression }) => {
      seen.add(context);
      const key = { expr: parseExpression('id', root.input), descending: false, nullsFirst: false };
      return { ...root, input: c.sort([key], root.input) };
    })
    .toRule('Sorted', { promise });
  const query = new c.Planner(catalog, { rules: [sorted] }).plan('FROM t', { context: 'me' });
  expect([[...seen], query.explain().includes('Sort')]).toEqual([['me'], isTaken]);
});

test('a dearer result of an implement rule on a join is weighed against the built-in ones', () => {
  const sorted = c
    .logicalJoin(c.logicalScan(), c.any())
    .thenApply(({ root }) => {
      const key = { expr: columnOf(root.left, 'id'), descending: false, nullsFirst: false };
      return { ...root, distribution: 'shuffle', left: c.sort([key], root.left) };
    })
    .toRule('SortedJoin', { promise: 'implement' });
  const fired = [];
  const query = new c.Planner(catalog, { rules: [sorted], onStep: ({ rule }) => fired.push(rule) }).plan(
    'FROM t a, t b',
  );
  expect(fired).toContain('SortedJoin');
  expect(query.explain()).not.toContain('Sort');
});
