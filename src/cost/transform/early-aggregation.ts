/** Where an aggregate's first step can run: below a join or a union, before grouping sets, or before a costly expression. */
import { at, uniqueBy, zip } from '../../common/collections.js';
import type { AggregateCall, Column, Expr } from '../../expr/expr.js';
import { type ColumnSet, columnsOfAll, isVolatile } from '../../expr/properties.js';
import { mapAggregateCall, operandsOfCall, substitute } from '../../expr/traverse.js';
import { any, logicalAggregate } from '../../pattern/patterns.js';
import { definitionsOf, passThrough, project } from '../../plan/build.js';
import { copyPlan } from '../../plan/copy.js';
import { isDistinctOn } from '../../plan/keys.js';
import type { Aggregate, Plan, SetOperation } from '../../plan/operators.js';
import { anywhere, hasJoin, outputOf, readBy, showsRight } from '../../plan/properties.js';
import { childrenOf, expressionsOf, mapChildren } from '../../plan/traverse.js';
import { mergeProjects } from '../../rules/projections.js';
import { equalMeansIdentical } from '../../types/type.js';
import type { Estimator } from '../estimate/estimator.js';
import { isCostly } from '../expressions.js';
import { canBeSplit, distinctArgumentsOf, PartialAggregation } from './partial-aggregation.js';
import { type Site, sitesIn } from './sites.js';
import { knowsGroupCount, transformation, type TransformationContext } from './transformation.js';

/** A first step that leaves more of its rows than this is not worth costing. */
const MAX_SHARE_OF_GROUPS = 0.8;

/** With no calls, this is DISTINCT before a join. */
export const aggregateBelowJoin = transformation(
  'AggregateBelowJoin',
  logicalAggregate().when(hasJoin),
  (root, context) => splitsOf(root, ({ isBelowJoin }) => isBelowJoin, context),
);

/** EXISTS, IN and INTERSECT take no notice of repeated rows, so the joins within them need not produce any. */
export const distinctBelowJoin = transformation(
  'DistinctBelowJoin',
  any().when((plan) => childrenOf(plan).length > 1 && childrenOf(plan).some(hasJoin)),
  (root, context) => {
    if (root.kind === 'Join' && !showsRight(root.type) && !expressionsOf(root).some(isVolatile))
      return withDistinctSite(root.right, readBy(root), context).map((right) => ({ ...root, right }));
    if (root.kind !== 'SetOperation' || root.all) return [];
    return root.branches.flatMap((branch, i) =>
      withDistinctSite(branch.plan, new Set(branch.columns), context).map((plan) => ({
        ...root,
        branches: root.branches.with(i, { ...branch, plan }),
      })),
    );
  },
);

function withDistinctSite(plan: Plan, read: ColumnSet, { estimator }: TransformationContext): Plan[] {
  return sitesIn(plan, read).flatMap((site) => {
    const keys = [...outputOf(site.plan)].filter((column) => site.read.has(column));
    const isWanted = site.isBelowJoin && isWorthGrouping(site.plan, keys, estimator);
    return isWanted ? [site.replacedBy({ kind: 'Aggregate', keys, aggregates: [], input: site.plan })] : [];
  });
}

/** Each row is then grouped once, and not once for each set. */
export const aggregateBelowGroupingSets = transformation(
  'AggregateBelowGroupingSets',
  logicalAggregate().when(({ groupingSets }) => groupingSets !== undefined),
  (root, context) => splitsOf(root, ({ losesRows }) => !losesRows, context),
);

/** `GROUP BY strftime(day, '%Y-%m')` need format each day only once. */
export const aggregateBeforeExpression = transformation(
  'AggregateBeforeExpression',
  logicalAggregate().when((root) => !root.groupingSets && computesForEachRow(root)),
  (root, context) => splitsOf(root, ({ losesRows }) => !losesRows, context),
);

/** One grouping by `user_id` serves every `count(DISTINCT user_id)`, whatever their conditions. */
export const mergeDistinctAggregates = transformation(
  'MergeDistinctAggregates',
  logicalAggregate().when((root) => !root.groupingSets && distinctArgumentsOf(root).length > 1),
  (root, context) => {
    const site = at(sitesIn(root.input), 0);
    const keys = keysAt(site, root);
    return splitAt(site, keys, root, context).map((split) => withoutNeedlessDistinct(split));
  },
);

/** It pays where a branch can then aggregate below its own joins, or has constants for keys. */
export const aggregateBelowUnion = transformation(
  'AggregateBelowUnion',
  logicalAggregate().when(anywhere(isUnionAll)),
  (root, context) =>
    splitsOf(
      root,
      ({ plan }) => isUnionAll(plan),
      context,
      (partial) => (isUnionAll(partial.input) ? inEachBranch(partial, partial.input, context) : partial),
    ),
);

function isUnionAll(plan: Plan): plan is SetOperation {
  return plan.kind === 'SetOperation' && plan.operator === 'union' && plan.all;
}

function computesForEachRow(root: Aggregate): boolean {
  const exprs = [...expressionsOf(root), ...(root.input.kind === 'Project' ? expressionsOf(root.input) : [])];
  return (
    exprs.some((expr) => isCostly(expr) || expr.kind === 'case') || root.aggregates.some(({ call }) => call.filter)
  );
}

