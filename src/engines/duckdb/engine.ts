import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import {
  type DuckDBConnection,
  type DuckDBDataChunk,
  DuckDBInstance,
  type DuckDBMaterializedResult,
  type DuckDBResult,
} from '@duckdb/node-api';
import { messageOf } from '../../common/errors.js';
import { quoteName, quoteText } from '../../common/names.js';
import type { Declaration } from '../../functions/declared.js';
import { attachSql } from '../../sources/duckdb/attach.js';
import { throwIfCancelled } from '../../common/cancellation.js';
import type { Row } from '../../types/row.js';
import { callsJavaScript } from '../declared-calls.js';
import type { Destination } from '../destination.js';
import type { Engine, Job, KeptTable } from '../engine.js';
import type { Measurement } from '../measurement.js';
import { boundedRowsOf } from './bounded-rows.js';
import { CachedFooters } from './cached-footers.js';
import { copySql } from './copy.js';
import { traceToFile } from './corruption.js';
import { defineFunctions } from './functions.js';
import { drain, OpenStreams } from './open-streams.js';
import { measureJob } from './profile.js';
import { sqlOf } from './sql.js';
import { interruptibly, reporting } from './steps.js';
import { integersOf, printingSql, rowsOf } from './values.js';

const MAX_IDLE_CONNECTIONS = 8;

const INTERNAL_ERROR = /^INTERNAL Error|^Invalid Input Error: BindBuiltinScalarFunction did not return/;

/** DuckDB fills its buffer before it gives the first chunk, which by default takes a million calls of a function. */
const SMALL_BUFFER = `SET SESSION streaming_buffer_size = '128KB'`;

const unoptimized = new WeakSet<DuckDBConnection>();
const cachingFooters = new WeakSet<DuckDBConnection>();

export interface DuckDbOptions {
  readonly timeZone: string;
  /** A DuckDB file, to attach read-only. */
  readonly database?: string | undefined;
  /** Whether DuckDB must keep the plan's join order and build sides, where it would otherwise choose its own. */
  readonly pinJoinOrder?: boolean | undefined;
  /** The bytes that all of a session's queries may hold in DuckDB, past which they spill to disk or fail. */
  readonly memoryLimit?: number | undefined;
  /**
   * The most that the rows of a `query`, or one batch of a stream, may take: 8 bytes for each row and each value, also
   * inside another, and the UTF-8 of each text. Past that the call fails with the code `limit`.
   */
  readonly maxResultBytes?: number | undefined;
  /** DuckDB's threads. The default is one for each core. */
  readonly threads?: number | undefined;
  /** The user's own functions. */
  readonly declared?: readonly Declaration[] | undefined;
}

