import type { TypeName } from './ast.js';
import { Cursor } from './cursor.js';
import { parseTypeName } from './type-name.js';

/** A text that is one of DuckDB's type names, and nothing more. */
export function parseWholeType(text: string): TypeName {
  const p = new Cursor(text, 'duckdb');
  const type = parseTypeName(p);
  if (!p.atEnd()) p.expected('the end of the type');
  return type;
}
