/**
 * Reads splits in DuckDB, in their order, with the columns and types of the whole table. Neighbours that give their
 * columns in the same way are one call of `read_parquet`, and the calls are joined by UNION ALL.
 */
import { mostRows, type Split, totalOf } from '../../catalog/split.js';
import { type DataFile, keyOf, type ScanUse, type Table, type TableColumn } from '../../catalog/table.js';
import { at, runsOf } from '../../common/collections.js';
import { foldCase, quoteName } from '../../common/names.js';
import type { Field } from '../../types/type.js';
import { alikeSplits, readMapped } from './mapped-files.js';
import { keyLayouts } from './path-keys.js';
import { type Call, nullOf, readParquet, ROW_NUMBER, type Rows } from './read-parquet.js';
import { packStored } from './unconverted.js';

/** Each file that is read in part is a call of its own, which pays only for a few that skip much. */
const MAX_FILES_READ_IN_PART = 16;

/** A FROM item, without an alias, that yields at least `columns` under the table's names and types. */
export function splitsSource(
  table: Table,
  splits: readonly Split[],
  columns: readonly TableColumn[],
  use: ScanUse = {},
): string {
  if (splits.length === 0) {
    const itemOf = (column: TableColumn): string =>
      use.unconverted?.includes(column) ? packStored(nullOf(column), column.type, table, column) : nullOf(column);
    return `(${select(columns, columns.map(itemOf))} WHERE false)`;
  }
  const calls = (at(splits, 0).file.mapping ? callsByMapping : callsByName)(table, splits, columns, use);
  if (calls.length === 1 && at(calls, 0).isPlain) return at(calls, 0).from;
  return `(${calls.map(({ items, from }) => `${select(columns, items)} FROM ${from}`).join(' UNION ALL ')})`;
}

function callsByName(table: Table, splits: readonly Split[], columns: readonly TableColumn[], use: ScanUse): Call[] {
  const layoutOf = keyLayouts(table, columns);
  const inPart = splitsToReadInPart(table, splits);
  const runs = runsOf(splits, (split) =>
    inPart.has(split) ? split : layoutOf(split).signature + storedTypesIn(split.file, use.unconverted),
  );
  return runs.map((run) => {
    const first = at(run, 0);
    const files = run.map(({ file }) => file);
    const paths = run.map(({ file, copy }) => copy?.path ?? file.path);
    const rowGroups = inPart.has(first) ? asNumberedInCopy(first) : undefined;
    return readParquet({ table, columns, files, paths, rowGroups, layout: layoutOf(first) }, use);
  });
}

function callsByMapping(table: Table, splits: readonly Split[], columns: readonly TableColumn[], use: ScanUse): Call[] {
  const inPart = splitsToReadInPart(table, splits);
  const whole = splits.filter((split) => !inPart.has(split));
  return [
    ...alikeSplits(whole, columns).map((alike) => readMapped(alike, columns, use)),
    ...[...inPart].map((split) => readMapped([split], columns, use, asNumberedInCopy(split))),
  ];
}

export function canReadInPart(table: Table, file: DataFile): boolean {
  return (
    !(file.mapping?.opened?.storedNames ?? file.stored).has(ROW_NUMBER) &&
    !foldCase(file.path).includes(`${ROW_NUMBER}=`) &&
    !table.columns.some(({ name }) => foldCase(name) === ROW_NUMBER)
  );
}

function splitsToReadInPart(table: Table, splits: readonly Split[]): ReadonlySet<Split> {
  const possible = splits.filter(({ file, rowGroups }) => rowGroups && canReadInPart(table, file));
  const worthIt = possible.filter(
    ({ file, rows, copy }) =>
      mostRows(rows) * 2 <=
      (copy?.rowGroups ? mostRows(totalOf(copy.rowGroups.map((group) => group.rows))) : file.rowCount),
  );
  const required = possible.filter(({ isCut }) => isCut);
  return new Set([...required, ...(worthIt.length <= MAX_FILES_READ_IN_PART ? worthIt : [])]);
}

function asNumberedInCopy({ rowGroups, copy }: Split): readonly Rows[] | undefined {
  if (!copy?.rowGroups) return rowGroups;
  const kept: Rows[] = [];
  let firstRow = 0;
  for (const group of copy.rowGroups) {
    if (rowGroups?.includes(group)) kept.push({ firstRow, rows: group.rows });
    firstRow += mostRows(group.rows);
  }
  return kept;
}

/** One call gives a column in one type, so a column that must stay as it is stored parts the files by its type. */
function storedTypesIn(file: DataFile, columns: readonly TableColumn[] = []): string {
  const stored = columns.filter((column) => !keyOf(file, column));
  return stored.map(({ name }) => file.stored.get(foldCase(name))?.type.name).join(';');
}

function select(columns: readonly Field[], items: readonly string[]): string {
  const named = columns.map(({ name }, index) => {
    const item = at(items, index);
    return item === quoteName(name) ? item : `${item} AS ${quoteName(name)}`;
  });
  return `SELECT ${named.length > 0 ? named.join(', ') : 'NULL'}`;
}
