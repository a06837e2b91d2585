/**
 * What may differ between two runs of a plan. A count that is taken afterwards holds for the first run only if it cannot.
 *
 * This is finer than `isRepeatable`. `LIMIT 10` may keep other rows each time and always as many, so it can be counted,
 * and so can a projection above it. A filter above it cannot.
 */
import { at, memoize } from '../../common/collections.js';
import type { AggregateCall, Column, Expr } from '../../expr/expr.js';
import { type ColumnSet, columnsOfAll, isVolatile, NO_COLUMNS, readsAny } from '../../expr/properties.js';
import type { Aggregate, Filter, Plan, RecursiveCte, SetOperation, Window } from '../../plan/operators.js';
import { outerColumnsOf, outputOf, showsRight } from '../../plan/properties.js';
import { isRepeatable } from '../../plan/repeatable.js';
import { childrenOf, expressionsOf, findAll } from '../../plan/traverse.js';

/** `rows` where even their number may differ. Otherwise the rows are the same each time, but for these columns. */
type Variation = 'rows' | ColumnSet;

/** Makes a test for whether an operator of this plan gives as many rows in every run. */
export function hasFixedCountIn(root: Plan): (plan: Plan) => boolean {
  const producers = new Map(findAll(root, 'CteProducer').map((producer) => [producer.cte.id, producer]));
  const variationOf = memoize((plan: Plan): Variation => {
    if (plan.kind === 'Sequence') return variationOf(plan.body);
    if (plan.kind !== 'CteConsumer') return variationAbove(plan, childrenOf(plan).map(variationOf));
    // The last round of a recursive CTE varies only if one of its branches does.
    const producer = producers.get(plan.cte.id);
    const shared = producer ? variationOf(producer) : NO_COLUMNS;
    if (shared === 'rows') return shared;
    return new Set(plan.columns.filter(({ source }) => shared.has(source)).map(({ column }) => column));
  });
  return (plan) => variationOf(plan) !== 'rows';
}

function variationAbove(plan: Plan, inputs: readonly Variation[]): Variation {
  const fixed = inputs.filter((input) => input !== 'rows');
  if (fixed.length < inputs.length) return givesOneRow(plan) ? outputOf(plan) : 'rows';
  const varying = new Set(fixed.flatMap((columns) => [...columns]));
  const variation = ownVariation(plan, varying);
  return variation === 'rows'
    ? variation
    : new Set([...outputOf(plan)].filter((c) => varying.has(c) || variation.has(c)));
}

export function givesOneRow(plan: Plan): boolean {
  return plan.kind === 'Aggregate' && plan.keys.length === 0 && !plan.groupingSets;
}

/** What an operator adds to the varying columns of its inputs. */
function ownVariation(plan: Plan, varying: ColumnSet): Variation {
  const varies = (expr: Expr): boolean => isVolatile(expr) || readsAny(expr, varying);
  const readsVarying = expressionsOf(plan).some(varies);
  switch (plan.kind) {
    case 'Scan':
    case 'Sort':
    case 'CteProducer':
    case 'Result':
      return NO_COLUMNS;
    case 'TableFunction':
    case 'Generate':
    case 'Barrier':
      return readsVarying ? 'rows' : NO_COLUMNS;
    case 'Values':
      return readsVarying ? outputOf(plan) : NO_COLUMNS;
    case 'Project':
      return new Set(plan.assignments.filter(({ expr }) => varies(expr)).map(({ column }) => column));
    case 'Filter':
      if (!readsVarying) return NO_COLUMNS;
      return testsOnlyRowNumber(plan) ? outputOf(plan) : 'rows';
    case 'Limit':
      return outputOf(plan);
    case 'TopN':
      return varying.size === 0 && isRepeatable(plan) ? NO_COLUMNS : outputOf(plan);
    case 'Aggregate':
      return plan.keys.some(varies) ? 'rows' : varyingCalls(plan.aggregates, readsVarying);
    case 'Window':
      return varyingWindows(plan, varies, readsVarying);
    case 'Subplan':
      return new Set(plan.value && varies(plan.value) ? [plan.column] : []);
    case 'Join':
    case 'DependentJoin':
      return readsVarying || [...outerColumnsOf(plan.right)].some(varies) ? 'rows' : NO_COLUMNS;
    case 'AsofJoin':
      // Of several right rows that are equally near, any may be the match.
      if (readsVarying) return 'rows';
      return showsRight(plan.type) ? outputOf(plan.right) : NO_COLUMNS;
    case 'SetOperation':
    case 'RecursiveCte':
      return varyingBranches(plan, varying);
    default:
      return 'rows';
  }
}

/** The last digits of a floating-point sum are left aside, or no HAVING on one could be counted. */
function varyingCalls(calls: Aggregate['aggregates'], readsVarying: boolean): ColumnSet {
  const varies = ({ fn }: AggregateCall): boolean => readsVarying || !fn.ignoresOrder;
  return new Set(calls.filter(({ call }) => varies(call)).map(({ column }) => column));
}

/** Partitions that vary are taken for rows that do, so that a filter on a row number can rely on their sizes. */
function varyingWindows({ windows }: Window, varies: (expr: Expr) => boolean, readsVarying: boolean): Variation {
  if (windows.some(({ call }) => call.over.partitionBy.some(varies))) return 'rows';
  const byPosition = windows.filter(({ call }) => call.over.frame?.unit === 'ROWS').map(({ column }) => column);
  return new Set([...varyingCalls(windows, readsVarying), ...byPosition]);
}

/** `QUALIFY row_number() OVER (..) <= 3` keeps as many rows of each partition, however ties are broken. */
function testsOnlyRowNumber({ conjuncts, input }: Filter): boolean {
  const [column, other] = columnsOfAll(conjuncts);
  return column !== undefined && !other && !conjuncts.some(isVolatile) && isRowNumber(column, input);
}

function isRowNumber(column: Column, plan: Plan): boolean {
  if (plan.kind === 'Project') return isRowNumber(column, plan.input);
  if (plan.kind !== 'Window') return false;
  return plan.windows.some((window) => window.column === column && window.call.fn.name === 'row_number');
}

/** Only UNION ALL does not compare its rows. */
function varyingBranches(plan: SetOperation | RecursiveCte, varying: ColumnSet): Variation {
  const columns = plan.columns.filter((_, i) => plan.branches.some((branch) => varying.has(at(branch.columns, i))));
  const isUnionAll = plan.kind === 'SetOperation' && plan.operator === 'union' && plan.all;
  return isUnionAll || columns.length === 0 ? new Set(columns) : 'rows';
}
