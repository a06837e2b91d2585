/** Plan to DuckDB SQL. */
import { type Split, splitsToRead } from '../../catalog/split.js';
import { collatedColumnsOf } from '../../catalog/table.js';
import { call, caseWhen, comparison, literal } from '../../expr/build.js';
import type { Column, Expr } from '../../expr/expr.js';
import { columnsOfAll } from '../../expr/properties.js';
import { someExpr } from '../../expr/traverse.js';
import { TRY } from '../../functions/special.js';
import type * as op from '../../plan/operators.js';
import { outerColumnsOf } from '../../plan/properties.js';
import { expressionsOf } from '../../plan/traverse.js';
import { BIGINT, listType } from '../../types/type.js';
import { writeJoin, writeJoinClause } from '../joins.js';
import { fence, writeBarrier } from './barrier.js';
import { findHazards, type Hazards } from './hazards.js';
import { inputOf, tablePath, writeOperator, writeSelectedRows, writeTable } from '../operators.js';
import { Clause, type Select } from '../select.js';
import { atom, Binding, Has } from '../sql.js';
import type { Target } from '../target.js';
import { Writer } from '../writer.js';
import { writeQuantified } from './quantified.js';
import { DUCKDB_SYNTAX } from './syntax.js';

const DUCKDB: Omit<Target, 'write'> = {
  syntax: DUCKDB_SYNTAX,
  conflicts,
  quantified: writeQuantified,
  localName: (wanted) => wanted,
  neverInlined: Has.Volatile,
  oneGroup: 'GROUP BY ()',
  sharedCte: 'AS MATERIALIZED',
  recursiveCte: 'AS',
};

/** What each scan reads. An engine may give other files than a scan's own, such as local copies of them. */
export interface Inputs {
  /** None for a table that the engine reads by itself. */
  readonly splitsOf: (scan: op.Scan) => readonly Split[];
  /** A FROM item in the place of an external table's own. */
  readonly fromOf?: (scan: op.Scan) => string | undefined;
}

export function toDuckDbSql(
  result: op.Result,
  labels: readonly string[],
  inputs: Inputs = { splitsOf: splitsToRead },
): string {
  const hazards = findHazards(result);
  const write = (plan: op.Plan, w: Writer): Select => {
    const select = plan.kind === 'Scan' ? writeScan(plan, inputs, w, hazards) : writePlan(plan, w, hazards);
    return hazards.fenced.has(plan) ? fence(select, plan, w) : select;
  };
  return new Writer({ ...DUCKDB, write }).statement(result, labels);
}

function writePlan(plan: Exclude<op.Plan, op.Scan>, w: Writer, hazards: Hazards): Select {
  switch (plan.kind) {
    case 'TableFunction': {
      const args = plan.args.map((arg) => w.exprs.write(arg).text);
      return w.source(`${plan.name}(${args.join(', ')})`, 't', w.nameColumns(plan.columns), true);
    }
    case 'Generate':
      return writeGenerate(plan, w);
    case 'Sample':
      return writeSample(plan, w);
    case 'Barrier':
      return writeBarrier(plan, w, hazards.unconverted);
    case 'DependentJoin':
      return writeJoin(plan, w);
    case 'AsofJoin':
      return writeJoinClause(plan, w);
    default:
      return writeOperator(plan, w);
  }
}

function conflicts(plan: op.Plan, select: Select, w: Writer): boolean {
  if (!select.isProjected && select.clause < Clause.GroupBy) return false;
  if (plan.kind === 'Aggregate' && !canGroupInline(plan, w)) return true;
  const exprs = expressionsOf(plan);
  const reads = (within: readonly Expr[], has: number): boolean =>
    [...columnsOfAll(within)].some((column) => w.sqlOf(column).has & has);
  // DuckDB takes no window inside a window's definition, not even within a subquery.
  if (plan.kind === 'Window' && reads(exprs, Has.Subquery)) return true;
  // Nor does it take an aggregate, window or subquery inside a lambda or TRY.
  const encloses = (expr: Expr): boolean => expr.kind === 'lambda' || (expr.kind === 'call' && expr.fn === TRY);
  return reads(
    exprs.filter((expr) => someExpr(expr, encloses)),
    Has.Computation,
  );
}

/** A key is repeated in the select list, so it must be an expression that DuckDB finds there again. */
function canGroupInline(aggregate: op.Aggregate, w: Writer): boolean {
  const keys = aggregate.keys.map((key) => w.sqlOf(key));
  const allowed =
    Has.Column |
    (aggregate.groupingSets || aggregate.aggregates.some(({ call }) => call.fn.name === 'grouping')
      ? 0
      : Has.Computation);
  const isPlain = keys.every(
    ({ has, binding, text }) =>
      has & Has.Column && (has & ~allowed) === 0 && binding > Binding.Test && !/^row\(|lambda /.test(text),
  );
  return isPlain && new Set(keys.map(({ text }) => text)).size === keys.length && outerColumnsOf(aggregate).size === 0;
}

function writeScan(
  scan: op.Scan,
  { splitsOf, fromOf }: Inputs,
  w: Writer,
  { answerableByFooter, unconverted }: Hazards,
): Select {
  const { table, columns } = scan;
  if (!table.lake) return writeTable(scan, w, asPlainText(scan, fromOf?.(scan) ?? table.external?.from, w));
  const sources = columns.map(({ source }) => source);
  const use = {
    isBelowMinMax: answerableByFooter.has(scan),
    unconverted: columns.filter(({ column }) => unconverted.has(column)).map(({ source }) => source),
  };
  return writeSelectedRows(scan, table.lake.fromItem(table, splitsOf(scan), sources, use), w);
}

/** The plan spells out what a column's collation does, so DuckDB must not apply it again. */
function asPlainText({ table }: op.Scan, item: string | undefined, w: Writer): string | undefined {
  const names = collatedColumnsOf(table)
    .filter(({ type }) => type.kind === 'VARCHAR')
    .map(({ name }) => w.identifier(name));
  if (names.length === 0) return item;
  const replaced = names.map((name) => `${name} COLLATE C AS ${name}`);
  return `(SELECT * REPLACE (${replaced.join(', ')}) FROM ${item ?? tablePath(table, w)})`;
}

function writeSample({ method, size, isPercent, seed, input }: op.Sample, w: Writer): Select {
  const select = w.nest(w.select(input), input);
  const repeatable = seed === undefined ? '' : ` REPEATABLE (${seed})`;
  const sampling = `${method}(${size} ${isPercent ? 'PERCENT' : 'ROWS'})${repeatable}`;
  return { ...select, from: `${select.from ?? ''} TABLESAMPLE ${sampling}` };
}

/** UNNEST in a select list copies only the listed columns to each generated row. */
function writeGenerate(generate: op.Generate, w: Writer): Select {
  const select = inputOf(generate, w, Clause.Where, ({ isProjected }) => isProjected === true);
  for (const { column, expr } of generate.lists) {
    w.define(
      column,
      atom(`unnest(${w.exprs.write(generate.outer ? orOneNull(expr, column) : expr).text})`, Has.Computation),
    );
  }
  return w.nest(select, generate, [...generate.keep, ...generate.lists.map(({ column }) => column)]);
}

function orOneNull(list: Expr, element: Column): Expr {
  const hasElements = comparison('>', call('length', list), literal(0n, BIGINT));
  return caseWhen([{ when: hasElements, result: list }], {
    ...call('list_value', literal(null, element.type)),
    type: listType(element.type),
  });
}
