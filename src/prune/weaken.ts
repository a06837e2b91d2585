import { and, or } from '../expr/build.js';
import type { Expr } from '../expr/expr.js';

/** What a predicate implies in terms of the tests that are wanted: of `(a1 AND b1) OR (a2 AND b2)`, `a1 OR a2`. */
export function weakenedTo(predicate: Expr, isWanted: (test: Expr) => boolean): Expr | undefined {
  if (predicate.kind !== 'and' && predicate.kind !== 'or')
    return predicate.kind !== 'literal' && isWanted(predicate) ? predicate : undefined;
  const parts = predicate.operands.flatMap((operand) => weakenedTo(operand, isWanted) ?? []);
  if (predicate.kind === 'or') return parts.length === predicate.operands.length ? or(parts) : undefined;
  return parts.length > 0 ? and(parts) : undefined;
}
