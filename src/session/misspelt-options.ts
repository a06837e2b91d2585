/** A misspelt `rowFilters` would serve every row. Programs may pass keys of their own, so it is no error. */
import { didYouMean, editDistance, foldCase } from '../common/names.js';
import type { SessionOptions } from './options.js';

export const OPTION_NAMES = Object.keys({
  dialect: true,
  rules: true,
  functions: true,
  disabledRules: true,
  cteThreshold: true,
  timeZone: true,
  costModel: true,
  rowFilters: true,
  onStep: true,
  checkInvariants: true,
  requirePartitionFilter: true,
  maxScanBytes: true,
  tables: true,
  allowPaths: true,
  ddl: true,
  catalog: true,
  lookUp: true,
  database: true,
  icebergCatalog: true,
  freshness: true,
  lazy: true,
  cache: true,
  store: true,
  cacheBytes: true,
  s3: true,
  externalPaths: true,
  onProgress: true,
  engine: true,
  enginePaths: true,
  onFetch: true,
  pinJoinOrder: true,
  memoryLimit: true,
  threads: true,
  timeout: true,
  fallback: true,
  isolate: true,
  maxResultBytes: true,
} satisfies Record<keyof SessionOptions, true>);

/** One for each unknown key that is within a slip for every four letters of an option. */
export function misspeltOptionWarnings(options: object): string[] {
  return Object.keys(options)
    .filter((key) => !OPTION_NAMES.includes(key))
    .flatMap((key) => {
      const near = OPTION_NAMES.filter((name) => editDistance(foldCase(key), foldCase(name)) <= name.length / 4);
      return near.length > 0 ? `connect has no option "${key}", and ignores it.${didYouMean(key, near)}` : [];
    });
}
