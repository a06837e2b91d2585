import { Readable } from 'node:stream';
import type { SkippedStatement } from '../catalog/definitions.js';
import type { TableStatistics } from '../catalog/statistics.js';
import type { VersionDescription } from '../catalog/versions.js';
import { untilCancelled } from '../common/cancellation.js';
import { CoppiceError } from '../common/errors.js';
import { checkOptions, type PlanOptions, withQueryOptions } from '../planner/options.js';
import type { Signature } from '../planner/prepared/signature.js';
import type { Query } from '../planner/query.js';
import { analyzeTables } from './analyze.js';
import { Calls, type Deadline } from './calls.js';
import { Engines } from '../engines/open.js';
import { fetchRows } from './execution.js';
import { KeptTables } from './kept-tables.js';
import { descriptionOf, planQuery, runQuery } from './loop.js';
import { type MaterializeChoices, type Materialized, Materializer, type StoredDescription } from './materialize.js';
import { misspeltOptionWarnings } from './misspelt-options.js';
import { partitionsOf, type PartitionsOptions, type TablePartitions } from './partitions.js';
import { Preparation } from './prepared.js';
import { type Profile, profileQuery } from './profile.js';
import { checkOutput, type SavedResult, type SaveOptions, saveResult } from './save.js';
import { describeRelations, type RelationDescription } from './relations.js';
import { prepare, requestIn, type SessionRequest, toPlan, toRun } from './requests.js';
import { type Description, QueryResult, type Row } from './result.js';
import { watchingLookUps } from './rule-catalog.js';
import { cacheFolderOf, checkCounts, type QueryOptions, type SessionOptions } from './options.js';
import type { Advice } from './suggest.js';
import { create, drop, type Executed, type ExecuteOptions, NOTHING_READ } from './statements.js';
import type { Tables } from './tables.js';
import { Storages } from '../storage/open.js';
import { withoutContent } from '../storage/unreadable.js';
import { parseSessionStatement, type SessionStatement } from '../syntax/session-statement.js';
import { checkFallback, fallBack, verifyQuery } from './trusted.js';
import type { Verification } from './verify.js';
import { versionsOf } from './versions.js';
import { type Zone, Zones } from './zones.js';

export type { ExecuteOptions };

type CallOptions = Pick<QueryOptions, 'signal' | 'timeout'>;

/** A query that is planned, and runs when its batches are read. */
export interface Cursor extends Description {
  readonly batches: AsyncIterable<Row[]>;
}

/**
 * A query that is parsed and typed. Each run is like the session's call of the same name, and sees the files as they are.
 * After a run that found other columns, `parameters` and `columns` are those of the new schema.
 */
export interface PreparedStatement<Context = unknown> extends Signature {
  plan(options?: QueryOptions<Context> & PlanOptions<Context>): Promise<Query>;
  query(options?: QueryOptions<Context>): Promise<QueryResult>;
  stream(options?: QueryOptions<Context>): AsyncIterable<Row[]>;
  cursor(options?: QueryOptions<Context>): Promise<Cursor>;
}

interface Statement {
  readonly sql: string;
  readonly preparation?: Preparation;
}

/** What `analyze` takes. */
export interface AnalyzeOptions extends CallOptions {
  readonly tables?: readonly string[] | undefined;
}

/** What `describe` takes. */
export interface DescribeOptions extends CallOptions {
  /** The tables of the Iceberg catalog to load. Its others are listed without their columns. */
  readonly load?: readonly string[] | undefined;
}

/** What `materialize` takes. */
export interface MaterializeOptions extends CallOptions, MaterializeChoices {}

/** Opens a session. No file is read until a query names its table. */
export function connect<Context = unknown>(options: SessionOptions<Context> = {}): Promise<Session<Context>> {
  return new Promise((resolve) => {
    resolve(new Session(options));
  });
}

