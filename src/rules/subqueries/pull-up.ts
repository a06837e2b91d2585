/** The cheap way to decorrelate: lift the correlated conjuncts out of the subquery, and join on them. */
import { partition } from '../../common/collections.js';
import { call, isEquality, literal } from '../../expr/build.js';
import type { Column, ColumnFactory, Expr } from '../../expr/expr.js';
import { columnsOfAll, isSafeToMove, isVolatile, readsAny, sizeOfExpr } from '../../expr/properties.js';
import { substitute } from '../../expr/traverse.js';
import { logicalDependentJoin } from '../../pattern/patterns.js';
import { definitionsOf, extend, filter, join, passThrough } from '../../plan/build.js';
import type { Aggregate, Assignment, DependentJoin, Plan } from '../../plan/operators.js';
import { dependsOn, ignores, operatorMayFail, outputOf, padsLeft, showsRight } from '../../plan/properties.js';
import { expressionsOf, mapExpressions } from '../../plan/traverse.js';

/** A plan that no longer reads the outer rows, and the conjuncts that make it what it was. */
interface Lifted {
  readonly plan: Plan;
  readonly conjuncts: readonly Expr[];
}

function lift(plan: Plan, outer: Plan): Lifted | undefined {
  if (!dependsOn(plan, outer)) return { plan, conjuncts: [] };
  const isCorrelated = (expr: Expr): boolean => readsAny(expr, outputOf(outer));
  if (plan.kind === 'Filter') {
    const below = lift(plan.input, outer);
    const [correlated, local] = partition(plan.conjuncts, isCorrelated);
    // What is lifted from below may have guarded the local conjuncts.
    if (!below || (below.conjuncts.length > 0 && !local.every(isSafeToMove))) return undefined;
    return { plan: filter(local, below.plan), conjuncts: [...below.conjuncts, ...correlated] };
  }
  if (plan.kind === 'Join' && plan.type === 'inner') {
    const [left, right] = [lift(plan.left, outer), lift(plan.right, outer)];
    const [correlated, conjuncts] = partition(plan.conjuncts, isCorrelated);
    return (
      left &&
      right && {
        plan: { ...plan, conjuncts, left: left.plan, right: right.plan },
        conjuncts: [...left.conjuncts, ...right.conjuncts, ...correlated],
      }
    );
  }
  // Any other operator now meets the rows of all outer values at once, and rows that no outer value asks for.
  if (expressionsOf(plan).some(isCorrelated) || operatorMayFail(plan)) return undefined;
  if (plan.kind === 'Join') {
    const left =
      padsLeft(plan.type) || plan.type === 'single' || dependsOn(plan.right, outer)
        ? undefined
        : lift(plan.left, outer);
    return left && { ...left, plan: { ...plan, left: left.plan } };
  }
  const below = 'input' in plan ? lift(plan.input, outer) : undefined;
  if (!below) return undefined;
  const read = [...columnsOfAll(below.conjuncts)].filter(
    (column) => outputOf(below.plan).has(column) && !outputOf(plan).has(column),
  );
  switch (plan.kind) {
    case 'Sort':
    case 'Subplan':
      return { ...below, plan: { ...plan, input: below.plan } };
    case 'Project':
      return {
        ...below,
        plan: { ...plan, assignments: [...plan.assignments, ...passThrough(read)], input: below.plan },
      };
    case 'Generate':
      return { ...below, plan: { ...plan, keep: [...plan.keep, ...read], input: below.plan } };
    case 'Aggregate':
      return plan.keys.length > 0 ? liftThroughAggregate(plan, below) : undefined;
    default:
      return undefined;
  }
}

/** `WHERE inner = outer` picks one group of `GROUP BY inner`. No other comparison does. */
function liftThroughAggregate(
  aggregate: Aggregate,
  { plan: input, conjuncts }: Lifted,
): (Lifted & { plan: Aggregate }) | undefined {
  const keys = new Set(aggregate.keys);
  for (const conjunct of conjuncts) {
    const key = equatedColumn(conjunct, input);
    if (key) keys.add(key);
    else if (!ignores(conjunct, input)) return undefined;
  }
  return aggregate.groupingSets || conjuncts.some(isVolatile)
    ? undefined
    : { plan: { ...aggregate, keys: [...keys], input }, conjuncts };
}

