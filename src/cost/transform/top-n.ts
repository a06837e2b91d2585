import { isSafeToMove } from '../../expr/properties.js';
import { mapSortKeys, substitute } from '../../expr/traverse.js';
import { logicalTopN } from '../../pattern/patterns.js';
import { definitionsOf } from '../../plan/build.js';
import type { Plan, TopN } from '../../plan/operators.js';
import { anywhere, preservedSideOf, readsOnly } from '../../plan/properties.js';
import { BIGINT } from '../../types/type.js';
import { transformation } from './transformation.js';

const hasOuterJoin = anywhere((plan) => plan.kind === 'Join' && preservedSideOf(plan.type) !== undefined);

/**
 * Where the order is one of the preserved side alone, the first n joined rows come from its first n. The top-n above
 * stays, as a row may have several matches. It loses where n is large, since those rows are then sorted twice.
 */
export const topNBelowOuterJoin = transformation(
  'TopNBelowOuterJoin',
  logicalTopN().when((root) => hasOuterJoin(root) && root.count + root.offset <= BIGINT.max / 2n),
  (root) => {
    const input = belowJoins({ ...root, count: root.count + root.offset, offset: 0n }, false);
    return input ? [{ ...root, input }] : [];
  },
);

/** The top-n's input, with the top-n itself below as many of its joins as can be. */
function belowJoins(topN: TopN, hasPassedJoin: boolean): Plan | undefined {
  const { input: plan } = topN;
  let deeper: Plan | undefined;
  if (plan.kind === 'Project') {
    const definitions = definitionsOf(plan.assignments);
    const keys = mapSortKeys(topN.keys, (expr) => substitute(expr, definitions));
    const canMove = keys.every(({ expr }) => isSafeToMove(expr));
    const input = canMove ? belowJoins({ ...topN, keys, input: plan.input }, hasPassedJoin) : undefined;
    deeper = input && { ...plan, input };
  } else if (plan.kind === 'Join') {
    const side = preservedSideOf(plan.type);
    if (side && topN.keys.every(({ expr }) => readsOnly(expr, plan[side]) && isSafeToMove(expr))) {
      const limited = belowJoins({ ...topN, input: plan[side] }, true);
      deeper = limited && { ...plan, [side]: limited };
    }
  }
  return deeper ?? (hasPassedJoin ? topN : undefined);
}
