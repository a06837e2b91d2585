import { CoppiceError } from '../common/errors.js';
import type { PlannerOptions, PlanOptions } from '../planner/options.js';
import type { EngineOptions } from './engines/open.js';
import type { Progress } from './lake/lake-index.js';
import type { LakeTable } from './lake/lakes.js';

const FRESHNESSES = ['always', 'snapshot'] as const;
export type Freshness = (typeof FRESHNESSES)[number];

/** Where a session's tables are, and how it keeps up with them. */
interface TableOptions {
  /** Each table's file, folder or glob, by its name or `schema.name`. */
  readonly tables?: Readonly<Record<string, string | LakeTable>>;
  /** Whether `FROM './lake'` may name any file, folder or glob. Otherwise a query reads only the tables given here. */
  readonly allowPaths?: boolean;
  /** CREATE statements. A table that is also in `tables` has the columns, keys and partitions declared here. */
  readonly ddl?: string;
  /** A DuckDB file, whose schemas, tables and views are opened read-only. */
  readonly database?: string;
  /**
   * With `always`, the default, a query sees every change made to its files before it began.
   * With `snapshot`, a Parquet table stays as its first query found it, until `refresh()`.
   */
  readonly freshness?: Freshness;
  /** The folder in which to keep indexes, or `false` to keep none. The default is the user's cache folder. */
  readonly cache?: boolean | string;
  /** Called after each footer that is read. */
  readonly onProgress?: (progress: Progress) => void;
}

export interface SessionOptions extends PlannerOptions, TableOptions, EngineOptions, Pick<QueryOptions, 'timeout'> {
  /**
   * For trusted SQL only: a statement that is refused as `unsupported` runs on plain DuckDB, unpruned.
   * There it can read and write any file.
   */
  readonly fallback?: boolean;
}

export interface QueryOptions extends Omit<PlanOptions, 'optimize'> {
  /** Aborting it makes the call fail with the code `cancelled`. */
  readonly signal?: AbortSignal;
  /** The milliseconds after which a call is cancelled, the reading of its rows included. */
  readonly timeout?: number;
}

export function checkFreshness(freshness: string = 'always'): Freshness {
  const known = FRESHNESSES.find((name) => name === freshness);
  if (known) return known;
  throw new CoppiceError('bind', `There is no freshness "${freshness}". Choose from ${FRESHNESSES.join(', ')}.`);
}

export function checkCounts(counts: Readonly<Record<string, number | undefined>>): void {
  for (const [name, count] of Object.entries(counts)) {
    if (count === undefined || (Number.isSafeInteger(count) && count > 0)) continue;
    throw new CoppiceError('bind', `${name} must be a whole number above 0, not ${count}`);
  }
}
