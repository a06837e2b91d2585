import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { Estimator } from '../../src/cost/estimate/estimator.js';
import { Memo } from '../../src/cost/memo.js';
import { SEARCH_RULE_NAMES } from '../../src/cost/optimizer.js';
import { swapSides } from '../../src/cost/rules.js';
import * as coppice from '../../src/index.js';
import { findAll } from '../../src/plan/traverse.js';
import { randomCostModel } from '../fuzz/differential.js';
import { Random } from '../fuzz/generator.js';
import { openOracle } from '../support/oracle.js';

const { any, filter, innerLogicalJoin, logicalFilter, logicalJoin, logicalScan, Planner } = coppice;
const oracle = await openOracle(readFileSync(new URL('../support/schema.sql', import.meta.url), 'utf8'));
afterAll(oracle.close);

const THREE_TABLES = 'SELECT name, city, qty FROM emp JOIN dept ON dept = dept.id JOIN sale ON emp = emp.id';

describe('the memo', () => {
  const { plan } = oracle.plan(THREE_TABLES, { disabledRules: SEARCH_RULE_NAMES });
  const [upper, lower] = findAll(plan, 'Join');
  const newMemo = () => new Memo(new Estimator(plan, () => undefined));

  test('holds an expression once', () => {
    const memo = newMemo();
    const group = memo.groupOf(lower);
    memo.addEquivalent(swapSides(lower), group);
    memo.addEquivalent(swapSides(swapSides(lower)), group);
    expect(group.members).toHaveLength(2);
    expect(memo.groupOf({ ...lower })).toBe(group);
  });

  test('merges the parents of merged groups', () => {
    const memo = newMemo();
    const other = { ...upper, left: swapSides(lower) };
    expect(memo.groupOf(other)).not.toBe(memo.groupOf(upper));
    memo.addEquivalent(other.left, memo.groupOf(lower));
    expect(memo.groupOf(other)).toBe(memo.groupOf(upper));
  });
});

describe('whichever plan wins under random costs gives the same rows', () => {
  test.each([
    ['JoinCommute JoinAssociate', THREE_TABLES],
    [
      'SemiJoinBelowJoin',
      'SELECT name FROM emp JOIN dept ON dept = dept.id WHERE NOT EXISTS (FROM sale WHERE emp = emp.id)',
    ],
    ['SemiJoinAboveJoin', 'SELECT name FROM (FROM emp SEMI JOIN sale ON emp = id) e JOIN dept ON dept = dept.id'],
    ['ShuffleAndBuildLeft', 'SELECT name, qty FROM emp FULL JOIN sale ON emp = id'],
    ['BroadcastAndBuildLeft', 'SELECT name, qty FROM emp RIGHT JOIN sale ON emp = id'],
    [
      'EnumerateJoins',
      `SELECT e.id, d.id, s.qty, p.code FROM emp e LEFT JOIN dept d ON e.dept = d.id JOIN sale s ON s.emp = e.id
       LEFT JOIN post p ON p.id = coalesce(d.id, 1) % 9 ANTI JOIN nothing ON a = s.qty SEMI JOIN emp f ON f.pay = e.pay`,
    ],
  ])('%s: %s', async (rules, sql) => {
    const [fired, plans] = [new Set(), new Set()];
    for (let seed = 0; seed < 12; seed++) {
      const options = { costModel: randomCostModel(new Random(seed)), onStep: (step) => fired.add(step.rule) };
      plans.add((await oracle.expectSame(sql, options)).toSql());
    }
    expect([...fired]).toEqual(expect.arrayContaining(rules.split(' ')));
    expect(plans.size).toBeGreaterThan(1);
  });
});

describe('with statistics', () => {
  const sized = (statistics, options = {}) => new Planner(oracle.catalog.withStatistics(statistics), options);

  test('the smaller side is built, and a tiny one is broadcast', () => {
    const joinWith = (emps, sales) => {
      const planner = sized({ emp: { rowCount: emps }, sale: { rowCount: sales } });
      const [{ right, distribution }] = findAll(planner.plan('FROM emp JOIN sale ON emp = id').plan, 'Join');
      return [findAll(right, 'Scan')[0].table.name, distribution];
    };
    expect(joinWith(10, 1e6)).toEqual(['emp', 'broadcast']);
    expect(joinWith(1e6, 5e5)).toEqual(['sale', 'shuffle']);
  });

  test('a correlated aggregate is computed only for the few keys that are asked for', async () => {
    const sql = "SELECT id FROM emp e WHERE name = 'Ann' AND pay < (SELECT avg(qty) FROM sale WHERE emp = e.id)";
    const fired = [];
    const statistics = {
      emp: { rowCount: 1e5, columns: { name: { distinct: 1e4 } } },
      sale: { rowCount: 1e7, columns: { emp: { distinct: 1e5 } } },
    };
    const query = sized(statistics, { onStep: (step) => fired.push(step.rule) }).plan(sql);
    expect(fired).toContain('ReduceAggregateInput');
    expect(await oracle.run(query.toSql())).toEqual(await oracle.run(sql));
  });
});

describe("a user's rule", () => {
  const liftFilter = innerLogicalJoin(logicalFilter(logicalScan()), any())
    .thenApply(({ root }) => filter(root.left.conjuncts, { ...root, left: root.left.input }))
    .toRule('LiftFilter', { promise: 'explore' });
  // The filter is on the right as written, so the pattern matches only a member that JoinCommute added.
  const sql = "SELECT name FROM emp JOIN dept ON dept = dept.id WHERE city = 'Oslo'";
  const filtersAboveJoin = ({ plan }) => findAll(plan, 'Filter').some(({ input }) => input.kind === 'Join');

  test('explores, and wins only where it is cheaper', async () => {
    const costModel = {
      join: () => 0,
      operator: ({ kind, input }, rows) => (kind === 'Filter' && input.kind === 'Scan' ? 1e9 : rows),
    };
    expect(filtersAboveJoin(await oracle.expectSame(sql, { rules: [liftFilter] }))).toBe(false);
    expect(filtersAboveJoin(await oracle.expectSame(sql, { rules: [liftFilter], costModel }))).toBe(true);
  });

  test('implements', async () => {
    const broadcast = logicalJoin()
      .thenApply(({ root }) => ({ ...root, distribution: 'broadcast' }))
      .toRule('AlwaysBroadcast', { promise: 'implement' });
    const disabledRules = SEARCH_RULE_NAMES.filter((name) => name.includes('AndBuild'));
    const query = await oracle.expectSame(THREE_TABLES, { rules: [broadcast], disabledRules });
    expect(findAll(query.plan, 'Join').map((join) => join.distribution)).toEqual(['broadcast', 'broadcast']);
  });

  test('that never runs out of alternatives is cut short', async () => {
    const endless = logicalFilter()
      .thenApply(({ root }) => ({
        ...root,
        input: { kind: 'Limit', offset: 0n, count: BigInt(1e6 + count++), input: root.input },
      }))
      .toRule('Endless', { promise: 'explore' });
    let count = 0;
    await oracle.expectSame('SELECT id FROM emp WHERE pay > 3', { rules: [endless] });
    expect(count).toBeGreaterThan(100);
  });
});
