import type { TableColumn } from './table.js';

/** A column that is declared with one of DuckDB's collations, which changes how its text compares. */
interface CollatedColumn extends TableColumn {
  readonly collation?: string;
}

export function declaredCollation(column: CollatedColumn): string | undefined {
  return column.collation;
}
