/** `'{1,2}'`, where an array is expected. DuckDB would refuse it, as its own text for a list is `'[1, 2]'`. */
import { applyFunction, castTo, compare, constantOf } from '../../bind/coerce.js';
import type { Context } from '../../bind/context.js';
import { bindExpr } from '../../bind/expression.js';
import { compareWithElements } from '../../bind/subquery.js';
import { words } from '../../common/collections.js';
import type { Located } from '../../common/errors.js';
import { literal, text } from '../../expr/build.js';
import type { Expr } from '../../expr/expr.js';
import type * as ast from '../../syntax/ast.js';
import { NULL } from '../../types/type.js';
import { parseArrayText } from '../values/parameters.js';

const ARRAY_OPERATORS = words('@> <@ &&');

/** The list that a constant text spells, or else the expression as it is. */
export function listSpeltBy(value: Expr, at: Located): Expr {
  const written = value.type.kind === 'VARCHAR' ? constantOf(value) : undefined;
  if (typeof written !== 'string' || !written.trimStart().startsWith('{')) return value;
  const members = parseArrayText(written).map((member) => (member === null ? literal(null, NULL) : text(member)));
  return applyFunction('list_value', members, at);
}

export function bindWithArrayLiteral(expr: ast.Expr, context: Context): Expr | undefined {
  const { at } = expr;
  if (expr.kind === 'any' && isBraced(expr.source)) {
    const list = listSpeltBy(bindExpr(expr.source, context), at);
    return compareWithElements(expr.operator, bindExpr(expr.input, context), list, at, context);
  }
  if (expr.kind === 'comparison' && [expr.left, expr.right].some(isBraced))
    return compare(expr.operator, ...bindOperands(expr.left, expr.right, context), at);
  const [left, right] = expr.kind === 'call' && ARRAY_OPERATORS.has(expr.name) ? expr.args : [];
  if (expr.kind === 'call' && left && right && [left, right].some(isBraced))
    return applyFunction(expr.name, bindOperands(left, right, context), at);
  return undefined;
}

function isBraced(expr: ast.Expr): boolean {
  return expr.kind === 'string' && expr.text.startsWith('{');
}

/** Beside anything but a list, the text stays text. */
function bindOperands(left: ast.Expr, right: ast.Expr, context: Context): [Expr, Expr] {
  const [first, second] = [bindExpr(left, context), bindExpr(right, context)];
  const beside = (value: Expr, { type }: Expr): Expr =>
    type.kind === 'LIST' && value.type.kind === 'VARCHAR' ? castTo(listSpeltBy(value, left.at), type) : value;
  return [beside(first, second), beside(second, first)];
}
