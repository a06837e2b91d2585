/** Runs a query for what it costs. */
import type { Measurement } from '../engines/measurement.js';
import type { Engines } from '../engines/open.js';
import type { Query, ScanDescription } from '../planner/query.js';
import { measureTraffic, type Traffic } from '../storage/traffic.js';
import type { Run } from './execution.js';
import { descriptionOf, type Request, runQuery } from './loop.js';

export interface Profile {
  /** The query as it ran, narrowed by what was found at run time. */
  readonly query: Query;
  readonly scans: readonly ScanDescription[];
  /** What the engine read for that query. DuckDB leaves out skipped columns and row groups, and Spark counts whole files. */
  readonly bytesRead: number;
  /** What it asked of object stores, listings and footers included. */
  readonly fetched: Readonly<Traffic>;
  readonly milliseconds: number;
}

export async function profileQuery(request: Request, engines: Engines): Promise<Profile> {
  const startedAt = performance.now();
  const measure: Run<Measurement> = ({ engine, job }, running) => engine.measure(job, running);
  const [outcome, fetched] = await measureTraffic(() => runQuery(request, engines, measure));
  const [{ query }, { scans }] = [outcome.narrowed, descriptionOf(outcome)];
  return { query, scans, bytesRead: outcome.value.bytesRead, fetched, milliseconds: performance.now() - startedAt };
}
