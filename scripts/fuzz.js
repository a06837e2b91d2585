// npm run fuzz -- [--lakes | --mutations] [--count N] [--seed FIRST]
// Compares random queries with DuckDB, or with --mutations plans damaged SQL.
import { parseArgs } from 'node:util';
import { functionNames } from '../dist/functions/registry.js';
import * as coppice from '../dist/index.js';
import { connect } from '../dist/node/index.js';
import { BUILT_IN_RULES } from '../dist/planner/options.js';
import { compareWithDuckDb } from '../test/fuzz/differential.js';
import { compareOnLakes } from '../test/fuzz/lakes.js';
import { fuzzMutations } from '../test/fuzz/mutations.js';

const { values } = parseArgs({
  options: {
    lakes: { type: 'boolean' },
    mutations: { type: 'boolean' },
    count: { type: 'string', default: '2000' },
    seed: { type: 'string', default: '0' },
  },
});
const [first, count] = [Number(values.seed), Number(values.count)];

function run() {
  if (values.mutations) return fuzzMutations(coppice, functionNames(), first, count);
  return values.lakes
    ? compareOnLakes(connect, first, count)
    : compareWithDuckDb(coppice, BUILT_IN_RULES, first, count);
}

const { compared, planned, faults, faultsOfDuckDb = [] } = await run();
for (const fault of faults) console.log(JSON.stringify(fault));
for (const fault of faultsOfDuckDb) console.log(JSON.stringify({ inDuckDbOptimizer: true, ...fault }));
console.log(
  values.mutations
    ? `${planned} of ${count} planned, and the rest refused: ${faults.length} faults`
    : `${compared} of ${count} compared: ${faults.length} faults, and ${faultsOfDuckDb.length} in DuckDB's own optimizer`,
);
process.exitCode = faults.length === 0 ? 0 : 1;
