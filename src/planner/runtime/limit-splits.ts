/** The files, and then the row groups, that are enough for a LIMIT, by their row counts and bounds. */
import { fewestRows, mostRows, rowsIn } from '../../catalog/split.js';
import {
  type DataFile,
  type RowCount,
  type RowGroup,
  type Selection,
  type TableColumn,
  valuesIn,
} from '../../catalog/table.js';
import { at, getOrCreate, memoize, zip } from '../../common/collections.js';
import type { Column, Expr, SortKey } from '../../expr/expr.js';
import { valuesOfExpr } from '../../prune/values.js';
import { spanOf, type ValueSet } from '../../types/value-set.js';
import { compareValues, type Value } from '../../types/value.js';

export type Part = DataFile | RowGroup;

type Order = Omit<SortKey, 'expr'>;

/** For the parts of each of some scans, those that a LIMIT needs. */
type Chooser = (partsOfScans: readonly (readonly Part[])[]) => ReadonlySet<Part>[];

export function selectionOfAnyRows(files: readonly DataFile[], wanted: number): Selection {
  const prefixOf = (parts: readonly Part[]): Set<Part> =>
    new Set(
      parts.slice(
        0,
        countUntil(parts, wanted, (part) => fewestRows(rowsOf(part))),
      ),
    );
  return at(
    choose([files], (scans) => scans.map(prefixOf)),
    0,
  );
}

/** The files of a scan, and a sort key over its table's own columns. */
export interface SortedScan {
  readonly files: readonly DataFile[];
  readonly key: Expr;
}

/** For scans whose rows are sorted together. */
export function selectionsOfFirstRows(
  scans: readonly SortedScan[],
  order: Order,
  wanted: number,
  timeZone: string,
): Selection[] {
  return choose(
    scans.map(({ files }) => files),
    (parts) =>
      withFirstRows(
        zip(parts, scans).map(([own, { key }]) => rank(own, key, order, timeZone)),
        order,
        wanted,
      ),
  );
}

export interface Extreme {
  readonly column: TableColumn;
  readonly isMax: boolean;
}

/** Each `min` or `max` is the first row of some order. */
export function selectionOfExtremes(files: readonly DataFile[], extremes: readonly Extreme[]): Selection {
  const neededOf = (parts: readonly Part[]): Set<Part> => {
    const needed = extremes.flatMap(({ column, isMax }) => {
      const order = { descending: isMax, nullsFirst: false };
      return withFirstRows([rankByColumn(parts, column, order)], order, 1);
    });
    return new Set(needed.flatMap((some) => [...some]));
  };
  return at(
    choose([files], (scans) => scans.map(neededOf)),
    0,
  );
}

/** Once enough rows are sure to come no later than some value, a part that starts after it has none of them. */
function withFirstRows(rankings: readonly Ranking[], order: Order, wanted: number): Set<Part>[] {
  const compare = comparatorOf(order);
  const promises =
    rankings.length === 1
      ? at(rankings, 0).promises
      : rankings.flatMap((ranking) => ranking.promises).sort((a, b) => compare(a.last, b.last));
  const cutoff = promises[(countUntil(promises, wanted, ({ rows }) => rows) ?? 0) - 1];
  return rankings.map(
    ({ starts }) =>
      new Set(starts.filter(({ first }) => !cutoff || compare(first, cutoff.last) <= 0).map(({ part }) => part)),
  );
}

/** First among the files, and then among the row groups of those. */
function choose(candidates: readonly (readonly DataFile[])[], chooser: Chooser): Selection[] {
  const kept = zip(candidates, chooser(candidates)).map(([files, needed]) => files.filter((file) => needed.has(file)));
  if (kept.every((files) => files.every(({ rowGroups }) => !rowGroups))) return kept.map((files) => ({ files }));

  const partsOf = (file: DataFile): readonly Part[] => file.rowGroups ?? [file];
  return zip(kept, chooser(kept.map((files) => files.flatMap(partsOf)))).map(([files, needed]) => {
    const rowGroups = new Map<DataFile, RowGroup[]>();
    for (const file of files) {
      const left = file.rowGroups?.filter((rowGroup) => needed.has(rowGroup));
      if (left && left.length < partsOf(file).length) rowGroups.set(file, left);
    }
    return { files: files.filter((file) => partsOf(file).some((part) => needed.has(part))), rowGroups };
  });
}

