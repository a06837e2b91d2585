import { memoize } from '../common/collections.js';
import type { Column, Expr } from '../expr/expr.js';
import { type ColumnSet, columnsOfAll } from '../expr/properties.js';
import type { Field, SqlType } from '../types/type.js';
import { unionAll, type ValueSet } from '../types/value-set.js';

/** A column as its table declares it. Its `id` is its position, and each scan reads it into a column of its own. */
export interface TableColumn extends Column {
  readonly nullable: boolean;
  /** Its system computes it from other columns, so a file without it does not mean that it is NULL. */
  readonly isGenerated?: boolean;
}

export function tableColumn(position: number, name: string, type: SqlType, nullable: boolean): TableColumn {
  return { kind: 'column', id: position, name, type, nullable };
}

/** One set of values for each of some columns. It stands for every row whose values all lie in those sets. */
export type Box = readonly ValueSet[];

/** A part of a table that is read or skipped as a whole. */
export interface Fragment {
  /** Boxes over these columns, in this order, that together hold all its rows. None means that it is empty. */
  boxes(columns: readonly Column[]): readonly Box[];
}

/** The values that a column may have in a fragment. */
export function valuesIn(fragment: Fragment, column: Column): ValueSet {
  return unionAll(fragment.boxes([column]).flat());
}

export interface Partition extends Fragment {
  readonly name: string;
}

export interface Partitioning {
  /** What partitions bound. A key on a plain column is that column; a key on an expression has a column of its own. */
  readonly keys: readonly { readonly column: Column; readonly expr: Expr }[];
  readonly partitions: readonly Partition[];
}

/** A `key=value` folder in a file's path. */
export interface HiveKey {
  readonly name: string;
  /** The text to cast to the column's type, with its percent escapes decoded. */
  readonly value: string | null;
}

export interface DataFile extends Fragment {
  readonly path: string;
  readonly bytes: number;
  readonly rowCount: number;
  /** How many rows have NULL in a column, where that is known. */
  nullCount(column: Column): number | undefined;
  /** The declared partition that holds the file, or else its Hive folder, such as `dt=2023-03-22`. */
  readonly partition?: string;
  /** The columns stored in the file, by folded name. Files of one schema share the map. */
  readonly stored: ReadonlyMap<string, Field>;
  /** The keys in its path below the table's root, by folded name. A key hides a stored column of its name. */
  readonly hiveKeys: ReadonlyMap<string, HiveKey>;
}

/** The Parquet files of a table at one moment. */
export interface Lake {
  readonly files: readonly DataFile[];
  /** The columns that `key=value` folders give. */
  readonly keyColumns?: readonly TableColumn[];
  /** Keys that are declared to equal an expression over other columns, as `dt` may equal `date(ts)`. */
  readonly derivedKeys?: Partitioning['keys'];
  /** The keys of `key=value` folders at or above the table's root. They are not columns of the table. */
  readonly outerKeys?: readonly string[];
}

export interface Table {
  readonly schema: string;
  readonly name: string;
  /** What a query calls a table whose name is a path: `sales` for `'./sales.csv'`. */
  readonly alias?: string;
  readonly columns: readonly TableColumn[];
  /** Sets of columns on which no two rows agree, unless one of the values is NULL. */
  readonly keys: readonly (readonly TableColumn[])[];
  readonly partitioning?: Partitioning;
  /** With neither a lake nor an external source, the table is the engine's own and is read by name. */
  readonly lake?: Lake;
  /** A table that DuckDB reads whole, through a FROM item: a CSV file, or a table of an attached database. */
  readonly external?: {
    readonly from: string;
    readonly files?: readonly { path: string; bytes: number }[];
    readonly rowCount?: number;
  };
}

/** What is left of a table after pruning. A list that is absent was not narrowed. */
export interface Selection {
  readonly partitions?: readonly Partition[];
  readonly files?: readonly DataFile[];
}

export function keptFiles({ lake }: Table, { files }: Selection): readonly DataFile[] {
  return files ?? lake?.files ?? [];
}

/** The columns that decide a row's partition or folder. */
export const partitionColumns = memoize(({ partitioning, lake }: Table): ColumnSet => {
  const keys = [...(partitioning?.keys ?? []), ...(lake?.derivedKeys ?? [])];
  return columnsOfAll([...(lake?.keyColumns ?? []), ...keys.map(({ expr }) => expr)]);
});
