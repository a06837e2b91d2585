import type { Column } from '../../expr/expr.js';
import type { Pattern } from '../../pattern/pattern.js';
import type { PlannerContext } from '../../pattern/rule.js';
import type { Plan } from '../../plan/operators.js';
import { isDatelike, isNumeric, type SqlType } from '../../types/type.js';
import type { Estimator } from '../estimate/estimator.js';

/** A rewrite that is always valid, and faster only for some data. */
export interface Transformation {
  readonly name: string;
  /** A quick test that needs no estimate. */
  readonly mayApply: (plan: Plan) => boolean;
  /** Plans with at least the same columns, and the same rows. */
  readonly alternatives: (plan: Plan, context: TransformationContext) => readonly Plan[];
  /** Whether both plans are compared as the later passes would leave them, which takes longer. */
  readonly looksAhead?: boolean;
  /** Whether it is weighed for small plans too, and by guessed estimates. */
  readonly isAlwaysWeighed?: boolean;
}

export interface TransformationContext extends PlannerContext {
  readonly estimator: Estimator;
  /** Whether a condition anywhere in the query may fail. An engine moves such a one, so the filters that guard it must stay. */
  readonly hasFallibleTest: boolean;
  /** The same plan after the rewrites and the search, for a change that gives them new work. */
  readonly replan: (plan: Plan) => Plan;
  /** The cheapest of a plan and its alternatives, for a change that pays only by what it then allows. */
  readonly cheapest: (plan: Plan) => Plan;
}

export function transformation<Root extends Plan>(
  name: string,
  pattern: Pattern<Root>,
  alternatives: (root: Root, context: TransformationContext) => readonly Plan[],
): Transformation {
  return {
    name,
    mayApply: (plan) => pattern.matches(plan),
    alternatives: (plan, context) => (pattern.matches(plan) ? alternatives(plan, context) : []),
  };
}

/** The `min` of text is slow, and Substrait has none for text or Booleans. */
export function hasCheapExtremes(type: SqlType): boolean {
  return isNumeric(type) || isDatelike(type);
}

/** Grouping pays only where the groups are few, which a guess must not decide. */
export function knowsGroupCount(keys: readonly Column[], input: Plan, estimator: Estimator): boolean {
  const { column } = estimator.estimate(input);
  return keys.every((key) => column(key)?.isGuess !== true);
}
