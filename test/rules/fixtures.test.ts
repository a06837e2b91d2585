import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { SEARCH_RULE_NAMES } from '../../src/cost/optimizer.js';
import { OPTIONAL_RULES } from '../../src/rules/pipeline.js';
import { openOracle } from '../support/oracle.js';
import { readFixtures, rulesWithoutFixture, testFixtures } from '../support/rule-fixtures.js';

const oracle = await openOracle(readFileSync(new URL('../support/schema.sql', import.meta.url), 'utf8'));
afterAll(oracle.close);

const files = readFixtures(new URL('fixtures/', import.meta.url));
// The search is left out of the record, so that a change of costs does not rewrite it.
testFixtures(files, oracle, { rules: [...OPTIONAL_RULES], unrecorded: SEARCH_RULE_NAMES });

test('every rule has a fixture', () => {
  // These need partitions or row filters, and are tested with those.
  expect(rulesWithoutFixture(files, [...OPTIONAL_RULES])).toEqual([
    'PushFilterBelowBarrier',
    'AddPruningHints',
    'PrunePartitions',
  ]);
});
