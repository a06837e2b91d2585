/** The choices that the search weighs. */
import { partition } from '../common/collections.js';
import { isSafeToMove, isVolatile } from '../expr/properties.js';
import { any, innerLogicalJoin, logicalJoin } from '../pattern/patterns.js';
import type { Rule } from '../pattern/rule.js';
import { join } from '../plan/build.js';
import type { Join, JoinType } from '../plan/operators.js';
import { ignores, padsLeft } from '../plan/properties.js';
import { expressionsOf } from '../plan/traverse.js';

const EXPLORE = { promise: 'explore' } as const;

/** The type of the same join with its sides swapped, where there is one. */
export const SWAPPED: Partial<Record<JoinType, JoinType>> = {
  inner: 'inner',
  left: 'right',
  right: 'left',
  full: 'full',
};

export function swapSides(plan: Join): Join | undefined {
  const type = SWAPPED[plan.type];
  return type && { ...plan, type, left: plan.right, right: plan.left };
}

const joinCommute = innerLogicalJoin()
  .thenApply(({ root }) => swapSides(root))
  .toRule('JoinCommute', EXPLORE);

/** `(a ⋈ b) ⋈ c` is `a ⋈ (b ⋈ c)`, unless that makes a cross product of `b` and `c`. */
const joinAssociate = innerLogicalJoin(innerLogicalJoin(), any())
  .thenApply(({ root: { left, right: c, conjuncts } }) => {
    const all = [...left.conjuncts, ...conjuncts];
    const [below, above] = partition(all, (conjunct) => ignores(conjunct, left.left));
    return below.length === 0 || all.some(isVolatile)
      ? undefined
      : join('inner', left.left, join('inner', left.right, c, below), above);
  })
  .toRule('JoinAssociate', EXPLORE);

const isFilteringJoin = ({ type }: Join): boolean => type === 'semi' || type === 'anti';

/** A semi or anti join is a filter, and may run on the one side of a join that it reads. */
const semiJoinBelowJoin = logicalJoin(innerLogicalJoin(), any())
  .when(isFilteringJoin)
  .thenApply(({ root }) => {
    const { left: inner } = root;
    const canMove = expressionsOf(root).every((test) => ignores(test, inner.right) && isSafeToMove(test));
    return canMove ? { ...inner, left: { ...root, left: inner.left } } : undefined;
  })
  .toRule('SemiJoinBelowJoin', EXPLORE);

const semiJoinAboveJoin = innerLogicalJoin(logicalJoin().when(isFilteringJoin), any())
  .thenApply(({ root }) => {
    const canMove = root.conjuncts.every(isSafeToMove) && !expressionsOf(root.left).some(isVolatile);
    return canMove ? { ...root.left, left: { ...root, left: root.left.left } } : undefined;
  })
  .toRule('SemiJoinAboveJoin', EXPLORE);

/** These only reorder joins, which is already done for a graph that was enumerated. */
export const JOIN_ORDER_RULES: readonly Rule[] = [joinCommute, joinAssociate, semiJoinBelowJoin, semiJoinAboveJoin];

/** A broadcast gives every worker the whole build side, so no worker can tell which of its rows never matched. */
export function distributionsFor(type: JoinType): NonNullable<Join['distribution']>[] {
  return padsLeft(type) ? ['shuffle'] : ['broadcast', 'shuffle'];
}

/** The right side is the one that is built, so building the left means swapping. */
const IMPLEMENTATIONS = (['Right', 'Left'] as const).flatMap((build) =>
  (['broadcast', 'shuffle'] as const).map((distribution) =>
    logicalJoin()
      .thenApply(({ root }) => {
        const oriented = build === 'Right' ? root : swapSides(root);
        return oriented && distributionsFor(oriented.type).includes(distribution)
          ? { ...oriented, distribution }
          : undefined;
      })
      .toRule(`${distribution === 'shuffle' ? 'Shuffle' : 'Broadcast'}AndBuild${build}`, { promise: 'implement' }),
  ),
);

export const SEARCH_RULES: readonly Rule[] = [...JOIN_ORDER_RULES, ...IMPLEMENTATIONS];
