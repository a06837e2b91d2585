/** Why a plan does not export, and what it contained. */
import type { Expr } from '../expr/expr.js';
import { operandsOf } from '../expr/traverse.js';
import type { Plan } from '../plan/operators.js';
import { callsOf, childrenOf, expressionsOf } from '../plan/traverse.js';

/** The kind of a rejection. */
export type RejectionReason =
  'label-count' | 'unsupported-relation' | 'unsupported-operator' | 'unsupported-type' | 'too-deep';

/** A query that has no faithful form in Substrait. */
export interface Rejection {
  readonly ok: false;
  readonly reason: RejectionReason;
  /** The converter's own words. */
  readonly detail: string;
  /** Every kind of relation in the plan, such as `Join`, in alphabetical order. */
  readonly relations: readonly string[];
  /** Every function and operator in the plan, such as `sum` or `<=`, in alphabetical order. */
  readonly operators: readonly string[];
}

/** Abandons a conversion. It never leaves `toSubstrait`. */
export class Inexpressible extends Error {
  constructor(
    readonly reason: RejectionReason,
    detail: string,
  ) {
    super(detail);
  }
}

export function reject(detail: string, reason: RejectionReason = 'unsupported-operator'): never {
  throw new Inexpressible(reason, detail);
}

const SHARED_CTE =
  'a CTE is computed once and shared. To inline it instead, plan with cteThreshold: Infinity, ' +
  'or leave out --cte-threshold. A volatile or very large CTE is never inlined.';

/** The relations that Substrait has no place for, and why. */
const OWN_RELATIONS = {
  Sequence: SHARED_CTE,
  CteProducer: SHARED_CTE,
  CteConsumer: SHARED_CTE,
  RecursiveCte: 'Substrait has no recursion.',
  Generate: 'Substrait has no relation that unnests a list.',
  TableFunction: 'Substrait has no table functions.',
  Sample: 'Substrait has no relation that samples.',
  AsofJoin: 'Substrait has no join to the nearest row.',
  Barrier:
    'a row filter must run before any expression that may fail, or an error could show a hidden value. ' +
    'Substrait cannot forbid a consumer to reorder them.',
};

type OwnKind = keyof typeof OWN_RELATIONS;

function isOwn(kind: string): kind is OwnKind {
  return kind in OWN_RELATIONS;
}

/** Rejects a plan that holds relations of our own, naming them all. */
export function rejectOwnRelations(relations: readonly string[]): void {
  const own = relations.filter(isOwn);
  if (own.length === 0) return;
  // Without a producer, a consumer reads the last round of a recursion.
  const causeOf = (kind: OwnKind): string =>
    OWN_RELATIONS[kind === 'CteConsumer' && !own.includes('CteProducer') ? 'RecursiveCte' : kind];
  const lines = [...new Set(own.map(causeOf))].map(
    (cause) => `${own.filter((kind) => causeOf(kind) === cause).join(', ')}: ${cause}`,
  );
  reject(lines.join('\n'), 'unsupported-relation');
}

/** Lists a plan's contents without recursion, so that a plan too deep to convert can still be described. */
export function contentsOf(root: Plan): Pick<Rejection, 'relations' | 'operators'> {
  const plans = closure([root], childrenOf);
  const calls = plans.flatMap(callsOf);
  const implied = plans.flatMap((plan) => (plan.kind === 'Scan' ? plan.implied : []));
  const exprs = closure([...plans.flatMap(expressionsOf), ...implied], operandsOf);
  return {
    relations: [...new Set(plans.map((plan) => plan.kind))].sort(),
    operators: [...new Set([...calls.map(({ call }) => call.fn.name), ...exprs.flatMap(operatorOf)])].sort(),
  };
}

function closure<T>(roots: readonly T[], next: (item: T) => readonly T[]): T[] {
  const found = new Set(roots);
  for (const item of found) for (const other of next(item)) found.add(other);
  return [...found];
}

function operatorOf(expr: Expr): string | [] {
  switch (expr.kind) {
    case 'column':
    case 'literal':
      return [];
    case 'call':
      return expr.fn.name;
    case 'comparison':
      return expr.operator;
    case 'cast':
      return expr.isTry ? 'TRY_CAST' : 'CAST';
    case 'isNull':
      return 'IS NULL';
    case 'inList':
      return 'IN';
    default:
      return expr.kind.toUpperCase();
  }
}
