/**
 * A tree over a list of fragments in which each node knows, for any column, all the values beneath it.
 * A hull is the exact union, so a lookup of a value finds its way whatever the order of the list.
 */
import { boxesOf } from '../catalog/struct-fields.js';
import type { Fragment } from '../catalog/table.js';
import { at, getOrCreate, memoize } from '../common/collections.js';
import type { Column } from '../expr/expr.js';
import { intersectAll, NO_VALUES, unionAll, type ValueSet } from '../types/value-set.js';

const FANOUT = 8;

/** The fragments from `start` up to `end`. Children and hulls are made when first asked for, and then kept. */
export class HullNode {
  private subtrees: readonly HullNode[] | undefined;
  private cores: Map<Column, ValueSet> | undefined;
  private hulls: Map<Column, ValueSet> | undefined;

  constructor(
    private readonly fragments: readonly Fragment[],
    readonly start: number,
    readonly end: number,
  ) {}

  /** Nothing for a node that holds its fragments itself. */
  get children(): readonly HullNode[] | undefined {
    const { fragments, start, end } = this;
    if (end - start <= FANOUT) return undefined;
    let size = FANOUT;
    while (size * FANOUT < end - start) size *= FANOUT;
    return (this.subtrees ??= Array.from(
      { length: Math.ceil((end - start) / size) },
      (_, index) => new HullNode(fragments, start + index * size, Math.min(start + (index + 1) * size, end)),
    ));
  }

  hull(column: Column): ValueSet {
    return getOrCreate((this.hulls ??= new Map<Column, ValueSet>()), column, () =>
      unionAll(this.children?.map((child) => child.hull(column)) ?? this.ownValues([column])),
    );
  }

  /** The values that every box beneath it allows. */
  core(column: Column): ValueSet {
    return getOrCreate((this.cores ??= new Map<Column, ValueSet>()), column, () => {
      const ofFragment = (fragment: Fragment): ValueSet[] => {
        const sets = boxesOf(fragment, [column]).flat();
        return sets.length > 0 ? sets : [NO_VALUES];
      };
      const own = (): ValueSet[] => this.fragments.slice(this.start, this.end).flatMap(ofFragment);
      return intersectAll(this.children?.map((child) => child.core(column)) ?? own());
    });
  }

  private ownValues(columns: readonly Column[]): ValueSet[] {
    const own = this.fragments.slice(this.start, this.end);
    return own.flatMap((fragment) => boxesOf(fragment, columns).map((box) => at(box, 0)));
  }
}

export const hullTreeOf = memoize((fragments: readonly Fragment[]) => new HullNode(fragments, 0, fragments.length));
