import type { Expr } from '../expr/expr.js';
import { Describer } from './describer.js';

/** An expression as DuckDB's SQL, as `explain` shows it. Columns have their bare names. */
export function formatExpression(expr: Expr): string {
  return new Describer().expr(expr);
}
