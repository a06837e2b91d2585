import { expect, test } from 'vitest';
import * as c from '../../src/index.js';
import { testRule } from '../../src/testing/index.js';
import { errorOf } from '../support/oracle.js';
import { columnOf, DATA, once, onScanOf } from './support.js';

const { constant, parseType } = c;
const descending = (expr) => [{ expr, descending: true, nullsFirst: false }];

/** The action's argument, with the columns of `emp` by name, and a scan of `member`. */
function toolsOf(given) {
  const member = c.scan(given.catalog.table('member'), given.columns);
  const own = Object.fromEntries(given.root.columns.map(({ column }) => [column.name, column]));
  return { ...given, ...own, member, memberTeam: columnOf(member, 'team') };
}

const BUILT = {
  'WHERE pay > 100': ({ root, pay }) => c.filter([c.comparison('>', pay, constant(100))], root),
  "WHERE id = '2'": ({ root, id }) => c.filter([c.comparison('=', id, constant('2'))], root),
  'WHERE id IN (1, 2.5, NULL)': ({ root, id }) =>
    c.filter(
      [
        c.inList(
          id,
          [1, 2.5, null].map((v) => constant(v)),
        ),
      ],
      root,
    ),
  'WHERE true': ({ root, id }) => c.filter([c.not(c.inList(id, []))], root),
  'WHERE id = 3': ({ root, id }) => c.filter([c.comparison('=', id, c.literal(3, id.type))], root),
  'WHERE pay IS NULL': ({ root, pay, id }) =>
    c.filter([c.comparison('>', c.caseWhen([{ when: c.isNull(pay), result: id }], constant(0.5)), constant(1))], root),
  'ORDER BY id DESC LIMIT 2 OFFSET 1': ({ root, id }) => c.limit({ count: 2, offset: 1 }, c.sort(descending(id), root)),
  'ORDER BY id DESC LIMIT 1 OFFSET 2': ({ root, id }) => c.topN(descending(id), { count: 1, offset: 2 }, root),
  ', range(1, 6, 2)': ({ root, columns }) =>
    c.join(
      'inner',
      root,
      c.range(
        [1, 6, 2].map((n) => constant(n)),
        columns,
      ),
    ),
  'WHERE team = (SELECT max(team) FROM member)': ({ root, team, member, memberTeam, columns }) => {
    const [highest, column] = [c.aggregateCall('max', [memberTeam], columns), columns.fresh('highest', team.type)];
    const answered = c.subplan({ column, value: highest.column }, c.aggregate([], [highest], member), root);
    return c.filter([c.comparison('=', team, column)], answered);
  },
  'WHERE id IN (1, 2, 4)': ({ root, id, columns }) => {
    const [power, first, next] = ['power', 'first', 'next'].map((name) => columns.fresh(name, id.type));
    const anchor = { plan: c.values([first], [[constant(1)]]), columns: [first] };
    const powers = c.recursive([power], anchor, columns, ({ plan, columns: [last] }) => ({
      plan: c.project(
        [{ column: next, expr: c.call('+', last, last) }],
        c.filter([c.comparison('<', last, constant(9))], plan),
      ),
      columns: [next],
    }));
    return c.join('semi', root, powers, [c.comparison('=', id, power)]);
  },
  'USING SAMPLE 9 ROWS': ({ root }) => c.sample({ method: 'reservoir', size: 9, isPercent: false }, root),
  'WHERE id < 3': ({ root, id }) => c.barrier(c.filter([c.comparison('<', id, constant(3))], root)),
  'JOIN member USING (team)': ({ root, team, member, memberTeam }) =>
    c.join('inner', root, member, [c.comparison('=', team, memberTeam)]),
  'SEMI JOIN member USING (team)': ({ root, team, member, memberTeam }) =>
    c.dependentJoin('semi', root, c.filter([c.comparison('=', team, memberTeam)], member)),
  'ASOF JOIN member m ON emp.team >= m.team': ({ root, team, member, memberTeam }) =>
    c.asofJoin('inner', root, member, [c.comparison('>=', team, memberTeam)]),
  ', range(3)': ({ root, columns }) =>
    c.generate([{ column: columns.fresh('i', parseType('BIGINT')), expr: c.call('range', constant(3)) }], root),
  ', (VALUES (1), (2))': ({ root, columns, id }) =>
    c.join('inner', root, c.values([columns.fresh('v', id.type)], [[constant(1)], [constant(2)]])),
  ', unnest(tags)': ({ root, tags, columns }) =>
    c.generate([{ column: columns.fresh('tag', tags.type.element), expr: tags }], root),
  'QUALIFY row_number() OVER (PARTITION BY team ORDER BY id DESC) = 1': ({ root, team, id, columns }) => {
    const rank = c.windowCall('row_number', [], columns, { over: { partitionBy: [team], orderBy: descending(id) } });
    return c.filter([c.comparison('=', rank.column, constant(1))], c.windowed([rank], root));
  },
  'WHERE id = (SELECT count(DISTINCT team) FROM member)': ({ root, id, member, memberTeam, columns }) => {
    const teams = c.aggregateCall('count', [memberTeam], columns, { distinct: true });
    return c.join('semi', root, c.aggregate([], [teams], member), [c.comparison('=', id, teams.column)]);
  },
  ', range(2)': ({ root, columns }) => {
    const own = [...c.outputOf(root)];
    const branchOf = ({ plan, columnFor }) => ({ plan, columns: own.map(columnFor) });
    return c.setOperation(
      'union',
      own,
      [root, root].map((plan) => branchOf(c.copyPlan(plan, columns))),
      { all: true },
    );
  },
  ', range(4)': ({ root, columns }) =>
    c.share('shared', root, columns, (reader) => c.join('inner', reader, c.copyPlan(reader, columns).plan)),
};

