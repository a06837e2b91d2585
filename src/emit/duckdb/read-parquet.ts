/** One call of `read_parquet`, and the select list that makes the table's columns of what it gives. */
import { mostRows } from '../../catalog/split.js';
import type { DataFile, RowGroup, StoredField, ScanUse, Table, TableColumn } from '../../catalog/table.js';
import { at, memoize } from '../../common/collections.js';
import { foldCase, quoteName, quoteText } from '../../common/names.js';
import { type Field, isFloating, sameType, type SqlType } from '../../types/type.js';
import { FILE_INDEX, type KeyLayout, keySql } from './path-keys.js';
import { packStored } from './unconverted.js';

export type Rows = Pick<RowGroup, 'firstRow' | 'rows'>;

interface Run {
  readonly table: Table;
  readonly columns: readonly TableColumn[];
  readonly files: readonly DataFile[];
  /** Where each is read from: its own path, or that of a copy. */
  readonly paths: readonly string[];
  /** Of the only file, if it is read in part. */
  readonly rowGroups?: readonly Rows[];
  readonly layout: KeyLayout;
}

export interface Call {
  readonly items: readonly string[];
  readonly from: string;
  /** Whether the call gives every column as it is wanted, and none that the table lacks. */
  readonly isPlain: boolean;
}

/** A column as all the files of a run store it. */
interface Stored extends StoredField {
  /** Whether some file lacks it, or has it in another type than the others. */
  readonly varies: boolean;
  readonly holdsFloat: boolean;
}

/** DuckDB's name for it, which a column or a key may have too. */
export const ROW_NUMBER = 'file_row_number';
const PATH_COLUMN = 'coppice_file_path';

export function readParquet(run: Run, use: ScanUse): Call {
  const { table, columns, files, paths, layout } = run;
  const schemas = [...new Set(files.map(({ stored }) => stored))];
  const stored = columns.map((column, index) =>
    layout.sources[index] || column.isRowNumber ? undefined : storedIn(schemas, column),
  );
  const fields = stored.filter((field) => field !== undefined);
  const keys = columns.filter((_, index) => layout.sources[index]);
  const varies = fields.some((field) => field.varies);
  // DuckDB takes no keys beside a schema, and would take a key's bounds from the stored column that it hides.
  const hidesStored = keys.some(({ name }) => schemas.some((schema) => schema.has(foldCase(name))));
  const usesHive = layout.hiveNames !== undefined && !varies && !hidesStored;
  const readsFloat = fields.some((field) => field.holdsFloat);

  const options = [
    usesHive && `hive_types = ${hiveTypesOption(run)}`,
    !usesHive && paths.some((path) => path.includes('=')) && 'hive_partitioning = false',
    !usesHive && layout.sources.some((source) => source && source.kind !== 'listed') && `filename = '${PATH_COLUMN}'`,
    varies && `schema = ${schemaOption(fields)}`,
    (run.rowGroups !== undefined || columns.some(({ isRowNumber }) => isRowNumber)) && 'file_row_number = true',
    // Writers leave NaN out of their bounds, and DuckDB would skip row groups that hold one.
    readsFloat && 'can_have_nan = true',
  ];
  const conditions = [
    run.rowGroups && rowNumbersOf(run.rowGroups),
    use.isBelowMinMax && readsFloat && (files.length === 1 || keys.length > 0) && undecidableByFooter(run, schemas),
  ].filter(Boolean);

  const items = columns.map((column, index) => {
    const [source, field] = [layout.sources[index], stored[index]];
    const item = (value: string, type: SqlType): string =>
      use.unconverted?.includes(column) ? packStored(value, type, table, column) : converted(value, type, column.type);
    if (field) {
      // DuckDB believes any bounds in a footer, but carries none through TRY.
      const name = quoteName(field.name);
      return item(field.hasFalseBounds ? `TRY(${name})` : varies ? underSchema(name, field.type) : name, field.type);
    }
    if (usesHive || !source) return item(quoteName(column.name), column.type);
    return item(keySql(source, column, files, PATH_COLUMN), column.type);
  });

  const given = [...(varies ? [] : at(schemas, 0).keys()), ...(usesHive ? layout.hiveNames.map(foldCase) : [])];
  const isPlain =
    conditions.length === 0 &&
    columns.every(({ name }, index) => items[index] === quoteName(name)) &&
    given.every((id) => foldedNamesOf(table).has(id));
  return { items, isPlain, from: callSql(paths, options, conditions) };
}

/** An option or a condition that does not apply. */
type Absent = false | undefined;

