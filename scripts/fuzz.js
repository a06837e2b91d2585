// npm run fuzz -- [--sessions [--s3] [--formats] | --views | --transformations | --lakes | --mutations] [--prepared] [--count N] [--seed FIRST]
// Compares random queries with DuckDB, or with --mutations plans damaged SQL. With --prepared, a session's queries are prepared.
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { functionNames } from '../dist/functions/registry.js';
import * as coppice from '../dist/index.js';
import { connect as connectPlainly } from '../dist/node/index.js';
import { BUILT_IN_RULES } from '../dist/planner/options.js';
import { compareWithDuckDb } from '../test/fuzz/differential.js';
import { compareOnLakes } from '../test/fuzz/lakes.js';
import { fuzzMutations } from '../test/fuzz/mutations.js';
import { preparing } from '../test/fuzz/prepared.js';
import { fuzzSessions } from '../test/fuzz/sessions/index.js';
import { fuzzTransformations } from '../test/fuzz/transformations/index.js';
import { fuzzViews } from '../test/fuzz/views/index.js';

const { values } = parseArgs({
  options: {
    sessions: { type: 'boolean' },
    s3: { type: 'boolean' },
    views: { type: 'boolean' },
    transformations: { type: 'boolean' },
    formats: { type: 'boolean' },
    lakes: { type: 'boolean' },
    mutations: { type: 'boolean' },
    prepared: { type: 'boolean' },
    count: { type: 'string', default: '2000' },
    seed: { type: 'string', default: '0' },
  },
});
const [first, count] = [Number(values.seed), Number(values.count)];
const ofPrepared = {};
const connect = values.prepared ? preparing(connectPlainly, ofPrepared) : connectPlainly;

/** The tests' writers of Iceberg and Delta tables are TypeScript, which Node.js does not load. */
async function loadTableFormats() {
  const outfile = 'node_modules/.cache/coppice/fuzzed-formats.mjs';
  const entryPoints = ['test/fuzz/sessions/formats/index.ts'];
  await build({ entryPoints, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  return (await import(`../${outfile}`)).TABLE_FORMATS;
}

async function run() {
  if (values.views) return fuzzViews(connect, first, count);
  if (values.transformations) return fuzzTransformations(connect, first, count);
  if (values.mutations) return fuzzMutations(coppice, functionNames(), first, count);
  if (values.sessions) {
    const kind = values.formats ? await loadTableFormats() : undefined;
    return fuzzSessions(connect, first, count, values.s3 ? 's3' : 'local', kind);
  }
  return values.lakes
    ? compareOnLakes(connect, first, count)
    : compareWithDuckDb(coppice, BUILT_IN_RULES, first, count);
}

const { faults, faultsOfDuckDb = [], ...counts } = await run();
const print = (fault) =>
  console.log(JSON.stringify(fault, (_, value) => (typeof value === 'bigint' ? `${value}n` : value)));
for (const fault of faults) print(fault);
for (const fault of faultsOfDuckDb) print({ inDuckDbOptimizer: true, ...fault });
print({ queries: count, ...counts, ...ofPrepared, faults: faults.length });
process.exitCode = faults.length === 0 ? 0 : 1;
