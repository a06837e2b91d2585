/** The cheapest order for a join graph: exact by dynamic programming within a budget, and greedy beyond it. */
import { at, getOrCreate } from '../../common/collections.js';
import { bug } from '../../common/errors.js';
import { comparison } from '../../expr/build.js';
import type { Expr } from '../../expr/expr.js';
import { filter, join } from '../../plan/build.js';
import type { Join, Plan } from '../../plan/operators.js';
import type { Estimate } from '../estimate/estimate.js';
import type { Estimator } from '../estimate/estimator.js';
import { estimateJoin } from '../estimate/join.js';
import { type CostModel, hasKey, leastJoinCost } from '../model.js';
import { connectedPairs, type Edge, MAX_RELATIONS } from './dphyp.js';
import { isSingle, isSubset, type JoinGraph, type Mask, type Predicate, type Relation } from './graph.js';

const ENUMERATION_BUDGET = 3000;
const FEW_PREDICATES = 20;

/** The best plan found so far for a set of relations. */
interface Part {
  readonly mask: Mask;
  readonly plan: Plan;
  readonly estimate: Estimate;
  readonly cost: number;
  /** Whether its last join has a condition. */
  readonly isConnected: boolean;
  readonly attachment?: Relation['attachment'];
}

export class JoinOrderer {
  /** For a relation's mask, the predicates that read it. */
  private readonly predicatesOn = new Map<Mask, readonly Predicate[]>();

  constructor(
    private readonly graph: JoinGraph,
    private readonly estimator: Estimator,
    private readonly model: CostModel,
  ) {}

  best(): Plan {
    const leaves = this.graph.relations.map(({ plan: relation, mask, attachment }): Part => {
      const plan = filter(
        this.graph.predicates.filter((predicate) => predicate.mask === mask).map(({ expr }) => expr),
        relation,
      );
      return { mask, plan, estimate: this.estimator.estimate(plan), cost: 0, isConnected: true, attachment };
    });
    return this.greedily(this.enumerate(leaves) ?? leaves).plan;
  }

  /** The best plan for each connected component. */
  private enumerate(leaves: readonly Part[]): Part[] | undefined {
    const pairs =
      leaves.length <= MAX_RELATIONS ? connectedPairs(leaves.length, this.edges(), ENUMERATION_BUDGET) : undefined;
    if (!pairs) return undefined;
    const table = new Map(leaves.map((leaf) => [Number(leaf.mask), leaf]));
    for (const [leftSet, rightSet] of pairs) {
      const [left, right, known] = [table.get(leftSet), table.get(rightSet), table.get(leftSet | rightSet)];
      if (!left || !right || (known && left.cost + right.cost >= known.cost)) continue;
      const part = this.combine(left, right, known);
      if (part) table.set(leftSet | rightSet, part);
    }
    // A superset is the larger number, so each component comes before its parts.
    let covered = 0;
    return [...table]
      .sort(([a], [b]) => b - a)
      .flatMap(([set, part]) => ((set & covered) === 0 && (covered |= set) ? [part] : []));
  }

  private edges(): Edge[] {
    const { relations, predicates, classes } = this.graph;
    return [
      ...relations.flatMap(({ mask, attachment }) => (attachment ? [[attachment.needs, mask] as const] : [])),
      ...predicates.flatMap(({ sides }) => (sides ? [sides] : [])),
      ...classes.flatMap(({ members }) =>
        members.flatMap((a) => members.filter((b) => a.mask < b.mask).map((b) => [a.mask, b.mask] as const)),
      ),
    ].map(([left, right]) => [Number(left), Number(right)]);
  }

  /** Joins the pair with the smallest result until one part is left, making a cross product only where it must. */
  private greedily(start: readonly Part[]): Part {
    let parts = start;
    const joinsOf = (part: Part, others: readonly Part[]): Part[] =>
      others.flatMap((other) => this.combine(other, part) ?? []);
    let candidates = parts.flatMap((part, i) => joinsOf(part, parts.slice(0, i)));
    while (parts.length > 1) {
      const chosen = candidates.reduce<Part | undefined>(
        (best, next) => (best && !isBetterStep(next, best) ? best : next),
        undefined,
      );
      if (!chosen) return bug('no join order is left');
      const isApart = ({ mask }: Part): boolean => (mask & chosen.mask) === 0n;
      const others = parts.filter(isApart);
      candidates = [...candidates.filter(isApart), ...joinsOf(chosen, others)];
      parts = [...others, chosen];
    }
    return at(parts, 0);
  }

  /** The join of two parts, if the conflict rules allow it and it beats the known plan for the same relations. */
  private combine(first: Part, second: Part, known?: Part): Part | undefined {
    const [left, right] = first.attachment ? [second, first] : [first, second];
    if (left.attachment || (right.attachment && !isSubset(right.attachment.needs, left.mask))) return undefined;
    const mask = left.mask | right.mask;
    const due = this.predicatesBetween(left.mask, right.mask).filter(
      (p) => isSubset(p.mask, mask) && !isSubset(p.mask, left.mask) && !isSubset(p.mask, right.mask),
    );
    const keys = right.attachment ? [] : this.equalities(left.mask, right.mask);
    const tests = due.map(({ expr }) => expr);
    const joined: Join = right.attachment
      ? { ...right.attachment.join, left: left.plan, right: right.plan }
      : join('inner', left.plan, right.plan, [...keys, ...tests]);
    const estimate = known?.estimate ?? estimateJoin(joined, left.estimate, right.estimate);
    const isKeyed = right.attachment
      ? hasKey(right.attachment.join)
      : keys.length > 0 || due.some((predicate) => predicate.isKey);
    const [probeRows, buildRows] = [left.estimate.rows, right.estimate.rows];
    const shape = { type: joined.type, hasKey: isKeyed, probeRows, buildRows, rows: estimate.rows };
    const cost = left.cost + right.cost + leastJoinCost(shape, this.model);
    if (known && cost >= known.cost) return undefined;
    const isConnected = right.attachment !== undefined || joined.conjuncts.length > 0;
    return { mask, plan: right.attachment ? filter(tests, joined) : joined, estimate, cost, isConnected };
  }

  /** A superset of the predicates that read both sides. */
  private predicatesBetween(left: Mask, right: Mask): readonly Predicate[] {
    const { predicates } = this.graph;
    const single = predicates.length > FEW_PREDICATES ? [left, right].find(isSingle) : undefined;
    if (single === undefined) return predicates;
    return getOrCreate(this.predicatesOn, single, () => predicates.filter(({ mask }) => (mask & single) !== 0n));
  }

  /** Within a side that joins several members of a class, they are already equal, and one stands for all. */
  private equalities(left: Mask, right: Mask): Expr[] {
    const tests: Expr[] = [];
    for (const { members, mask } of this.graph.classes) {
      if ((mask & left) === 0n || (mask & right) === 0n) continue;
      const unequated = (side: Mask): Expr[] => {
        const columns = members.filter((member) => (member.mask & side) !== 0n).map(({ column }) => column);
        return isSingle(mask & side) ? columns : columns.slice(0, 1);
      };
      const [lefts, rights] = [unequated(left), unequated(right)];
      for (const column of lefts) tests.push(comparison('=', column, at(rights, 0)));
      for (const column of rights.slice(1)) tests.push(comparison('=', at(lefts, 0), column));
    }
    return tests;
  }
}

function isBetterStep(part: Part, other: Part): boolean {
  return part.isConnected === other.isConnected ? part.estimate.rows < other.estimate.rows : part.isConnected;
}
