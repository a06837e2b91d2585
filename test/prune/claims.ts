/** Runs an expression on sample rows in DuckDB, and lists where the planner's claims about it are wrong. */
import { literal } from '../../src/expr/build.js';
import { evaluate } from '../../src/expr/evaluate.js';
import type { Column, Expr } from '../../src/expr/expr.js';
import { isNeverNull, mayFail } from '../../src/expr/properties.js';
import { substitute } from '../../src/expr/traverse.js';
import { Compiler } from '../../src/prune/compile.js';
import { Slots } from '../../src/prune/slots.js';
import { inDomain, isOrdered } from '../../src/types/domain.js';
import { isDatelike } from '../../src/types/type.js';
import { FAILS, isScalar, type Value } from '../../src/types/value.js';
import { allValues, contains, ONLY_NULL, withNull } from '../../src/types/value-set.js';
import { type Oracle, sqlOf, valueOf } from './oracle.js';
import type { Random } from './random.js';
import { rangeAround } from './samples.js';

/** A value of a type that the planner does not hold, such as a list, has only its SQL. */
export interface Sample {
  readonly sql: string;
  readonly value: Value | undefined;
}

export interface Trial {
  readonly expr: Expr;
  readonly sql: string;
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly Sample[])[];
  readonly timeZone: string;
}

type Result = Value | typeof FAILS;
const BOXES_PER_ROW = 6;
const MAX_LONE_ROWS = 8;

export async function falseClaims(trial: Trial, duckdb: Oracle, random: Random): Promise<string[]> {
  const { expr, columns, rows, timeZone } = trial;
  const results = (await run(trial, duckdb)) ?? [];
  const slots = new Slots();
  for (const column of columns) slots.termOf(column);
  const term = new Compiler(slots, timeZone).term(expr);

  return results.flatMap((result, index) => {
    const row = rows[index] ?? [];
    // The least integer makes a date below -infinity.
    if (typeof result === 'bigint' && isDatelike(expr.type) && !inDomain(result, expr.type)) return [];
    const faults = [...faultsOfProperties(trial, row, result), ...faultsOfValue(trial, row, result)];
    for (let count = 0; result !== FAILS && count < BOXES_PER_ROW; count++) {
      const box = columns.map(({ type }, position) => {
        const value = row[position]?.value;
        if (value === null) return ONLY_NULL;
        const values = value !== undefined && isOrdered(type) ? rangeAround(value, type, random) : allValues(type);
        return withNull(values, random.chance(0.2));
      });
      // A struct's field has a slot of its own, of which nothing is known here.
      const image = term.values([...box, ...slots.everything().slice(box.length)]);
      const holds = result === null || isOrdered(expr.type) ? contains(image, result) : image.ranges.length > 0;
      if (!holds) faults.push(`the image of ${show(box)} is ${show(image)}`);
    }
    const inputs = row.map((input) => input.sql).join(', ');
    return faults
      .slice(0, 1)
      .map((fault) => `${trial.sql} on (${inputs}) in ${timeZone} is ${show(result)}, but ${fault}`);
  });
}

function faultsOfProperties({ expr, columns }: Trial, row: readonly Sample[], result: Result): string[] {
  if (result === FAILS) return mayFail(expr) ? [] : ['it is said never to fail'];
  const present = new Set(columns.filter((_, position) => row[position]?.value !== null));
  if (result === null) return isNeverNull(expr, present) ? ['it is said not to be NULL'] : [];
  return expr.kind === 'call' && expr.fn.strict && present.size < columns.length ? ['it is said to be strict'] : [];
}

function faultsOfValue({ expr, columns, timeZone }: Trial, row: readonly Sample[], result: Result): string[] {
  const known = columns.flatMap((column, position) => {
    const value = row[position]?.value;
    return value === undefined ? [] : [[column, literal(value, column.type)] as const];
  });
  const claimed = evaluate(substitute(expr, new Map(known)), timeZone);
  // A result where DuckDB fails only skips an error, but it is unexpected unless a NULL spared the work.
  if (claimed === undefined || (result === FAILS && !isScalar(claimed))) return [];
  return show(claimed) === show(result) ? [] : [`it evaluates to ${show(claimed)}`];
}

/**
 * A list around the result tells NULL from an error. TRY lets some errors through, and the rows then run one by one.
 * Gives nothing where DuckDB refuses the expression before it reads a row.
 */
async function run({ expr, sql, columns, rows, timeZone }: Trial, duckdb: Oracle): Promise<Result[] | undefined> {
  const statement = (some: Trial['rows']): string => {
    const values = some.map((row, index) => `(${[index, ...row.map((input) => input.sql)].join(', ')})`);
    const input = `(VALUES ${values}) t(${['position', ...columns.map((column) => column.name)]})`;
    const listed = mayBeTried(expr) ? `TRY([${sql}])` : `[${sql}]`;
    return `SELECT r IS NULL, r[1] FROM (SELECT ${listed} AS r FROM ${input} ORDER BY position)`;
  };
  const query = (text: string): Promise<Result[] | undefined> =>
    duckdb.rows(text, timeZone).then(
      (found) => found.map(([failed, value = null]) => (failed === true ? FAILS : valueOf(value, expr.type))),
      () => undefined,
    );
  const together = await query(statement(rows));
  if (together || !(await query(`DESCRIBE ${statement(rows)}`))) return together;
  const results: Result[] = [];
  for (const row of rows.slice(0, MAX_LONE_ROWS)) results.push(...((await query(statement([row]))) ?? [FAILS]));
  return results;
}

function mayBeTried(expr: Expr): boolean {
  return expr.kind !== 'call' || expr.fn.volatility !== 'volatile';
}

function show(value: unknown): string {
  if (value === FAILS) return 'an error';
  const plain = (part: unknown): unknown =>
    Object.is(part, -0) ? '-0' : ['bigint', 'number'].includes(typeof part) ? String(part) : part;
  return JSON.stringify(value, (_, part) => plain(part));
}

export function sampleOf(value: Value, type: Column['type']): Sample {
  return { value, sql: sqlOf(value, type) };
}
