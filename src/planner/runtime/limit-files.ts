/** The files that are enough for a LIMIT, by their row counts and bounds. */
import { type DataFile, type TableColumn, valuesIn } from '../../catalog/table.js';
import { getOrCreate, memoize } from '../../common/collections.js';
import type { SortKey } from '../../expr/expr.js';
import { spanOf } from '../../types/value-set.js';
import { compareValues, type Value } from '../../types/value.js';

export function filesOfAnyRows(files: readonly DataFile[], wanted: number): DataFile[] {
  const count = countUntil(files, wanted, (file) => file.rowCount);
  return files.slice(0, count);
}

/** How many items it takes to reach a number of rows, if they have as many. */
function countUntil<T>(items: readonly T[], wanted: number, rowsOf: (item: T) => number): number | undefined {
  let rows = 0;
  const index = items.findIndex((item) => (rows += rowsOf(item)) >= wanted);
  return index < 0 ? undefined : index + 1;
}

/** Where the files' rows stand in one sort order. */
interface Ranking {
  readonly compare: (left: Value, right: Value) => number;
  /** Each file, with the earliest place that a row of it can have. */
  readonly starts: readonly { readonly file: DataFile; readonly first: Value }[];
  /** Numbers of rows that are sure to come no later than `last`, in that order. */
  readonly promises: readonly { readonly rows: number; readonly last: Value }[];
}

/** Once enough rows are sure to come no later than some value, a file that starts after it has none of them. */
export function filesOfFirstRows(
  files: readonly DataFile[],
  column: TableColumn,
  order: SortKey,
  wanted: number,
): DataFile[] {
  const { compare, starts, promises } = rankFiles(files, column, order);
  const cutoff = promises[(countUntil(promises, wanted, ({ rows }) => rows) ?? 0) - 1];
  return starts.filter(({ first }) => !cutoff || compare(first, cutoff.last) <= 0).map(({ file }) => file);
}

const rankings = memoize<readonly DataFile[], Map<string, Ranking>>(() => new Map());

function rankFiles(files: readonly DataFile[], column: TableColumn, { descending, nullsFirst }: SortKey): Ranking {
  return getOrCreate(rankings(files), `${column.id} ${String(descending)} ${String(nullsFirst)}`, () => {
    const compare = (left: Value, right: Value): number =>
      left === null || right === null
        ? (Number(left === null) - Number(right === null)) * (nullsFirst ? -1 : 1)
        : compareValues(left, right) * (descending ? -1 : 1);
    const starts: Ranking['starts'][number][] = [];
    const promises: Ranking['promises'][number][] = [];
    for (const file of files.filter(({ rowCount }) => rowCount > 0)) {
      const values = valuesIn(file, column);
      const { low = null, high = null } = spanOf(values) ?? {};
      const [first, last] = descending ? [high, low] : [low, high];
      starts.push({ file, first: values.nullable && nullsFirst ? null : first });
      // Where the number of NULLs is unknown, all the rows are promised at whichever place is later.
      const nulls = values.nullable ? (file.nullCount(column) ?? (nullsFirst ? 0 : file.rowCount)) : 0;
      promises.push({ rows: nulls, last: null }, { rows: file.rowCount - nulls, last });
    }
    return {
      compare,
      starts,
      promises: promises.filter(({ rows }) => rows > 0).sort((a, b) => compare(a.last, b.last)),
    };
  });
}
