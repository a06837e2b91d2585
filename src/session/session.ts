import { Readable } from 'node:stream';
import type { SkippedStatement } from '../catalog/definitions.js';
import type { TableStatistics } from '../catalog/statistics.js';
import type { VersionDescription } from '../catalog/versions.js';
import { untilCancelled } from '../common/cancellation.js';
import { CoppiceError } from '../common/errors.js';
import { allRules, checkOptions, type PlanOptions, withQueryOptions } from '../planner/options.js';
import type { Query } from '../planner/query.js';
import { analyzeTables } from './analyze.js';
import { Calls, type Deadline } from './calls.js';
import { Engines } from '../engines/open.js';
import { fetchRows, type Run } from './execution.js';
import { withExplanation } from './explain-statement.js';
import { descriptionOf, type Outcome, planQuery, type Request, runQuery } from './loop.js';
import { type MaterializeChoices, type Materialized, Materializer, type StoredDescription } from './materialize.js';
import { partitionsOf, type PartitionsOptions, type TablePartitions } from './partitions.js';
import { type Profile, profileQuery } from './profile.js';
import { type SavedResult, type SaveOptions, saveResult } from './save.js';
import { checkMayRunPlainly, independentReading, OWN_READING, runAsWritten } from './plain.js';
import { describeRelations, type RelationDescription } from './relations.js';
import { type Description, QueryResult, type Row } from './result.js';
import { cacheFolderOf, checkCounts, type QueryOptions, type SessionOptions } from './options.js';
import type { Advice } from './suggest.js';
import { create, drop, type Executed, NOTHING_READ } from './statements.js';
import type { Tables } from './tables.js';
import { Storages } from '../storage/open.js';
import { withoutContent } from '../storage/unreadable.js';
import { parseSessionStatement, type SessionStatement } from '../syntax/session-statement.js';
import { compareRows, type Verification } from './verify.js';
import { versionsOf } from './versions.js';
import { checkFiltersIgnoreZone, checkNoInstantIn } from './zoned-filters.js';
import { type Zone, Zones } from './zones.js';

type CallOptions = Pick<QueryOptions, 'signal' | 'timeout'>;

/** A query that is planned, and runs when its batches are read. */
export interface Cursor extends Description {
  readonly batches: AsyncIterable<Row[]>;
}

export interface AnalyzeOptions extends CallOptions {
  readonly tables?: readonly string[];
}

export interface DescribeOptions extends CallOptions {
  /** The tables of the Iceberg catalog to load. Its others are listed without their columns. */
  readonly load?: readonly string[];
}

export interface ExecuteOptions extends QueryOptions {
  /** Whether the query of a temporary table is only planned, which leaves the table empty. It is for checking scripts. */
  readonly planOnly?: boolean;
}

export interface MaterializeOptions extends CallOptions, MaterializeChoices {}

/** Opens a session. No file is read until a query names its table. */
export function connect(options: SessionOptions = {}): Promise<Session> {
  return new Promise((resolve) => {
    resolve(new Session(options));
  });
}

/** Plans queries over files, and runs them. */
export class Session {
  private readonly options: SessionOptions & { readonly timeZone: string };
  private readonly storages: Storages;
  private readonly zones: Zones;
  /** The one in which the next query runs. */
  private zone: Zone;
  private lastStatement: Promise<unknown> = Promise.resolve();
  private readonly calls: Calls;
  private closed: Promise<void> | undefined;

  /** What may hold secrets is kept out of the options that are handed on. */
  constructor({ timeZone = 'UTC', engine, tables, s3, icebergCatalog, ...options }: SessionOptions) {
    this.options = { ...options, timeZone };
    checkOptions(this.options);
    checkCounts({ timeout: options.timeout, threads: options.threads, memoryLimit: options.memoryLimit });
    if (options.cacheBytes !== 0) checkCounts({ cacheBytes: options.cacheBytes });
    if (options.fallback) checkMayRunPlainly('fallback', options);
    if (options.fallback && hasRules(options)) {
      const warning = 'fallback runs a query without your rules, so a rule that masks or filters can be bypassed';
      process.emitWarning(warning, 'CoppiceWarning');
    }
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
    this.zones = new Zones({ ...this.options, tables, icebergCatalog }, this.storages, engines);
    this.zone = this.zones.home;
    for (const warning of this.tables.declarations.warnings()) process.emitWarning(warning, 'CoppiceWarning');
  }

