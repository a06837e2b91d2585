/** Subqueries whose answer is the same for every row run once, as subplans, and not as joins. */
import { and, comparison, FALSE, isNull, or, UNKNOWN } from '../../expr/build.js';
import type { Column, ColumnFactory, Expr } from '../../expr/expr.js';
import { columnsOfAll, isNeverNull, isVolatile } from '../../expr/properties.js';
import { mapOperands } from '../../expr/traverse.js';
import { logicalResult } from '../../pattern/patterns.js';
import { extend, filter, isPassThrough, limit } from '../../plan/build.js';
import { copyPlan, shareRows } from '../../plan/copy.js';
import { notNullOf } from '../../plan/nullability.js';
import type { DependentJoin, Plan } from '../../plan/operators.js';
import { anywhere, listedBy, outerColumnsOf, outputOf, readsOnly } from '../../plan/properties.js';
import { isCheapToRepeat } from '../../plan/repeatable.js';
import { childrenOf, expressionsOf, transformPlan } from '../../plan/traverse.js';
import { BOOLEAN } from '../../types/type.js';

const hasSubquery = anywhere((plan) => plan.kind === 'DependentJoin');

/**
 *     EXISTS (q)               =>  EXISTS (q LIMIT 1)
 *     3 IN (SELECT b FROM t)   =>  EXISTS (SELECT 1 FROM t WHERE b = 3 LIMIT 1)
 *
 * The comparison goes above the whole subquery, and pushdown takes it as far as is right.
 */
export const rewriteUncorrelatedSubquery = logicalResult()
  .when(hasSubquery)
  .thenApply(({ root, columns }) => {
    const uses = findUses(root);
    return transformPlan(root, (plan) => {
      if (plan.kind !== 'DependentJoin' || plan.conjuncts.length > 0 || outerColumnsOf(plan.right).size > 0)
        return plan;
      return (plan.mark ? predicateSubplan(plan, plan.mark, uses, columns) : scalarSubplan(plan, columns)) ?? plan;
    });
  })
  .toRule('RewriteUncorrelatedSubquery');

function scalarSubplan({ type, left, right }: DependentJoin, columns: ColumnFactory): Plan | undefined {
  const [column, ...others] = outputOf(right);
  if (type !== 'single' || !column || others.length > 0) return undefined;
  const { plan: subquery, columnFor } = copyPlan(right, columns);
  return { kind: 'Subplan', input: left, subquery, column, value: columnFor(column) };
}

function exists(column: Column, subquery: Plan, input: Plan): Plan {
  return { kind: 'Subplan', input, subquery: limit(1n, subquery), column };
}

function predicateSubplan(
  { left, right, nullAware = [] }: DependentJoin,
  mark: Column,
  uses: Uses,
  columns: ColumnFactory,
): Plan | undefined {
  const test = and(nullAware);
  if (!readsOnly(test, right) || isVolatile(test)) return undefined;
  const isOnlyUsed = (sign: Sign): boolean => SIGNS.every((other) => other === sign || !uses[other].has(mark));
  if (isOnlyUsed('plain') || isNeverNull(test, notNullOf(right))) return exists(mark, filter([test], right), left);
  if (isOnlyUsed('negated')) return exists(mark, filter([comparison('IS DISTINCT FROM', test, FALSE)], right), left);

  // All three values matter: TRUE for a match, else NULL for a possible match, else FALSE.
  const [matches, mayMatch] = [columns.fresh('matches', BOOLEAN), columns.fresh('may_match', BOOLEAN)];
  const askTwice = (rows: Plan): Plan => {
    const both = exists(
      mayMatch,
      copyPlan(filter([isNull(test)], rows), columns).plan,
      exists(matches, filter([test], rows), left),
    );
    return extend([{ column: mark, expr: or([matches, and([mayMatch, UNKNOWN])]) }], both);
  };
  return isCheapToRepeat(right) ? askTwice(right) : shareRows({ name: 'candidates' }, right, columns, askTwice);
}

/** Where a condition reads a column plainly, NULL acts as FALSE. Under NOT it acts as TRUE. Elsewhere it is itself. */
const SIGNS = ['plain', 'negated', 'value'] as const;
type Sign = (typeof SIGNS)[number];
type Uses = Record<Sign, Set<Column>>;

function findUses(root: Plan): Uses {
  const uses: Uses = { plain: new Set(), negated: new Set(), value: new Set() };
  const visitCondition = (expr: Expr, negated: boolean): Expr => {
    if (expr.kind === 'column') uses[negated ? 'negated' : 'plain'].add(expr);
    else if (expr.kind === 'not') visitCondition(expr.input, !negated);
    else if (expr.kind === 'and' || expr.kind === 'or')
      mapOperands(expr, (operand) => visitCondition(operand, negated));
    else columnsOfAll([expr], uses.value);
    return expr;
  };
  const visit = (plan: Plan): void => {
    const conditions = 'conjuncts' in plan ? plan.conjuncts : [];
    for (const condition of conditions) visitCondition(condition, false);
    const values =
      plan.kind === 'Project'
        ? plan.assignments.filter((a) => !isPassThrough(a)).map(({ expr }) => expr)
        : expressionsOf(plan).slice(conditions.length);
    columnsOfAll(plan.kind === 'Generate' ? values : [...values, ...listedBy(plan)], uses.value);
    childrenOf(plan).forEach(visit);
  };
  visit(root);
  return uses;
}
