/** JavaScript values as SQL constants. */
import { castTo, constantOf } from '../bind/coerce.js';
import { definitionEnvironment } from '../bind/context.js';
import { bindNumber, bindParameter, type Parameter } from '../bind/literal.js';
import { Definitions } from '../catalog/definitions.js';
import { cast, literal, text } from '../expr/build.js';
import { evaluate } from '../expr/evaluate.js';
import type { Expr, Literal } from '../expr/expr.js';
import { formatValue } from '../types/format.js';
import * as t from '../types/type.js';
import { FAILS, isValue } from '../types/value.js';
import { builder, NO_TEXT, refuse } from './mistakes.js';

/**
 * A value as a parameter would be bound, or as a given type: `constant('2024-01-31', parseType('DATE'))`.
 * A value that the type cannot hold exactly is an error. A `Date` becomes a DATE or TIMESTAMP in UTC.
 */
export const constant = builder((value: Parameter, type?: t.SqlType): Expr => {
  const bound = bindParameter('1', { ...definitionEnvironment(new Definitions()), params: [value] }, NO_TEXT);
  return type ? fitted(bound, type) : bound;
});

function fitted(expr: Expr, type: t.SqlType): Expr {
  if (t.sameType(expr.type, type) || expr.type.kind === 'NULL') return castTo(expr, type);
  const result = expr.kind === 'literal' ? fittedScalar(expr, type) : fittedMembers(expr, type);
  const shown = expr.kind === 'literal' && expr.value !== null ? formatValue(expr.value, expr.type) : expr.type.name;
  return result ?? refuse(`${type.name} cannot hold ${shown} exactly`);
}

function fittedMembers(expr: Expr, type: t.SqlType): Expr | undefined {
  if (expr.kind !== 'call') return undefined;
  const { args, argNames } = expr;
  if (expr.type.kind === 'LIST' && type.kind === 'LIST' && (type.size ?? args.length) === args.length) {
    const members = args.map((arg) => fitted(arg.kind === 'cast' ? arg.input : arg, type.element));
    return cast(args.length === 0 ? expr : { ...expr, args: members, type: t.listType(type.element) }, type);
  }
  if (type.kind !== 'STRUCT' || type.fields.length !== argNames?.length) return undefined;
  const members = type.fields.map(({ name, type }) =>
    fitted(args[argNames.indexOf(name)] ?? refuse(`The value has no field "${name}"`), type),
  );
  return { ...expr, args: members, argNames: type.fields.map(({ name }) => name), type };
}

function fittedScalar(given: Literal, type: t.SqlType): Expr | undefined {
  const source = readExactly(given, type);
  // Text is the only way to write a UUID or an ENUM, which the engine reads. It also knows the zone of a local time.
  const isForEngine = t.isZoned(type) || !(t.isNumeric(type) || t.isDatelike(type) || t.isNested(type));
  if (source.type.kind === 'VARCHAR' && isForEngine) {
    const read = cast(source, type);
    return evaluate(read, 'UTC') === FAILS ? undefined : read;
  }
  const value = evaluate(cast(source, type), 'UTC');
  if (!isValue(value)) return undefined;
  const result = literal(value, type);
  const isText = source.type.kind === 'VARCHAR';
  return isText || Object.is(evaluate(cast(result, source.type), 'UTC'), constantOf(source)) ? result : undefined;
}

/** The value in a type that loses none of its digits, so that a cast there and back shows any rounding. */
function readExactly(given: Literal, type: t.SqlType): Expr {
  const { value } = given;
  if (typeof value === 'number' && t.isExact(type)) {
    const digits = value.toLocaleString('en', { useGrouping: false, maximumFractionDigits: 20 });
    return Number(digits) === value ? bindNumber(digits) : given;
  }
  if (typeof value !== 'string') return given;
  if (t.isExact(type)) return bindNumber(value.trim());
  const instant = t.isDatelike(type) && !t.isZoned(type) ? constantOf(cast(text(value), t.TIMESTAMP)) : undefined;
  return instant === undefined || type.kind === 'TIMESTAMP_NS' ? given : literal(instant, t.TIMESTAMP);
}
