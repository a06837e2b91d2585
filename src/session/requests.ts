/** Makes a request of a caller's SQL. It takes all that it needs from one zone, and so stays in that. */
import { checkText } from '../common/limits.js';
import { definitionsIn } from '../planner/catalog.js';
import { type PlanOptions, withQueryOptions } from '../planner/options.js';
import { isShowTimeZone, refuseStatement } from '../syntax/session-statement.js';
import { withExplanation } from './explain-statement.js';
import type { RunRequest } from './loop.js';
import type { SessionOptions } from './options.js';
import { baseCatalog } from './snapshots.js';
import type { Zone } from './zones.js';

export interface SessionRequest extends RunRequest {
  readonly options: SessionOptions & PlanOptions & { readonly timeZone: string; readonly signal: AbortSignal };
}

export function requestIn(
  { tables, engines, store, timeZone }: Zone,
  sql: string,
  ofSession: SessionOptions,
  ofQuery: PlanOptions & { readonly signal: AbortSignal },
): SessionRequest {
  const { signal } = ofQuery;
  return {
    sql,
    tables,
    engines,
    // A cluster cannot reach the store.
    store: engines.isRemote ? undefined : store,
    aids: { askDuckDb: (question) => engines.askDuckDb(question, signal), store },
    options: { ...withQueryOptions(ofSession, ofQuery), timeZone, signal },
  };
}

/** Refuses a statement that is no query, and turns SHOW TimeZone into one. */
export async function toPlan(request: SessionRequest): Promise<RunRequest> {
  const { sql, tables, engines, options } = request;
  const { dialect, timeZone, signal } = options;
  checkText(sql, 'queryLength');
  refuseStatement(sql, dialect);
  if (!isShowTimeZone(sql, dialect)) return request;
  // SHOW also describes a table, which comes first.
  if (definitionsIn(await baseCatalog(tables, signal)).relations.find(['TimeZone'])) return request;
  return { sql: 'SELECT $1 AS "TimeZone"', tables, engines, options: { params: [timeZone], timeZone, signal } };
}

/** The same, and for EXPLAIN the query that gives its row. */
export async function toRun(request: SessionRequest): Promise<RunRequest> {
  return withExplanation(await toPlan(request));
}
