import type * as ast from './ast.js';
import type { Cursor } from './cursor.js';

export function withTableSample(p: Cursor, table: ast.TableRef): ast.TableRef {
  if (p.is('TABLESAMPLE')) p.unsupported('TABLESAMPLE');
  return table;
}
