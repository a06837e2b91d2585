/**
 * Groups of equivalent expressions. An expression is an ordinary plan whose children stand for their groups,
 * so patterns and derived properties work in the memo as they do outside it.
 */
import { qualifiedName } from '../catalog/definitions.js';
import { keyOf } from '../expr/properties.js';
import { passThrough, project } from '../plan/build.js';
import type { Plan } from '../plan/operators.js';
import { outputOf } from '../plan/properties.js';
import { childrenOf, expressionsOf } from '../plan/traverse.js';
import type { Estimate } from './estimate/estimate.js';
import type { Estimator } from './estimate/estimator.js';

export interface Group {
  /** The first is the one that stands for the group. All give the same columns. */
  readonly members: Plan[];
  readonly estimate: Estimate;
  /** The expressions that have this group as a child. */
  readonly parents: Plan[];
  mergedInto?: Group;
}

export class Memo {
  private readonly groups = new Map<Plan, Group>();

  constructor(private readonly estimator: Estimator) {}

  /** The group of a plan, which is added if it is new. */
  groupOf(plan: Plan): Group {
    let group = this.groups.get(plan) ?? this.insert(plan, undefined);
    while (group.mergedInto) group = group.mergedInto;
    return group;
  }

  /** Records that a plan gives the same rows as a group. Where it is already in another, the two become one. */
  addEquivalent(plan: Plan, target: Group): void {
    const [model = plan] = target.members;
    const fitted = outputOf(plan).size > outputOf(model).size ? project(passThrough(outputOf(model)), plan) : plan;
    if (!this.groups.has(fitted)) this.insert(fitted, target);
    this.merge(this.groupOf(fitted), this.groupOf(model));
  }

  private insert(plan: Plan, target: Group | undefined): Group {
    const children = childrenOf(plan).map((child) => this.groupOf(child));
    const twin = this.findTwin(plan, children, target);
    const group = twin
      ? this.groupOf(twin)
      : (target ?? { members: [], parents: [], estimate: this.estimator.estimate(plan) });
    this.groups.set(plan, group);
    this.estimator.adopt(plan, group.estimate);
    if (!twin) {
      group.members.push(plan);
      for (const child of children) child.parents.push(plan);
    }
    return group;
  }

  /** An expression with the same operator over the same groups. A leaf can have one only in its own group. */
  private findTwin(plan: Plan, children: readonly Group[], own: Group | undefined): Plan | undefined {
    const hasSameChildren = (other: Plan): boolean =>
      childrenOf(other).length === children.length &&
      childrenOf(other).every((child, i) => this.groupOf(child) === children[i]);
    const candidates = children[0]?.parents ?? own?.members ?? [];
    return candidates.find(
      (other) =>
        other !== plan &&
        other.kind === plan.kind &&
        hasSameChildren(other) &&
        signatureOf(other) === signatureOf(plan),
    );
  }

  /** The parents of merged groups may turn out to be twins, whose groups then merge in turn. */
  private merge(from: Group, into: Group): void {
    if (from === into) return;
    from.mergedInto = into;
    into.members.push(...from.members);
    into.parents.push(...from.parents);
    for (const parent of from.parents) {
      const twin = this.findTwin(
        parent,
        childrenOf(parent).map((child) => this.groupOf(child)),
        undefined,
      );
      if (twin) this.merge(this.groupOf(parent), this.groupOf(twin));
    }
  }
}

/** Equal for two operators that do the same to their children. The order of conjuncts does not count. */
function signatureOf(plan: Plan): string {
  const keys = expressionsOf(plan).map(keyOf);
  if (plan.kind === 'Join' && !plan.nullAware)
    return `${plan.type} ${plan.mark?.id ?? ''} ${plan.distribution ?? ''} ${keys.sort().join()}`;
  if (plan.kind === 'Filter') return keys.sort().join();
  // A table is too large to print, so its name stands for it.
  if (plan.kind === 'Scan') keys.push(qualifiedName(plan.table));
  const skipped = new Set<unknown>(plan.kind === 'Scan' ? [plan.table, plan.selection] : childrenOf(plan));
  return (
    JSON.stringify(plan, (_, value: unknown) =>
      skipped.has(value) ? undefined : typeof value === 'bigint' ? String(value) : value,
    ) + keys.join()
  );
}
