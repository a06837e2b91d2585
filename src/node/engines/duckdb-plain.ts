/** Runs a user's own text on a DuckDB that lasts for that one statement, so that nothing it sets or creates stays. */
import { type DuckDBConnection, type DuckDBValue, listValue, structValue, timestampTZValue } from '@duckdb/node-api';
import type { Parameter, Parameters } from '../../bind/literal.js';
import { zip } from '../../common/collections.js';
import { quoteText } from '../../common/names.js';
import { Catalog } from '../../planner/catalog.js';
import { Planner } from '../../planner/planner.js';
import type { ColumnDescription } from '../../planner/query.js';
import { throwIfCancelled } from '../cancellation.js';
import type { Row } from '../result.js';
import { DuckDbEngine, type DuckDbOptions } from './duckdb.js';

interface PlainStatement {
  /** CREATE statements, in any order. One that DuckDB does not take is left out. */
  readonly definitions: readonly string[];
  readonly sql: string;
  readonly params?: Parameters;
}

export interface PlainAnswer {
  readonly columns: readonly ColumnDescription[];
  readonly rows: Row[];
}

const ANSWER = 'coppice_answer';

export async function runPlainly(
  statement: PlainStatement,
  options: DuckDbOptions,
  signal: AbortSignal,
): Promise<PlainAnswer> {
  const engine = await DuckDbEngine.open({ ...options, pinJoinOrder: false });
  try {
    const { columns, ddl } = await engine.withConnection(signal, async (connection) => {
      await define(statement.definitions, connection);
      throwIfCancelled(signal);
      return storeAnswer(statement, connection);
    });
    // Read back by a planned query, the values are printed as those of any other result.
    return { columns, rows: await engine.run(new Planner(Catalog.fromDdl(ddl)).plan(`FROM ${ANSWER}`), signal) };
  } finally {
    engine.close();
  }
}

/** A view may use one that comes later, so those that fail are tried again for as long as any succeeds. */
async function define(definitions: readonly string[], connection: DuckDBConnection): Promise<void> {
  await connection.run(await searchPathSql(connection));
  const failed: string[] = [];
  for (const definition of definitions) await connection.run(definition).catch(() => failed.push(definition));
  if (failed.length < definitions.length) await define(failed, connection);
}

async function storeAnswer(
  { sql, params = [] }: PlainStatement,
  connection: DuckDBConnection,
): Promise<{ columns: ColumnDescription[]; ddl: string }> {
  const result = await connection.run(sql, valuesFor(sql, params));
  try {
    const types = result.columnTypes().map((type) => type.alias ?? String(type));
    const ddl = `CREATE TABLE memory.main.${ANSWER} (${types.map((type, index) => `c${index} ${type}`).join(', ')})`;
    await connection.run(ddl);
    const appender = await connection.createAppender(ANSWER, 'main', 'memory');
    for (let index = 0; index < result.chunkCount; index++) appender.appendDataChunk(result.getChunk(index));
    appender.closeSync();
    return { columns: zip(result.columnNames(), types).map(([name, type]) => ({ name, type, nullable: true })), ddl };
  } finally {
    result.closeSync();
  }
}

/** A bare name finds a table in any schema, as it does in a planned query. */
async function searchPathSql(connection: DuckDBConnection): Promise<string> {
  const schemas = await connection.runAndReadAll(`
    SELECT string_agg(format('"{}"."{}"', replace(database_name, '"', '""'), replace(schema_name, '"', '""')), ','
                      ORDER BY schema_name <> 'main', database_name <> 'memory')
    FROM duckdb_schemas() WHERE database_name NOT IN ('system', 'temp')`);
  return `SET search_path = ${quoteText(String(schemas.value(0, 0)))}`;
}

/** DuckDB refuses a value for a name that the text lacks. */
function valuesFor(sql: string, params: Parameters): Record<string, DuckDBValue> | undefined {
  const used = Array.isArray(params)
    ? params.map((value: Parameter, index) => [String(index + 1), value] as const)
    : Object.entries(params).filter(([name]) =>
        sql
          .toLowerCase()
          .match(/(?<=\$)\w+/g)
          ?.includes(name.toLowerCase()),
      );
  return used.length === 0 ? undefined : Object.fromEntries(used.map(([name, value]) => [name, toDuckDb(value)]));
}

function toDuckDb(value: Parameter): DuckDBValue {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date) return timestampTZValue(BigInt(value.getTime()) * 1000n);
  const members = Object.entries(value).map(([name, member]) => [name, toDuckDb(member)] as const);
  return Array.isArray(value) ? listValue(members.map(([, item]) => item)) : structValue(Object.fromEntries(members));
}
