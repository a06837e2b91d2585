/** Plan to DuckDB SQL. */
import { keptFiles } from '../../catalog/table.js';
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
import { lakeSource } from './lake.js';
import { inputOf, writeOperator, writeSelectedRows, writeTable } from '../operators.js';
import { Clause, type Select } from '../select.js';
import { atom, Binding, Has } from '../sql.js';
import type { Target } from '../target.js';
import { Writer } from '../writer.js';
import { writeQuantified } from './quantified.js';
import { DUCKDB_SYNTAX } from './syntax.js';

const DUCKDB: Target = {
  syntax: DUCKDB_SYNTAX,
  write,
  conflicts,
  quantified: writeQuantified,
  localName: (wanted) => wanted,
  neverInlined: Has.Volatile,
  oneGroup: 'GROUP BY ()',
  sharedCte: 'AS MATERIALIZED',
  recursiveCte: 'AS',
};

export function toDuckDbSql(result: op.Result, labels: readonly string[]): string {
  return new Writer(DUCKDB).statement(result, labels);
}

function write(plan: op.Plan, w: Writer): Select {
  switch (plan.kind) {
    case 'Scan':
      return writeScan(plan, w);
    case 'TableFunction': {
      const args = plan.args.map((arg) => w.exprs.write(arg).text);
      return w.source(`${plan.name}(${args.join(', ')})`, 't', w.nameColumns(plan.columns), true);
    }
    case 'Generate':
      return writeGenerate(plan, w);
    case 'Barrier':
      // DuckDB moves no condition past an OFFSET.
      return w.nest({ ...inputOf(plan, w, Clause.OrderBy), clause: Clause.Limit, limit: 'OFFSET 0' }, plan);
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

function writeScan(scan: op.Scan, w: Writer): Select {
  const { table, columns, selection } = scan;
  if (!table.lake) return writeTable(scan, w, table.external?.from);
  const sources = columns.map(({ source }) => source);
  return writeSelectedRows(scan, lakeSource(table, keptFiles(table, selection), sources), w);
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