test.each(Object.entries(BUILT))('builders make FROM emp %s', async (clauses, build) => {
  const rule = onScanOf('emp', (given) => build(toolsOf(given)));
  const built = await testRule(rule, { ...DATA, sql: 'SELECT id FROM emp ORDER BY id', checkInvariants: true });
  const spelt = await testRule(once(), { ...DATA, sql: `SELECT id FROM (FROM emp ${clauses}) ORDER BY id` });
  expect(built.rows).not.toEqual([]);
  expect(built.rows).toEqual(spelt.rows);
});

test.each([
  [/no function "lowr". Did you mean "lower"/, ({ name }) => c.call('lowr', name)],
  [/lower/, ({ id, tags }) => c.call('lower', id, tags)],
  [/sum is no scalar function/, ({ id }) => c.call('sum', id)],
  [/lower is no aggregate function/, ({ name, columns }) => c.aggregateCall('lower', [name], columns)],
  [/Cannot compare/, ({ id, tags }) => c.comparison('<', id, tags)],
  [/no comparison "!=". Choose from =, <>, </, ({ id }) => c.comparison('!=', id, id)],
  [/Wrap a value in constant/, ({ id }) => c.comparison('=', id, 7)],
  [/Wrap a value in constant/, ({ id }) => c.inList(id, [1, 2])],
  [/Wrap a value in constant/, () => c.call('lower', 'A')],
  [/one array/, ({ id }) => c.and(c.isNull(id), c.isNull(id))],
  [/one array/, ({ id }) => c.or(c.isNull(id), c.isNull(id))],
  [/no operator "scan". Did you mean "Scan"/, ({ root }) => c.findAll(root, 'scan')[0]],
  [/actions are synchronous/, () => Promise.reject(new Error('late'))],
  [/two branches/, ({ id }) => c.setOperation('except', [id], [])],
  [/no set operation "minus"/, ({ id }) => c.setOperation('minus', [id], [])],
  [/exactly one inequality/, ({ root, member }) => c.asofJoin('inner', root, member, [])],
  [
    /exactly one inequality/,
    ({ root, id, team, member, memberTeam }) =>
      c.asofJoin('inner', root, member, [c.comparison('<', id, memberTeam), c.comparison('<', team, memberTeam)]),
  ],
  [/no lateral join "full"/, ({ root, member }) => c.dependentJoin('full', root, member)],
  [/size NaN/, ({ root }) => c.sample({ method: 'reservoir', size: NaN, isPercent: false }, root)],
  [/size 101/, ({ root }) => c.sample({ method: 'system', size: 101, isPercent: true }, root)],
  [/takes a percentage/, ({ root }) => c.sample({ method: 'bernoulli', size: 2, isPercent: false }, root)],
  [/GROUPING needs/, ({ root, parseAggregate }) => parseAggregate('grouping(id)', root)],
  [/cannot hold/, () => c.literal('zz', parseType("ENUM('a')"))],
  [/cannot hold/, ({ pay }) => c.literal(1.555, pay.type)],
  [/INTEGER cannot hold/, ({ id }) => c.literal(2n ** 40n, id.type)],
  [/no type "intger"/, () => parseType('intger')],
  [/the end of the type/, () => parseType('INT; x')],
  [/no such table/, ({ catalog, columns }) => c.scan(catalog.table('missing'), columns)],
  [/wrong input/, ({ root, id }) => c.filter(id, root)],
  [/wrong input/, ({ root }) => c.limit(1.5, root)],
  [/0 or more/, ({ root }) => c.limit(-1, root)],
  [/no operator or expression/, ({ root }) => c.filter(['id = 1'], root)],
  [/INTEGER where BOOLEAN belongs/, ({ root, id }) => c.filter([id], root)],
  [/no outer join/, ({ root, member }) => c.join('outer', root, member)],
  [
    /where a list belongs/,
    ({ root, id, columns }) => c.generate([{ column: columns.fresh('x', id.type), expr: id }], root),
  ],
  [
    /no column "team" to replace/,
    ({ root, memberTeam: column, id, columns }) => c.replaceColumns([{ column, expr: id }], root, columns),
  ],
])('wrong input is a bind error that names the rule: %s', (message, build) => {
  const planner = new c.Planner(c.Catalog.fromDdl(DATA.ddl), {
    rules: [onScanOf('emp', (given) => build(toolsOf(given)))],
  });
  const error = errorOf(() => planner.plan('FROM emp'));
  expect(error).toMatchObject({ code: 'bind', position: undefined, message: expect.stringMatching(message) });
  expect(error.message).toMatch(/^The rule UnderTest /);
});

