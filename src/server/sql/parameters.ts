/** A parameter has the type that the client gave or was told, whatever its value looks like. */
import { applyFunction, castTo, membersOf } from '../../bind/coerce.js';
import type { Environment } from '../../bind/context.js';
import { bindParameter } from '../../bind/literal.js';
import type { Expr } from '../../expr/expr.js';
import type * as ast from '../../syntax/ast.js';
import { listType, type SqlType } from '../../types/type.js';
import { WIDE_DECIMAL, withAllDigits } from './casts.js';

export function bindTypedParameter({ text, at }: ast.Atom, type: SqlType | undefined, env: Environment): Expr {
  // Text finds its type as a literal does, since some drivers send every value as text.
  if (type === undefined || type.kind === 'VARCHAR') return bindParameter(text, env, at);
  const value = bindParameter(text, { ...env, textTypes: undefined }, at);
  // A cast to any one precision would round some value, and `price > $1` would then keep other rows.
  if (type.kind === 'DECIMAL') return withAllDigits(value);
  if (type.kind !== 'LIST' || type.element.kind !== 'DECIMAL') return castTo(value, type);
  const numbers =
    membersOf(value, 'list_value')?.map((member) => (member.type.kind === 'NULL' ? member : withAllDigits(member))) ??
    [];
  const isTyped = numbers.some((number) => number.type.kind === 'DECIMAL');
  return isTyped ? applyFunction('list_value', numbers, at) : castTo(value, listType(WIDE_DECIMAL));
}