export function rowsOf(part: Part): RowCount {
  return 'path' in part ? rowsIn(part) : part.rows;
}

/** How many items it takes to reach a number of rows, if they have as many. */
export function countUntil<T>(items: readonly T[], wanted: number, countOf: (item: T) => number): number | undefined {
  let rows = 0;
  for (const [index, item] of items.entries()) {
    rows += countOf(item);
    if (rows >= wanted) return index + 1;
  }
  return undefined;
}

/** Where the parts' rows stand in one sort order. */
interface Ranking {
  /** Each part, with the earliest place that a row of it can have. */
  readonly starts: readonly { readonly part: Part; readonly first: Value }[];
  /** Numbers of rows that are sure to come no later than `last`, in that order. */
  readonly promises: readonly { readonly rows: number; readonly last: Value }[];
}

export function comparatorOf({ descending, nullsFirst }: Order): (left: Value, right: Value) => number {
  return (left, right) =>
    left === null || right === null
      ? (Number(left === null) - Number(right === null)) * (nullsFirst ? -1 : 1)
      : compareValues(left, right) * (descending ? -1 : 1);
}

/** The earliest place that a row of the part can have. */
export function firstValueIn(part: Part, column: TableColumn, order: Order): Value {
  return endsOf(valuesIn(part, column), order).first;
}

/** The earliest of some values, and the latest of those that are not NULL. */
function endsOf(values: ValueSet, { descending, nullsFirst }: Order): { first: Value; last: Value } {
  const { low = null, high = null } = spanOf(values) ?? {};
  const [first, last] = descending ? [high, low] : [low, high];
  return { first: values.nullable && nullsFirst ? null : first, last };
}

const rankings = memoize<readonly Part[], Map<string, Ranking>>(() => new Map());

/** The pruner bounds a function of a column too, as tightly as the column itself where it is monotone. */
function rank(parts: readonly Part[], key: Expr, order: Order, timeZone: string): Ranking {
  if (key.kind === 'column') return rankByColumn(parts, key, order);
  return rankBy(parts, order, valuesOfExpr(key, timeZone), () => undefined);
}

function rankByColumn(parts: readonly Part[], column: Column, order: Order): Ranking {
  return getOrCreate(rankings(parts), `${column.id} ${String(order.descending)} ${String(order.nullsFirst)}`, () =>
    rankBy(
      parts,
      order,
      (part) => valuesIn(part, column),
      (part) => part.nullCount(column),
    ),
  );
}

function rankBy(
  parts: readonly Part[],
  order: Order,
  valuesOf: (part: Part) => ValueSet,
  nullCountOf: (part: Part) => number | undefined,
): Ranking {
  const compare = comparatorOf(order);
  const starts: Ranking['starts'][number][] = [];
  const promises: Ranking['promises'][number][] = [];
  for (const part of parts.filter((candidate) => mostRows(rowsOf(candidate)) > 0)) {
    const values = valuesOf(part);
    const { first, last } = endsOf(values, order);
    starts.push({ part, first });
    const rows = fewestRows(rowsOf(part));
    if (rows === 0) continue;
    // Where the number of NULLs is unknown, all the rows are promised at whichever place is later.
    const nulls = values.nullable ? (nullCountOf(part) ?? (order.nullsFirst ? 0 : rows)) : 0;
    promises.push({ rows: nulls, last: null }, { rows: rows - nulls, last });
  }
  return { starts, promises: promises.filter(({ rows }) => rows > 0).sort((a, b) => compare(a.last, b.last)) };
}
