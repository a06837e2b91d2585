/** A command's session, from its flags to its end. */
import { sameName } from '../common/names.js';
import { EVERY_TABLE } from '../planner/guard-options.js';
import { connect } from '../session/connect.js';
import type { QueryOptions, SessionOptions } from '../session/options.js';
import type { Session } from '../session/session.js';
import { catalogOptionsOf } from './catalog-options.js';
import { engineOptionsOf } from './engine-options.js';
import { readDdl } from './input.js';
import type { CommonOptions } from './options.js';
import { note, progress } from './output.js';
import { s3OptionsOf } from './s3-options.js';

/** What to pass with each query. */
export interface Run extends QueryOptions {
  readonly signal: AbortSignal;
}

/**
 * Dying on a signal would leave a cluster's job running, or an unfinished file behind.
 * So the first one cancels the work and closes the session, and only a second ends the process at once.
 */
export async function withSession(
  options: CommonOptions,
  work: (session: Session, run: Run) => Promise<void>,
  signals: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'],
): Promise<void> {
  const session = await connect(await sessionOptionsOf(options));
  if (options.listSkipped)
    for (const { line, text } of session.skippedStatements()) note(`skipped line ${line}: ${text}`);
  const interruption = new AbortController();
  const interrupt = (): void => {
    interruption.abort();
  };
  for (const name of signals) process.once(name, interrupt);
  try {
    await work(session, { params: options.param, signal: interruption.signal });
  } finally {
    progress?.clear();
    await session.close();
    for (const name of signals) process.off(name, interrupt);
  }
}

/** A further session with the same flags, for work that `withSession` already watches over. */
export async function withFreshSession<T>(options: CommonOptions, work: (session: Session) => Promise<T>): Promise<T> {
  const session = await connect(await sessionOptionsOf(options));
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

export async function sessionOptionsOf(options: CommonOptions): Promise<SessionOptions> {
  const { database, cache, dialect, timeZone, cteThreshold, pinJoinOrder } = options;
  const { maxScanBytes, rowFilter, fallback, memoryLimit, threads, timeout } = options;
  return {
    ...engineOptionsOf(options),
    tables: tablesOf(options),
    database,
    icebergCatalog: catalogOptionsOf(options),
    ddl: (await Promise.all((options.ddl ?? []).map(readDdl))).join('\n;\n'),
    cache,
    cacheBytes: options.cacheSize,
    s3: s3OptionsOf(options),
    lazy: options.lazy,
    store: options.store,
    externalPaths: options.externalPath,
    onProgress: progress?.show,
    onFetch: progress?.showFetch,
    dialect,
    timeZone,
    cteThreshold,
    pinJoinOrder,
    disabledRules: options.disableRule,
    // A path could lead to a filtered table's files.
    allowPaths: rowFilter === undefined,
    requirePartitionFilter: options.requirePartitionFilter
      ? { ...options.requirePartitionFilterOn, [EVERY_TABLE]: true }
      : options.requirePartitionFilterOn,
    maxScanBytes,
    rowFilters: rowFilter,
    fallback,
    memoryLimit,
    threads,
    timeout,
  };
}

function tablesOf({ table: paths = {}, derive = [] }: CommonOptions): SessionOptions['tables'] {
  const stray = derive.find(({ table }) => !Object.keys(paths).some((name) => sameName(name, table)));
  if (stray) throw new Error(`--derive names the table "${stray.table}", which no --table gives`);
  return Object.fromEntries(
    Object.entries(paths).map(([name, path]) => {
      const keys = derive.filter(({ table }) => sameName(table, name));
      const derivedKeys = Object.fromEntries(keys.map(({ key, expression }) => [key, expression]));
      return [name, keys.length === 0 ? path : { path, derivedKeys }];
    }),
  );
}
