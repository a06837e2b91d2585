import type { Value } from '../../../types/value.js';
import type { Attribute } from '../attributes.js';
import type { Directory, Relation } from '../directory.js';

export type Cell = Value | readonly Value[];

/** A whole number may be a `number`. A column that the row lacks has its fallback. */
export type Row = Readonly<Record<string, Cell | undefined>>;

/** Rows that need the columns of a relation. A query that rules them out by what they share never asks for those. */
export class PendingRows {
  constructor(
    readonly relation: Relation,
    readonly shared: Row,
    readonly rowsFrom: (attributes: readonly Attribute[]) => Row[],
  ) {}
}

/** By the name of a system relation. One that has no entry is empty. */
export type RowSources<Name extends string> = Readonly<
  Partial<Record<Name, (directory: Directory) => (Row | PendingRows)[]>>
>;
