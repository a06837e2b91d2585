/**
 * Gives a DuckDB the user's functions. Each is a macro around a callback, so that DuckDB itself prints the arguments and
 * reads the result in the query's time zone, just as it prints rows:
 *
 *     CREATE MACRO next_day(x) AS "relay:next_day"("javascript:next_day"(x::DATE::VARCHAR))::DATE
 */
import { ANY, type DuckDBConnection, DuckDBDataChunk, DuckDBScalarFunction } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { CoppiceError, messageOf } from '../../common/errors.js';
import { quoteName, quoteText } from '../../common/names.js';
import { type Declaration, invoke } from '../../functions/declared.js';
import type { Row, RowValue } from '../../types/row.js';
import { mapScalars } from '../../types/scalars.js';
import type { SqlType } from '../../types/type.js';
import { whyNotRunnable } from '../declared-calls.js';
import { watchExit } from './exit-watchdog.js';
import { messageFor } from './function-failures.js';
import { checkedResult, Misfit } from './function-results.js';
import { printedTypeOf, rowsOf } from './values.js';
import { clientTypeOf, writeVector, writtenTypeOf } from './write-vectors.js';

/** They last as long as the instance, and all its connections see them. */
export async function defineFunctions(functions: readonly Declaration[], connection: DuckDBConnection): Promise<void> {
  for (const declared of functions) {
    const { name, parameters, returns } = declared;
    const list = parameters.map(parameterSql).join(', ');
    const body = `CAST(${defineBody(declared, connection)} AS ${returns.name})`;
    await connection.run(`CREATE MACRO ${quoteName(name)}(${list}) AS ${body}`);
  }
}

/** A typed parameter would refuse a literal such as '2023-04-01', but DuckDB cannot cast an untyped one to a UNION. */
function parameterSql(type: SqlType, index: number): string {
  return type.kind === 'UNION' ? `${parameterName(index)} ${type.name}` : parameterName(index);
}

/** It is unlike any column's name. */
function parameterName(index: number): string {
  return quoteName(`argument:${index + 1}`);
}

/** A planned query calls only the macros that run JavaScript. The others are for `verify` and `fallback`. */
function defineBody(declared: Declaration, connection: DuckDBConnection): string {
  const refusal = whyNotRunnable(declared, 'duckdb');
  if (refusal !== undefined) return `error(${quoteText(refusal)})`;
  const { name, parameters, targets } = declared;
  const args = parameters.map((type, index) => `CAST(${parameterName(index)} AS ${type.name})`);
  if (targets?.duckdb !== undefined) return `${targets.duckdb.split('.').map(quoteName).join('.')}(${args.join(', ')})`;
  watchExit();
  const [callback, relay] = [`javascript:${name}`, `relay:${name}`];
  register(callback, declared, connection);
  register(relay, relayFor(declared), connection);
  const printed = parameters.map((type, index) => `CAST(${args[index]} AS ${mapScalars(type, printedTypeOf).name})`);
  return `${quoteName(relay)}(${quoteName(callback)}(${printed.join(', ')}))`;
}

/**
 * A callback that gives its argument back. Node serves one callback up to 1,000 times in a row while DuckDB's threads
 * queue for it, and meanwhile no timer fires. Threads that alternate between two let the event loop turn after each chunk.
 */
function relayFor({ name, returns }: Declaration): Declaration {
  const written = writtenTypeOf(returns);
  return { name, parameters: [written], returns: written, evaluate: (result: unknown) => result };
}

function register(name: string, declared: Declaration, connection: DuckDBConnection): void {
  const fn = new DuckDBScalarFunction();
  try {
    fn.setName(name);
    for (let count = declared.parameters.length; count > 0; count--) fn.addParameter(ANY);
    fn.setReturnType(clientTypeOf(declared.returns));
    // Without it, DuckDB assumes that only a NULL argument gives NULL.
    fn.setSpecialHandling();
    if (declared.volatility === 'volatile') fn.setVolatile();
    duckdb.scalar_function_set_function(fn.scalar_function, (info, input, output) => {
      try {
        const results = rowsOf(new DuckDBDataChunk(input)).map((args) => resultOf(declared, args));
        writeVector(output, declared.returns, results);
      } catch (error) {
        duckdb.scalar_function_set_error(info, messageFor(failureOf(declared, error)));
      }
    });
    connection.registerScalarFunction(fn);
  } finally {
    fn.destroySync();
  }
}

function resultOf(declared: Declaration, args: Row): RowValue {
  if (declared.nulls !== 'call' && args.includes(null)) return null;
  return checkedResult(invoke(declared, args), declared.returns);
}

function failureOf({ name }: Declaration, error: unknown): CoppiceError {
  return error instanceof Misfit
    ? new CoppiceError('engine', `The function ${name} ${error.message}`)
    : new CoppiceError('engine', `The function ${name} failed: ${messageOf(error)}`, { cause: error });
}
