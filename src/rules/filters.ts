/**
 * Filter pushdown. A conjunct that may fail passes joins, as it does in DuckDB, and nothing else that could show it
 * more rows. In particular it stays above a Project, which is how a subquery in FROM guards it:
 *
 *     SELECT * FROM (SELECT s FROM a JOIN numeric_rows USING (k)) WHERE s::INT > 0
 *
 * A correlated conjunct stays where it is, since decorrelation needs it near the top.
 */
import { partition, zip } from '../common/collections.js';
import type { Expr } from '../expr/expr.js';
import {
  columnsOf,
  distinctExprs,
  isSafeToMove,
  isVolatile,
  measure,
  readsAllFrom,
  sizeOfExpr,
} from '../expr/properties.js';
import { operandsOf, substitute } from '../expr/traverse.js';
import {
  any,
  logicalAggregate,
  logicalFilter,
  logicalGenerate,
  logicalProject,
  logicalSample,
  logicalSequence,
  logicalSetOperation,
  logicalSort,
  logicalSubplan,
  logicalWindow,
} from '../pattern/patterns.js';
import { definitionsOf, filter } from '../plan/build.js';
import type { Filter, Plan } from '../plan/operators.js';
import { padsLeft, readsOnly } from '../plan/properties.js';
import { equalMeansIdentical } from '../types/type.js';

/** Moves the conjuncts that pass a test into the filter's input. */
function push(
  { conjuncts }: Filter,
  canMove: (conjunct: Expr) => boolean,
  rebuild: (moved: Expr[]) => Plan,
): Plan | undefined {
  const [below, above] = partition(conjuncts, canMove);
  return below.length === 0 ? undefined : filter(above, rebuild(below));
}

function pushToInput(
  root: Filter<Extract<Plan, { input: Plan }>>,
  canMove: (conjunct: Expr) => boolean,
): Plan | undefined {
  const { input: operator } = root;
  return push(
    root,
    (c) => readsOnly(c, operator.input) && canMove(c),
    (moved) => ({ ...operator, input: filter(moved, operator.input) }),
  );
}

/** Whether an expression treats equal values alike. `signbit(x)` does not, so it would split the group of 0.0 and -0.0. */
export function respectsEquality(expr: Expr): boolean {
  const onlyCompares =
    expr.kind !== 'call' &&
    expr.kind !== 'cast' &&
    operandsOf(expr).every(({ kind }) => kind === 'column' || kind === 'literal');
  return onlyCompares || [...columnsOf(expr)].every((column) => equalMeansIdentical(column.type));
}

function keepsWholeGroups(conjunct: Expr, groupings: readonly (readonly Expr[])[]): boolean {
  const columns = [...columnsOf(conjunct)];
  return (
    isSafeToMove(conjunct) &&
    respectsEquality(conjunct) &&
    groupings.every((keys) => columns.every((column) => keys.includes(column)))
  );
}

/** The inner conjuncts stay first, as they may guard the outer ones. */
export const mergeFilters = logicalFilter(logicalFilter())
  .thenApply(({ root: { conjuncts, input } }) => filter(distinctExprs([...input.conjuncts, ...conjuncts]), input.input))
  .toRule('MergeFilters');

/** A stack of projections such as `a + a` doubles a filter at each level, so the growth is capped. */
const MAX_GROWTH = 64;
/** A long chain of projections such as `a + 1` would deepen each filter at each level. */
const MAX_DEPTH = 32;
/** The terms in all the copies of one conjunct. */
const MAX_COPIED_SIZE = 500_000;

export const pushFilterBelowProject = logicalFilter(logicalProject())
  .thenApply(({ root: { conjuncts, input: project } }) => {
    const definitions = definitionsOf(project.assignments);
    const inlined = zip(
      conjuncts,
      conjuncts.map((conjunct) => substitute(conjunct, definitions)),
    );
    const [below, above] = partition(
      inlined,
      ([original, moved]) =>
        sizeOfExpr(moved) <= sizeOfExpr(original) + MAX_GROWTH &&
        measure(moved).depth <= Math.max(MAX_DEPTH, measure(original).depth) &&
        isSafeToMove(moved) &&
        readsOnly(moved, project.input),
    );
    if (below.length === 0) return undefined;
    return filter(
      above.map(([original]) => original),
      {
        ...project,
        input: filter(
          below.map(([, moved]) => moved),
          project.input,
        ),
      },
    );
  })
  .toRule('PushFilterBelowProject');

