// The tables have a few rows, and statistics that claim millions. So the default costs choose as they would on large ones.
import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { TRANSFORMATION_NAMES } from '../../src/cost/transform/driver.js';
import { Planner } from '../../src/index.js';
import { toSubstrait } from '../../src/substrait/index.js';
import { openOracle } from '../support/oracle.js';
import { readFixtures, rulesWithoutFixture, testFixtures } from '../support/rule-fixtures.js';

const sized = (rowCount, counts) => ({
  rowCount,
  columns: Object.fromEntries(Object.entries(counts).map(([name, distinct]) => [name, { distinct }])),
});
const STATISTICS = {
  sale: sized(1e7, { emp: 1000, qty: 5, day: 700, weight: 1e5 }),
  post: sized(1e7, { id: 1e7, tags: 100, code: 1e6 }),
  emp: sized(1000, { id: 1000, dept: 10, pay: 900, name: 1000 }),
  dept: sized(10, { id: 10, city: 5, budget: 10 }),
  nothing: { rowCount: 1e7 },
};

const schema = readFileSync(new URL('../support/schema.sql', import.meta.url), 'utf8');
const oracle = await openOracle(schema, STATISTICS);
afterAll(oracle.close);

const files = readFixtures(new URL('fixtures/', import.meta.url));
testFixtures(files, oracle, { rules: TRANSFORMATION_NAMES });

const fixtures = files.flatMap((file) => file.fixtures).filter(({ fires }) => fires.length > 0);

test('every transformation has a fixture in which it fires, and one in which it does not', () => {
  expect(rulesWithoutFixture(files, TRANSFORMATION_NAMES)).toEqual([]);
  const declined = files.flatMap((file) => file.fixtures).flatMap(({ not }) => not);
  expect(TRANSFORMATION_NAMES.filter((name) => !declined.includes(name))).toEqual([]);
});

test('without statistics, a query stays as it is', () => {
  const fired = [];
  const planner = new Planner(oracle.declared, { onStep: ({ rule }) => fired.push(rule) });
  for (const { sql } of fixtures) planner.plan(sql);
  expect(fired.filter((rule) => TRANSFORMATION_NAMES.includes(rule))).toEqual([]);
});

test.each(fixtures)('it still goes to Spark and Substrait: $title', ({ sql }) => {
  const targetsOf = (query) => ({
    substrait: toSubstrait(
      query.plan,
      query.columns.map(({ name }) => name),
    ).ok,
    spark: query.toSql('spark').length > 0,
  });
  const before = targetsOf(oracle.plan(sql, { disabledRules: TRANSFORMATION_NAMES }));
  expect(targetsOf(oracle.plan(sql))).toMatchObject(before.substrait ? before : { spark: true });
});
