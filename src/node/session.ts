import type { TableStatistics } from '../catalog/statistics.js';
import { CoppiceError } from '../common/errors.js';
import { checkOptions } from '../planner/options.js';
import type { Query, ScanDescription } from '../planner/query.js';
import { analyzeTables } from './analyze.js';
import { type Attempt, attempt } from './attempts.js';
import { measureBytesRead } from './engines/duckdb-profile.js';
import type { Engine } from './engines/engine.js';
import { openEngine } from './engines/open.js';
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
  /** What the engine read for that query, which is less than its files where it skips columns or row groups. */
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
  private engine: Promise<Engine> | undefined;
  private isClosed = false;

  constructor({ timeZone = 'UTC', ...options }: SessionOptions) {
    this.options = { ...options, timeZone };
    checkOptions(this.options);
    this.tables = new Tables(this.options, () => this.openEngine());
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
      return runWhole(attempted, await this.openEngine(), options.signal);
    });
  }

  /** The rows in batches, of which only a few are in memory at a time. */
  async *stream(sql: string, options: QueryOptions = {}): AsyncIterable<Row[]> {
    yield* (await this.cursor(sql, options)).batches;
  }

  /** Like `stream`, for a caller that needs the columns before the first row. */
  cursor(sql: string, options: QueryOptions = {}): Promise<Cursor> {
    return this.execute(sql, options, ({ query, described, engine }) => {
      return { ...described, batches: engine.stream(query, options.signal) };
    });
  }

  /** Writes the rows to a `.parquet` or `.csv` file, whole or not at all, and never among a table's files. */
  save(sql: string, path: string, options: QueryOptions = {}): Promise<SavedResult> {
    return this.execute(sql, options, async ({ query, described: { scans }, engine }) => {
      return { rowCount: await saveResult(engine, query, path, this.tables.paths, options.signal), scans };
    });
  }

  /** Runs a query for what it costs, and discards its rows. */
  profile(sql: string, options: QueryOptions = {}): Promise<Profile> {
    const startedAt = performance.now();
    return this.execute(sql, options, async ({ query, described: { scans }, engine }) => {
      const bytesRead = await measureBytesRead(engine, query, options.signal);
      return { query, scans, bytesRead, milliseconds: performance.now() - startedAt };
    });
  }

  /** Gathers statistics for some tables, by default all that have rows, and keeps them for later queries and sessions. */
  async analyze({ tables, signal }: AnalyzeOptions = {}): Promise<Record<string, TableStatistics>> {
    this.checkOpen();
    const engine = await this.openEngine();
    return analyzeTables(this.tables, tables, { timeZone: this.options.timeZone, signal }, engine);
  }

  /** Brings every Parquet table that has been used up to date, which only `freshness: 'snapshot'` needs. */
  async refresh({ signal }: Pick<QueryOptions, 'signal'> = {}): Promise<void> {
    this.checkOpen();
    await this.tables.lakes.refresh(signal);
  }

  /** Cancels the queries that still run, frees the engine, and saves the indexes that have changed. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    const [engine] = await Promise.allSettled([this.engine]);
    if (engine.status === 'fulfilled') engine.value?.close();
    await this.tables.lakes.save();
  }

  private execute<T>(sql: string, options: QueryOptions, work: (execution: Execution) => T | Promise<T>): Promise<T> {
    return this.attempt(sql, options, async (attempted) => {
      this.tables.checkHaveFiles(attempted.planned);
      return work(await prepare(attempted, await this.openEngine(), options.signal));
    });
  }

  private async attempt<T>(
    sql: string,
    { params, signal }: QueryOptions,
    work: (attempt: Attempt) => Promise<T>,
  ): Promise<T> {
    this.checkOpen();
    return attempt(sql, this.tables, { ...this.options, params, signal }, work);
  }

  private openEngine(): Promise<Engine> {
    this.checkOpen();
    this.engine ??= openEngine(this.options);
    return this.engine.catch((error: unknown) => {
      // A database that is locked now may be free for the next query.
      this.engine = undefined;
      throw error;
    });
  }

  private checkOpen(): void {
    if (this.isClosed) throw new CoppiceError('cancelled', 'The session is closed');
  }
}
