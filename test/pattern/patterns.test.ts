import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { afterAll, expect, test } from 'vitest';
import * as coppice from '../../src/index.js';
import { findAll } from '../../src/plan/traverse.js';
import { errorOf, openOracle } from '../support/oracle.js';

const { any, filter, innerLogicalJoin, isNull, logicalJoin, logicalScan, not } = coppice;
const oracle = await openOracle(readFileSync(new URL('../support/schema.sql', import.meta.url), 'utf8'));
afterAll(oracle.close);

const THREE_TABLES = 'SELECT e.id FROM emp e JOIN dept d ON d.id = e.dept LEFT JOIN sale s ON s.emp = e.id';
const commute = innerLogicalJoin().thenApply(({ root }) => ({ ...root, left: root.right, right: root.left }));

/** The roots that a pattern matches in the bound plan. */
function matches(pattern, sql) {
  const roots = [];
  oracle.plan(sql, { rules: [pattern.thenApply(({ root }) => void roots.push(root)).toRule('Spy')] });
  return roots;
}

test('types flow through every level of a pattern', () => {
  const program = ts.createProgram([fileURLToPath(new URL('types.ts', import.meta.url))], {
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
    skipLibCheck: true,
    types: ['node'],
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
  });
  const diagnostics = program.getSemanticDiagnostics(program.getSourceFile(program.getRootFileNames()[0]));
  expect(diagnostics.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);
});

test('a pattern matches several levels', () => {
  expect(matches(logicalJoin(), THREE_TABLES).map((join) => join.type)).toEqual(['inner', 'left']);
  expect(matches(logicalJoin(logicalJoin(), any()), THREE_TABLES).map((join) => join.type)).toEqual(['left']);
  expect(matches(logicalJoin(any(), logicalJoin()), THREE_TABLES)).toEqual([]);
  expect(matches(innerLogicalJoin(logicalScan(), logicalScan()), THREE_TABLES)).toHaveLength(1);
  expect(
    matches(
      logicalScan().when(({ table }) => table.name === 'dept'),
      THREE_TABLES,
    ),
  ).toHaveLength(1);
});

test('every operator has a pattern', () => {
  const kinds = readFileSync(new URL('../../src/plan/operators.ts', import.meta.url), 'utf8')
    .split('export type Plan =')[1]
    .match(/\w+/g);
  expect(kinds.map((kind) => coppice[`logical${kind}`]().kind)).toEqual(kinds);
});

test('patterns, matchers and rules can be awaited', async () => {
  for (const value of [any(), commute, commute.toRule('JoinCommute')]) expect(await value).toBe(value);
});

test("a user's rule sees the bound plan, and the planner's context", () => {
  const seen = [];
  const spy = coppice.logicalFilter().thenApply(({ root, catalog, options, columns }) => {
    const [first, second] = [1, 2].map(() => columns.fresh('x', root.conjuncts[0].type));
    seen.push([
      root.input.kind,
      root.conjuncts[0].right.kind,
      catalog.table('emp').name,
      options.timeZone,
      first.id !== second.id,
    ]);
    return undefined;
  });
  oracle.plan('SELECT 1 FROM emp, dept WHERE pay = 1 + 2', { rules: [spy.toRule('Spy')] });
  expect(seen).toEqual([['Join', 'call', 'emp', 'UTC', true]]);
});

test('only rewrites run', () => {
  const order = (options) => findAll(oracle.plan(THREE_TABLES, options).plan, 'Scan').map((scan) => scan.table.name);
  expect(order({ rules: [commute.toRule('JoinCommute', { promise: 'explore' })] })).toEqual(order({}));
});

test('a batch that runs once may hold a rule that always fires', async () => {
  const rules = [{ name: 'Swap', rules: [commute.toRule('JoinCommute')], order: 'top-down', repeat: 'once' }];
  const { plan } = await oracle.expectSame(THREE_TABLES, { rules });
  expect(findAll(plan, 'Scan').map((scan) => scan.table.name)).toEqual(['dept', 'emp', 'sale']);
});

test('a batch visits parents or children first', () => {
  const visited = (order) => {
    const kinds = [];
    const spy = any().thenApply(({ root }) => void kinds.push(root.kind));
    oracle.plan('SELECT id FROM emp', { rules: [{ name: 'Spy', rules: [spy.toRule('Spy')], order, repeat: 'once' }] });
    return kinds;
  };
  expect(visited('top-down')).toEqual(['Result', 'Project', 'Scan']);
  expect(visited('bottom-up')).toEqual(['Scan', 'Project', 'Result']);
});

test('rules that do not converge are named', () => {
  const flipping = errorOf(() => oracle.plan(THREE_TABLES, { rules: [commute.toRule('JoinCommute')] }));
  expect([flipping.code, flipping.message]).toEqual([
    'limit',
    expect.stringContaining('The batch "User rules" does not converge. Still firing: JoinCommute.'),
  ]);
  const growing = logicalScan().thenApply(({ root }) => filter([not(isNull(root.columns[0].column))], root));
  expect(errorOf(() => oracle.plan('FROM emp', { rules: [growing.toRule('Grow')] })).message).toContain(
    'Still firing: Grow',
  );
});

test('a rule that loses a column is named', () => {
  const broken = logicalJoin().thenApply(({ root }) => root.left);
  expect(errorOf(() => oracle.plan(THREE_TABLES, { rules: [broken.toRule('DropRight')] })).message).toMatch(
    /DropRight.*no longer produced/,
  );
});

test('each step can be recorded', () => {
  const steps = [];
  oracle.plan('SELECT id FROM emp WHERE pay > 1 + 1', { onStep: (step) => steps.push(step) });
  const { batch, before, after } = steps.find(({ rule }) => rule === 'FoldConstants');
  expect([batch, before.conjuncts[0].right.kind, after.conjuncts[0].right.value]).toEqual(['Simplify', 'call', 2n]);
});

test('a misspelt rule cannot be disabled', () => {
  expect(errorOf(() => oracle.plan('SELECT 1', { disabledRules: ['FoldConstant'] })).message).toContain(
    'Did you mean "FoldConstants"?',
  );
});
