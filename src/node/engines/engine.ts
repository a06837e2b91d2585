import { CoppiceError } from '../../common/errors.js';
import type { Query } from '../../planner/query.js';
import type { Row } from '../result.js';

/** Runs planned queries, several at a time. Every failure is a `CoppiceError`. */
export interface Engine {
  /** Refuses a query that the engine cannot run faithfully, before any part of it has run. */
  check?(query: Query): void;
  run(query: Query, signal?: AbortSignal): Promise<Row[]>;
  /** Yields rows as they come, in batches that are not empty. A consumer that stops also stops the query. */
  stream(query: Query, signal?: AbortSignal): AsyncIterable<Row[]>;
  /** Runs the query without fetching its values, and resolves to the bytes that it read. */
  measure(query: Query, signal?: AbortSignal): Promise<number>;
  /** Cancels whatever still runs, and frees the engine. */
  close(): void | Promise<void>;
}

/** A failure of the engine itself, which any other query would meet too. */
export class EngineUnavailable extends CoppiceError {
  constructor(message: string) {
    super('engine', message);
  }
}

/** Whether the engine ran a query, and that query failed. */
export function isQueryFailure(error: unknown): error is CoppiceError {
  return error instanceof CoppiceError && error.code === 'engine' && !(error instanceof EngineUnavailable);
}
