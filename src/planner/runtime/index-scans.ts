/** Which scans an index may prune. It covers the rows that a row filter hides, and no error must tell of those. */
import type { Plan, Scan } from '../../plan/operators.js';
import { childrenOf, findAll } from '../../plan/traverse.js';
import { belowOutput, mayFailAboveBarriers } from '../hidden-rows.js';

/**
 * A barrier applies all that prunes its scan, so the rows that pass it are the same whichever files are kept. But an
 * engine that is given no file for one input may never run the other, and this would tell whether anyone has that SSN:
 *
 *     FROM t JOIN u USING (k) WHERE t.code::INT = 1 AND u.ssn = '078-05-1120'
 */
export function scansToSearch(plan: Plan): Scan[] {
  const mayTell = combinesInputs(plan) && mayFailAboveBarriers(belowOutput(plan));
  return mayTell ? scansWithoutHiddenRows(plan) : findAll(plan, 'Scan');
}

/** A guard's refusal is an error too, so it counts only what an index spares these. */
export function scansWithoutHiddenRows(plan: Plan): Scan[] {
  if (plan.kind === 'Barrier') return [];
  return plan.kind === 'Scan' ? [plan] : childrenOf(plan).flatMap(scansWithoutHiddenRows);
}

function combinesInputs(plan: Plan): boolean {
  const children = plan.kind === 'Barrier' ? [] : childrenOf(plan);
  return children.length > 1 || children.some(combinesInputs);
}
