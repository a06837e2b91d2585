import { expect, test } from 'vitest';
import { functionNames } from '../../src/functions/registry.js';
import * as coppice from '../../src/index.js';
import { connect } from '../../src/node/index.js';
import { BUILT_IN_RULES } from '../../src/planner/options.js';
import { compareWithDuckDb } from './differential.js';
import { compareOnLakes } from './lakes.js';
import { fuzzMutations } from './mutations.js';

test("random queries give DuckDB's rows, also with random rules disabled", async () => {
  const { compared, faults, faultsOfDuckDb } = await compareWithDuckDb(coppice, BUILT_IN_RULES, 0, 400);
  expect([...faults, ...faultsOfDuckDb]).toEqual([]);
  expect(compared).toBeGreaterThan(390);
});

test("random queries over lakes give DuckDB's rows", async () => {
  const { compared, faults } = await compareOnLakes(connect, 0, 150);
  expect(faults).toEqual([]);
  expect(compared).toBeGreaterThan(140);
});

test('damaged SQL and DDL give a plan or a clear error', () => {
  const { planned, faults } = fuzzMutations(coppice, functionNames(), 0, 5000);
  expect(faults).toEqual([]);
  expect(planned).toBeGreaterThan(500);
});

test('the mutations catch a crash', () => {
  const crash = coppice
    .logicalSort()
    .thenApply(({ root }) => root.keys[9].expr)
    .toRule('Crash');
  class Planner extends coppice.Planner {
    constructor(catalog, options) {
      super(catalog, { ...options, rules: [crash] });
    }
  }
  expect(fuzzMutations({ ...coppice, Planner }, functionNames(), 0, 500).faults).not.toEqual([]);
});

test('the comparison catches a wrong rule', async () => {
  const wrong = coppice
    .leftLogicalJoin()
    .thenApply(({ root }) => ({ ...root, type: 'inner' }))
    .toRule('Wrong');
  class Planner extends coppice.Planner {
    constructor(catalog, options) {
      super(catalog, { ...options, rules: [wrong] });
    }
  }
  const { faults } = await compareWithDuckDb({ ...coppice, Planner }, [], 0, 100);
  expect(faults.map(({ fault }) => fault)).toContain('wrong rows');
});
