/** The other end of `check-thread.ts`. */
import { statSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { type CheckRequest, Mark } from './check-request.js';
import { versionOf } from './local-version.js';

function currentVersion(path: string): string | undefined {
  try {
    return versionOf(statSync(path));
  } catch {
    // The caller will meet the same failure, and report it.
    return undefined;
  }
}

let listed: NonNullable<CheckRequest['entries']> = [];

parentPort?.on('message', ({ entries = listed, marks }: CheckRequest) => {
  listed = entries;
  for (let index = entries.length - 1; index >= 0 && Atomics.load(marks, index) === Mark.Open; index--) {
    const entry = entries[index];
    if (entry && currentVersion(entry.path) === entry.version) Atomics.store(marks, index, Mark.Unchanged);
  }
});
