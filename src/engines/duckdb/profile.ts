import type { Row } from '../../types/row.js';
import type { Job } from '../engine.js';
import type { Measurement } from '../measurement.js';
import { sqlOf } from './sql.js';

export async function measureJob(job: Job, run: (sql: string) => Promise<Row[]>): Promise<Measurement> {
  return { bytesRead: bytesReadIn(await run(`EXPLAIN (ANALYZE, FORMAT json) ${sqlOf(job)}`)) };
}

/** Reads the answer to `EXPLAIN (ANALYZE, FORMAT json)`. */
function bytesReadIn(rows: readonly Row[]): number {
  const profile = rows[0]?.[1];
  const parsed: unknown = typeof profile === 'string' ? JSON.parse(profile) : undefined;
  return Number(memberOf(memberOf(parsed, 'io'), 'total_bytes_read') ?? 0);
}

function memberOf(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? Reflect.get(value, name) : undefined;
}
