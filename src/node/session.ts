import { Readable } from 'node:stream';
import type { TableStatistics } from '../catalog/statistics.js';
import { CoppiceError } from '../common/errors.js';
import { checkOptions, type PlanOptions, withQueryOptions } from '../planner/options.js';
import type { Query, ScanDescription } from '../planner/query.js';
import { analyzeTables } from './analyze.js';
import { type Attempt, attempt } from './attempts.js';
import { Calls, type Patience } from './calls.js';
import { Engines } from './engines/open.js';
import { prepare, runWhole } from './execution.js';
import { saveResult } from './output.js';
import { checkMayRunPlainly, runAsWritten } from './plain.js';
import { describeRelations, type RelationDescription } from './relations.js';
import { type Description, QueryResult, type Row } from './result.js';
import { checkCounts, type QueryOptions, type SessionOptions } from './session-options.js';
import { Tables } from './tables.js';
import { compareRows, type Verification } from './verify.js';

type CallOptions = Pick<QueryOptions, 'signal' | 'timeout'>;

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

export interface AnalyzeOptions extends CallOptions {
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
  private readonly calls = new Calls();
  private closed: Promise<void> | undefined;

  /** `engine` is kept out of the options that are handed on, as it may hold a token. */
  constructor({ timeZone = 'UTC', engine, ...options }: SessionOptions) {
    this.options = { ...options, timeZone };
    checkOptions(this.options);
    checkCounts({ timeout: options.timeout, threads: options.threads, memoryLimit: options.memoryLimit });
    if (options.fallback) checkMayRunPlainly('fallback', options);
    if (options.allowPaths && Object.keys(options.rowFilters ?? {}).length > 0)
      throw new CoppiceError(
        'guard',
        "allowPaths cannot be combined with row filters, as a table's path has no filter",
      );
    this.engines = new Engines({ ...this.options, engine });
    this.tables = new Tables(this.options, this.engines);
  }

  /** Plans a query without running it. Of Parquet files it reads only the footers. */
  plan(sql: string, options: QueryOptions & PlanOptions = {}): Promise<Query> {
    return this.call(options, (signal) =>
      attempt(sql, this.tables, { ...withQueryOptions(this.options, options), signal }, async ({ planned, view }) => {
        await view.checkReachable(planned.plan);
        return planned;
      }),
    );
  }

  query(sql: string, options: QueryOptions = {}): Promise<QueryResult> {
    return this.call(options, (signal) =>
      this.attempt(sql, { ...options, signal }, (attempted) => runWhole(attempted, this.engines, signal)).catch(
        (error: unknown) => this.fallBack(error, sql, options, signal),
      ),
    );
  }

  /** The rows in batches, of which only a few are in memory at a time. */
  async *stream(sql: string, options: QueryOptions = {}): AsyncIterable<Row[]> {
    yield* (await this.cursor(sql, options)).batches;
  }

  /** Like `stream`, for a caller that needs the columns before the first row. */
  async cursor(sql: string, options: QueryOptions = {}): Promise<Cursor> {
    const patience = this.patienceOf(options);
    return this.calls.run(patience, async (signal) => {
      try {
        const { described, runner } = await this.attempt(sql, { ...options, signal }, (attempted) =>
          prepare(attempted, this.engines, signal),
        );
        // A spread would work out the hints, which a stream never asks for.
        return Object.assign(described, { batches: this.calls.stream(patience, (reading) => runner.stream(reading)) });
      } catch (error) {
        const { columns, scans, hints, fallback, rows } = await this.fallBack(error, sql, options, signal);
        return { columns, scans, hints, fallback, batches: Readable.from(rows.length > 0 ? [rows] : []) };
      }
    });
  }

