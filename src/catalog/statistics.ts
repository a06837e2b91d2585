/** A value as JavaScript has it, or as DuckDB prints it: `7`, `'19.99'`, `'2024-01-31'`. */
export type StatisticsValue = string | number | bigint | boolean;

/** What is known of one column's values. */
export interface ColumnStatistics {
  /** The number of different values, not counting NULL. */
  readonly distinct?: number | undefined;
  /** The share of rows that have NULL, from 0 to 1. */
  readonly nullFraction?: number | undefined;
  /** The most common values, each with its share of all rows. */
  readonly frequent?: readonly (readonly [value: StatisticsValue, fraction: number])[] | undefined;
  /** Ascending values with equally many rows between each two. `[min, max]` is the simplest. */
  readonly histogram?: readonly StatisticsValue[] | undefined;
  /** From -1 to 1: how closely the values follow the order in which rows are stored. */
  readonly correlation?: number | undefined;
}

/** Statistics steer cost only. Wrong or old ones can make a plan slow, and never change its rows. */
export interface TableStatistics {
  /** The rows of the whole table. */
  readonly rowCount?: number | undefined;
  /** By the columns' names. */
  readonly columns?: Readonly<Record<string, ColumnStatistics>> | undefined;
}
