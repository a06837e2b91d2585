import type { Box } from '../catalog/table.js';
import type { SqlType } from '../types/type.js';
import type { Value } from '../types/value.js';
import type { ValueSet } from '../types/value-set.js';

/** What the search needs to know of an expression's shape. A slot is a column's place in a box. */
export interface Footprint {
  /** The slots whose splitting may shrink the result. Those that only opaque functions read are not among them. */
  readonly slots: readonly number[];
  /** Roughly the work of one evaluation, in operators. */
  readonly cost: number;
}

/** An expression, compiled to run on boxes. */
export interface Term extends Footprint {
  readonly type: SqlType;
  /** Present if the term is a bare column. */
  readonly slot?: number;
  /** Present if the term has one known value. This is the only form in which the pruner holds an interval. */
  readonly constant?: Value;
  /** A superset of its values on the box's rows. A row on which it raises an error adds none. */
  values(box: Box): ValueSet;
}

export function footprintOf(parts: readonly Footprint[]): Footprint {
  const slots = new Set<number>();
  let cost = 1;
  for (const part of parts) {
    cost += part.cost;
    for (const slot of part.slots) slots.add(slot);
  }
  return { slots: [...slots], cost };
}

/** A term that several conditions share is asked about one box many times in a row. */
export function computedTerm(type: SqlType, { slots, cost }: Footprint, compute: (box: Box) => ValueSet): Term {
  let last: { box: Box; values: ValueSet } | undefined;
  return {
    type,
    slots,
    cost,
    values(box) {
      if (last?.box !== box) last = { box, values: compute(box) };
      return last.values;
    },
  };
}