/** A set without keys gives its row even for an empty input, so nothing can pass it. */
export const pushFilterBelowAggregate = logicalFilter(logicalAggregate())
  .thenApply(({ root }) => {
    const sets = root.input.groupingSets ?? [root.input.keys];
    return sets.some((set) => set.length === 0) ? undefined : pushToInput(root, (c) => keepsWholeGroups(c, sets));
  })
  .toRule('PushFilterBelowAggregate');

/** Removing whole partitions changes nothing for the others. */
export const pushFilterBelowWindow = logicalFilter(logicalWindow())
  .thenApply(({ root }) =>
    pushToInput(root, (c) =>
      keepsWholeGroups(
        c,
        root.input.windows.map(({ call }) => call.over.partitionBy),
      ),
    ),
  )
  .toRule('PushFilterBelowWindow');

/**
 * A filter on the columns that pass through a lateral view can run before it. A volatile one cannot, as it must be
 * drawn for each generated row. Nor can one that may fail, as it would meet rows that an empty list removes.
 */
export const pushFilterBelowGenerate = logicalFilter(logicalGenerate())
  .thenApply(({ root }) => pushToInput(root, isSafeToMove))
  .toRule('PushFilterBelowGenerate');

export const pushFilterBelowSort = logicalFilter(logicalSort())
  .thenApply(({ root }) => pushToInput(root, isSafeToMove))
  .toRule('PushFilterBelowSort');

/**
 * Under a percentage each row has the same chance whatever the others are, so a filter may run first, and prune.
 * `USING SAMPLE 10 ROWS` would give more matches from fewer rows, and a seed would draw other ones.
 */
export const pushFilterBelowSample = logicalFilter(logicalSample())
  .when(({ input }) => input.isPercent && input.method !== 'reservoir' && input.seed === undefined)
  .thenApply(({ root }) => pushToInput(root, isSafeToMove))
  .toRule('PushFilterBelowSample');

export const pushFilterBelowSubplan = logicalFilter(logicalSubplan())
  .thenApply(({ root }) => pushToInput(root, (c) => !isVolatile(c)))
  .toRule('PushFilterBelowSubplan');

export const pushFilterBelowSequence = logicalFilter(logicalSequence())
  .thenApply(({ root: { conjuncts, input } }) => ({ ...input, body: filter(conjuncts, input.body) }))
  .toRule('PushFilterBelowSequence');

export const pushFilterIntoSetOperation = logicalFilter(logicalSetOperation())
  .thenApply(({ root }) => {
    const { operator, all, columns, branches } = root.input;
    const output = new Set(columns);
    const canMove = (c: Expr): boolean =>
      sizeOfExpr(c) * branches.length <= MAX_COPIED_SIZE &&
      isSafeToMove(c) &&
      readsAllFrom(c, output) &&
      ((all && operator === 'union') || respectsEquality(c));
    return push(root, canMove, (moved) => ({
      ...root.input,
      branches: branches.map((branch) => {
        const own = new Map(zip(columns, branch.columns));
        return {
          ...branch,
          plan: filter(
            moved.map((conjunct) => substitute(conjunct, own)),
            branch.plan,
          ),
        };
      }),
    }));
  })
  .toRule('PushFilterIntoSetOperation');

/** For an inner join, a filter is one more condition. This is what turns `FROM a, b WHERE ..` into a join. */
export const pushFilterIntoJoin = logicalFilter(
  any().when((plan) => plan.kind === 'Join' || plan.kind === 'DependentJoin' || plan.kind === 'AsofJoin'),
)
  .thenApply(({ root }) => {
    const { input: join } = root;
    const within = (side: Plan) => (conjunct: Expr) => !isVolatile(conjunct) && readsOnly(conjunct, side);
    if (join.kind === 'Join' && join.type === 'inner')
      return push(root, within(join), (moved) => ({ ...join, conjuncts: [...join.conjuncts, ...moved] }));
    if (!padsLeft(join.type))
      return push(root, within(join.left), (moved) => ({ ...join, left: filter(moved, join.left) }));
    if (join.kind !== 'Join' || join.type === 'full') return undefined;
    return push(root, within(join.right), (moved) => ({ ...join, right: filter(moved, join.right) }));
  })
  .toRule('PushFilterIntoJoin');
