/** Subqueries that are still subqueries: those that run once, and those of a plan that was not unnested. */
import { aggregateCall, and, isNull } from '../expr/build.js';
import type { Column, Expr } from '../expr/expr.js';
import { filter as filterPlan, limit } from '../plan/build.js';
import type { DependentJoin, Plan, Subplan } from '../plan/operators.js';
import { dependsOn, outputOf } from '../plan/properties.js';
import { BIGINT, BOOLEAN } from '../types/type.js';
import { Scope } from './expressions.js';
import { standard } from './functions.js';
import { convertJoin, join, threeValued } from './joins.js';
import { type Context, extend, filter, project, type Relation, relOf } from './relation.js';
import { i64, type Term } from './terms.js';

export function convertSubplan({ input, subquery, column, value }: Subplan, context: Context): Relation {
  const rows = context.convert(input, context);
  const inner = within(rows, context);
  if (value) return extend(rows, [[column, scalar(subquery, value, inner)]]);
  if (!context.legacy) return extend(rows, [[column, exists(subquery, inner)]]);
  // DataFusion takes EXISTS only in a filter, and a scalar subquery anywhere.
  const count = { ...column, type: BIGINT };
  const aggregates = [{ column: count, call: aggregateCall('count') }];
  const found = scalar({ kind: 'Aggregate', keys: [], aggregates, input: limit(1n, subquery) }, count, inner);
  return extend(rows, [[column, standard('gt', found, i64(0))]]);
}

export function convertDependentJoin(plan: DependentJoin, context: Context): Relation {
  const { type, right, conjuncts, nullAware, mark } = plan;
  if (type !== 'single' && !dependsOn(right, plan.left)) return convertJoin(plan, context);
  const left = context.convert(plan.left, context);
  const inner = within(left, context);
  const anchor = inner.outer[0]?.anchor;
  if (type === 'inner' || type === 'left') {
    const rows = context.convert(right, inner);
    return join(type, left, rows, conjuncts.map(new Scope([...left.slots, ...rows.slots], context).term), anchor);
  }
  const matching = (...tests: Expr[]): Plan => filterPlan([...conjuncts, ...tests], right);
  if (type === 'single') {
    const values = [...outputOf(right)].map((column) => [column, scalar(matching(), column, inner)] as const);
    return extend(left, values, anchor);
  }
  const isFound = exists(matching(...(nullAware ?? [])), inner);
  const found = nullAware ? threeValued(isFound, exists(matching(isNull(and(nullAware))), inner)) : isFound;
  if (mark) return extend(left, [[mark, found]], anchor);
  return filter(left, [type === 'semi' ? found : standard('not', found)], anchor);
}

function within({ slots }: Relation, context: Context): Context {
  return { ...context, outer: [{ slots, anchor: context.next('anchor') + 1 }, ...context.outer] };
}

function scalar(plan: Plan, column: Column, context: Context): Term {
  const rows = context.convert(plan, context);
  const value = new Scope(rows.slots, context).term(column);
  const input = relOf(project(rows, [[column, value]]));
  return { expression: { subquery: { scalar: { input } } }, type: value.type, nullable: true };
}

function exists(plan: Plan, context: Context): Term {
  const setPredicate = { predicateOp: 'PREDICATE_OP_EXISTS', tuples: relOf(context.convert(plan, context)) } as const;
  return { expression: { subquery: { setPredicate } }, type: BOOLEAN, nullable: false };
}
