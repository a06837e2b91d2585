// Selective queries over daily folders: Coppice on Spark, against the same SQL on the same Spark alone.
// It starts a server of its own, unless COPPICE_SPARK names one.
import { deepStrictEqual } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { create, toBinary } from '@bufbuild/protobuf';
import { jobOf } from '../dist/engines/engine.js';
import { SparkClient } from '../dist/engines/spark/client.js';
import { parseConnectionString } from '../dist/engines/spark/connection-string.js';
import { RelationSchema } from '../dist/engines/spark/generated/connect_pb.js';
import { ClusterPaths } from '../dist/engines/spark/paths.js';
import { rowsOf } from '../dist/engines/spark/values.js';
import { relationFor } from '../dist/engines/spark/views.js';
import { connect } from '../dist/node/index.js';
import { BIGINT } from '../dist/types/type.js';
import { startSpark } from '../scripts/spark-server.js';
import { geomean, milliseconds, openDuckDb, race, times } from './support.js';

const FILES = Number(process.argv[2] ?? 1000);
const ROWS_PER_FILE = 1000;
const ROUNDS = 3;
const WARM_UP_ROUNDS = 15;
const day = (round) => `2001-0${round + 1}-15`;
const totalWhere = (condition) => `SELECT sum(cents) FROM events WHERE ${condition}`;
const SELECTIVE = {
  'partition key': (round) => totalWhere(`dt = DATE '${day(round)}'`),
  'function of a column': (round) => totalWhere(`date(ts) = DATE '${day(round)}'`),
  'range of a column': (round) => totalWhere(`id BETWEEN ${round * 5000} AND ${round * 5000 + 2500}`),
  'scalar subquery': (round) => totalWhere(`dt = (SELECT max(day) FROM calendar WHERE campaign = ${round})`),
  join: (round) => `SELECT sum(cents) FROM events JOIN calendar ON dt = day WHERE campaign = ${round}`,
  'top rows': (round) => `SELECT id FROM events ORDER BY ts DESC LIMIT ${round + 10}`,
};
const fullScan = (round) => totalWhere(`cents % 10 = ${round}`);

const root = mkdtempSync(join(tmpdir(), 'coppice-bench-'));
process.on('exit', () => rmSync(root, { recursive: true }));
const tables = { events: join(root, 'events'), calendar: join(root, 'calendar.parquet') };
const db = await openDuckDb(`
  COPY (SELECT i AS id, TIMESTAMP '2001-01-01' + to_milliseconds(i * ${86_400_000 / ROWS_PER_FILE}) AS ts, ts::DATE AS dt, (hash(i) % 9999)::INT AS cents
        FROM range(${FILES * ROWS_PER_FILE}) r(i)) TO '${tables.events}' (FORMAT parquet, PARTITION_BY dt);
  COPY (SELECT DATE '2001-01-01' + i::INT AS day, i % 500 AS campaign FROM range(1000) r(i)) TO '${tables.calendar}'`);
db.close();

const server = process.env.COPPICE_SPARK ? { url: process.env.COPPICE_SPARK } : await startSpark();
const session = await connect({ tables, engine: server.url, cache: false });
// A job with a task for each folder would list the lake many times slower.
const alone = new SparkClient(parseConnectionString(server.url), {
  'spark.sql.session.timeZone': 'UTC',
  'spark.sql.sources.parallelPartitionDiscovery.threshold': String(FILES + 1),
});

async function runAlone(query) {
  const rows = [];
  for await (const { responseType } of alone.execute({ relType: { case: 'sql', value: { query } } })) {
    if (responseType.case === 'arrowBatch' && query.startsWith('SELECT'))
      rows.push(...rowsOf(responseType.value.data, [BIGINT]));
  }
  return rows;
}

/** A view keeps its list of files, so it misses those that are added until it is made again. */
async function listAlone() {
  for (const [name, path] of Object.entries(tables))
    await runAlone(`CREATE OR REPLACE TEMPORARY VIEW ${name} USING parquet OPTIONS (path '${path}')`);
}

await listAlone();
// The JVM compiles a path only once it has run for a while.
for (let round = 0; round < WARM_UP_ROUNDS; round++) {
  const sql = SELECTIVE['partition key'](round % 9);
  await Promise.all([session.query(sql), runAlone(sql)]);
}
const results = {};
for (const [name, shape] of Object.entries({ ...SELECTIVE, 'full scan': fullScan })) {
  deepStrictEqual((await session.query(shape(ROUNDS))).rows, await runAlone(shape(ROUNDS)));
  const [listing, listed, ours] = await race(
    ROUNDS,
    listAlone,
    (round) => runAlone(shape(round)),
    (round) => session.query(shape(round)),
  );
  results[name] = { listed, fresh: listing + listed, ours };
}
const mean = (side) => geomean(Object.keys(SELECTIVE).map((name) => results[name][side]));
results['geomean of the selective'] = { listed: mean('listed'), fresh: mean('fresh'), ours: mean('ours') };

console.log(`${FILES} files. Spark's time over Coppice's, when Spark lists the files for each query, or only once:`);
const row = ({ listed, fresh, ours }) => ({
  'Coppice, ms': Math.round(ours),
  'each query': times(fresh / ours),
  once: times(listed / ours),
});
console.table(Object.fromEntries(Object.entries(results).map(([name, result]) => [name, row(result)])));

const { plan } = await session.plan(fullScan(0));
let request;
const building = await milliseconds(
  () =>
    (request = toBinary(RelationSchema, create(RelationSchema, relationFor(jobOf(plan), new ClusterPaths(), 'UTC')))),
);
console.log(
  `For each kept file, the request has ${Math.round(request.length / FILES)} bytes and takes ${Math.round((building / FILES) * 1000)} µs to build.`,
);

await Promise.all([session.close(), alone.close()]);
await server.stop?.();
