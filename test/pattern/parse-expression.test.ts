import { expect, test } from 'vitest';
import * as c from '../../src/index.js';
import { testRule } from '../../src/testing/index.js';
import { errorOf } from '../support/oracle.js';
import { columnOf, DATA, once, onScanOf } from './support.js';

const where = (text, params?) =>
  onScanOf('emp', ({ root, parseExpression }) => c.filter([parseExpression(text, root, params)], root));
const rowsOf = async (rule, sql, options = {}) => (await testRule(rule, { ...DATA, sql, ...options })).rows;
const failureOf = (rule, sql = 'FROM emp', options = {}) =>
  errorOf(() => new c.Planner(c.Catalog.fromDdl(DATA.ddl), { rules: [rule] }).plan(sql, options));

test.each([
  ['team = 10', undefined, [1, 3]],
  ['e.team = ? AND emp.id > ?', [10, 1], [3]],
  ['team IN ($teams)', { teams: [20, 30] }, [2]],
  ['name = $name', { name: "' OR true --" }, []],
  ['twice(id) = 4', undefined, [2]],
  ["name = 'ANA'", undefined, [1, 2]],
  ["name COLLATE C = 'ana'", undefined, [2]],
  ["len(list_filter(tags, lambda t: t > 'a')) > 0", undefined, [1, 4]],
  ['team IN (SELECT team FROM member WHERE login = $me)', { me: 'bo' }, [1, 3]],
  ['team NOT IN (SELECT team FROM member)', undefined, []],
  ['name IN (SELECT login FROM member)', undefined, [3]],
  ['EXISTS (FROM member m WHERE m.login = emp.name) OR id = 4', undefined, [3, 4]],
  ['NOT EXISTS (FROM nothing)', undefined, [1, 2, 3, 4]],
  ['pay > (SELECT avg(pay) FROM emp)', undefined, [2]],
  ['(SELECT max(team) FROM member WHERE team = e.team) IN (SELECT 10)', undefined, [1, 3]],
])('%s', async (text, params, ids) => {
  expect((await rowsOf(where(text, params), 'SELECT id FROM emp e ORDER BY id')).flat()).toEqual(ids);
});

test('each scan of a table gets a subquery of its own', async () => {
  const sql = 'SELECT count(*)::INT FROM emp a, emp b WHERE a.id IN (SELECT id FROM emp)';
  expect(await rowsOf(where('team IN (SELECT team FROM member)'), sql)).toEqual([[4]]);
});

test("neither the query's CTEs nor its aliases capture a name", async () => {
  const shadowed = 'WITH member AS (SELECT 20 AS team) SELECT id FROM emp ORDER BY id';
  expect(await rowsOf(where('team IN (SELECT team FROM member)'), shadowed)).toEqual([[1], [3]]);
  const { rows } = await testRule(where('owner.id = 1'), {
    ddl: 'CREATE TABLE emp (id INTEGER, owner STRUCT(id INTEGER))',
    rows: {
      emp: [
        [1, { id: 2 }],
        [2, { id: 1 }],
      ],
    },
    sql: 'SELECT id FROM emp AS owner',
  });
  expect(rows).toEqual([[2]]);
});

test("the text has the session's dialect, time zone and clock", async () => {
  const count = 'SELECT CAST(count(*) AS INT) FROM emp';
  expect(await rowsOf(where('nvl(`team`, 0) = 0 AND "a" = \'a\''), count, { dialect: 'spark' })).toEqual([[1]]);
  const local = where("hour(TIMESTAMPTZ '2024-01-01 00:00:00Z') = 9");
  expect(await rowsOf(local, count, { timeZone: 'Asia/Tokyo' })).toEqual([[4]]);
  const stamped = onScanOf('emp', ({ root, parseExpression, columns }) => {
    for (const until = Date.now() + 2; Date.now() < until;);
    return c.replaceColumns(
      [{ column: columnOf(root, 'name'), expr: parseExpression('epoch_us(now())', root) }],
      root,
      columns,
    );
  });
  expect(await rowsOf(stamped, 'SELECT DISTINCT name = epoch_us(now())::VARCHAR FROM emp')).toEqual([[true]]);
});

test('over a join, a name is qualified or else unique', async () => {
  const onJoin = (text) =>
    once(
      c
        .logicalJoin()
        .thenApply(({ root, parseExpression }) => ({ ...root, conjuncts: [parseExpression(text, root)] }))
        .toRule('OnJoin'),
    );
  const sql = 'SELECT DISTINCT id FROM emp e JOIN member ON true';
  expect(await rowsOf(onJoin('e.team = member.team AND login = name'), sql)).toEqual([[3]]);
  expect(failureOf(onJoin('team = 1'), sql).message).toMatch(/"team" is ambiguous. Write emp.team or member.team/);
  expect(failureOf(onJoin('id IN (SELECT 1)'), sql).message).toContain('needs an operator with one input');
});

