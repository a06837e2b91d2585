/**
 * Checking that a lake's files are unchanged is most of a selective query's time, so a second thread helps with a long
 * list. It starts from the end, and marks the entries that are unchanged. The caller starts from the front and checks all
 * that are not marked, so it never waits for the thread, and is right without it.
 */
import { Worker } from 'node:worker_threads';
import { packageFile } from './package-files.js';
import type { Entry } from './storage.js';

export interface CheckRequest {
  readonly paths: readonly string[];
  readonly versions: readonly string[];
  /** Shared by both threads. An entry's mark is not 0 once either has dealt with it. */
  readonly marks: Uint8Array;
}

/** For fewer, waking the thread takes longer than it saves. */
const MIN_ENTRIES = 500;

let thread: Worker | undefined;

/** Gives the marks, which the thread goes on filling. */
export function checkFromEnd(entries: readonly Entry[]): Uint8Array {
  const marks = new Uint8Array(new SharedArrayBuffer(entries.length));
  if (entries.length < MIN_ENTRIES) return marks;
  thread ??= startThread();
  const request: CheckRequest = {
    paths: entries.map(({ path }) => path),
    versions: entries.map(({ version }) => version),
    marks,
  };
  thread.postMessage(request);
  return marks;
}

function startThread(): Worker {
  const started = new Worker(packageFile('dist/storage/check-thread-main.js'), { execArgv: [] });
  started.on('error', () => undefined).unref();
  return started;
}
