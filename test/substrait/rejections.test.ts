import { expect, test } from 'vitest';
import { toSubstrait } from '../../src/substrait/index.js';
import { convert, plan } from './support.js';

const SHARED = 'WITH c AS (SELECT a, sum(b) AS n FROM t GROUP BY a) FROM c x JOIN c y ON x.n > y.n';

test('a rejection lists what the plan contained, and holds no part of a plan', () => {
  expect(convert('SELECT md5(s), count(*) FROM t WHERE a < 3 GROUP BY s')).toEqual({
    ok: false,
    reason: 'unsupported-operator',
    detail: 'No standard function matches md5(VARCHAR).',
    relations: ['Aggregate', 'Filter', 'Project', 'Result', 'Scan'],
    operators: ['<', 'count', 'md5'],
  });
});

test.each([[[]], [['a', 'b']]])('the labels %j do not fit one column', (labels) => {
  expect(toSubstrait(plan('SELECT a FROM t').plan, labels)).toMatchObject({ ok: false, reason: 'label-count' });
});

test('a label that UTF-8 cannot hold is rejected', () => {
  expect(toSubstrait(plan('SELECT a FROM t').plan, ['\ud800']).detail).toMatch(/not valid Unicode/);
});

test('a shared CTE is rejected with the way to inline it, which works', () => {
  const { reason, detail } = convert(SHARED);
  expect(reason).toBe('unsupported-relation');
  expect(detail).toMatch(/^CteConsumer, CteProducer, Sequence: .*cteThreshold: Infinity/);
  expect(convert(SHARED, { planning: { cteThreshold: Infinity } }).ok).toBe(true);
});

test('all our own relations are listed, before any operator is tried', () => {
  const { reason, detail } = convert(`
    WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3)
    SELECT md5(t.s), unnest([n, range]) FROM r, range(2), t ASOF JOIN u ON t.a >= u.a`);
  expect(reason).toBe('unsupported-relation');
  expect(detail.split('\n').map((line) => line.split(':')[0])).toEqual([
    'AsofJoin',
    'CteConsumer, RecursiveCte',
    'Generate',
    'TableFunction',
  ]);
  expect(detail).not.toMatch(/cteThreshold/);
});

test('a row filter is not exported without its barrier', () => {
  const { detail } = convert('SELECT id FROM t WHERE s::INTEGER > 1', { planning: { rowFilters: { t: 'a = 1' } } });
  expect(detail).toMatch(/^Barrier: .*hidden value/);
});

test.each([
  ['SELECT n FROM odd', 'unsupported-type', /UINTEGER/],
  ['SELECT k FROM odd WHERE j IS NULL', 'unsupported-type', /JSON/],
  [`SELECT DATE 'infinity'`, 'unsupported-type', /infinity/],
  ['SELECT 170141183460469231731687303715884105727', 'unsupported-type', /literal/],
  ['SELECT max(s) FROM t', 'unsupported-operator', /max\(VARCHAR\)/],
  ['SELECT random()', 'unsupported-operator', /random\(\)/],
  ['SELECT sum(a) // 2 FROM t', 'unsupported-operator', /divide\(DECIMAL/],
  ['SELECT list_transform([a], lambda x: x + 1) FROM t', 'unsupported-operator', /list_transform/],
  ['SELECT x::VARCHAR FROM nums', 'unsupported-operator', /cast of DOUBLE to VARCHAR/],
  ['SELECT ns::TIMESTAMP FROM odd', 'unsupported-operator', /cast of TIMESTAMP_NS/],
  ['SELECT DISTINCT span FROM odd', 'unsupported-operator', /INTERVAL compare/],
  ['SELECT r FROM nested ORDER BY r', 'unsupported-operator', /compare/],
  ['SELECT any_value(a ORDER BY b) FROM t', 'unsupported-operator', /ORDER BY/],
  ['SELECT lag(a IGNORE NULLS) OVER (ORDER BY id) FROM t', 'unsupported-operator', /NULLs/],
  ['SELECT sum(a) OVER (ORDER BY id GROUPS 1 PRECEDING) FROM t', 'unsupported-operator', /GROUPS/],
  ['SELECT sum(a) OVER (ORDER BY id ROWS b PRECEDING) FROM t', 'unsupported-operator', /constant/],
])('%s has no faithful form', (sql, reason, detail) => {
  expect(convert(sql)).toMatchObject({ reason, detail: expect.stringMatching(detail) });
});

test.each([
  'SELECT s LIKE s FROM t',
  'SELECT count(DISTINCT a) OVER () FROM t',
  'SELECT count(*) FROM t GROUP BY GROUPING SETS ((a), (a))',
  'SELECT (SELECT max(b) FROM u WHERE u.a = t.a) FROM t',
  'SELECT coalesce(r, r).x FROM nested',
])('%s exports, but not in legacy form, where it would be misread', (sql) => {
  const planning = { optimize: false };
  expect(convert(sql, { planning }).ok).toBe(true);
  expect(convert(sql, { planning, legacy: true }).detail).toMatch(/^In legacy form/);
});

test('a plan deeper than the stack is rejected', () => {
  const result = plan('SELECT a FROM t').plan;
  let { input } = result;
  for (let i = 0; i < 50_000; i++) input = { kind: 'Limit', count: 1n, offset: 0n, input };
  expect(toSubstrait({ ...result, input }, ['a'])).toMatchObject({
    reason: 'too-deep',
    relations: expect.arrayContaining(['Limit']),
  });
});