/** DuckDB in this process. Each query has a connection to itself, so that queries overlap and are cancelled singly. */
export class DuckDbEngine implements Engine {
  private readonly closing = new AbortController();
  private readonly idle: DuckDBConnection[] = [];
  private readonly footers: CachedFooters;
  /** Those that call JavaScript. */
  private readonly streams = new OpenStreams();

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly maxBatchBytes: number | undefined,
    /** Present in an engine that borrows its instance from another. */
    private readonly borrowed?: { readonly timeZone: string; readonly footers: CachedFooters },
  ) {
    this.footers = borrowed?.footers ?? new CachedFooters();
    setMaxListeners(Infinity, this.closing.signal);
  }

  static async open(options: DuckDbOptions): Promise<DuckDbEngine> {
    const { timeZone, database, pinJoinOrder, memoryLimit, threads, declared = [] } = options;
    const instance = await reporting(
      DuckDBInstance.create(':memory:', {
        ...(memoryLimit === undefined ? {} : { memory_limit: `${memoryLimit}B` }),
        ...(threads === undefined ? {} : { threads: String(threads) }),
        autoinstall_known_extensions: 'false',
        autoload_known_extensions: 'false',
        // One query's internal error would otherwise fail every later one. Nothing is written that it could corrupt.
        disable_database_invalidation: 'true',
        disabled_optimizers: pinJoinOrder ? 'join_order,build_side_probe_side' : '',
        // The cache goes by modification time, and could miss a file that is rewritten in place.
        enable_external_file_cache: 'false',
        // Reading ahead, or on other threads, pays on remote storage. On local files it adds a sixth to a scan's work.
        async_threads: '0',
        // By default DuckDB spills into the working directory, which may be the lake.
        temp_directory: join(tmpdir(), `coppice-${randomUUID()}`),
      }),
    );
    const engine = new DuckDbEngine(instance, options.maxResultBytes);
    try {
      const [[threadCount] = []] = await engine.runSql(
        `SET GLOBAL TimeZone = ${quoteText(timeZone)}; SET GLOBAL disable_parquet_prefetching = true;
         SELECT current_setting('threads')`,
      );
      // With no second thread of either kind, a recursive CTE waits for its own reads for ever.
      if (Number(threadCount) === 1) await engine.runSql('SET GLOBAL async_threads = 1');
      if (database !== undefined) await engine.runSql(attachSql(database));
      if (declared.length > 0)
        await engine.withConnection(undefined, (connection) => defineFunctions(declared, database, connection));
      return engine;
    } catch (error) {
      await engine.close();
      throw error;
    }
  }

  /** The same DuckDB, with its tables and its limits, through connections in another zone. Close that one first. */
  inZone(timeZone: string): DuckDbEngine {
    return new DuckDbEngine(this.instance, this.maxBatchBytes, { timeZone, footers: this.footers });
  }

  async run(job: Job, signal?: AbortSignal): Promise<Row[]> {
    return this.runFor(job, printingSql(job), signal);
  }

  measure(job: Job, signal?: AbortSignal): Promise<Measurement> {
    return measureJob(job, (sql, running) => this.runFor(job, sql, running), signal);
  }

  async save(job: Job, destination: Destination, signal?: AbortSignal): Promise<number> {
    const [written] = await this.runFor(job, copySql(job, destination), signal);
    return Number(written?.[0]);
  }

  async keep(job: Job, { name, labels }: KeptTable, signal?: AbortSignal): Promise<number> {
    const rows = `FROM (\n${sqlOf(job)}\n) AS result (${labels.map(quoteName).join(', ')})`;
    const [written] = await this.runFor(job, `CREATE OR REPLACE TABLE ${quoteName(name)} AS ${rows}`, signal);
    return Number(written?.[0]);
  }

  /** Frees what `keep` has kept. */
  async discard(name: string): Promise<void> {
    await this.runSql(`DROP TABLE IF EXISTS ${quoteName(name)}`);
  }

  /**
   * Runs a statement that Coppice wrote. A user's text is never passed through.
   * DuckDB computes the whole result first, which is faster than a stream where all of it is wanted.
   */
  runSql(sql: string, signal?: AbortSignal, cachesFooters = false): Promise<Row[]> {
    return this.withResult(sql, { signal, cachesFooters }, async (result, signals) => {
      const rows: Row[] = [];
      for (let index = 0, count = result.chunkCount; index < count; index++) {
        // A long result must not hold up the event loop, and a short one should not wait for it.
        if (index > 0) await setImmediate();
        signals.forEach(throwIfCancelled);
        rows.push(...rowsOf(result.getChunk(index)));
      }
      return rows;
    });
  }

  integers(job: Job, signal?: AbortSignal): Promise<BigUint64Array> {
    return this.withResult(sqlOf(job), { signal, cachesFooters: false }, integersOf).catch((error: unknown) =>
      traceToFile(error, [job], (probe) => this.runSql(probe, signal)),
    );
  }

  async *stream(job: Job, signal?: AbortSignal): AsyncIterable<Row[]> {
    const sql = printingSql(job);
    const signals = this.signalsWith(signal);
    const connection = await this.connect(signals, this.footers.admit(job));
    if (callsJavaScript(job.plan)) this.streams.add(connection);
    let result: DuckDBResult | undefined;
    let freeing: Promise<void> | undefined;
    const free = (): Promise<void> => (freeing ??= this.endStream(connection, result));
    const freeMeanwhile = (): void => void free();
    // Until the first chunk is handed out, the query can still be tried again.
    const start = async (): Promise<{ started: DuckDBResult; first: DuckDBDataChunk | null }> => {
      result?.closeSync();
      result = undefined;
      if (this.streams.has(connection)) await connection.run(SMALL_BUFFER);
      // An abort may come just as the query has started. It then runs on in DuckDB's threads until it is closed.
      result = await connection.stream(sql);
      return { started: result, first: await result.fetchChunk() };
    };
    try {
      const { started, first } = await interruptibly(connection, signals, () => despiteOptimizer(connection, start));
      const fetchChunk = started.fetchChunk.bind(started);
      for (let chunk = first; chunk?.rowCount; chunk = await interruptibly(connection, signals, fetchChunk)) {
        // The consumer may never ask again, so an abort frees the query meanwhile.
        for (const each of signals) each.addEventListener('abort', freeMeanwhile);
        try {
          const { maxBatchBytes } = this;
          for (const rows of maxBatchBytes === undefined ? [rowsOf(chunk)] : boundedRowsOf(chunk, maxBatchBytes)) {
            yield rows;
            // The chunk may have been freed meanwhile.
            signals.forEach(throwIfCancelled);
          }
        } finally {
          for (const each of signals) each.removeEventListener('abort', freeMeanwhile);
        }
      }
      // A query that has run to its end needs no interrupt, so its connection can serve the next.
      if (!this.streams.has(connection)) {
        started.closeSync();
        freeing = Promise.resolve();
        this.release(connection, signals);
      }
    } catch (error) {
      await traceToFile(error, [job], (probe) => this.runSql(probe, signal));
    } finally {
      await free();
    }
  }

  async withConnection<T>(
    signal: AbortSignal | undefined,
    work: (connection: DuckDBConnection) => Promise<T>,
  ): Promise<T> {
    const signals = this.signalsWith(signal);
    const connection = await this.connect(signals);
    try {
      return await interruptibly(connection, signals, () => work(connection));
    } finally {
      connection.closeSync();
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    for (const connection of this.idle.splice(0)) connection.closeSync();
    if (!this.borrowed) this.instance.closeSync();
    await this.streams.allEnded();
  }

  /** Closing a result waits for the tasks that still run, and a scan that finds no row may never pause. */
  private async endStream(connection: DuckDBConnection, result: DuckDBResult | undefined): Promise<void> {
    if (result) connection.interrupt();
    if (result && this.streams.has(connection)) await drain(result);
    result?.closeSync();
    connection.closeSync();
    this.streams.delete(connection);
  }

  private async withResult<T>(
    sql: string,
    { signal, cachesFooters }: { signal: AbortSignal | undefined; cachesFooters: boolean },
    read: (result: DuckDBMaterializedResult, signals: readonly AbortSignal[]) => T | Promise<T>,
  ): Promise<T> {
    const signals = this.signalsWith(signal);
    const connection = await this.connect(signals, cachesFooters);
    let result: DuckDBMaterializedResult | undefined;
    try {
      result = await interruptibly(connection, signals, () => despiteOptimizer(connection, () => connection.run(sql)));
      return await read(result, signals);
    } finally {
      result?.closeSync();
      this.release(connection, signals);
    }
  }

  private runFor(job: Job, sql: string, signal?: AbortSignal): Promise<Row[]> {
    const ask = (statement: string): Promise<Row[]> => this.runSql(statement, signal);
    return this.runSql(sql, signal, this.footers.admit(job)).catch((error: unknown) => traceToFile(error, [job], ask));
  }

  private signalsWith(signal: AbortSignal | undefined): AbortSignal[] {
    return signal ? [signal, this.closing.signal] : [this.closing.signal];
  }

  private async connect(signals: readonly AbortSignal[], cachesFooters = false): Promise<DuckDBConnection> {
    signals.forEach(throwIfCancelled);
    const position = this.idle.findLastIndex((idle) => cachingFooters.has(idle) === cachesFooters);
    const [reused] = position < 0 ? [] : this.idle.splice(position, 1);
    const connection = reused ?? (await reporting(this.instance.connect()));
    if (!reused && this.borrowed)
      await reporting(connection.run(`SET SESSION TimeZone = ${quoteText(this.borrowed.timeZone)}`));
    if (!reused && cachesFooters) {
      await reporting(connection.run('SET SESSION parquet_metadata_cache = true'));
      cachingFooters.add(connection);
    }
    return connection;
  }

  /** A connection that may have been interrupted, or whose optimizer is off, is not used again. */
  private release(connection: DuckDBConnection, signals: readonly AbortSignal[]): void {
    const isReusable = !signals.some(({ aborted }) => aborted) && !unoptimized.has(connection);
    if (isReusable) this.idle.push(connection);
    else connection.closeSync();
    if (this.idle.length > MAX_IDLE_CONNECTIONS) this.idle.shift()?.closeSync();
  }
}

/** An internal error of DuckDB is mostly its optimizer's. The SQL is optimized already, and runs well enough without. */
async function despiteOptimizer<T>(connection: DuckDBConnection, start: () => Promise<T>): Promise<T> {
  try {
    return await start();
  } catch (error) {
    if (!INTERNAL_ERROR.test(messageOf(error))) throw error;
    unoptimized.add(connection);
    await connection.run('SET SESSION enable_optimizer = false');
    return start();
  }
}
