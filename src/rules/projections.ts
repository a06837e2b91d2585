import type { Column, Expr } from '../expr/expr.js';
import { type ColumnSet, columnsOfAll, isVolatile, mayFail, measure, NO_COLUMNS } from '../expr/properties.js';
import { operandsOf, substitute } from '../expr/traverse.js';
import { logicalProject, logicalResult } from '../pattern/patterns.js';
import { definitionsOf, isPassThrough, project } from '../plan/build.js';
import { type Assignment, type Plan } from '../plan/operators.js';
import { outputOf } from '../plan/properties.js';
import { mapChildren } from '../plan/traverse.js';

function occurrences(expr: Expr): Column[] {
  return expr.kind === 'column' ? [expr] : operandsOf(expr).flatMap(occurrences);
}

const MAX_MERGED_DEPTH = 100;

/** Two projections stay apart where merging would compute something twice, or nest it too deeply. */
export const mergeProjects = logicalProject(logicalProject())
  .thenApply(({ root: { assignments, input: inner } }) => {
    const definitions = definitionsOf(inner.assignments);
    const computed = assignments
      .flatMap(({ expr }) => occurrences(expr))
      .filter((column) => operandsOf(definitions.get(column) ?? column).length > 0);
    if (new Set(computed).size < computed.length || inner.assignments.some(({ expr }) => isVolatile(expr)))
      return undefined;
    const merged = assignments.map(({ column, expr }) => ({ column, expr: substitute(expr, definitions) }));
    const isTooDeep = ({ expr }: Assignment, i: number): boolean =>
      expr !== assignments[i]?.expr && assignments[i]?.expr.kind !== 'column' && measure(expr).depth > MAX_MERGED_DEPTH;
    return computed.length > 0 && merged.some(isTooDeep) ? undefined : project(merged, inner.input);
  })
  .toRule('MergeProjects');

/**
 * A projection that only passes columns on does nothing, since every operator names what it reads. It stays where a
 * condition above may fail on those columns: it keeps the engine from testing that condition on rows removed below.
 */
export const removePassThroughProjects = logicalResult()
  .thenApply(({ root }) => withoutPassThrough(root, NO_COLUMNS))
  .toRule('RemovePassThroughProjects');

function withoutPassThrough(plan: Plan, guarded: ColumnSet): Plan {
  if (plan.kind === 'Project' && plan.assignments.every(isPassThrough)) {
    const guards = plan.input.kind !== 'Scan' && [...outputOf(plan)].some((column) => guarded.has(column));
    if (!guards) return withoutPassThrough(plan.input, NO_COLUMNS);
  }
  const fallible = 'conjuncts' in plan ? plan.conjuncts.filter(mayFail) : [];
  const below =
    plan.kind === 'Project' ? NO_COLUMNS : fallible.length > 0 ? columnsOfAll(fallible, new Set(guarded)) : guarded;
  return mapChildren(plan, (child) => withoutPassThrough(child, below));
}
