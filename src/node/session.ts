import type { TableStatistics } from '../catalog/statistics.js';
import { checkOptions, withQueryOptions } from '../planner/options.js';
import type { Query, ScanDescription } from '../planner/query.js';
import { analyzeTables } from './analyze.js';
import { type Attempt, attempt } from './attempts.js';
import { Engines } from './engines/open.js';
import { type Description, type Execution, prepare, runWhole } from './execution.js';
import { saveResult } from './output.js';
import type { QueryResult, Row } from './result.js';
import type { QueryOptions, SessionOptions } from './session-options.js';
import { Tables } from './tables.js';

/** A query that is planned, and runs when its batches are read. */
export interface Cursor extends Description {
  readonly batches: AsyncIterable<Row[]>;
}

export interface SavedResult {
  readonly rowCount: number;
  readonly scans: readonly ScanDescription[];
}

export interface Profile {
  /** The query as it ran, narrowed by what was found at run time. */
  readonly query: Query;
  readonly scans: readonly ScanDescription[];
  /** What the engine read for that query. DuckDB leaves out skipped columns and row groups, and Spark counts whole files. */
  readonly bytesRead: number;
  readonly milliseconds: number;
}

export interface AnalyzeOptions extends Pick<QueryOptions, 'signal'> {
  readonly tables?: readonly string[];
}

/** Opens a session. No file is read until a query names its table. */
export function connect(options: SessionOptions = {}): Promise<Session> {
  return new Promise((resolve) => {
    resolve(new Session(options));
  });
}

/** Plans queries over files, and runs them. */
export class Session {
  private readonly options: SessionOptions & { readonly timeZone: string };
  private readonly tables: Tables;
  private readonly engines: Engines;
  private closed: Promise<void> | undefined;

  /** `engine` is kept out of the options that are handed on, as it may hold a token. */
  constructor({ timeZone = 'UTC', engine, ...options }: SessionOptions) {
    this.options = { ...options, timeZone };
    checkOptions(this.options);
    this.engines = new Engines({ ...this.options, engine });
    this.tables = new Tables(this.options, this.engines);
  }

  /** Plans a query without running it. Of Parquet files it reads only the footers. */
  plan(sql: string, options: QueryOptions = {}): Promise<Query> {
    return this.attempt(sql, options, async ({ planned, view }) => {
      await view.checkReachable(planned.plan);
      return planned;
    });
  }

  query(sql: string, options: QueryOptions = {}): Promise<QueryResult> {
    return this.attempt(sql, options, async (attempted) => {
      this.tables.checkHaveFiles(attempted.planned);
      return runWhole(attempted, this.engines, options.signal);
    });
  }

  /** The rows in batches, of which only a few are in memory at a time. */
  async *stream(sql: string, options: QueryOptions = {}): AsyncIterable<Row[]> {
    yield* (await this.cursor(sql, options)).batches;
  }

  /** Like `stream`, for a caller that needs the columns before the first row. */
  cursor(sql: string, options: QueryOptions = {}): Promise<Cursor> {
    return this.execute(sql, options, ({ described, runner }) => {
      return { ...described, batches: runner.stream(options.signal) };
    });
  }

  /** Writes the rows to a `.parquet` or `.csv` file, whole or not at all, and never among a table's files. */
  async save(sql: string, path: string, options: QueryOptions = {}): Promise<SavedResult> {
    this.engines.requireDuckDb('Saving a result');
    return this.execute(sql, options, async (execution) => {
      const rowCount = await saveResult(execution, path, this.tables.paths, options.signal);
      return { rowCount, scans: execution.described.scans };
    });
  }

  /** Runs a query for what it costs, and discards its rows. */
  profile(sql: string, options: QueryOptions = {}): Promise<Profile> {
    const startedAt = performance.now();
    return this.execute(sql, options, async ({ query, described: { scans }, runner }) => {
      const bytesRead = await runner.measure(options.signal);
      return { query, scans, bytesRead, milliseconds: performance.now() - startedAt };
    });
  }

  /** Gathers statistics for some tables, by default all that have rows, and keeps them for later queries and sessions. */
  async analyze({ tables, signal }: AnalyzeOptions = {}): Promise<Record<string, TableStatistics>> {
    this.engines.checkOpen();
    return analyzeTables(this.tables, tables, { timeZone: this.options.timeZone, signal }, this.engines);
  }

  /** Brings every Parquet table that has been used up to date, which only `freshness: 'snapshot'` needs. */
  async refresh({ signal }: Pick<QueryOptions, 'signal'> = {}): Promise<void> {
    this.engines.checkOpen();
    await this.tables.lakes.refresh(signal);
  }

  /** Cancels the queries that still run, frees the engine, and saves the indexes that have changed. */
  close(): Promise<void> {
    return (this.closed ??= this.engines.close().then(() => this.tables.lakes.save()));
  }

  private execute<T>(sql: string, options: QueryOptions, work: (execution: Execution) => T | Promise<T>): Promise<T> {
    return this.attempt(sql, options, async (attempted) => {
      this.tables.checkHaveFiles(attempted.planned);
      return work(await prepare(attempted, this.engines, options.signal));
    });
  }

  private async attempt<T>(sql: string, options: QueryOptions, work: (attempt: Attempt) => Promise<T>): Promise<T> {
    this.engines.checkOpen();
    return attempt(sql, this.tables, { ...withQueryOptions(this.options, options), signal: options.signal }, work);
  }
}
