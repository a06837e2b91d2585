import { and, or } from '../expr/build.js';
import type { Expr } from '../expr/expr.js';
import { columnsOf, readsAllFrom } from '../expr/properties.js';

/** Each column takes one more pass over the predicate. */
const MAX_COLUMNS = 16;

/** What a predicate implies in terms of the tests that are wanted: of `(a1 AND b1) OR (a2 AND b2)`, `a1 OR a2`. */
export function weakenedTo(predicate: Expr, isWanted: (test: Expr) => boolean): Expr | undefined {
  if (predicate.kind !== 'and' && predicate.kind !== 'or')
    return predicate.kind !== 'literal' && isWanted(predicate) ? predicate : undefined;
  const parts = predicate.operands.flatMap((operand) => weakenedTo(operand, isWanted) ?? []);
  if (predicate.kind === 'or') return parts.length === predicate.operands.length ? or(parts) : undefined;
  return parts.length > 0 ? and(parts) : undefined;
}

/** What a predicate over several columns implies for each of them alone. */
export function weakenedToEachColumn(predicate: Expr): Expr[] {
  const columns = [...columnsOf(predicate)];
  if (columns.length < 2 || columns.length > MAX_COLUMNS) return [];
  return columns.flatMap((column) => weakenedTo(predicate, (test) => readsAllFrom(test, new Set([column]))) ?? []);
}