test('a rule cannot take the Result from the top', () => {
  const rule = c.logicalResult().thenApply(({ root }) => c.limit(1, root));
  const planner = new c.Planner(c.Catalog.fromDdl(''), { rules: [once(rule.toRule('Cap'))] });
  expect(errorOf(() => planner.plan('SELECT 1'))).toMatchObject({
    code: 'bind',
    message: expect.stringContaining('Cap'),
  });
});

test.each([
  [5, 'TINYINT', '5'],
  [19.99, 'DECIMAL(9,2)', '19.99'],
  [1e-7, 'DECIMAL(18,9)', '0.000000100'],
  ['-1.50', 'DECIMAL(3,1)', '-1.5'],
  [2n ** 100n, 'HUGEINT', String(2n ** 100n)],
  [3, 'DOUBLE', '3.0'],
  ['0.25', 'DOUBLE', '0.25'],
  [0.5, 'FLOAT', '0.5'],
  [0.1, 'FLOAT', '0.1'],
  ['0.10', 'DOUBLE', '0.1'],
  [-Infinity, 'FLOAT', '-inf'],
  [NaN, 'FLOAT', 'nan'],
  [true, 'BOOLEAN', 'true'],
  ["it's", 'VARCHAR', "it's"],
  [null, 'DATE', null],
  ['2024-02-29', 'DATE', '2024-02-29'],
  [new Date('2024-02-29'), 'DATE', '2024-02-29'],
  [new Date(1500), 'TIMESTAMP', '1970-01-01 00:00:01.5'],
  ['2024-01-01 00:00:00.123456789', 'TIMESTAMP_NS', '2024-01-01 00:00:00.123456789'],
  ['2024-01-01 00:00', 'TIMESTAMPTZ', '2024-01-01 00:00:00+09'],
  ['10:30', 'TIME', '10:30:00'],
  ['2 days', 'INTERVAL', '2 days'],
  ['00000000-0000-0000-0000-00000000000a', 'UUID', '00000000-0000-0000-0000-00000000000a'],
  [new Uint8Array([65]), 'BLOB', 'A'],
  [[1, 2.5, null], 'DECIMAL(4,1)[]', '[1.0, 2.5, NULL]'],
  [[], 'DATE[]', '[]'],
  [[[1], []], 'BIGINT[][]', '[[1], []]'],
  [{ b: '2024-01-01', a: 1 }, 'STRUCT(a BIGINT, b DATE)', "{'a': 1, 'b': 2024-01-01}"],
])('%o is a constant of type %s', async (value, name, shown) => {
  const expr = constant(value, parseType(name));
  expect(expr.type).toEqual(parseType(name));
  const rule = onScanOf('t', ({ root, columns }) =>
    c.replaceColumns([{ column: columnOf(root, 'x'), expr }], root, columns),
  );
  const setting = { ddl: 'CREATE TABLE t (x VARCHAR)', rows: { t: [['']] }, timeZone: 'Asia/Tokyo', sql: 'FROM t' };
  expect((await testRule(rule, setting)).rows).toEqual([[shown]]);
});

