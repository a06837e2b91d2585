/**
 * What a connection asks of the planner and the engine. A backend keeps nothing for a client between two calls, so any
 * child process can serve any call. Each failure is a `ServerError`, and an aborted call fails with `queryCanceled`.
 */
import type { Client } from './client.js';

export interface Backend {
  /**
   * Gives the zone in which a connection starts, and all that it can be set to. It alone fails with a `CoppiceError`,
   * for options that no query could run with.
   */
  start(): Promise<{ readonly initial: string; readonly known: readonly string[] }>;
  describe(statement: Statement, client: Client, signal: AbortSignal): Promise<StatementDescription>;
  /** Resolves once the query has its first rows. It goes on as its batches are read, and stops when the signal aborts. */
  execute(execution: Execution, client: Client, signal: AbortSignal): Promise<Results>;
  close(): Promise<void>;
}

/** One query, EXPLAIN, DESCRIBE, SUMMARIZE or SHOW of tables. */
export interface Statement {
  readonly sql: string;
  /** Those that the client has given. 0, or the end of the list, leaves a type to the query. */
  readonly parameterOids: readonly number[];
}

export interface StatementDescription {
  readonly parameterOids: readonly number[];
  /** The positions of those that the query compares with nanoseconds, for which there is no OID. */
  readonly nanosecondParameters?: readonly number[];
  readonly fields: readonly Field[];
}

/** A column of a result, as RowDescription has it. */
export interface Field {
  readonly name: string;
  readonly oid: number;
  /** -1 for a type of varying size. */
  readonly size: number;
  /** -1 for none. */
  readonly modifier: number;
}

export type Format = 'text' | 'binary';

export interface BoundValue {
  readonly format: Format;
  readonly bytes: Uint8Array | null;
}

export interface Execution {
  readonly sql: string;
  /** What `describe` gave, and the client now relies on. A simple query has none. */
  readonly described?: StatementDescription | undefined;
  readonly values: readonly BoundValue[];
  readonly output: RowOutput | CopyOutput;
}

export interface RowOutput {
  readonly kind: 'rows';
  /** As in Bind: none for text throughout, one for all columns, or one for each. */
  readonly formats: readonly Format[];
}

/** The options of COPY TO, with their defaults filled in. */
export interface CopyOutput {
  readonly kind: 'copy';
  readonly format: 'text' | 'csv' | 'binary';
  readonly header: boolean;
  readonly delimiter: string;
  readonly null: string;
  readonly quote: string;
  readonly escape: string;
  readonly forceQuote: 'all' | readonly string[];
}

export interface Results {
  readonly fields: readonly Field[];
  /** What the query reads, for the log. */
  readonly read: { readonly files: number; readonly bytes: number };
  /** The query's calls of `set_config`, which take effect when it has ended. */
  readonly assignments: readonly Assignment[];
  /** None is empty. Leaving the loop stops the query. */
  readonly batches: AsyncIterable<EncodedRows>;
}

export interface Assignment {
  readonly name: string;
  readonly value: string;
  readonly isLocal: boolean;
}

/** Whole DataRow or CopyData messages, ready to be sent. */
export interface EncodedRows {
  readonly bytes: Uint8Array;
  /** Where each row's message ends. The header and trailer of COPY are in `bytes`, and are no rows. */
  readonly ends: Uint32Array;
}
