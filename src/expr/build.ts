import { at } from '../common/collections.js';
import { bug } from '../common/errors.js';
import type { Argument, SqlFunction } from '../functions/definition.js';
import { builtin } from '../functions/registry.js';
import { resolveCall } from '../functions/resolve.js';
import { BIGINT, BOOLEAN, INTEGER, isInteger, sameType, type SqlType, VARCHAR } from '../types/type.js';
import type { Value } from '../types/value.js';
import type { AggregateCall, Case, ComparisonOperator, Expr, Literal } from './expr.js';
import { peek, Placeholder } from './placeholder.js';

export function literal(value: Value, type: SqlType): Literal {
  return { kind: 'literal', value, type };
}

export const TRUE = literal(true, BOOLEAN);
export const FALSE = literal(false, BOOLEAN);
export const UNKNOWN = literal(null, BOOLEAN);

export function text(value: string): Literal {
  return literal(value, VARCHAR);
}

export function integer(value: number | bigint): Literal {
  return literal(BigInt(value), value >= INTEGER.min && value <= INTEGER.max ? INTEGER : BIGINT);
}

export function isLiteral(expr: Expr, value: Value): boolean {
  if (expr.kind !== 'literal') return false;
  return (value === null || typeof value === 'boolean' ? peek(expr) : expr.value) === value;
}

/** Casts, unless the type is already right. */
export function cast(input: Expr, type: SqlType, isTry = false): Expr {
  return sameType(input.type, type) ? input : { kind: 'cast', input, type, isTry };
}

export function comparison(operator: ComparisonOperator, left: Expr, right: Expr): Expr {
  return { kind: 'comparison', operator, left, right, type: BOOLEAN };
}

export function notDistinct(left: Expr, right: Expr): Expr {
  return comparison('IS NOT DISTINCT FROM', left, right);
}

/** AND of some Booleans, which is TRUE for none. */
export function and(operands: readonly Expr[]): Expr {
  return operands.length > 1 ? { kind: 'and', operands, type: BOOLEAN } : (operands[0] ?? TRUE);
}

/** OR of some Booleans, which is FALSE for none. */
export function or(operands: readonly Expr[]): Expr {
  return operands.length > 1 ? { kind: 'or', operands, type: BOOLEAN } : (operands[0] ?? FALSE);
}

/** NOT of a Boolean. */
export function not(input: Expr): Expr {
  return { kind: 'not', input, type: BOOLEAN };
}

/** IS NULL. */
export function isNull(input: Expr): Expr {
  return { kind: 'isNull', input, type: BOOLEAN };
}

export function isNotNull(input: Expr): Expr {
  return not(isNull(input));
}

export function inList(input: Expr, items: readonly Expr[]): Expr {
  return { kind: 'inList', input, items, type: BOOLEAN };
}

export function caseWhen(branches: Case['branches'], otherwise: Expr): Expr {
  return { kind: 'case', branches, otherwise, type: otherwise.type };
}

export function conjunctsOf(expr: Expr): readonly Expr[] {
  return expr.kind === 'and' ? expr.operands.flatMap(conjunctsOf) : [expr];
}

export function disjunctsOf(expr: Expr): readonly Expr[] {
  return expr.kind === 'or' ? expr.operands.flatMap(disjunctsOf) : [expr];
}

/** How an expression takes part in typing. */
export function argumentOf(expr: Expr): Argument {
  const { type } = expr;
  if (expr.kind !== 'literal') return { type };
  const value = peek(expr);
  const literal = typeof value === 'string' || (typeof value === 'bigint' && isInteger(type)) ? value : undefined;
  if (!(expr instanceof Placeholder)) return { type, literal, constant: value };
  return {
    type,
    literal,
    get constant() {
      return expr.value;
    },
  };
}

/** A call on arguments that are known to fit the function. */
export function call(name: string, ...args: Expr[]): Expr {
  return callWith(name, args);
}

/** For more arguments than a call in JavaScript can take. */
export function callWith(name: string, args: readonly Expr[]): Expr {
  const fn = builtin(name);
  const resolved = resolveCall(fn, args.map(argumentOf));
  if (typeof resolved === 'string') return bug(resolved);
  return {
    kind: 'call',
    fn,
    args: args.map((arg, i) => cast(arg, at(resolved.parameterTypes, i))),
    type: resolved.type,
  };
}

export function isCallOf(expr: Expr, fn: SqlFunction): expr is Extract<Expr, { kind: 'call' }> {
  return expr.kind === 'call' && expr.fn === fn;
}

export function aggregateCall(name: string, ...args: Expr[]): AggregateCall {
  return { fn: builtin(name), args, distinct: false, orderBy: [] };
}

/** The operator that gives the same result with its sides swapped. */
export const MIRRORED: Record<ComparisonOperator, ComparisonOperator> = {
  '=': '=',
  '<>': '<>',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
  'IS DISTINCT FROM': 'IS DISTINCT FROM',
  'IS NOT DISTINCT FROM': 'IS NOT DISTINCT FROM',
};

/** Whether the operator treats NULL as a value, and so never gives NULL. */
export function isNullSafe(operator: ComparisonOperator): boolean {
  return operator === 'IS DISTINCT FROM' || operator === 'IS NOT DISTINCT FROM';
}

/** Whether the operator holds only for equal values. */
export function isEquality(operator: ComparisonOperator): boolean {
  return operator === '=' || operator === 'IS NOT DISTINCT FROM';
}