test.each([
  [128, 'TINYINT'],
  [-1, 'UINTEGER'],
  [1.5, 'INTEGER'],
  ['1.5', 'INTEGER'],
  ['', 'INTEGER'],
  ['+1.5', 'INTEGER'],
  ['abc', 'INTEGER'],
  [NaN, 'INTEGER'],
  [1.005, 'DECIMAL(9,2)'],
  [1e-30, 'DECIMAL(9,2)'],
  [1000, 'DECIMAL(4,2)'],
  [2n ** 53n + 1n, 'DOUBLE'],
  [0.123456789, 'FLOAT'],
  [1e-60, 'FLOAT'],
  ['16777217', 'FLOAT'],
  ['9007199254740993', 'DOUBLE'],
  ['1e400', 'DOUBLE'],
  [2, 'BOOLEAN'],
  [5, 'DATE'],
  ['2023-02-29', 'DATE'],
  ['2024-01-01 10:00', 'DATE'],
  ['2024-01-01 10:00:00Z', 'DATE'],
  [new Date(1500), 'DATE'],
  [new Date(1500), 'TIMESTAMP_S'],
  ['2024-01-01 00:00:00.123456789', 'TIMESTAMP'],
  ['2024-01-01 00:00:00.123456789Z', 'TIMESTAMPTZ'],
  ['10:30:00.123456789', 'TIME'],
  ['c', "ENUM('a', 'b')"],
  [[1, 1.5], 'INTEGER[]'],
  [[1], 'INTEGER[2]'],
  [{ a: 1 }, 'STRUCT(b INTEGER)'],
  [undefined, 'INTEGER'],
])('%o does not fit %s', (value, name) => {
  expect(errorOf(() => constant(value, parseType(name))).code).toBe('bind');
});

test('an expression prints as SQL', () => {
  const [filter] = c.findAll(
    new c.Planner(c.Catalog.fromDdl(DATA.ddl)).plan("FROM emp WHERE id + 1 > team OR tags::TEXT = 'it''s'", {
      optimize: false,
    }).plan,
    'Filter',
  );
  expect(c.expressionsOf(filter).map(c.formatExpression)).toEqual(["id + 1 > team OR CAST(tags AS VARCHAR) = 'it''s'"]);
  expect(parseType('numeric(9, 2)[]').name).toBe('DECIMAL(9,2)[]');
});

test('a rewrite of expressions reaches subqueries, CTEs, aggregates and lambdas', async () => {
  const sevenToEight = (expr) => (expr.kind === 'literal' && expr.value === 7n ? constant(8, expr.type) : undefined);
  const rule = c.logicalResult().thenApply(({ root }) => c.transformPlanExpressions(root, sevenToEight));
  const sql = `WITH w AS (SELECT 7 AS x) SELECT (SELECT max(x + 7) FROM w), list_transform([1], lambda v: v * 7), 8 IN (FROM w)`;
  expect((await testRule(rule.toRule('Renumber'), { sql })).rows).toEqual([[16, [8], true]]);
});

test.each([
  ['2024-01-01', 'DATE', '2024-01-01'],
  [19723n, 'DATE', '2024-01-01'],
  ['2024-01-01 10:00:00', 'TIMESTAMP', '2024-01-01 10:00:00'],
  ['2024-01-01 10:00:00', 'TIMESTAMPTZ', '2024-01-01 10:00:00+09'],
  ['5', 'INTEGER', '5'],
  [5n, 'DOUBLE', '5.0'],
  [0.1, 'FLOAT', '0.1'],
  [1999, 'DECIMAL(9,2)', '1999.00'],
  [1999n, 'DECIMAL(9,2)', '19.99'],
  ['2 days', 'INTERVAL', '2 days'],
  ['a', "ENUM('a')", 'a'],
])('%o is a literal of type %s', async (value, name, shown) => {
  const expr = c.literal(value, parseType(name));
  const rule = onScanOf('t', ({ root, columns }) =>
    c.replaceColumns([{ column: columnOf(root, 'x'), expr }], root, columns),
  );
  const setting = { ddl: 'CREATE TABLE t (x VARCHAR)', rows: { t: [['']] }, timeZone: 'Asia/Tokyo', sql: 'FROM t' };
  expect((await testRule(rule, setting)).rows).toEqual([[shown]]);
});

test('a rewrite that returns nothing keeps its node, and the changes below it', async () => {
  const dropFilters = (plan) => (plan.kind === 'Filter' ? plan.input : undefined);
  const rule = c.logicalResult().thenApply(({ root }) => c.transformPlan(root, dropFilters));
  const { rows } = await testRule(rule.toRule('Drop'), { ...DATA, sql: 'SELECT max(id) FROM emp WHERE id = 1' });
  expect(rows).toEqual([[4]]);
  const bump = (expr) => (expr.kind === 'literal' ? constant(2) : undefined);
  expect(c.formatExpression(c.transformExpression(c.isNull(constant(1)), bump))).toBe('2 IS NULL');
});