  /** The statements of `ddl` that declare nothing for a query, in order. */
  skippedStatements(): readonly SkippedStatement[] {
    return this.tables.declarations.skippedStatements();
  }

  /** Plans a query without running it. Of Parquet files it reads only the footers, but to find a PIVOT's values. */
  plan(sql: string, options: QueryOptions & PlanOptions = {}): Promise<Query> {
    return this.call(options, (signal) => planQuery(this.request(sql, options, signal, options.optimize), 'for SQL'));
  }

  query(sql: string, options: QueryOptions = {}): Promise<QueryResult> {
    return this.call(options, async (signal) => {
      try {
        const outcome = await this.run(sql, options, signal, fetchRows);
        return new QueryResult(descriptionOf(outcome), outcome.value);
      } catch (error) {
        return this.fallBack(error, sql, options, signal);
      }
    });
  }

  /**
   * Carries out a statement that changes the session for all later queries: CREATE VIEW, CREATE TEMP TABLE AS, their
   * DROPs, or SET TimeZone. Statements take effect one at a time, in the order of their calls.
   */
  execute(sql: string, options: ExecuteOptions = {}): Promise<Executed> {
    return this.call(options, (signal) => {
      const statement = parseSessionStatement(sql, this.options.dialect);
      const done = untilCancelled(this.lastStatement, signal).then(() => this.carryOut(statement, options, signal));
      this.lastStatement = Promise.allSettled([this.lastStatement, done]).then(() => undefined);
      return done;
    });
  }

  /** The rows in batches, of which only a few are in memory at a time. */
  async *stream(sql: string, options: QueryOptions = {}): AsyncIterable<Row[]> {
    yield* (await this.cursor(sql, options)).batches;
  }

  /** Like `stream`, for a caller that needs the columns before the first row. */
  async cursor(sql: string, options: QueryOptions = {}): Promise<Cursor> {
    const deadline = this.deadlineOf(options);
    return this.calls.run(deadline, async (signal) => {
      try {
        const outcome = await this.run(sql, options, signal, ({ stream }) => Promise.resolve(stream));
        // A spread would work out the hints, which a stream never asks for.
        return Object.assign(descriptionOf(outcome), { batches: this.calls.stream(deadline, outcome.value) });
      } catch (error) {
        const { columns, scans, hints, fallback, rows } = await this.fallBack(error, sql, options, signal);
        return { columns, scans, hints, fallback, batches: Readable.from(rows.length > 0 ? [rows] : []) };
      }
    });
  }

  /** Writes the rows in the format that the path's ending names, whole or not at all, and never among a table's files. */
  save(sql: string, path: string, options: SaveOptions = {}): Promise<SavedResult> {
    return this.call(options, async (signal) => {
      const { engines } = this;
      return saveResult(await withExplanation(this.request(sql, options, signal), engines), path, options, engines);
    });
  }

  /** Runs a query for what it costs, and discards its rows. */
  profile(sql: string, options: QueryOptions = {}): Promise<Profile> {
    return this.call(options, (signal) => profileQuery(this.request(sql, options, signal), this.engines));
  }

  /** Runs trusted SQL both through Coppice and on plain DuckDB, and compares the rows. */
  verify(sql: string, options: QueryOptions = {}): Promise<Verification> {
    return this.call(options, async (signal) => {
      checkMayRunPlainly('verify', this.options);
      const { tables, engines, timeZone } = this.zone;
      const startedAt = performance.now();
      const outcome = await this.run(sql, options, signal, fetchRows);
      const result = new QueryResult(descriptionOf(outcome), outcome.value);
      const halfway = performance.now();
      const reading = independentReading((question) => engines.askDuckDb(question, signal));
      const plain = await runAsWritten(sql, tables, engines, reading, {
        ...this.options,
        timeZone,
        params: options.params,
        signal,
      });
      const milliseconds = { coppice: halfway - startedAt, duckDb: performance.now() - halfway };
      return { result, milliseconds, ...compareRows(outcome.planned.bound.written, result.rows, plain.rows) };
    });
  }

