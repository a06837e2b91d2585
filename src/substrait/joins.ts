/** Joins whose right side does not read the left, and lateral ones. */
import type { Expr } from '../expr/expr.js';
import type { DependentJoin, Join, JoinType } from '../plan/operators.js';
import { padsLeft, padsRight, showsRight } from '../plan/properties.js';
import { BOOLEAN } from '../types/type.js';
import { Scope } from './expressions.js';
import { allOf, standard } from './functions.js';
import type * as pb from './generated/substrait_pb.js';
import { type Context, itemsOf, lastOf, project, type Relation, relOf, type Slot } from './relation.js';
import { constant, ifThen, type Term, TRUE } from './terms.js';

const JOIN_TYPES: Record<JoinType, pb.JoinRel_JoinTypeJson> = {
  inner: 'JOIN_TYPE_INNER',
  left: 'JOIN_TYPE_LEFT',
  right: 'JOIN_TYPE_RIGHT',
  full: 'JOIN_TYPE_OUTER',
  semi: 'JOIN_TYPE_LEFT_SEMI',
  anti: 'JOIN_TYPE_LEFT_ANTI',
  mark: 'JOIN_TYPE_LEFT_MARK',
  single: 'JOIN_TYPE_LEFT_SINGLE',
};

/** With an anchor, the right side is evaluated for each left row, which it knows by that number. */
export function join(
  type: JoinType,
  left: Relation,
  right: Relation,
  conditions: readonly Term[],
  anchor?: number,
): Relation {
  const padded = ({ slots }: Relation, isPadded: boolean): Slot[] =>
    slots.map((slot) => ({ ...slot, nullable: slot.nullable || isPadded }));
  const slots = [
    ...padded(left, padsLeft(type)),
    ...(showsRight(type) ? padded(right, padsRight(type)) : []),
    ...(type === 'mark' ? [{ type: BOOLEAN, nullable: true }] : []),
  ];
  const build = (common: pb.RelCommonJson): pb.RelJson => {
    const sides = { common, left: relOf(left), right: relOf(right) };
    const join = { ...sides, expression: allOf(conditions).expression, type: JOIN_TYPES[type] };
    if (anchor !== undefined) return { lateralJoin: join };
    return type === 'inner' && conditions.length === 0 ? { cross: sides } : { join };
  };
  return { slots, anchor, build };
}

export function convertJoin(plan: Join | DependentJoin, context: Context): Relation {
  const left = context.convert(plan.left, context);
  const right = context.convert(plan.right, context);
  if (plan.mark) return convertMarkJoin(plan, left, right, context);
  const scope = new Scope([...left.slots, ...right.slots], context);
  // A possible match removes a row from an anti join as a match does.
  const tests = (plan.nullAware ?? []).map((test) => {
    const term = scope.term(test);
    return term.nullable ? standard('is_not_false', term) : term;
  });
  // DataFusion rebuilds adjacent inner joins as one left-deep chain, whatever that costs. An `emit` keeps them apart.
  const isBushy = context.legacy && plan.type === 'inner' && plan.right.kind === 'Join';
  const side = isBushy ? { ...right, emit: right.emit ?? [...right.slots.keys()] } : right;
  return join(plan.type, left, side, [...conditionsOf(plan, scope, context), ...tests]);
}

/**
 * DataFusion has one switch for whether a join's keys match on NULL, which its optimizer drops from an inner join.
 * So in legacy form, NULL-safe equality is hidden from it wherever the switch would be wrong.
 */
function conditionsOf(plan: Join | DependentJoin, scope: Scope, { legacy }: Context): Term[] {
  const isNullSafe = (expr: Expr): boolean => expr.kind === 'comparison' && expr.operator === 'IS NOT DISTINCT FROM';
  const isHidden =
    legacy && (plan.type !== 'semi' || plan.nullAware !== undefined || !plan.conjuncts.every(isNullSafe));
  return plan.conjuncts.map((conjunct) =>
    isHidden && conjunct.kind === 'comparison' && isNullSafe(conjunct)
      ? standard('not', scope.term({ ...conjunct, operator: 'IS DISTINCT FROM' }))
      : scope.term(conjunct),
  );
}

/** Substrait's mark is NULL where the whole condition is. Ours is NULL only where the comparisons of IN or ANY are. */
function convertMarkJoin(plan: Join | DependentJoin, left: Relation, right: Relation, context: Context): Relation {
  const marked = (rows: Relation, other: Relation, pick: (tests: Term[], conditions: Term[]) => Term[]): Relation => {
    const scope = new Scope([...rows.slots, ...other.slots], context);
    return join('mark', rows, other, pick((plan.nullAware ?? []).map(scope.term), conditionsOf(plan, scope, context)));
  };
  const withMark = (rows: Relation, mark: Term): Relation => project(rows, [...itemsOf(left), [plan.mark, mark]]);
  const pairs = new Scope([...left.slots, ...right.slots], context);
  const mayBeNull = plan.nullAware?.some((test) => pairs.term(test).nullable) ?? false;

  if (mayBeNull && !context.legacy) {
    const twoValued = (term: Term): Term => (term.nullable ? standard('is_true', term) : term);
    const rows = marked(left, right, (tests, conditions) => [...conditions.map(twoValued), ...tests]);
    return withMark(rows, lastOf(rows));
  }
  const matches = marked(left, right, (tests, conditions) => [...conditions, ...tests]);
  const certain = withMark(matches, standard('is_true', lastOf(matches)));
  if (!mayBeNull) return certain;
  // DataFusion's mark is never NULL, so a second join looks for a possible match.
  const again = context.convert(plan.right, context);
  const possible = marked(certain, again, (tests, conditions) => [...conditions, standard('is_null', allOf(tests))]);
  return withMark(possible, threeValued(lastOf(certain), standard('is_true', lastOf(possible))));
}

export function threeValued(isCertain: Term, isPossible: Term): Term {
  const branches = [
    [isCertain, TRUE],
    [isPossible, constant(null, BOOLEAN)],
  ] as const;
  return ifThen(branches, constant(false, BOOLEAN));
}
