import { partition } from '../common/collections.js';
import { FALSE, isLiteral, TRUE } from '../expr/build.js';
import type { Column, Expr } from '../expr/expr.js';
import {
  columnsOf,
  distinctExprs,
  isNeverNull,
  isVolatile,
  nullPropagators,
  nullRejected,
} from '../expr/properties.js';
import { substitute, updated } from '../expr/traverse.js';
import { any, logicalFilter, logicalJoin, logicalSubplan } from '../pattern/patterns.js';
import { extend, filter } from '../plan/build.js';
import { matchesAtMostOnce } from '../plan/keys.js';
import { notNullOf } from '../plan/nullability.js';
import type { Join, JoinType, Plan } from '../plan/operators.js';
import { anywhere, outputOf, padsLeft, padsRight, readsOnly } from '../plan/properties.js';

/** Whether a left row that matches nothing is of no consequence, so that it may as well be filtered out first. */
export function dropsUnmatchedLeft(type: JoinType): boolean {
  return type === 'inner' || type === 'right' || type === 'semi';
}

export function dropsUnmatchedRight(type: JoinType): boolean {
  return type !== 'right' && type !== 'full';
}

export const pushJoinConditions = logicalJoin()
  .thenApply(({ root }) => {
    const { type, left, right } = root;
    const within = (side: Plan, conjunct: Expr): boolean => readsOnly(conjunct, side) && !isVolatile(conjunct);
    const [toLeft, others] = partition(
      distinctExprs(root.conjuncts),
      (c) => dropsUnmatchedLeft(type) && within(left, c),
    );
    const [toRight, conjuncts] = partition(others, (c) => dropsUnmatchedRight(type) && within(right, c));
    if (conjuncts.length === root.conjuncts.length) return undefined;
    return { ...root, conjuncts, left: filter(toLeft, left), right: filter(toRight, right) };
  })
  .toRule('PushJoinConditions');

const hasOuterJoin = anywhere((plan) => plan.kind === 'Join' && (plan.type === 'left' || padsLeft(plan.type)));

/** A row that an outer join pads with NULL is lost anyway where a condition above rejects that NULL. */
export const outerJoinToInner = any()
  .when((plan) => (plan.kind === 'Filter' || plan.kind === 'Join') && hasOuterJoin(plan))
  .thenApply(({ root }) => {
    if (root.kind === 'Filter')
      return updated(root, { input: withoutPadding(root.input, root.conjuncts.flatMap(nullRejected)) });
    if (root.kind !== 'Join') return undefined;
    const rejected = root.conjuncts.flatMap(nullRejected);
    return updated(root, {
      left: dropsUnmatchedLeft(root.type) ? withoutPadding(root.left, rejected) : root.left,
      right: dropsUnmatchedRight(root.type) ? withoutPadding(root.right, rejected) : root.right,
    });
  })
  .toRule('OuterJoinToInner');

/** The plan, free to leave out rows in which one of these columns is NULL. */
function withoutPadding(plan: Plan, columns: readonly Column[]): Plan {
  const rejected = hasOuterJoin(plan) ? columns.filter((column) => outputOf(plan).has(column)) : [];
  if (rejected.length === 0) return plan;
  switch (plan.kind) {
    case 'Filter':
    case 'Sort':
    case 'Subplan':
      return updated(plan, { input: withoutPadding(plan.input, rejected) });
    case 'Project': {
      const isRejected = new Set(rejected);
      const sources = plan.assignments.flatMap(({ column, expr }) =>
        isRejected.has(column) ? nullPropagators(expr) : [],
      );
      return updated(plan, { input: withoutPadding(plan.input, sources) });
    }
    case 'Join': {
      const type = strengthened(plan, rejected);
      return updated(plan, {
        type,
        left: withoutPadding(plan.left, rejected),
        right: type === 'single' ? plan.right : withoutPadding(plan.right, rejected),
      });
    }
    default:
      return plan;
  }
}

function strengthened({ type, left, right }: Join, rejected: readonly Column[]): JoinType {
  if (type !== 'left' && !padsLeft(type)) return type;
  const isRejected = (side: Plan): boolean => rejected.some((column) => outputOf(side).has(column));
  const [stillPadsLeft, stillPadsRight] = [padsLeft(type) && !isRejected(left), padsRight(type) && !isRejected(right)];
  return stillPadsLeft ? (stillPadsRight ? 'full' : 'right') : stillPadsRight ? 'left' : 'inner';
}

/** `WHERE x IN (..)` needs no mark. Under NOT, a possible match must still remove the row. */
export const markJoinToSemiJoin = logicalFilter(
  any().when((plan) => plan.kind === 'Join' || plan.kind === 'DependentJoin'),
)
  .thenApply(({ root: { conjuncts, input: join } }) => {
    const { mark, nullAware = [] } = join;
    if (!mark) return undefined;
    const isSemi = conjuncts.includes(mark);
    if (!isSemi && !conjuncts.some((c) => c.kind === 'not' && c.input === mark)) return undefined;
    const reduced: Plan = isSemi
      ? { ...join, type: 'semi', mark: undefined, nullAware: undefined, conjuncts: [...join.conjuncts, ...nullAware] }
      : { ...join, type: 'anti', mark: undefined };
    const value = isSemi ? TRUE : FALSE;
    const others = conjuncts
      .map((c) => substitute(c, new Map([[mark, value]])))
      .filter((c) => !(c.kind === 'not' && isLiteral(c.input, false)));
    return extend([{ column: mark, expr: value }], filter(others, reduced));
  })
  .toRule('MarkJoinToSemiJoin');

/** Where neither side can be NULL, NOT IN is NOT EXISTS. A mark join gains nothing by that, and keeps its IN. */
export const dropNullAwareness = logicalJoin()
  .thenApply(({ root }) => {
    const { type, nullAware, left, right, conjuncts } = root;
    if (type !== 'anti' || !nullAware) return undefined;
    const notNull = new Set([...notNullOf(left), ...notNullOf(right), ...conjuncts.flatMap(nullRejected)]);
    return nullAware.every((test) => isNeverNull(test, notNull))
      ? { ...root, nullAware: undefined, conjuncts: [...conjuncts, ...nullAware] }
      : undefined;
  })
  .toRule('DropNullAwareness');

/** A scalar subquery that cannot give two rows needs no check for them. */
export const singleJoinToLeftJoin = logicalJoin()
  .when(({ type, right, conjuncts }) => type === 'single' && matchesAtMostOnce(right, conjuncts))
  .thenApply(({ root }) => ({ ...root, type: 'left' }))
  .toRule('SingleJoinToLeftJoin');

/** A subplan's answer is the same for every row, so it can be added on whichever side a filter needs it. */
export const pushSubplanIntoJoin = logicalFilter(logicalSubplan(logicalJoin(), any()))
  .thenApply(({ root }) => {
    const { input: subplan } = root;
    const { input: join } = subplan;
    const readers = root.conjuncts.filter((conjunct) => columnsOf(conjunct).has(subplan.column));
    const sides = [
      ...(padsLeft(join.type) ? [] : ['left' as const]),
      ...(join.type === 'inner' ? ['right' as const] : []),
    ];
    const side = sides.find((name) =>
      readers.some((conjunct) => readsOnly(conjunct, { ...subplan, input: join[name] })),
    );
    return side && { ...root, input: { ...join, [side]: { ...subplan, input: join[side] } } };
  })
  .toRule('PushSubplanIntoJoin');