function splitsOf(
  original: Aggregate,
  isWanted: (site: Site) => boolean,
  context: TransformationContext,
  finish?: (partial: Aggregate) => Plan,
): Plan[] {
  if (!canBeSplit(original)) return [];
  const root = withArgumentsInlined(original);
  const sites = sitesIn(root.input);
  // An engine would move a filter on the keys back below the first step.
  const filtered = new Set(sites.map(({ plan }) => plan.kind === 'Filter' && plan.input));
  return sites
    .filter((site) => isWanted(site) && !filtered.has(site.plan))
    .flatMap((site) => choicesOfKeys(site, root).flatMap((keys) => splitAt(site, keys, root, context, finish)));
}

/** Arguments that a projection computes move into their calls, where they can be taken apart. */
function withArgumentsInlined(root: Aggregate): Aggregate {
  const { keys, input } = root;
  if (input.kind !== 'Project' || expressionsOf(input).some(isVolatile)) return root;
  const definitions = definitionsOf(input.assignments.filter(({ column }) => !keys.includes(column)));
  const aggregates = root.aggregates.map(({ column, call }) => ({
    column,
    call: mapAggregateCall(call, (expr) => substitute(expr, definitions)),
  }));
  const read = [...columnsOfAll(aggregates.flatMap(({ call }) => operandsOfCall(call)))];
  const passed = read.filter((column) => outputOf(input.input).has(column) && !keys.includes(column));
  const ofKeys = input.assignments.filter(({ column }) => keys.includes(column));
  return { ...root, aggregates, input: project([...ofKeys, ...passThrough(passed)], input.input) };
}

/** What the first step must group by, and what it reads of some further expressions. */
function keysAt(site: Site, root: Aggregate, further: readonly Expr[] = []): Column[] {
  const needed = columnsOfAll([...root.keys, ...distinctArgumentsOf(root), ...further]);
  return [...outputOf(site.plan)].filter((column) => site.read.has(column) || needed.has(column));
}

/** More keys make more groups. In return, conditions and costly arguments are evaluated once for each group. */
function choicesOfKeys(site: Site, root: Aggregate): Column[][] {
  const conditions = root.aggregates.flatMap(({ call }) => conditionsOf(call));
  const costly = root.aggregates.flatMap(({ call }) => call.args.filter((arg) => arg.kind !== 'case' && isCostly(arg)));
  const choices = [[], conditions, [...conditions, ...costly]].map((further) => keysAt(site, root, further));
  return uniqueBy(choices, (keys) => keys.length);
}

function conditionsOf({ fn, args, filter }: AggregateCall): Expr[] {
  const within = (expr: Expr): Expr[] => {
    if (expr.kind === 'cast') return within(expr.input);
    if (expr.kind !== 'case') return [];
    return [...expr.branches.flatMap(({ when, result }) => [when, ...within(result)]), ...within(expr.otherwise)];
  };
  return [...(filter ? [filter] : []), ...(fn.name === 'count_if' ? args : args.flatMap(within))];
}

/** A key's value stands for all that equal it, which rules out floats: `0.0` equals `-0.0`. */
function isWorthGrouping(input: Plan, keys: readonly Column[], estimator: Estimator): boolean {
  if (keys.length === 0 || !keys.every(({ type }) => equalMeansIdentical(type))) return false;
  if (!knowsGroupCount(keys, input, estimator) || isDistinctOn(input, new Set(keys))) return false;
  const groups = estimator.estimate({ kind: 'Aggregate', keys, aggregates: [], input });
  return groups.rows <= MAX_SHARE_OF_GROUPS * estimator.estimate(input).rows;
}

function splitAt(
  site: Site,
  keys: readonly Column[],
  root: Aggregate,
  { columns, estimator }: TransformationContext,
  finish = (partial: Aggregate): Plan => partial,
): Plan[] {
  if (!isWorthGrouping(site.plan, keys, estimator)) return [];
  const partial = new PartialAggregation(site, keys, columns);
  const combine = partial.combining(root);
  return combine ? [combine(site.replacedBy(finish(partial.plan())))] : [];
}

/** After the first step, a value may occur only once in each group anyway. */
function withoutNeedlessDistinct(plan: Plan): Plan {
  if (plan.kind !== 'Aggregate') return mapChildren(plan, withoutNeedlessDistinct);
  const aggregates = plan.aggregates.map(({ column, call }) => {
    const values = new Set([...plan.keys, ...call.args.filter((arg) => arg.kind === 'column')]);
    return { column, call: call.distinct && isDistinctOn(plan.input, values) ? { ...call, distinct: false } : call };
  });
  return { ...plan, aggregates };
}

/** A group may then come from several branches, which the second step combines like any others. */
function inEachBranch(partial: Aggregate, union: SetOperation, context: TransformationContext): Plan {
  const output = [...outputOf(partial)];
  const branches = union.branches.map((branch) => {
    const renamed = zip(union.columns, branch.columns).map(([column, expr]) => ({ column, expr }));
    const renaming = project(renamed, branch.plan);
    const input = mergeProjects.transform(renaming, context) ?? renaming;
    const copy = copyPlan({ ...partial, input }, context.columns);
    return { plan: context.cheapest(copy.plan), columns: output.map(copy.columnFor) };
  });
  return { ...union, branches, columns: output };
}
