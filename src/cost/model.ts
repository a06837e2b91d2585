import { sum } from '../common/collections.js';
import { isEquality } from '../expr/build.js';
import type { Join, JoinType, Plan } from '../plan/operators.js';
import { ignores } from '../plan/properties.js';
import { expressionsOf } from '../plan/traverse.js';

/** A join as far as its cost goes. The engine builds a table of one side, and probes it with the other. */
export interface JoinShape {
  readonly type: JoinType;
  /** Whether some equality lets the join hash. Without one it compares every pair. */
  readonly hasKey: boolean;
  readonly distribution: Join['distribution'];
  readonly probeRows: number;
  readonly buildRows: number;
  readonly rows: number;
}

/** The cost of one operator without its inputs, in any unit, and never negative. */
export interface CostModel {
  join(shape: JoinShape): number;
  /** Any operator but a join. */
  operator(plan: Plan, rows: number, inputRows: readonly number[]): number;
}

/** Costs for each row, against 1 for a row that a join puts out. */
const PROBE = 0.1;
const BUILD = 0.4;
const COMPARE = 0.02;
const SEND = 0.005;
const GROUP = 0.5;
const PASS = 0.02;
/** A broadcast sends the build side to each of this many workers. */
const WORKERS = 10;

export const defaultCostModel: CostModel = {
  join({ hasKey, distribution, probeRows, buildRows, rows }) {
    const sent = distribution === 'broadcast' ? buildRows * WORKERS : buildRows + probeRows;
    return rows + BUILD * buildRows + (hasKey ? PROBE : COMPARE * buildRows) * probeRows + SEND * sent;
  },

  operator({ kind }, rows, inputRows) {
    const input = sum(inputRows);
    if (kind === 'Aggregate' || kind === 'SetOperation' || kind === 'CteProducer') return GROUP * input + rows;
    return kind === 'Sort' || kind === 'Window' ? PASS * input * Math.log2(input + 1) : PASS * Math.max(rows, input);
  },
};

export function hasKey(join: Join): boolean {
  return expressionsOf(join).some(
    (test) =>
      test.kind === 'comparison' &&
      isEquality(test.operator) &&
      ((ignores(test.left, join.right) && ignores(test.right, join.left)) ||
        (ignores(test.left, join.left) && ignores(test.right, join.right))),
  );
}

export function costOf(plan: Plan, rows: number, inputRows: readonly number[], model: CostModel): number {
  if (plan.kind !== 'Join') return model.operator(plan, rows, inputRows);
  const [probeRows = 0, buildRows = 0] = inputRows;
  return model.join({
    type: plan.type,
    hasKey: hasKey(plan),
    distribution: plan.distribution,
    probeRows,
    buildRows,
    rows,
  });
}