function equatedColumn(conjunct: Expr, plan: Plan): Column | undefined {
  if (conjunct.kind !== 'comparison' || !isEquality(conjunct.operator)) return undefined;
  const { left, right } = conjunct;
  const [inner, other] = ignores(left, plan) ? [right, left] : [left, right];
  return inner.kind === 'column' && !ignores(inner, plan) && ignores(other, plan) ? inner : undefined;
}

export const pullUpCorrelatedPredicates = logicalDependentJoin()
  .thenApply(({ root }) => {
    const lifted = lift(root.right, root.left);
    return lifted && { ...root, kind: 'Join', right: lifted.plan, conjuncts: [...lifted.conjuncts, ...root.conjuncts] };
  })
  .toRule('PullUpCorrelatedPredicates');

/** A stack of projections such as `a + a` doubles a test at each level. */
const MAX_INLINED_SIZE = 200;

/** Whether a row exists does not depend on a select list, or on a LIMIT that nothing is compared with. */
export const simplifyExistenceTest = logicalDependentJoin()
  .when(({ type, left, right }) => !showsRight(type) && dependsOn(right, left))
  .thenApply(({ root }) => {
    const { right } = root;
    const tests = expressionsOf(root);
    if (right.kind === 'Project') {
      const definitions = definitionsOf(right.assignments);
      const inline = (test: Expr): Expr => substitute(test, definitions);
      const canInline = tests.map(inline).every((test) => sizeOfExpr(test) <= MAX_INLINED_SIZE && isSafeToMove(test));
      return canInline ? mapExpressions({ ...root, right: right.input }, inline) : undefined;
    }
    const keepsFirstRow =
      (right.kind === 'Limit' || right.kind === 'TopN') && right.offset === 0n && right.count !== 0n;
    return keepsFirstRow && tests.length === 0 ? { ...root, right: right.input } : undefined;
  })
  .toRule('SimplifyExistenceTest');

function hasExactlyOneRow(plan: Plan): boolean {
  if (plan.kind === 'Project') return hasExactlyOneRow(plan.input);
  return plan.kind === 'Aggregate'
    ? plan.keys.length === 0 && !plan.groupingSets
    : plan.kind === 'Values' && plan.rows.length === 1;
}

function addsItsOneRow({ type, conjuncts, right }: DependentJoin): boolean {
  return showsRight(type) && conjuncts.length === 0 && hasExactlyOneRow(right);
}

/** What is computed from a subquery's only row can be computed after the join. */
export const hoistSingleRowProject = logicalDependentJoin()
  .when((root) => addsItsOneRow(root) && dependsOn(root.right, root.left))
  .thenApply(({ root }) => {
    const { left, right } = root;
    if (right.kind !== 'Project') return undefined;
    const hasNoColumns = right.input.kind === 'Values' && right.input.columns.length === 0;
    return extend(right.assignments, hasNoColumns ? left : { ...root, right: right.input });
  })
  .toRule('HoistSingleRowProject');

/** An aggregate without keys gives a row even for an outer value that has none, so it takes a left join. */
export const pullUpThroughScalarAggregate = logicalDependentJoin()
  .when(addsItsOneRow)
  .thenApply(({ root: { left, right }, columns }) => {
    if (
      right.kind !== 'Aggregate' ||
      operatorMayFail(right) ||
      expressionsOf(right).some((expr) => !ignores(expr, left))
    )
      return undefined;
    const below = lift(right.input, left);
    const lifted = below && liftThroughAggregate(right, below);
    if (!lifted) return undefined;
    return withEmptyGroups(lifted.plan, columns, (grouped) => join('left', left, grouped, lifted.conjuncts));
  })
  .toRule('PullUpThroughScalarAggregate');

/** A left join gives NULL for a missing group, where `count` must give 0. This mends the "COUNT bug". */
export function withEmptyGroups(
  aggregate: Aggregate,
  columns: ColumnFactory,
  leftJoin: (grouped: Aggregate) => Plan,
): Plan {
  const zeros: Assignment[] = [];
  const aggregates = aggregate.aggregates.map((entry) => {
    if (!entry.call.fn.zeroWhenEmpty) return entry;
    const { name, type } = entry.column;
    const column = columns.fresh(name, type);
    zeros.push({
      column: entry.column,
      expr: call('coalesce', column, literal(type.kind === 'DOUBLE' ? 0 : 0n, type)),
    });
    return { ...entry, column };
  });
  return extend(zeros, leftJoin({ ...aggregate, aggregates }));
}
