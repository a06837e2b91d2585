import { expect, onTestFinished, test } from 'vitest';
import { TRANSFORMATION_NAMES } from '../../src/cost/transform/driver.js';
import { functionNames } from '../../src/functions/registry.js';
import * as coppice from '../../src/index.js';
import { connect } from '../../src/node/index.js';
import { BUILT_IN_RULES } from '../../src/planner/options.js';
import { compareWithDuckDb } from './differential.js';
import { compareOnLakes } from './lakes.js';
import { fuzzMutations } from './mutations.js';
import { preparing } from './prepared.js';
import { openDuckDb } from './sessions/answers.js';
import { TABLE_FORMATS } from './sessions/formats/index.js';
import { fuzzSessions } from './sessions/index.js';
import { failedOnVisibleRow } from './sessions/properties.js';
import { fuzzTransformations } from './transformations/index.js';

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

test("every transformation is reached, and keeps DuckDB's rows", async () => {
  const { fired, faults } = await fuzzTransformations(connect, 0, 1000);
  expect(faults).toEqual([]);
  expect(Object.keys(fired).sort()).toEqual([...TRANSFORMATION_NAMES].sort());
});

test('random queries through a session hold on every type, layout and option', async () => {
  const { held, drawn, faults } = await fuzzSessions(connect, 0, 600);
  expect(faults).toEqual([]);
  expect(Math.min(held.sameAsDuckDb / 7, held.partitioned, held.hiddenRows / 2)).toBeGreaterThan(40);
  const layouts = ['file', 'flat', 'hive', 'dateFolders', 'locations', 'strayRootFile', 'mixedDepths', 'damagedFile'];
  const clutter = ['oddNames', 'underscoreFolders', 'stagingFolders', 'otherFiles'];
  const columns = ['comesAndGoes', 'widens', 'drifts', 'filename', 'declared', 'lazy'];
  expect(Object.keys(drawn)).toEqual(expect.arrayContaining([...layouts, ...clutter, ...columns]));
});

test.each([
  ['over lakes', compareOnLakes],
  ['with transformations', fuzzTransformations],
  ['on every type', fuzzSessions],
])("prepared queries %s give DuckDB's rows, after runs with other values", async (_, fuzz) => {
  const counts = { prepared: 0 };
  expect((await fuzz(preparing(connect, counts), 2000, 100)).faults).toEqual([]);
  expect(counts.prepared).toBeGreaterThan(50);
});

test.each([125190, 139704])("a stream outlasts an error of DuckDB's optimizer in its first chunk: %i", async (seed) => {
  const { held, faults } = await fuzzSessions(connect, seed, 1);
  expect(faults).toEqual([]);
  expect(held).toEqual({ sameAsDuckDb: 1 });
});

test('random queries hold on S3, with short pages, small caches and requests that fail', async () => {
  const { held, faults } = await fuzzSessions(connect, 1000, 200, 's3');
  expect(faults).toEqual([]);
  expect(held.sameAsDuckDb + held.partitioned + held.hiddenRows).toBeGreaterThan(150);
});

test('they also hold on Iceberg and Delta tables, with deleted rows and changed columns', async () => {
  const { held, drawn, faults } = await fuzzSessions(connect, 100, 200, 'local', TABLE_FORMATS);
  expect(faults).toEqual([]);
  expect(held.sameAsDuckDb + held.partitioned + held.hiddenRows).toBeGreaterThan(150);
  const deletes = ['positionDeletes', 'equalityDeletes', 'icebergVectors', 'deltaVectors', 'removedFiles'];
  expect(Object.keys(drawn)).toEqual(expect.arrayContaining([...deletes, 'renamed', 'added', 'widened']));
});

test('each property of a session catches a fault', async () => {
  const dropNullTests = coppice
    .logicalFilter()
    .when(({ conjuncts }) => conjuncts.some(({ kind }) => kind === 'isNull'))
    .thenApply(({ root }) => root.input)
    .toRule('Wrong');
  const faulty = (options) => connect({ ...options, rules: [dropNullTests], rowFilters: undefined });
  const { faults } = await fuzzSessions(faulty, 0, 100);
  expect(new Set(faults.map(({ property }) => property))).toEqual(
    new Set(['sameAsDuckDb', 'partitioned', 'hiddenRows']),
  );
});

test('an error is excused only if a visible value gives the very same', async () => {
  const table = { files: [{ rowGroups: [[{ tenant: 'a', code: 'x' }], [{ tenant: 'b', code: 'secret' }]] }] };
  const calls = [{ table, column: { name: 'code', type: 'VARCHAR' }, sql: 'code::INTEGER' }];
  const duckDb = await openDuckDb('UTC');
  onTestFinished(duckDb.close);
  const isExcused = (value, combinesTables) =>
    failedOnVisibleRow(
      duckDb,
      { calls, combinesTables },
      { error: `Conversion Error: Could not convert string '${value}' to INT32 when casting from source column n1` },
      ({ tenant }) => tenant === 'a',
    );
  expect(await isExcused('x', true)).toBe(true);
  expect(await isExcused('secret', true)).toBe(false);
  expect(await isExcused('x', false)).toBe(false);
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
