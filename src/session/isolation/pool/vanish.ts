import { rmSync } from 'node:fs';

/** Ends a child from any of its threads. `process.exit` would wait for DuckDB's. */
export function vanish(temporaryFolder: string): void {
  try {
    rmSync(temporaryFolder, { recursive: true, force: true });
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}