export function callSql(
  paths: readonly string[],
  options: readonly (string | Absent)[],
  conditions: readonly (string | Absent)[],
): string {
  const call = `read_parquet(${[pathsSql(paths), ...options.filter(Boolean)].join(', ')})`;
  const tests = conditions.filter(Boolean);
  return tests.length > 0 ? `${call} WHERE (${tests.join(') AND (')})` : call;
}

const foldedNamesOf = memoize(({ columns }: Table) => new Set(columns.map(({ name }) => foldCase(name))));

/**
 * Without a schema, a call squeezes all its files into the types of the first. DuckDB's `union_by_name` is of no use:
 * it would open every file twice, and take the types from the kept files alone.
 */
function storedIn(schemas: readonly DataFile['stored'][], column: TableColumn): Stored {
  const id = foldCase(column.name);
  const fields = schemas.flatMap((schema) => schema.get(id) ?? []);
  const [first = column] = fields;
  // A cast does not rename a struct's fields where they differ only in case.
  const needsRenaming =
    first.type.name !== column.type.name && foldCase(first.type.name) === foldCase(column.type.name);
  const varies =
    fields.length < schemas.length || needsRenaming || fields.some(({ type }) => type.name !== first.type.name);
  const { name, type } = varies ? column : first;
  const hasFalseBounds = fields.some((field) => field.hasFalseBounds);
  return { name, type, varies, hasFalseBounds, holdsFloat: fields.some((field) => holdsFloat(field.type)) };
}

function hiveTypesOption({ columns, layout }: Run): string {
  const entries = layout.sources.flatMap((source, index) =>
    source?.kind === 'folder' ? `${quoteText(source.name)}: ${quoteText(at(columns, index).type.name)}` : [],
  );
  return `{${entries.join(', ')}}`;
}

/** It has DuckDB match each file's columns by name, cast them, and give NULL for those that the file lacks. */
function schemaOption(fields: readonly Field[]): string {
  const entries = fields.map(
    ({ name, type }) =>
      `${quoteText(name)}: {name: ${quoteText(name)}, type: ${quoteText(type.name)}, default_value: NULL}`,
  );
  return `MAP {${entries.join(', ')}}`;
}

/** Under the option `schema`, DuckDB would read `s.a` by its place in the struct, which differs from file to file. */
export function underSchema(column: string, type: SqlType): string {
  return type.kind === 'STRUCT' ? `TRY(${column})` : column;
}

/** DuckDB skips the row groups that such a filter rules out. */
export function rowNumbersOf(rowGroups: readonly Rows[]): string {
  const ranges: { start: number; end: number }[] = [];
  for (const { firstRow, rows } of rowGroups) {
    const last = ranges.at(-1);
    if (last?.end === firstRow) last.end += mostRows(rows);
    else ranges.push({ start: firstRow, end: firstRow + mostRows(rows) });
  }
  return ranges.map(({ start, end }) => `file_row_number BETWEEN ${start} AND ${end - 1}`).join(' OR ');
}

/**
 * Left with one file, given or pruned to by its path, DuckDB answers `min` and `max` from its footer. Under
 * `can_have_nan` every `max(x)` would then be NaN. A filter that no footer can decide makes it read the rows.
 * Below a top-n, that same filter would raise an internal error.
 */
function undecidableByFooter({ layout }: Run, schemas: readonly DataFile['stored'][]): string {
  const isShadowed =
    schemas.some((schema) => schema.has(FILE_INDEX)) || layout.hiveNames?.map(foldCase).includes(FILE_INDEX);
  return isShadowed ? 'random() >= 0' : `${FILE_INDEX} >= 0`;
}

export function pathsSql(paths: readonly string[]): string {
  // DuckDB takes every path as a glob.
  const quoted = paths.map((path) => quoteText(path.replace(/[*?[]/g, '[$&]')));
  return quoted.length === 1 ? at(quoted, 0) : `[${quoted.join(', ')}]`;
}

export function converted(sql: string, from: SqlType, to: SqlType): string {
  return sameType(from, to) ? sql : cast(sql, to);
}

function cast(sql: string, type: SqlType): string {
  return `CAST(${sql} AS ${type.name})`;
}

export function nullOf({ type }: Field): string {
  return cast('NULL', type);
}

export function holdsFloat(type: SqlType): boolean {
  if (type.kind === 'LIST') return holdsFloat(type.element);
  if (type.kind === 'MAP') return holdsFloat(type.key) || holdsFloat(type.value);
  if ('fields' in type) return type.fields.some((field) => holdsFloat(field.type));
  return isFloating(type) || type.kind === 'VARIANT';
}