/** Plans queries over files, and runs them. */
export class Session<Context = unknown> {
  private readonly options: SessionOptions & { readonly timeZone: string };
  private readonly storages: Storages;
  private readonly zones: Zones;
  /** The one in which the next query runs. */
  private zone: Zone;
  private lastStatement: Promise<unknown> = Promise.resolve();
  private readonly calls: Calls;
  private readonly kept: KeptTables;
  private closed: Promise<void> | undefined;

  /** What may hold secrets is kept out of the options that are handed on. */
  constructor({ timeZone = 'UTC', engine, tables, s3, icebergCatalog, ...options }: SessionOptions<Context>) {
    for (const warning of misspeltOptionWarnings(options)) process.emitWarning(warning, 'CoppiceWarning');
    checkOptions({ ...options, timeZone });
    this.options = { ...options, timeZone, rules: watchingLookUps(options.rules) };
    checkCounts({ timeout: options.timeout, threads: options.threads, memoryLimit: options.memoryLimit });
    if (options.cacheBytes !== 0) checkCounts({ cacheBytes: options.cacheBytes });
    checkFallback(options);
    const hasRowFilters = Object.keys(options.rowFilters ?? {}).length > 0;
    if (options.allowPaths && hasRowFilters)
      throw new CoppiceError(
        'guard',
        "allowPaths cannot be combined with row filters, as a table's path has no filter",
      );
    this.calls = new Calls(hasRowFilters ? withoutContent : undefined);
    const cacheFolder = cacheFolderOf(options);
    this.storages = new Storages({ cacheFolder, cacheBytes: options.cacheBytes, s3 });
    const engines = new Engines({ ...this.options, engine }, this.storages.cache);
    this.kept = new KeptTables(engines);
    this.zones = new Zones({ ...this.options, tables, icebergCatalog }, this.storages, engines);
    this.zone = this.zones.home;
    for (const warning of this.tables.declarations.warnings()) process.emitWarning(warning, 'CoppiceWarning');
  }

  /** The statements of `ddl` that declare nothing for a query, in order. */
  skippedStatements(): readonly SkippedStatement[] {
    return this.tables.declarations.skippedStatements();
  }

  /** Plans a query without running it. Of Parquet files it reads only the footers, but to find a PIVOT's values. */
  plan(sql: string, options: QueryOptions<Context> & PlanOptions<Context> = {}): Promise<Query> {
    return this.planned({ sql }, options);
  }

  query(sql: string, options: QueryOptions<Context> = {}): Promise<QueryResult> {
    return this.fetched({ sql }, options);
  }

  /** Types a query without any value for its parameters, and makes it cheap to plan for each run. */
  async prepare(sql: string, options: CallOptions = {}): Promise<PreparedStatement<Context>> {
    const prepared = await this.call(options, (signal) => prepare(this.request(sql, {}, signal)));
    const statement = { sql, preparation: prepared instanceof Preparation ? prepared : undefined };
    return {
      get parameters() {
        return prepared.signature.parameters;
      },
      get columns() {
        return prepared.signature.columns;
      },
      plan: (ofRun = {}) => this.planned(statement, ofRun),
      query: (ofRun = {}) => this.fetched(statement, ofRun),
      stream: (ofRun = {}) => this.streamed(statement, ofRun),
      cursor: (ofRun = {}) => this.opened(statement, ofRun),
    };
  }

  /**
   * Carries out a statement that changes the session for all later queries: CREATE VIEW, CREATE TEMP TABLE AS, their
   * DROPs, or SET TimeZone. Statements take effect one at a time, in the order of their calls.
   */
  execute(sql: string, options: ExecuteOptions<Context> = {}): Promise<Executed> {
    return this.call(options, (signal) => {
      const statement = parseSessionStatement(sql, this.options.dialect);
      const done = untilCancelled(this.lastStatement, signal).then(() => this.carryOut(statement, options, signal));
      this.lastStatement = Promise.allSettled([this.lastStatement, done]).then(() => undefined);
      return done;
    });
  }

