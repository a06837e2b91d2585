import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import {
  type DuckDBConnection,
  DuckDBInstance,
  type DuckDBMaterializedResult,
  type DuckDBResult,
} from '@duckdb/node-api';
import { quoteText } from '../../common/names.js';
import type { Query } from '../../planner/query.js';
import { throwIfCancelled } from '../cancellation.js';
import type { Row } from '../result.js';
import { bytesReadIn } from './duckdb-profile.js';
import { attachSql } from './duckdb-sql.js';
import { interruptibly, reporting } from './duckdb-steps.js';
import { printingSql, rowsOf } from './duckdb-values.js';
import type { Engine } from './engine.js';

const MAX_IDLE_CONNECTIONS = 8;

export interface DuckDbOptions {
  readonly timeZone: string;
  /** A DuckDB file, to attach read-only. */
  readonly database?: string;
  /** Whether DuckDB must keep the plan's join order and build sides, where it would otherwise choose its own. */
  readonly pinJoinOrder?: boolean;
  /** The bytes that all of a session's queries may hold in DuckDB, past which they spill to disk or fail. */
  readonly memoryLimit?: number;
  /** DuckDB's threads. The default is one for each core. */
  readonly threads?: number;
}

/** DuckDB in this process. Each query has a connection to itself, so that queries overlap and are cancelled singly. */
export class DuckDbEngine implements Engine {
  private readonly closing = new AbortController();
  private readonly idle: DuckDBConnection[] = [];

  private constructor(private readonly instance: DuckDBInstance) {
    setMaxListeners(Infinity, this.closing.signal);
  }

  static async open({ timeZone, database, pinJoinOrder, memoryLimit, threads }: DuckDbOptions): Promise<DuckDbEngine> {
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
        // Handing reads to other threads pays on remote storage. On local files it adds a sixth to a scan's work.
        async_threads: '0',
        // By default DuckDB spills into the working directory, which may be the lake.
        temp_directory: join(tmpdir(), `coppice-${randomUUID()}`),
      }),
    );
    const engine = new DuckDbEngine(instance);
    try {
      await engine.runSql(`SET GLOBAL TimeZone = ${quoteText(timeZone)}`);
      if (database !== undefined) await engine.runSql(attachSql(database));
      return engine;
    } catch (error) {
      engine.close();
      throw error;
    }
  }

  async run(query: Query, signal?: AbortSignal): Promise<Row[]> {
    return this.runSql(printingSql(query), signal);
  }

  async measure(query: Query, signal?: AbortSignal): Promise<number> {
    return bytesReadIn(await this.runSql(`EXPLAIN (ANALYZE, FORMAT json) ${query.toSql('duckdb')}`, signal));
  }

  /**
   * Runs a statement that Coppice wrote. A user's text is never passed through.
   * DuckDB computes the whole result first, which is faster than a stream where all of it is wanted.
   */
  async runSql(sql: string, signal?: AbortSignal): Promise<Row[]> {
    const signals = this.signalsWith(signal);
    const connection = await this.connect(signals);
    let result: DuckDBMaterializedResult | undefined;
    try {
      result = await interruptibly(connection, signals, () => connection.run(sql));
      const rows: Row[] = [];
      for (let index = 0, count = result.chunkCount; index < count; index++) {
        // A long result must not hold up the event loop, and a short one should not wait for it.
        if (index > 0) await setImmediate();
        signals.forEach(throwIfCancelled);
        rows.push(...rowsOf(result.getChunk(index)));
      }
      return rows;
    } finally {
      result?.closeSync();
      this.release(connection, signals);
    }
  }

  async *stream(query: Query, signal?: AbortSignal): AsyncIterable<Row[]> {
    const sql = printingSql(query);
    const signals = this.signalsWith(signal);
    const connection = await this.connect(signals);
    let result: DuckDBResult | undefined;
    const free = (): void => {
      result?.closeSync();
      result = undefined;
      // Closing it is what stops a query that its consumer has left.
      connection.closeSync();
    };
    try {
      result = await interruptibly(connection, signals, () => connection.stream(sql));
      const fetchChunk = result.fetchChunk.bind(result);
      for (;;) {
        const chunk = await interruptibly(connection, signals, fetchChunk);
        if (!chunk || chunk.rowCount === 0) return;
        // The consumer may never ask again, so an abort frees the query meanwhile.
        for (const each of signals) each.addEventListener('abort', free);
        try {
          yield rowsOf(chunk);
        } finally {
          for (const each of signals) each.removeEventListener('abort', free);
        }
      }
    } finally {
      free();
    }
  }

  async withConnection<T>(signal: AbortSignal, work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const signals = this.signalsWith(signal);
    const connection = await this.connect(signals);
    try {
      return await interruptibly(connection, signals, () => work(connection));
    } finally {
      connection.closeSync();
    }
  }

  close(): void {
    this.closing.abort();
    for (const connection of this.idle.splice(0)) connection.closeSync();
    this.instance.closeSync();
  }

  private signalsWith(signal: AbortSignal | undefined): AbortSignal[] {
    return signal ? [signal, this.closing.signal] : [this.closing.signal];
  }

  private async connect(signals: readonly AbortSignal[]): Promise<DuckDBConnection> {
    signals.forEach(throwIfCancelled);
    return this.idle.pop() ?? reporting(this.instance.connect());
  }

  /** A connection that may have been interrupted is not used again. */
  private release(connection: DuckDBConnection, signals: readonly AbortSignal[]): void {
    if (this.idle.length < MAX_IDLE_CONNECTIONS && !signals.some(({ aborted }) => aborted)) this.idle.push(connection);
    else connection.closeSync();
  }
}
