/**
 * How a view is cut into pieces. One of its tables is split into groups of files, and a piece holds the view's rows for
 * one group, joined with the whole of each other table. The view's rows are then those of all the pieces together.
 */
import { type DataFile, type Table, type TableColumn, valuesIn } from '../catalog/table.js';
import { getOrCreate, groupBy, memoize } from '../common/collections.js';
import { literal } from '../expr/build.js';
import type { Column, ColumnFactory } from '../expr/expr.js';
import { keyOf } from '../expr/properties.js';
import type { Plan, Scan } from '../plan/operators.js';
import { equalMeansIdentical } from '../types/type.js';
import { soleValue } from '../types/value-set.js';
import { isInner } from './block.js';
import { isAdditive } from '../expr/partial-aggregates.js';
import type { ViewShape } from './shape.js';

export type FileGroup = readonly DataFile[];

/** A view that has rows somewhere. */
export interface AvailableView {
  readonly shape: ViewShape;
  /** The one of its scans whose table is split. Without it, the view is one piece, for a group without files. */
  readonly splitScan?: Scan;
  /** About how many rows it has in all. */
  readonly rowCount: number;
  /**
   * The pieces of these groups that are current. `reach` is the query's scan of the split table, pruned by its filters.
   * The answer stands only if that has all the files that it can reach.
   */
  currentPieces(groups: readonly FileGroup[], reach?: Scan): Pieces | undefined;
}

export interface Pieces {
  readonly groups: readonly FileGroup[];
  readonly rowCount: number;
  /** A plan for their rows, whose `outputs` go with the view's. */
  read(outputs: readonly Column[], columns: ColumnFactory): Plan;
}

export const UNSPLIT: readonly FileGroup[] = [[]];

/** The scans that can be split. One on the padded side of a join cannot: a row with a match in one piece is padded in another. */
export function splittableScans(shape: ViewShape): Scan[] {
  if (shape.kind === 'verbatim') return [];
  return shape.block.members
    .filter(isInner)
    .flatMap(({ plan }) => (plan.kind === 'Scan' && plan.table.lake ? plan : []));
}

const knownGroups = memoize<readonly DataFile[], Map<string, readonly FileGroup[] | undefined>>(() => new Map());

/**
 * A group is a folder or partition, or else one file, as often as its table lists it. But a median must see all the rows
 * of its own group at once, so a view that has such an aggregate is split only by keys that it is grouped by. Nothing
 * where that cannot be done.
 */
export function groupFiles(shape: ViewShape, scan: Scan, { lake }: Table): readonly FileGroup[] | undefined {
  if (!lake) return undefined;
  const { files, keyColumns = [] } = lake;
  if (shape.outputs.every(({ call }) => !call || isAdditive(call)))
    return getOrCreate(knownGroups(files), 'partition', () => [
      ...groupBy(files, (file) => file.partition ?? file.path).values(),
    ]);
  const isGroupedBy = ({ id }: TableColumn): boolean =>
    scan.columns.some(({ column, source }) => source.id === id && shape.outputs.some(({ expr }) => expr === column));
  const keys = keyColumns.filter((key) => equalMeansIdentical(key.type) && isGroupedBy(key));
  return keys.length === 0
    ? undefined
    : getOrCreate(knownGroups(files), keys.map(({ id }) => id).join(), () => groupByValues(files, keys));
}

function groupByValues(files: readonly DataFile[], keys: readonly TableColumn[]): FileGroup[] | undefined {
  const groups = groupBy(files, (file) => {
    const values = keys.map((key) => constantIn(file, key));
    return values.includes(undefined) ? undefined : JSON.stringify(values);
  });
  return groups.has(undefined) ? undefined : [...groups.values()];
}

function constantIn(file: DataFile, column: TableColumn): string | null | undefined {
  const values = valuesIn(file, column);
  if (values.ranges.length === 0) return null;
  const value = values.nullable ? undefined : soleValue(values);
  return value === undefined ? undefined : keyOf(literal(value, column.type));
}