  /** The rows in batches, of which only a few are in memory at a time. */
  stream(sql: string, options: QueryOptions<Context> = {}): AsyncIterable<Row[]> {
    return this.streamed({ sql }, options);
  }

  /** Like `stream`, for a caller that needs the columns before the first row. */
  cursor(sql: string, options: QueryOptions<Context> = {}): Promise<Cursor> {
    return this.opened({ sql }, options);
  }

  /** Writes the rows in the format that the path's ending names, whole or not at all, and never among a table's files. */
  save(sql: string, path: string, options: SaveOptions<Context> = {}): Promise<SavedResult> {
    return this.call(options, async (signal) =>
      saveResult(await toRun(this.request(sql, options, signal)), path, options),
    );
  }

  /** For a caller that writes a file itself: fails if that would be among the files of a table, a view or this query. */
  checkOutput(sql: string, path: string, options: QueryOptions<Context> = {}): Promise<void> {
    return this.call(options, (signal) => checkOutput(this.request(sql, options, signal), path));
  }

  /** Runs a query for what it costs, and discards its rows. */
  profile(sql: string, options: QueryOptions<Context> = {}): Promise<Profile> {
    return this.call(options, async (signal) => profileQuery(await toPlan(this.request(sql, options, signal))));
  }

  /** Runs trusted SQL both through Coppice and on plain DuckDB, and compares the rows. */
  verify(sql: string, options: QueryOptions<Context> = {}): Promise<Verification> {
    return this.call(options, (signal) => verifyQuery(this.request(sql, options, signal)));
  }

  /** The tables and views, with their columns. It indexes each lake. */
  describe({ load = [], ...options }: DescribeOptions = {}): Promise<RelationDescription[]> {
    const { timeZone } = this.zone;
    return this.call(options, (signal) => describeRelations(this.tables, load, { timeZone, signal }));
  }

  /** A table's partitions, with their files, sizes and range of keys. */
  partitions(table: string, options: PartitionsOptions = {}): Promise<TablePartitions> {
    return this.call(options, (signal) => partitionsOf(table, options, this.request('', options, signal)));
  }

  /** The versions of an Iceberg or Delta table that `AT` can name, the oldest first. */
  versions(table: string, options: CallOptions = {}): Promise<VersionDescription[]> {
    return this.call(options, (signal) => versionsOf(table, this.tables, signal));
  }

  /** Gathers statistics for some tables, by default all that have rows, and keeps them for later queries and sessions. */
  analyze({ tables, ...options }: AnalyzeOptions = {}): Promise<Record<string, TableStatistics>> {
    const { timeZone } = this.zone;
    return this.call(options, (signal) => analyzeTables(this.tables, tables, { timeZone, signal }, this.engines));
  }

  /** Builds what is missing or out of date of the materialized views and indexes, and tells of each. One that fails has an `error`. */
  materialize(options: MaterializeOptions = {}): Promise<Materialized[]> {
    return this.call(options, (signal) => {
      this.engines.requireDuckDb('Materializing');
      return this.materializer(signal).materialize(options);
    });
  }

  /** The materialized views and indexes, with how much of each is current. It builds nothing. */
  stored(options: CallOptions = {}): Promise<StoredDescription[]> {
    return this.call(options, (signal) => this.materializer(signal).list());
  }

  /** The views and indexes that would save these queries the most. It reads a few files for each that it tries. */
  suggest(queries: Readonly<Record<string, string>>, options: QueryOptions<Context> = {}): Promise<Advice> {
    return this.call(options, async (signal) => {
      const { tables, engines, timeZone } = this.zone;
      engines.requireDuckDb('Suggesting views');
      const { suggest } = await import('./suggest.js');
      const planOptions = { ...withQueryOptions(this.options, options), timeZone };
      return suggest(queries, planOptions, { tables, engines, timeZone, signal });
    });
  }

