/** The public builders of expressions. Unlike those of `expr/`, they insert SQL's implicit casts, and report wrong input. */
import { failUnknownFunction } from '../bind/call.js';
import * as coerce from '../bind/coerce.js';
import * as build from '../expr/build.js';
import type {
  AggregateCall,
  Case,
  ColumnFactory,
  ComparisonOperator,
  Expr,
  Literal,
  SortKey,
  WindowCall,
} from '../expr/expr.js';
import type { SqlFunction } from '../functions/definition.js';
import { findFunction } from '../functions/registry.js';
import type { Aggregate, Window } from '../plan/operators.js';
import { Cursor } from '../syntax/cursor.js';
import { call as callNode } from '../syntax/nodes.js';
import { resolveTypeName } from '../syntax/resolve-type.js';
import { parseTypeName } from '../syntax/type-name.js';
import { domainOf, inDomain, isOrdered } from '../types/domain.js';
import { isInteger, NULL, sameType, type SqlType } from '../types/type.js';
import type { Value } from '../types/value.js';
import { builder, NO_TEXT, refuse } from './mistakes.js';

/** A value as plans hold it, such as a DATE as a `bigint` of days. `constant` takes JavaScript's values. */
export const literal = builder((value: Value, type: SqlType): Literal => {
  const held = typeof value === 'number' && isInteger(type) ? BigInt(value) : value;
  const fits = held === null || !isOrdered(type) || (typeof held === typeof domainOf(type).low && inDomain(held, type));
  return fits ? build.literal(held, type) : refuse(`This is no literal of type ${type.name}`);
});

/** CAST, or with `isTry` TRY_CAST. An expression that has the type already stays as it is. */
export const cast = builder(build.cast);

/** Compares two expressions, which are cast to one type as in SQL. Text is compared by its bytes. */
export const comparison = builder((operator: ComparisonOperator, left: Expr, right: Expr): Expr => {
  if (!Object.hasOwn(build.MIRRORED, operator)) refuse(`There is no comparison "${operator}"`);
  return sameType(left.type, right.type)
    ? build.comparison(operator, left, right)
    : coerce.compare(operator, left, right, NO_TEXT);
});

/** `input IN (items)`, which is FALSE without items. */
export const inList = builder((input: Expr, items: readonly Expr[]): Expr =>
  items.length === 0 ? build.FALSE : coerce.compareWithList(input, items),
);

/** CASE. The results are cast to one type, and without `otherwise` the last is NULL. */
export const caseWhen = builder((branches: Case['branches'], otherwise: Expr = build.literal(null, NULL)): Expr => {
  if (branches.length === 0) return otherwise;
  const type = coerce.commonTypeOf([otherwise, ...branches.map(({ result }) => result)], NO_TEXT);
  return build.caseWhen(
    branches.map(({ when, result }) => ({ when, result: coerce.castTo(result, type) })),
    coerce.castTo(otherwise, type),
  );
});

/** Calls one of DuckDB's scalar functions or operators: `call('lower', name)`, `call('+', a, b)`. */
export const call = builder((name: string, ...args: Expr[]): Expr =>
  coerce.applyFunction(functionNamed(name, 'scalar').name, args, NO_TEXT),
);

/** The clauses of an aggregate call. */
export interface AggregateOptions {
  /** Whether each value counts once. */
  readonly distinct?: boolean | undefined;
  /** Only the rows that pass it count. */
  readonly filter?: Expr | undefined;
  /** The order in which the function gets its rows. */
  readonly orderBy?: readonly SortKey[] | undefined;
}

/** The clauses of a window call. */
export interface WindowOptions extends AggregateOptions {
  /** IGNORE NULLS. */
  readonly ignoreNulls?: boolean | undefined;
  /** The OVER clause. Without it, the window is all rows. */
  readonly over?: WindowCall['over'] | undefined;
}

/** A call for `aggregate`, with a fresh column for its value. `count` without arguments is `count(*)`. */
export const aggregateCall = builder(
  (
    name: string,
    args: readonly Expr[],
    columns: ColumnFactory,
    options: AggregateOptions = {},
  ): Aggregate['aggregates'][number] => callOverRows(functionNamed(name, 'aggregate'), args, columns, options),
);

/** A call of a window function or an aggregate for `windowed`, with a fresh column for its value. */
export const windowCall = builder(
  (
    name: string,
    args: readonly Expr[],
    columns: ColumnFactory,
    options: WindowOptions = {},
  ): Window['windows'][number] => {
    const { column, call } = callOverRows(functionNamed(name, 'window', 'aggregate'), args, columns, options);
    const { ignoreNulls = false, over = { partitionBy: [], orderBy: [] } } = options;
    return { column, call: { ...call, ignoreNulls, over } };
  },
);

function callOverRows(
  fn: SqlFunction,
  given: readonly Expr[],
  columns: ColumnFactory,
  { distinct = false, filter, orderBy = [] }: AggregateOptions,
): Aggregate['aggregates'][number] {
  const { args, type } = coerce.resolveArguments(fn, given, NO_TEXT);
  const call: AggregateCall = { fn, args, distinct, filter, orderBy };
  return { column: columns.fresh(fn.name, type), call };
}

function functionNamed(name: string, ...kinds: SqlFunction['kind'][]): SqlFunction {
  const fn = findFunction(name.toLowerCase()) ?? failUnknownFunction(callNode(NO_TEXT, name));
  return kinds.includes(fn.kind) ? fn : refuse(`${name} is no ${kinds.join(' or ')} function`);
}

/** One of DuckDB's types by its name, such as `DECIMAL(9,2)` or `VARCHAR[]`. A type's `name` prints it. */
export const parseType = builder((name: string): SqlType => {
  const cursor = new Cursor(name, 'duckdb');
  const written = parseTypeName(cursor);
  if (!cursor.atEnd()) cursor.expected('the end of the type');
  return resolveTypeName(written);
});
