/** Refuses a planned query that would read too much. */
import { type Definitions, qualifiedName } from '../catalog/definitions.js';
import { namesOf, partitionColumns, type Table } from '../catalog/table.js';
import { sum } from '../common/collections.js';
import { count } from '../common/counts.js';
import { CoppiceError } from '../common/errors.js';
import { didYouMean, sameName } from '../common/names.js';
import { hintsFor } from '../explain/hints.js';
import type { Column, Expr } from '../expr/expr.js';
import { type ColumnSet, columnsOf, columnsOfAll, readsAllFrom, readsAny } from '../expr/properties.js';
import { substitute } from '../expr/traverse.js';
import type { Result, Scan } from '../plan/operators.js';
import { findAll } from '../plan/traverse.js';
import { obstacleIn } from '../prune/obstacle.js';
import { weakenedTo } from '../prune/weaken.js';
import { describeScan, type ScanDescription } from './scans.js';

/** Limits on what a query may read. */
export interface Guards {
  /**
   * Refuse to scan a partitioned table without a filter on a partition key: any such table, or those named.
   * `{ events: ['dt', 'region'] }` names keys that must each be bounded. There, `true` is any key, and `'*'` every table.
   */
  readonly requirePartitionFilter?:
    | boolean
    | readonly string[]
    | Readonly<Record<string, boolean | string | readonly string[] | undefined>>
    | undefined;
  /** Refuse a query whose scans keep files of more bytes than this. */
  readonly maxScanBytes?: number | undefined;
}

export const EVERY_TABLE = '*';

export function hasGuards({ requirePartitionFilter = false, maxScanBytes }: Guards): boolean {
  return requirePartitionFilter !== false || maxScanBytes !== undefined;
}

export function checkGuards(plan: Result, guards: Guards, definitions: Definitions, timeZone: string): void {
  if (!hasGuards(guards)) return;
  for (const { scan, keys } of guardedScans(plan, guards, definitions)) {
    if (keys.length === 0) checkPartitionFilter(scan, timeZone);
    for (const key of keys) checkKey(withFilterAbove(scan, plan), key, timeZone);
  }
  if (guards.maxScanBytes !== undefined) checkBytes(findAll(plan, 'Scan'), guards.maxScanBytes);
}

/** A lazy lake with no filter at all, or none on a named key, is refused whatever its files are, and so without indexing them. */
export function checkBeforeIndexing(plan: Result, guards: Guards, definitions: Definitions): void {
  for (const { scan, keys } of guardedScans(plan, guards, definitions)) {
    if (scan.isRemainder || !scan.table.lake?.listing) continue;
    const open = keys.find((key) => {
      const columns = columnsBounding(key, scan.table);
      return columns.size > 0 && !scan.prunedBy.some((conjunct) => readsAny(conjunct, columns));
    });
    if (open !== undefined) throw lacksPartitionFilter(scan, `every ${open}.`, open);
    if (keys.length === 0 && scan.prunedBy.length === 0 && partitionColumns(scan.table).size > 0)
      throw lacksPartitionFilter(scan, 'all of it.');
  }
}

/** The tables that need a filter, each with the keys that it must bound. Without keys, any will do. */
export function requiredFilters({ requirePartitionFilter = false }: Guards): { name: string; keys: string[] }[] {
  const byTable =
    typeof requirePartitionFilter === 'boolean' ? { [EVERY_TABLE]: requirePartitionFilter } : requirePartitionFilter;
  if (Array.isArray(byTable)) return byTable.map((name: string) => ({ name, keys: [] }));
  return Object.entries(byTable).flatMap(([name, keys = false]) =>
    keys === false ? [] : { name, keys: keys === true ? [] : [keys].flat().map(String) },
  );
}

function guardedScans(plan: Result, guards: Guards, definitions: Definitions): { scan: Scan; keys: string[] }[] {
  const scans = findAll(plan, 'Scan');
  return requiredFilters(guards).flatMap(({ name, keys }) => {
    const guarded =
      name === EVERY_TABLE ? undefined : qualifiedName(definitions.tableFor('requirePartitionFilter', name));
    return scans.filter(({ table }) => !guarded || qualifiedName(table) === guarded).map((scan) => ({ scan, keys }));
  });
}

/** A filter on another column will do where it rules out most partitions, as one on `ts` does for folders by day. */
function checkPartitionFilter(scan: Scan, timeZone: string): void {
  const keys = partitionColumns(scan.table);
  if (keys.size > 0 && !isBounded(scan, keys, timeZone) && !readsFewPartitions(scan)) refuse(scan, timeZone);
}

/**
 * No other filter will do for a named key, as one on `region` also rules out most partitions, and still reads every day.
 * The few files that a materialized view lacks need none, so that a late file does not make a query fail.
 */
function checkKey(scan: Scan, key: string, timeZone: string): void {
  const { table } = scan;
  const columns = columnsBounding(key, table);
  // A lake without files has no folders to tell its keys.
  if (columns.size === 0 && (table.lake?.files.length !== 0 || table.lake.listing)) {
    const advice = didYouMean(key, table.hiveLayout?.keys ?? namesOf(partitionColumns(table)));
    throw new CoppiceError(
      'bind',
      `requirePartitionFilter names "${key}", which is no partition key of "${qualifiedName(table)}".${advice}`,
    );
  }
  const hashed = columnsOfAll((table.lake?.derivedKeys ?? []).map(({ expr }) => expr).filter(isHash));
  const narrows = (test: Expr): boolean => (readsAny(test, hashed) ? listsValues(test) : !excludesValues(test));
  if (columns.size === 0 || isBounded(scan, columns, timeZone, narrows)) return;
  if (!(scan.isRemainder && readsFewPartitions(scan))) refuse(scan, timeZone, key);
}

