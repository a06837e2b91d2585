// Runs queries through a session whose costs are random, so that any transformation may win, and compares with DuckDB.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { Random } from '../generator.js';
import { randomShape } from './queries.js';
import { randomSetup, writeTables } from './tables.js';

const QUERIES_PER_LAKE = 50;

/** An average may differ in its last digit. */
function textOf(types, rows) {
  const cell = (value, i) => (types[i] === 'DOUBLE' && value !== null ? Number(value).toPrecision(14) : String(value));
  return `${types} ${rows
    .map((row) => row.map(cell).join())
    .sort()
    .join(';')}`;
}

async function openLake(connect, seed) {
  const random = new Random(-1 - seed * 7919);
  const root = mkdtempSync(join(tmpdir(), 'coppice-fuzz-'));
  const instance = await DuckDBInstance.create(':memory:', { threads: '1', disable_database_invalidation: 'true' });
  const connection = await instance.connect();
  const setup = randomSetup(random);
  await connection.run(setup);
  const tables = await writeTables(random, connection, root);
  const lake = { seed, setup, connection, costs: random, fired: new Set() };
  // Costs this far apart let a plan of many operators beat one of few.
  const cost = () => 1.5 ** lake.costs.below(40);
  const options = { tables, cache: false, checkInvariants: true };
  lake.session = await connect({
    ...options,
    costModel: { join: cost, operator: cost },
    onStep: ({ batch, rule }) => batch === 'Transform' && lake.fired.add(rule),
  });
  await lake.session.analyze();
  lake.close = async () => {
    await lake.session.close();
    instance.closeSync();
    rmSync(root, { recursive: true });
  };
  return lake;
}

async function answerOf(connection, sql, isOptimized) {
  await connection.run(`SET enable_optimizer = ${isOptimized}`);
  const result = await connection.runAndReadAll(sql).catch(() => undefined);
  return result && textOf(result.columnTypes().map(String), result.getRowsJson());
}

/**
 * `fired` counts the queries in which each transformation was chosen. DuckDB is asked without its optimizer too, and
 * either answer is right. A query that fails there in either way may fail, and is not compared.
 */
export async function fuzzTransformations(connect, first, count) {
  const report = { compared: 0, failedInDuckDb: 0, fired: {}, faults: [] };
  let lake;
  for (let seed = first; seed < first + count; seed++) {
    const lakeSeed = Math.floor(seed / QUERIES_PER_LAKE);
    if (lake?.seed !== lakeSeed) {
      await lake?.close();
      lake = await openLake(connect, lakeSeed);
    }
    lake.costs = new Random(seed * 104_729);
    lake.fired.clear();
    const sql = randomShape(new Random(seed * 7919));
    const expected = [await answerOf(lake.connection, sql, true), await answerOf(lake.connection, sql, false)];
    if (expected.includes(undefined)) {
      report.failedInDuckDb++;
      continue;
    }
    const fault = await lake.session.query(sql).then(
      ({ columns, rows }) =>
        !expected.includes(
          textOf(
            columns.map(({ type }) => type),
            rows,
          ),
        ) && 'wrong rows or types',
      (error) => error.message,
    );
    report.compared++;
    for (const rule of lake.fired) report.fired[rule] = (report.fired[rule] ?? 0) + 1;
    if (!fault) continue;
    lake.costs = new Random(seed * 104_729);
    const emitted = await lake.session.plan(sql).then((query) => query.toSql(), String);
    report.faults.push({ seed, fault, fired: [...lake.fired], sql, emitted, setup: lake.setup });
  }
  await lake?.close();
  return report;
}
