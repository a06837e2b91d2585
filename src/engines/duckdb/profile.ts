/** Measures a job: one run as any query has it, for bytes and times, and then the statements that count rows. */
import type { Row } from '../../types/row.js';
import { countRows } from '../counting/count-rows.js';
import type { Job } from '../engine.js';
import type { Measurement } from '../measurement.js';
import { timesOf } from './operator-times.js';
import { readProfile, rowsGivenBy } from './profile-steps.js';
import { sqlOf } from './sql.js';

/** Counting may take this many times as long as the run, or as a second if the run was shorter. */
const TIMEOUT_FACTORS = { each: 5, all: 30 };

type RunSql = (sql: string, signal?: AbortSignal) => Promise<Row[]>;

export async function measureJob(job: Job, run: RunSql, signal?: AbortSignal): Promise<Measurement> {
  const startedAt = performance.now();
  const { bytesRead, root } = readProfile(await run(`EXPLAIN (ANALYZE, FORMAT json) ${sqlOf(job)}`, signal));
  const unit = Math.max(performance.now() - startedAt, 1000);
  const counts = await countRows(job, {
    count: async (part, counting) => {
      const [row] = await run(`SELECT count(*) FROM (\n${sqlOf(part)}\n)`, counting);
      return Number(row?.[0]);
    },
    resultRows: root && rowsGivenBy(root),
    timeouts: { each: unit * TIMEOUT_FACTORS.each, all: unit * TIMEOUT_FACTORS.all },
    signal,
  });
  return { engine: 'DuckDB', bytesRead, counts, times: root && timesOf(job, root, counts) };
}
