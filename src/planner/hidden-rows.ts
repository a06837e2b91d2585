/**
 * Files, bounds and statistics all depend on the rows that a row filter hides. A choice made by them may spare a failing
 * expression some rows, and its error would then tell something of the hidden ones, here whether a salary is that high:
 *
 *     FROM t JOIN u USING (k) WHERE t.code::INT = 1 AND u.salary > 900000
 */
import { hasAtMostOneRow } from '../plan/keys.js';
import type { Plan } from '../plan/operators.js';
import { anywhere, operatorMayFail } from '../plan/properties.js';
import { childrenOf } from '../plan/traverse.js';

export const hasBarrier = anywhere((plan) => plan.kind === 'Barrier');

export function couldRevealHiddenRows(plan: Plan): boolean {
  return hasBarrier(plan) && mayFailAboveBarriers(plan);
}

export function mayFailAboveBarriers(plan: Plan): boolean {
  if (plan.kind === 'Barrier') return false;
  return operatorMayFail(plan) || failsOnSecondRow(plan) || childrenOf(plan).some(mayFailAboveBarriers);
}

/** A scalar subquery does, unless it is known to give one row at most. */
function failsOnSecondRow(plan: Plan): boolean {
  if (plan.kind === 'Subplan') return plan.value !== undefined && !hasAtMostOneRow(plan.subquery);
  return (plan.kind === 'Join' || plan.kind === 'DependentJoin') && plan.type === 'single';
}

/** The operators above every filter and join meet the same rows however those are found. */
export function belowOutput(plan: Plan): Plan {
  const [input, other] = childrenOf(plan);
  return input && !other && plan.kind !== 'Filter' && plan.kind !== 'Barrier' ? belowOutput(input) : plan;
}
