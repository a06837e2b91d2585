/** The other end of `check-thread.ts`. */
import { statSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import type { CheckRequest } from './check-thread.js';
import { versionOf } from './local-version.js';

function currentVersion(path: string): string | undefined {
  try {
    return versionOf(statSync(path));
  } catch {
    // The caller will meet the same failure, and report it.
    return undefined;
  }
}

parentPort?.on('message', ({ paths, versions, marks }: CheckRequest) => {
  for (let index = paths.length - 1; index >= 0 && Atomics.load(marks, index) === 0; index--) {
    if (currentVersion(paths[index] ?? '') === versions[index]) Atomics.store(marks, index, 1);
  }
});
