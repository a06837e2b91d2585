import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from 'vitest';
import { Catalog, Planner } from '../../src/index.js';

/** A plain DuckDB and a catalog, both made from the same statements. */
export async function openOracle(setup = '', statistics = undefined) {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  await connection.run(`SET TimeZone = 'UTC'; ${setup}`);
  const declared = Catalog.fromDdl(setup.replace(/^\s*INSERT [^;]*;/gm, ''));
  const catalog = statistics ? declared.withStatistics(statistics) : declared;

  async function run(sql) {
    const result = await connection.runAndReadAll(sql);
    return { names: result.columnNames(), types: result.columnTypes().map(String), rows: result.getRowsJson() };
  }

  function plan(sql, { params = undefined, ...options } = {}) {
    return new Planner(catalog, { checkInvariants: true, ...options }).plan(sql, { params });
  }

  /** Runs the query as written and as emitted, and expects the same rows and types. Returns the planned query. */
  async function expectSame(sql, { reference = sql, ...options } = {}) {
    const query = plan(sql, options);
    const [expected, actual] = [await run(reference), await run(query.toSql())];
    const isOrdered = /ORDER BY [^()]*$/.test(sql);
    expect(isOrdered ? actual.rows : sorted(actual.rows), query.toSql()).toEqual(
      isOrdered ? expected.rows : sorted(expected.rows),
    );
    if (reference === sql) expect(actual.types).toEqual(expected.types);
    // DuckDB's client library reports JSON as VARCHAR.
    expect(query.columns.map(({ type }) => type.replaceAll('JSON', 'VARCHAR'))).toEqual(actual.types);
    for (const [i, { nullable }] of query.columns.entries()) {
      if (!nullable) expect(actual.rows.map((row) => row[i])).not.toContain(null);
    }
    return query;
  }

  return { catalog, declared, run, plan, expectSame, close: () => instance.closeSync() };
}

export function sorted(rows) {
  return rows.map((row) => JSON.stringify(row)).sort();
}

/** The error that a function throws. */
export function errorOf(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error('expected an error');
}
