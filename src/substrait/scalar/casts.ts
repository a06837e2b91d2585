/** DuckDB's casts. Substrait's does not say how it rounds or prints, so that is done first or refused. */
import * as t from '../../types/type.js';
import { standard } from '../functions.js';
import { reject } from '../rejection.js';
import { constant, convert, i32, type Term } from '../terms.js';
import { carrierOf, CLOCKS, typeOf } from '../types.js';
import { toInstant, toLocal } from './dates.js';
import { resize, roundExact, roundHalfEven } from './numbers.js';
import type { Target } from './translation.js';

export function castTo(input: Term, to: t.SqlType, isTry: boolean, target: Target): Term {
  typeOf(to, true);
  if (input.constant === null || t.sameType(input.type, carrierOf(to))) return convert(input, to);
  const prepared =
    prepare(input, to, target) ?? reject(`Substrait does not define the cast of ${input.type.name} to ${to.name}.`);
  return resize(prepared, to, target, isTry);
}

/** A value that every engine casts as DuckDB casts the input. */
function prepare(input: Term, to: t.SqlType, target: Target): Term | undefined {
  const from = input.type;
  if (from.kind === 'VARCHAR') return isParsedAlike(to) ? input : undefined;
  if (to.kind === 'VARCHAR') return isPrintedAlike(from) ? input : undefined;
  if (from.kind === 'BOOLEAN') return t.isNumeric(to) ? convert(input, t.TINYINT) : undefined;
  if (t.isNumeric(from)) return prepareNumber(input, to, target);
  if (!t.isDatelike(from) || from.kind === 'TIMESTAMPTZ_NS' || to.kind === 'TIMESTAMPTZ_NS') return undefined;
  // DuckDB rounds the digits that a coarser type drops, even on the way to a date.
  if ((CLOCKS[from.kind]?.[1] ?? 0) > (CLOCKS[to.kind]?.[1] ?? 6)) return undefined;
  if (t.isZoned(to)) return toInstant(input, target);
  return t.isDatelike(to) || to.kind === 'TIME' ? toLocal(input, target) : undefined;
}

function prepareNumber(input: Term, to: t.SqlType, target: Target): Term | undefined {
  const isExact = t.isExact(input.type);
  if (to.kind === 'BOOLEAN') return standard('not_equal', input, constant(isExact ? 0n : 0, input.type));
  if (!t.isExact(to)) return t.isFloating(to) ? input : undefined;
  if (isExact) return roundExact(input, t.scaleOf(to), target);
  if (t.isInteger(to)) return roundHalfEven(input, target);
  return standard('round', convert(input, t.DOUBLE), i32(to.scale));
}

function isParsedAlike(type: t.SqlType): boolean {
  return t.isNumeric(type) || ['BOOLEAN', 'DATE', 'TIME', 'TIMESTAMP', 'UUID'].includes(type.kind);
}

/** DuckDB prints a DECIMAL(2,2) as `.50`. */
function isPrintedAlike(type: t.SqlType): boolean {
  return t.isExact(type) ? t.widthOf(type) > t.scaleOf(type) : ['BOOLEAN', 'DATE', 'UUID'].includes(type.kind);
}
