/** The calls that a session is serving. Each has a signal that follows its caller's, its timeout and the session's end. */
import { setMaxListeners } from 'node:events';
import { CoppiceError } from '../common/errors.js';
import { sessionClosed, throwIfCancelled } from '../common/cancellation.js';

/** A longer delay would make `setTimeout` fire at once. */
export const MAX_DELAY = 2 ** 31 - 1;

/** When to give a call up. Several parts of one call, as the planning and reading of a cursor, share it. */
export interface Deadline {
  readonly signal?: AbortSignal;
  readonly timeout?: number;
  readonly startedAt: number;
}

interface Call {
  readonly signal: AbortSignal;
  readonly end: () => void;
  readonly abort: () => void;
}

export class Calls {
  private readonly unfinished = new Set<AbortController>();
  private readonly working = new Set<Promise<unknown>>();
  private isClosed = false;

  /** Every failure reaches its caller through `screen`. */
  constructor(private readonly screen: (error: unknown) => unknown = (error) => error) {}

  async run<T>(deadline: Deadline, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal, end, abort } = this.begin(deadline);
    try {
      return await this.awaited(Promise.resolve(signal).then(work));
    } catch (error) {
      // Requests that ran beside the one that failed would otherwise go on.
      abort();
      throw this.screen(error);
    } finally {
      end();
    }
  }

  /** For work whose batches go on under its own signal. */
  async open<T extends { batches: AsyncIterable<unknown> }>(
    deadline: Deadline,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { signal, abort } = this.begin(deadline);
    try {
      const opened = await this.awaited(work(signal));
      return Object.assign(opened, { batches: this.screened(opened.batches, abort) });
    } catch (error) {
      abort();
      throw this.screen(error);
    }
  }

  /** `close` does not wait for a stream, as its reader may never come back. */
  async *stream<T>(deadline: Deadline, work: (signal: AbortSignal) => AsyncIterable<T>): AsyncIterable<T> {
    const { signal, end } = this.begin(deadline);
    yield* this.screened(work(signal), end);
  }

  /** Cancels every call, and resolves when they have stopped. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const call of this.unfinished) call.abort(sessionClosed());
    await Promise.allSettled(this.working);
  }

  /** `close` waits for it. */
  private async awaited<T>(working: Promise<T>): Promise<T> {
    this.working.add(working);
    try {
      return await working;
    } finally {
      this.working.delete(working);
    }
  }

  private async *screened<T>(batches: AsyncIterable<T>, end: () => void): AsyncIterable<T> {
    try {
      yield* batches;
    } catch (error) {
      throw this.screen(error);
    } finally {
      end();
    }
  }

  /** `AbortSignal.any` will not do: on Node 20 it leaks beside a long-lived signal, and may lose a timeout. */
  private begin({ signal, timeout = Infinity, startedAt }: Deadline): Call {
    if (this.isClosed) throw sessionClosed();
    throwIfCancelled(signal);
    const call = new AbortController();
    const follow = (): void => {
      call.abort(signal?.reason);
    };
    const abort = (): void => {
      call.abort();
    };
    const expire = (): void => {
      call.abort(new CoppiceError('cancelled', `The query timed out after ${timeout} ms`));
    };
    const left = startedAt + timeout - performance.now();
    const timer = left <= MAX_DELAY ? setTimeout(expire, Math.max(left, 0)).unref() : undefined;
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', follow);
      this.unfinished.delete(call);
    };
    setMaxListeners(Infinity, call.signal, signal ?? call.signal);
    signal?.addEventListener('abort', follow);
    call.signal.addEventListener('abort', end);
    this.unfinished.add(call);
    return { signal: call.signal, end, abort };
  }
}
