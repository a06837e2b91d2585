/** Reads some files of a lake in DuckDB, with the columns and types of the whole table. */
import type { DataFile, Table, TableColumn } from '../../catalog/table.js';
import { at, getOrCreate, groupBy, memoize } from '../../common/collections.js';
import { foldCase, quoteName, quoteText, sameName } from '../../common/names.js';
import { type Field, isFloating, sameType, type SqlType } from '../../types/type.js';

/** How one `read_parquet` call gets the columns. Files that agree on this are read together. */
interface Reading {
  /** An expression for each column. */
  readonly items: readonly string[];
  readonly options: readonly string[];
  readonly usesHive: boolean;
  /** Whether the call gives every column as it is wanted, and none that the table lacks. */
  readonly isPlain: boolean;
  /** Whether the footers' bounds are not those of the columns read: for floats, and for columns that a key hides. */
  readonly hasFalseBounds: boolean;
  readonly signature: string;
}

/**
 * A FROM item, without an alias, that yields at least `columns` under the table's names and types.
 * DuckDB's `union_by_name` is of no use here: it would take the schema from the kept files alone.
 */
export function lakeSource(table: Table, files: readonly DataFile[], columns: readonly TableColumn[]): string {
  if (files.length === 0) return `(${select(columns, columns.map(nullOf))} WHERE false)`;
  const readingOf = readings(table, columns);
  const branches = [...groupBy(files, (file) => readingOf(file).signature).values()].map((group) => {
    const reading = readingOf(at(group, 0));
    const guard = boundsGuard(group, reading);
    return {
      items: reading.items,
      from: readParquet(group, reading.options) + guard,
      isBare: reading.isPlain && !guard,
    };
  });
  if (branches.length === 1 && at(branches, 0).isBare) return at(branches, 0).from;
  return `(${branches.map(({ items, from }) => `${select(columns, items)} FROM ${from}`).join(' UNION ALL ')})`;
}

/**
 * Left with one file, given or pruned to by Hive keys, DuckDB answers `min` and `max` from its footer. Under
 * `can_have_nan` every `max(x)` would then be NaN. A filter that no footer can decide makes it read the rows.
 */
function boundsGuard(files: readonly DataFile[], { hasFalseBounds, usesHive }: Reading): string {
  if (!hasFalseBounds || (files.length > 1 && !usesHive)) return '';
  const isShadowed = files.some(({ stored, hiveKeys }) => stored.has('file_index') || hiveKeys.has('file_index'));
  return isShadowed ? ' WHERE random() >= 0' : ' WHERE file_index >= 0';
}

/** Works out a reading once for each layout of files, as a lake has many files and few layouts. */
function readings(table: Table, columns: readonly TableColumn[]): (file: DataFile) => Reading {
  // DuckDB takes keys from the whole path, so a folder above the root would hide the column of its name.
  const outerKeys = table.lake?.outerKeys ?? [];
  const hasHiddenColumn = columns.some(({ name }) => outerKeys.some((key) => sameName(key, name)));
  const known = new Map<DataFile['stored'], Map<string, Reading>>();
  return (file) => {
    let layout = file.path.includes('=') ? '=' : '';
    for (const key of file.hiveKeys.values()) layout += hasHiddenColumn ? JSON.stringify(key) : `/${key.name}`;
    const byLayout = getOrCreate(known, file.stored, () => new Map<string, Reading>());
    return getOrCreate(byLayout, layout, () => {
      const usesHive = !hasHiddenColumn && columns.some(({ name }) => file.hiveKeys.has(foldCase(name)));
      const innerKeys = [...file.hiveKeys.values()].map(({ name }) => name);
      return describeReading(table, file, columns, usesHive ? [...outerKeys, ...innerKeys] : []);
    });
  };
}

const foldedNamesOf = memoize(({ columns }: Table) => new Set(columns.map(({ name }) => foldCase(name))));

/** `parsedKeys` are the keys that DuckDB is to take from the path: all of them, or none. */
function describeReading(
  table: Table,
  file: DataFile,
  columns: readonly TableColumn[],
  parsedKeys: readonly string[],
): Reading {
  const items: string[] = [];
  const keyTypes: string[] = [];
  const storedTypes: SqlType[] = [];
  let hidesStored = false;
  for (const column of columns) {
    const key = file.hiveKeys.get(foldCase(column.name));
    const field = file.stored.get(foldCase(column.name));
    if (key && parsedKeys.length > 0) {
      items.push(quoteName(key.name));
      keyTypes.push(`${quoteText(key.name)}: ${quoteText(column.type.name)}`);
      hidesStored ||= field !== undefined;
    } else if (key) {
      items.push(key.value === null ? nullOf(column) : cast(quoteText(key.value), column.type));
    } else if (field) {
      items.push(sameType(field.type, column.type) ? quoteName(field.name) : cast(quoteName(field.name), column.type));
      storedTypes.push(field.type);
    } else items.push(nullOf(column));
  }

  const usesHive = keyTypes.length > 0;
  const readsFloat = storedTypes.some(holdsFloat);
  const options: string[] = [];
  if (usesHive) options.push(`hive_types = {${keyTypes.join(', ')}}`);
  else if (file.path.includes('=')) options.push('hive_partitioning = false');
  // Writers leave NaN out of their bounds, and DuckDB would skip row groups that hold one.
  if (readsFloat) options.push('can_have_nan = true');

  const isPlain =
    columns.every(({ name }, index) => items[index] === quoteName(name)) &&
    [...file.stored.keys(), ...parsedKeys.map(foldCase)].every((name) => foldedNamesOf(table).has(name));
  // One call squeezes all its files into the types of the first, and demands that all have the same keys.
  const signature = JSON.stringify([items, storedTypes.map(({ name }) => name), parsedKeys, options, hidesStored]);
  return { items, options, usesHive, isPlain, hasFalseBounds: readsFloat || hidesStored, signature };
}

function readParquet(files: readonly DataFile[], options: readonly string[]): string {
  // DuckDB takes every path as a glob.
  const paths = files.map(({ path }) => quoteText(path.replace(/[*?[]/g, '[$&]')));
  return `read_parquet(${[paths.length === 1 ? at(paths, 0) : `[${paths.join(', ')}]`, ...options].join(', ')})`;
}

function select(columns: readonly Field[], items: readonly string[]): string {
  const named = columns.map(({ name }, index) => {
    const item = at(items, index);
    return item === quoteName(name) ? item : `${item} AS ${quoteName(name)}`;
  });
  return `SELECT ${named.length > 0 ? named.join(', ') : 'NULL'}`;
}

function cast(sql: string, type: SqlType): string {
  return `CAST(${sql} AS ${type.name})`;
}

function nullOf({ type }: Field): string {
  return cast('NULL', type);
}

function holdsFloat(type: SqlType): boolean {
  if (type.kind === 'LIST') return holdsFloat(type.element);
  if (type.kind === 'MAP') return holdsFloat(type.key) || holdsFloat(type.value);
  if ('fields' in type) return type.fields.some((field) => holdsFloat(field.type));
  return isFloating(type) || type.kind === 'VARIANT';
}