  /** Forgets what `lookUp` has answered, and brings each lake up to date, which only `freshness: 'snapshot'` needs. */
  refresh(options: CallOptions = {}): Promise<void> {
    return this.call(options, async (signal) => {
      for (const { tables } of this.zones.all) await tables.refresh(signal);
    });
  }

  /** Cancels the queries that still run, and frees the engine. */
  close(): Promise<void> {
    return (this.closed ??= this.calls
      .close()
      .then(() => this.zones.close())
      .then(() => this.storages.close()));
  }

  private get tables(): Tables {
    return this.zone.tables;
  }

  private get engines(): Engines {
    return this.zone.engines;
  }

  private planned({ sql, preparation }: Statement, options: QueryOptions & PlanOptions): Promise<Query> {
    return this.call(options, async (signal) => {
      const request = requestIn(this.zone, sql, this.options, { ...options, signal }, preparation);
      return planQuery(await toPlan(request), 'for SQL');
    });
  }

  private fetched({ sql, preparation }: Statement, options: QueryOptions): Promise<QueryResult> {
    return this.call(options, async (signal) => {
      const request = this.request(sql, options, signal, preparation);
      try {
        const outcome = await runQuery(await toRun(request), fetchRows);
        return new QueryResult(descriptionOf(outcome), outcome.value);
      } catch (error) {
        return fallBack(error, request);
      }
    });
  }

  private async *streamed(statement: Statement, options: QueryOptions): AsyncIterable<Row[]> {
    yield* (await this.opened(statement, options)).batches;
  }

  private async opened({ sql, preparation }: Statement, options: QueryOptions): Promise<Cursor> {
    const deadline = this.deadlineOf(options);
    return this.callUntil(deadline, async (signal) => {
      const request = this.request(sql, options, signal, preparation);
      try {
        const outcome = await runQuery(await toRun(request), ({ stream }) => Promise.resolve(stream));
        const batches = this.kept.whileRead(outcome.narrowed.query.plan, this.calls.stream(deadline, outcome.value));
        // A spread would work out the hints, which a stream never asks for.
        return Object.assign(descriptionOf(outcome), { batches });
      } catch (error) {
        const { columns, scans, hints, fallback, rows } = await fallBack(error, request);
        return { columns, scans, hints, fallback, batches: Readable.from(rows.length > 0 ? [rows] : []) };
      }
    });
  }

  private async carryOut(statement: SessionStatement, options: ExecuteOptions, signal: AbortSignal): Promise<Executed> {
    if (statement.kind === 'create')
      return create(statement, this.request(statement.query, options, signal), this.kept, options);
    if (statement.kind === 'drop') return drop(statement, this.tables, this.kept, signal);
    this.zone = statement.zone === undefined ? this.zones.home : await this.zones.named(statement.zone, signal);
    return NOTHING_READ;
  }

  private materializer(signal: AbortSignal): Materializer {
    const { store, tables, engines } = this.zone;
    if (store) return new Materializer(store, { tables, engines, timeZone: this.zone.timeZone, signal });
    throw new CoppiceError(
      'bind',
      'Materialized views and indexes need a folder. Give it in `store`, or with --store.',
    );
  }

  private async call<T>(options: CallOptions, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.callUntil(this.deadlineOf(options), work);
  }

  private callUntil<T>(deadline: Deadline, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.calls.run(deadline, (signal) => this.kept.duringCall(() => work(signal)));
  }

  private deadlineOf({ signal, timeout = this.options.timeout }: CallOptions): Deadline {
    checkCounts({ timeout });
    return { signal, timeout, startedAt: performance.now() };
  }

  private request(sql: string, options: QueryOptions, signal: AbortSignal, preparation?: Preparation): SessionRequest {
    return requestIn(this.zone, sql, this.options, { ...options, optimize: true, signal }, preparation);
  }
}