  /** Writes the rows to a `.parquet` or `.csv` file, whole or not at all, and never among a table's files. */
  save(sql: string, path: string, options: QueryOptions = {}): Promise<SavedResult> {
    return this.call(options, (signal) => {
      this.engines.requireDuckDb('Saving a result');
      return this.attempt(sql, { ...options, signal }, async (attempted) => {
        const execution = await prepare(attempted, this.engines, signal);
        const rowCount = await saveResult(execution, path, this.tables.paths, signal);
        return { rowCount, scans: execution.described.scans };
      });
    });
  }

  /** Runs a query for what it costs, and discards its rows. */
  profile(sql: string, options: QueryOptions = {}): Promise<Profile> {
    const startedAt = performance.now();
    return this.call(options, (signal) =>
      this.attempt(sql, { ...options, signal }, async (attempted) => {
        const { query, described, runner } = await prepare(attempted, this.engines, signal);
        const bytesRead = await runner.measure(signal);
        return { query, scans: described.scans, bytesRead, milliseconds: performance.now() - startedAt };
      }),
    );
  }

  /** Runs trusted SQL both through Coppice and on plain DuckDB, and compares the rows. */
  verify(sql: string, options: QueryOptions = {}): Promise<Verification> {
    return this.call(options, async (signal) => {
      checkMayRunPlainly('verify', this.options);
      const startedAt = performance.now();
      const { written, result } = await this.attempt(sql, { ...options, signal }, async (attempted) => ({
        written: attempted.bound.written,
        result: await runWhole(attempted, this.engines, signal),
      }));
      const halfway = performance.now();
      const plain = await runAsWritten(sql, this.tables, { ...this.options, params: options.params, signal });
      const milliseconds = { coppice: halfway - startedAt, duckDb: performance.now() - halfway };
      return { result, milliseconds, ...compareRows(written, result.rows, plain.rows) };
    });
  }

  /** The tables and views, with their columns. It indexes each lake. */
  describe(options: CallOptions = {}): Promise<RelationDescription[]> {
    return this.call(options, (signal) => describeRelations(this.tables, { timeZone: this.options.timeZone, signal }));
  }

  /** Gathers statistics for some tables, by default all that have rows, and keeps them for later queries and sessions. */
  analyze({ tables, ...options }: AnalyzeOptions = {}): Promise<Record<string, TableStatistics>> {
    const { timeZone } = this.options;
    return this.call(options, (signal) => analyzeTables(this.tables, tables, { timeZone, signal }, this.engines));
  }

  /** Brings every Parquet table that has been used up to date, which only `freshness: 'snapshot'` needs. */
  refresh(options: CallOptions = {}): Promise<void> {
    return this.call(options, (signal) => this.tables.lakes.refresh(signal));
  }

  /** Cancels the queries that still run, frees the engine, and saves the indexes that have changed. */
  close(): Promise<void> {
    return (this.closed ??= this.calls
      .close()
      .then(() => this.engines.close())
      .then(() => this.tables.lakes.save()));
  }

  private async call<T>(options: CallOptions, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.calls.run(this.patienceOf(options), work);
  }

  private patienceOf({ signal, timeout = this.options.timeout }: CallOptions): Patience {
    checkCounts({ timeout });
    return { signal, timeout, startedAt: performance.now() };
  }

  private attempt<T>(sql: string, options: QueryOptions, work: (attempt: Attempt) => Promise<T>): Promise<T> {
    const settled = withQueryOptions(this.options, { ...options, optimize: true });
    return attempt(sql, this.tables, { ...settled, signal: options.signal }, work);
  }

  private async fallBack(
    refusal: unknown,
    sql: string,
    { params }: QueryOptions,
    signal: AbortSignal,
  ): Promise<QueryResult> {
    if (!(this.options.fallback && refusal instanceof CoppiceError && refusal.code === 'unsupported')) throw refusal;
    const { columns, rows } = await runAsWritten(sql, this.tables, { ...this.options, params, signal });
    const [reason] = refusal.message.split('\n');
    return new QueryResult({ columns, scans: [], hints: [], fallback: reason }, rows);
  }
}
