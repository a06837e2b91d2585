import type { Column, Expr } from '../../expr/expr.js';
import { columnsOf } from '../../expr/properties.js';
import type { Distribution } from './distribution.js';

export interface ColumnEstimate {
  /** How many values it could take. A filter on an unrelated column thins the rows, and leaves this as it is. */
  readonly domain: number;
  /** Whether neither statistics nor bounds are behind `domain`. */
  readonly isGuess?: boolean;
  readonly nullFraction: number;
  /** The rows of the table that it comes from, which no combination of that table's columns can outnumber. */
  readonly tableRows: number;
  readonly range?: { readonly low: number; readonly high: number };
  /** Where there is a range, this has bounds too. */
  readonly distribution?: Distribution;
  /** Shared by the columns that all rise together, as a calendar's key, date and year do. */
  readonly cluster?: object;
}

/** Columns are estimated only when asked for, as most never matter. */
export interface Estimate {
  readonly rows: number;
  /** Nothing for a column that the plan does not have. */
  readonly column: (column: Column) => ColumnEstimate | undefined;
}

export function unknownColumn(rows: number): ColumnEstimate {
  return { domain: Math.max(1, rows), nullFraction: 0, tableRows: rows };
}

/** An estimate never falls below one row, so that a wrong zero cannot hide the cost of all above it. */
export function estimateOf(rows: number, column: Estimate['column']): Estimate {
  return { rows: Math.min(Math.max(1, rows), Number.MAX_VALUE), column };
}

/** An expression has as many values as its columns have together, and nothing else is known of it. */
export function estimateExpr(expr: Expr, input: Estimate): ColumnEstimate {
  if (expr.kind === 'column') return input.column(expr) ?? unknownColumn(1);
  const columns = [...columnsOf(expr)].flatMap((column) => input.column(column) ?? []);
  const domain = columns.reduce((product, column) => product * column.domain, 1);
  const tableRows = Math.max(1, ...columns.map((column) => column.tableRows));
  const nullFraction = Math.max(0, ...columns.map((column) => column.nullFraction));
  if (expr.type.kind === 'BOOLEAN') return { domain: Math.min(domain, 2), nullFraction, tableRows };
  return {
    domain: Math.min(domain, tableRows),
    isGuess: columns.some(({ isGuess }) => isGuess),
    nullFraction,
    tableRows,
  };
}

/** The share of a column's values that lie in a range. */
export function shareWithin({ range, distribution }: ColumnEstimate, low: number, high: number): number {
  if (!range || !distribution || (low <= range.low && high >= range.high)) return 1;
  const whole = distribution.shareBetween(range.low, range.high);
  return whole > 0
    ? Math.min(1, distribution.shareBetween(Math.max(low, range.low), Math.min(high, range.high)) / whole)
    : 1;
}

/** How many different values turn up in some rows that are drawn from a domain. */
export function distinctAmong(
  rows: number,
  { domain, tableRows }: Pick<ColumnEstimate, 'domain' | 'tableRows'>,
): number {
  // Where each value has few rows in its table, rows are drawn without putting them back.
  const perValue = Math.max(1, tableRows / domain);
  const share = Math.min(1, rows / (domain * perValue));
  return Math.max(1, Math.min(rows, domain * (1 - (1 - share) ** perValue)));
}