/** A Hive table that is only declared has nothing to prune, so its scan has not been told of its filter. */
function withFilterAbove(scan: Scan, plan: Result): Scan {
  if (scan.table.lake ?? scan.table.partitioning) return scan;
  const sources = new Map(scan.columns.map(({ column, source }) => [column, source]));
  const conjuncts = findAll(plan, 'Filter').find(({ input }) => input === scan)?.conjuncts ?? [];
  return { ...scan, prunedBy: conjuncts.map((conjunct) => substitute(conjunct, sources)) };
}

/** The key's own column, and the one that it is derived from. None if the table has no such key. */
function columnsBounding(key: string, table: Table): ColumnSet {
  const isNamed = ({ name }: Column): boolean => sameName(name, key);
  const isKey = (column: Column): boolean =>
    partitionColumns(table).has(column) || table.hiveLayout?.keys.some((name) => sameName(name, key)) === true;
  const sources = table.lake?.derivedKeys?.filter(({ column, expr }) => isNamed(column) && columnsOf(expr).size === 1);
  return columnsOfAll([...table.columns.filter(isNamed).filter(isKey), ...(sources ?? []).map(({ expr }) => expr)]);
}

function isBounded(scan: Scan, keys: ColumnSet, timeZone: string, narrows?: (test: Expr) => boolean): boolean {
  const boundsKey = (test: Expr): boolean =>
    readsAllFrom(test, keys) &&
    !boundsNothing(test) &&
    narrows?.(test) !== false &&
    obstacleIn(test, scan.table, timeZone) === undefined;
  return scan.prunedBy.some((conjunct) => weakenedTo(conjunct, boundsKey));
}

function readsFewPartitions(scan: Scan): boolean {
  const { partitions, partitionCount } = describeScan(scan);
  return partitions.length * 2 < partitionCount;
}

function refuse(scan: Scan, timeZone: string, key?: string): never {
  const hints = hintsFor(scan, timeZone).map(({ message }) => ` ${message}`);
  throw lacksPartitionFilter(scan, `${amount(describeScan(scan)) || 'all of it'}.${hints.join('')}`, key);
}

function lacksPartitionFilter({ table }: Scan, wouldRead: string, key?: string): CoppiceError {
  const names = key ?? namesOf(partitionColumns(table)).join(' or ');
  return new CoppiceError(
    'guard',
    `requirePartitionFilter: "${qualifiedName(table)}" needs a filter on ${names}. The query would read ${wouldRead}`,
  );
}

/** Iceberg's buckets keep no order, so a range reaches all of them. */
function isHash(key: Expr): boolean {
  return key.kind === 'call' && key.fn.name.startsWith('iceberg_bucket');
}

function listsValues(test: Expr): boolean {
  return test.kind === 'comparison'
    ? ['=', 'IS NOT DISTINCT FROM'].includes(test.operator)
    : ['inList', 'isNull'].includes(test.kind);
}

/** `day <> x` and `day NOT IN (..)` keep all but a few of a key's values. */
function excludesValues(test: Expr): boolean {
  if (test.kind === 'not') return test.input.kind !== 'column';
  return test.kind === 'comparison' && ['<>', 'IS DISTINCT FROM'].includes(test.operator);
}

/** `day IS NOT NULL` and `day = day` name a key, and leave out none of its values. */
function boundsNothing(test: Expr): boolean {
  if (test.kind === 'not') return test.input.kind === 'isNull';
  return test.kind === 'comparison' && columnsOf(test.left).size > 0 && columnsOf(test.right).size > 0;
}

function checkBytes(scans: readonly Scan[], maximum: number): void {
  const unsized = scans.find(({ table }) => !table.lake && !table.external?.files);
  if (unsized) {
    throw new CoppiceError(
      'guard',
      `maxScanBytes: the query would read "${qualifiedName(unsized.table)}", which has no files to tell its size.`,
    );
  }
  const reads = scans.map(describeScan).filter(({ bytes }) => bytes > 0);
  const total = sum(reads.map(({ bytes }) => bytes));
  if (total <= maximum) return;
  const lines = reads.map((read) => `\n  ${read.table}: ${amount(read)}`);
  throw new CoppiceError(
    'guard',
    `maxScanBytes: the query would read ${count(total)} bytes, and the limit is ${count(maximum)}.${lines.join('')}`,
  );
}

function amount({ partitions, partitionCount, files, fileCount, bytes, isFullyListed }: ScanDescription): string {
  const of = isFullyListed ? 'of' : 'of at least';
  const parts = [
    partitionCount > 0 && `${count(partitions.length)} ${of} ${count(partitionCount)} partitions`,
    fileCount > 0 && `${count(files.length)} ${of} ${count(fileCount)} files, ${count(bytes)} bytes`,
  ];
  return parts.filter(Boolean).join(', ');
}