  /** The tables and views, with their columns. It indexes each lake. */
  describe({ load = [], ...options }: DescribeOptions = {}): Promise<RelationDescription[]> {
    const { timeZone } = this.zone;
    return this.call(options, (signal) => describeRelations(this.tables, load, { timeZone, signal }));
  }

  /** A table's partitions, with their files, sizes and range of keys. */
  partitions(table: string, options: PartitionsOptions = {}): Promise<TablePartitions> {
    return this.call(options, (signal) => partitionsOf(table, options, (sql) => this.request(sql, options, signal)));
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
  suggest(queries: Readonly<Record<string, string>>, options: QueryOptions = {}): Promise<Advice> {
    return this.call(options, async (signal) => {
      const { tables, engines } = this;
      engines.requireDuckDb('Suggesting views');
      const { suggest } = await import('./suggest.js');
      return suggest(queries, this.optionsWith(options), {
        tables,
        engines,
        timeZone: this.zone.timeZone,
        signal,
      });
    });
  }

  /** Brings every lake that has been used up to date, which only `freshness: 'snapshot'` needs. */
  refresh(options: CallOptions = {}): Promise<void> {
    return this.call(options, async (signal) => {
      for (const source of this.zones.all.flatMap(({ tables }) => tables.sources)) await source.refresh?.(signal);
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

  private async carryOut(statement: SessionStatement, options: ExecuteOptions, signal: AbortSignal): Promise<Executed> {
    if (statement.kind === 'create')
      return create(statement, this.request(statement.query, options, signal), this.engines, options.planOnly);
    if (statement.kind === 'drop') return drop(statement, this.tables, this.engines, signal);
    const { home } = this.zones;
    const zone = statement.zone === undefined ? home : await this.zones.named(statement.zone, signal);
    if (zone !== home) await checkFiltersIgnoreZone(withQueryOptions(this.options, options), { ...home, signal });
    this.zone = zone;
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
    return this.calls.run(this.deadlineOf(options), work);
  }

  private deadlineOf({ signal, timeout = this.options.timeout }: CallOptions): Deadline {
    checkCounts({ timeout });
    return { signal, timeout, startedAt: performance.now() };
  }

  private request(sql: string, options: QueryOptions, signal: AbortSignal, optimize = true): Request {
    const { tables, engines, store } = this.zone;
    return {
      sql,
      tables,
      engines,
      // A cluster cannot reach the store.
      store: engines.isRemote ? undefined : store,
      aids: { askDuckDb: (question) => engines.askDuckDb(question, signal), store },
      options: { ...this.optionsWith({ ...options, optimize }), signal },
    };
  }

  private optionsWith(options: PlanOptions): SessionOptions & PlanOptions {
    const merged = { ...withQueryOptions(this.options, options), timeZone: this.zone.timeZone };
    if (this.zone !== this.zones.home) checkNoInstantIn(merged);
    return merged;
  }

  private async run<T>(sql: string, options: QueryOptions, signal: AbortSignal, run: Run<T>): Promise<Outcome<T>> {
    const { engines } = this;
    return runQuery(await withExplanation(this.request(sql, options, signal), engines), engines, run);
  }

  private async fallBack(
    refusal: unknown,
    sql: string,
    { params }: QueryOptions,
    signal: AbortSignal,
  ): Promise<QueryResult> {
    if (!(this.options.fallback && refusal instanceof CoppiceError && refusal.code === 'unsupported')) throw refusal;
    const { columns, rows } = await runAsWritten(sql, this.tables, this.engines, OWN_READING, {
      ...this.options,
      timeZone: this.zone.timeZone,
      params,
      signal,
    });
    const [reason = ''] = refusal.message.split('\n');
    const fallback = hasRules(this.options)
      ? `${reason.replace(/\.$/, '')}. The session's rules were skipped.`
      : reason;
    return new QueryResult({ columns, scans: [], hints: [], fallback }, rows);
  }
}

function hasRules({ rules }: SessionOptions): boolean {
  return allRules(rules).length > 0;
}
