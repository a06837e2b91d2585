/**
 * A predicate in the form that the pruner works on. It is two-valued and has no NOT: the compiler has turned
 * "this is true" or "this is false" into statements on the values of terms, NULL among them.
 */
import { at, groupBy } from '../common/collections.js';
import { decimalType, isExact, type SqlType } from '../types/type.js';
import { complement, intersectAll, isEmpty, ONLY_NULL, unionAll, type ValueSet } from '../types/value-set.js';
import { OPPOSITE, type Ordering } from './ordering.js';
import { type Footprint, footprintOf, type Term } from './term.js';

export interface Within extends Footprint {
  readonly kind: 'within';
  readonly term: Term;
  readonly set: ValueSet;
}

/** Neither term is NULL, and the comparison is true. */
export interface Related extends Footprint {
  readonly kind: 'related';
  readonly operator: Ordering;
  readonly left: Term;
  readonly right: Term;
}

export interface Junction extends Footprint {
  readonly kind: 'all' | 'any';
  readonly parts: readonly Condition[];
}

export type Condition = Within | Related | Junction;

export const ALWAYS: Condition = { kind: 'all', parts: [], slots: [], cost: 0 };
export const NEVER: Condition = { kind: 'any', parts: [], slots: [], cost: 0 };

const ANY_MAGNITUDE = decimalType(100, 0);

/** The type whose domain holds a term's values. A number that overflows keeps its true value, beyond its own type. */
export function universeOf(type: SqlType): SqlType {
  return isExact(type) ? ANY_MAGNITUDE : type;
}

export function within(term: Term, set: ValueSet): Condition {
  return isEmpty(set) ? NEVER : { kind: 'within', term, set, slots: term.slots, cost: term.cost + 1 };
}

export function outside(term: Term, set: ValueSet): Condition {
  return within(term, complement(set, universeOf(term.type)));
}

export function related(operator: Ordering, left: Term, right: Term): Condition {
  if (left === right) return operator.includes('=') ? outside(left, ONLY_NULL) : NEVER;
  return { kind: 'related', operator, left, right, ...footprintOf([left, right]) };
}

export function all(parts: readonly Condition[]): Condition {
  return junction('all', merged('all', flattened('all', parts)));
}

export function any(parts: readonly Condition[]): Condition {
  return junction('any', merged('any', flattened('any', parts)));
}

export function junction(kind: Junction['kind'], members: readonly Condition[]): Condition {
  const [neutral, decisive] = kind === 'all' ? [ALWAYS, NEVER] : [NEVER, ALWAYS];
  const parts = flattened(kind, members);
  if (parts.includes(decisive)) return decisive;
  return parts.length > 1 ? { kind, parts, ...footprintOf(parts) } : (parts[0] ?? neutral);
}

function flattened(kind: Junction['kind'], parts: readonly Condition[]): readonly Condition[] {
  if (!parts.some((part) => part.kind === kind)) return parts;
  const flat: Condition[] = [];
  for (const part of parts) for (const member of part.kind === kind ? part.parts : [part]) flat.push(member);
  return flat;
}

/** Statements on one term become one set, so that a long chain of them costs one search. */
function merged(kind: Junction['kind'], parts: readonly Condition[]): readonly Condition[] {
  if (parts.length < 2) return parts;
  const byTerm = groupBy(
    parts.filter((part) => part.kind === 'within'),
    (part) => part.term,
  );
  const sets = [...byTerm].map(([term, group]) => {
    if (group.length === 1) return at(group, 0);
    const members = group.map((part) => part.set);
    return within(term, kind === 'any' ? unionAll(members) : intersectAll(members));
  });
  return [...sets, ...parts.filter((part) => part.kind !== 'within')];
}

/** Applying a function to a set takes about this many times as long as comparing two sets. */
const WORK_PER_CALL = 16;

/** The work of testing a box against a condition. Narrowing the box also goes through the values of each long list. */
export function workOf(condition: Condition, purpose: 'test' | 'narrow'): number {
  if (condition.kind === 'related') return condition.cost * WORK_PER_CALL;
  if (condition.kind !== 'within') return condition.parts.reduce((work, part) => work + workOf(part, purpose), 1);
  return 1 + condition.term.cost * WORK_PER_CALL + (purpose === 'narrow' ? condition.set.ranges.length >> 3 : 0);
}

export function negate(condition: Condition): Condition {
  switch (condition.kind) {
    case 'within':
      return outside(condition.term, condition.set);
    case 'related': {
      const { operator, left, right } = condition;
      return any([within(left, ONLY_NULL), within(right, ONLY_NULL), related(OPPOSITE[operator], left, right)]);
    }
    case 'all':
      return any(condition.parts.map(negate));
    case 'any':
      return all(condition.parts.map(negate));
  }
}