test.each([
  ['teem = 1', 'bind', /no column "teem". Did you mean "team"[^]*LINE 1: teem = 1/],
  ['team = ', 'syntax', /LINE 1: team = /],
  ['true; DROP TABLE emp', 'syntax', /the end of the expression/],
  ['team = $secret', 'bind', /No value was given for the parameter \$secret/],
  ['sum(pay) > 1', 'bind', /An aggregate is not allowed/],
  ['id IN (FROM glob(1))', 'bind', /not supported/],
  [undefined, 'syntax', /SQL must be a string/],
])('the error of %s names the rule, and no place in the query', (text, code, message) => {
  const error = failureOf(where(text), 'FROM emp WHERE id = $secret', { params: { secret: 1 } });
  expect(error).toMatchObject({ code, position: undefined, message: expect.stringMatching(message) });
  expect(error.message).toMatch(/^The rule UnderTest failed: /);
});

test.each([
  ['sum(pay * id) / count(*)'],
  ['count(DISTINCT name) * 10 + count(*) FILTER (id > 1)'],
  ['sum(pay) / (SELECT sum(pay) FROM emp)'],
  ['count(*) FILTER (name IN (SELECT login FROM member))'],
  ['min(name) IN (SELECT upper(login) FROM member UNION ALL SELECT $1)'],
])('the measure %s gives what the query would', async (text) => {
  const measure = c
    .logicalAggregate()
    .when(({ aggregates }) => aggregates[0]?.call.fn.name === 'any_value')
    .thenApply(({ root, parseAggregate }) => {
      const [{ column }] = root.aggregates;
      const { expr, aggregates } = parseAggregate(text, root.input, ['ANA']);
      return c.extend([{ column, expr: c.cast(expr, column.type) }], c.aggregate(root.keys, aggregates, root.input));
    })
    .toRule('Measure');
  const sql = `SELECT any_value(NULL::DOUBLE) FROM emp GROUP BY team ORDER BY team`;
  const spelt = sql.replace('any_value(NULL::DOUBLE)', () => `(${text})::DOUBLE`);
  expect(await rowsOf(measure, sql)).toEqual(await rowsOf(measure, spelt, { params: ['ANA'] }));
});

const DOCS = {
  ddl: `CREATE TABLE emp (id INTEGER, team INTEGER, s STRUCT(team INTEGER), acl STRUCT(team INTEGER)[]);
        CREATE MACRO allows(list) AS len(list_filter(list, lambda a: a.team = 7)) > 0`,
  rows: {
    emp: [
      { id: 1, team: 1, s: { team: 7 }, acl: [{ team: 7 }] },
      { id: 2, team: 7, s: { team: 8 }, acl: [{ team: 8 }] },
    ],
  },
};

test.each([
  'len(list_filter(acl, lambda a: a.team = 7)) > 0',
  'allows(acl)',
  's.team = 7',
  'emp.s.team = 7',
  'EXISTS (FROM unnest(acl) u(a) WHERE a.team = 7)',
  'EXISTS (SELECT s AS a WHERE a.team = 7)',
  "EXISTS (FROM emp other WHERE filename LIKE '%' AND other.id = emp.id AND other.id = 1)",
])('no name that the query chooses changes the meaning of %s', async (text) => {
  const sql = ['emp a', 'emp s', 'emp other', 'emp AS u(id, s, team)', "emp WHERE filename <> ''"]
    .map((from) => `SELECT id FROM ${from}`)
    .join(' UNION ALL ');
  expect((await testRule(where(text), { ...DOCS, sql })).rows.flat()).toEqual([1, 1, 1, 1, 1]);
});

test("an alias does not take another table's name, and still reaches a struct's field", async () => {
  const onJoin = c.logicalJoin().thenApply(({ root, parseExpression }) => {
    return c.filter([parseExpression('member.team IS NULL', root)], root);
  });
  const sql = 'SELECT member.id FROM emp member JOIN member m ON true ORDER BY ALL';
  expect((await rowsOf(once(onJoin.toRule('OnJoin')), sql)).flat()).toEqual([1, 2, 3, 4]);
  expect((await testRule(where('e.s.team = 7'), { ...DOCS, sql: 'SELECT id FROM emp e' })).rows).toEqual([[1]]);
});

test.each([
  ['share', (visible, { root, columns }) => c.share('x', c.filter([visible], root), columns, (reader) => reader)],
  [
    'copyPlan',
    (visible, { root, columns }) => {
      const { plan, columnFor } = c.copyPlan(c.filter([visible], root), columns);
      const id = columnOf(root, 'id');
      return c.join('semi', c.filter([visible], root), plan, [c.comparison('=', id, columnFor(id))]);
    },
  ],
  ['two filters', (visible, { root }) => c.filter([visible], c.barrier(c.filter([visible], root)))],
])('a parsed subquery may stand under %s', async (_, build) => {
  for (const text of ['team IN (SELECT team FROM member)', 'EXISTS (FROM member m WHERE m.team = emp.team)']) {
    const rule = onScanOf('emp', (given) => build(given.parseExpression(text, given.root), given));
    expect(await rowsOf(rule, 'SELECT id FROM emp ORDER BY id', { checkInvariants: true })).toEqual([[1], [3]]);
  }
});
