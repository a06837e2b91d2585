/** A table of CSV or JSON files, inspected again whenever one of them changes. */
import { type Table, type TableColumn, tableColumn } from '../../catalog/table.js';
import { at, groupBy, sum, zip } from '../../common/collections.js';
import { CoppiceError } from '../../common/errors.js';
import { foldCase, quoteName, sameName } from '../../common/names.js';
import { commonTypeOfAll } from '../../types/coercion.js';
import { type Field, JSON_TYPE, VARCHAR } from '../../types/type.js';
import { LocalStorage, storagePath } from '../lake/local-storage.js';
import { type FileEntry, isUnchanged } from '../lake/storage.js';
import { inspectCsv } from './csv.js';
import { listFiles } from './files.js';
import { type Ask, askingAbout, unreadable } from './inquiry.js';
import { inspectJson } from './json.js';
import { isNotBlank, readFiles, type TextFile } from './text-file.js';

const CSV_NAME = /\.(csv|tsv)(\.(gz|zst))?$/i;
const JSON_NAME = /\.(json|jsonl|ndjson)(\.(gz|zst))?$/i;

export function isTextLocation(location: string): boolean {
  return CSV_NAME.test(location) || JSON_NAME.test(location);
}

export class TextTable {
  private readonly storage = new LocalStorage();
  private readonly location: string;
  private inspected = new Map<string, { readonly entry: FileEntry; readonly file: TextFile }>();

  /** `declared` has no columns unless DDL gives them. */
  constructor(
    readonly declared: Table,
    location: string,
  ) {
    this.location = storagePath(location);
  }

  async refresh(ask: Ask): Promise<Table> {
    const entries = await listFiles(this.storage, this.location);
    if (entries.length === 0) throw new CoppiceError('data', `No file matches "${this.location}"`);
    const inspected: typeof this.inspected = new Map();
    for (const entry of entries) {
      const known = this.inspected.get(entry.path);
      const file =
        known && isUnchanged(known.entry, entry) ? known.file : await this.inspect(entry, askingAbout(entry.path, ask));
      inspected.set(entry.path, { entry, file });
    }
    this.inspected = inspected;

    const files = [...inspected.values()].map(({ file }) => file);
    const { schema, name, alias, keys } = this.declared;
    const columns = this.declared.columns.length > 0 ? this.declared.columns : commonColumns(files);
    const rowCount = sum(files.map((file) => file.rowCount));
    return {
      schema,
      name,
      alias,
      keys,
      columns,
      external: { from: sourceOf(files, columns), files: entries, rowCount },
    };
  }

  private async inspect({ path, bytes }: FileEntry, ask: Ask): Promise<TextFile> {
    if (bytes === 0) throw unreadable(path, 'the file is empty');
    const file = await (CSV_NAME.test(this.location) ? inspectCsv : inspectJson)(path, this.declared.columns, ask);
    for (const column of this.declared.columns) checkDeclared(file, column);
    return file;
  }
}

function checkDeclared({ path, columns, valueCounts, rowCount }: TextFile, { name, nullable }: TableColumn): void {
  const valueCount = valueCounts[columns.findIndex((column) => sameName(column.name, name))];
  if (valueCount === undefined) {
    throw unreadable(path, `it has no column "${name}", only ${columns.map(({ name }) => quoteName(name)).join(', ')}`);
  }
  if (!nullable && valueCount < rowCount) throw unreadable(path, `"${name}" is declared NOT NULL, but lacks a value`);
}

/** The columns of all files, matched by name. A file with no value in a column has no say in its type. */
function commonColumns(files: readonly TextFile[]): TableColumn[] {
  const hasRows = files.some(({ rowCount }) => rowCount > 0);
  const sightings = files
    .filter(({ rowCount }) => rowCount > 0 || !hasRows)
    .flatMap(({ columns, valueCounts }) => zip(columns, valueCounts))
    .map(([column, valueCount]) => ({ ...column, hasValues: valueCount > 0 }))
    // Delimiters at the ends of lines make columns with neither a name nor a value.
    .filter(({ name, hasValues }) => hasValues || !hasRows || !/^column\d+$/.test(name));
  const mixed = at(files, 0).reader === 'read_csv' ? VARCHAR : JSON_TYPE;
  return [...groupBy(sightings, ({ name }) => foldCase(name)).values()].map((namesakes, position) => {
    const typed = namesakes.filter(({ hasValues }) => hasValues);
    const type = typed.length === 0 ? at(namesakes, 0).type : commonType(typed, mixed);
    return tableColumn(position, at(namesakes, 0).name, type, true);
  });
}

/** SQL would turn `true` into 1 to meet a number, but a reader does not. */
function commonType(columns: readonly Field[], mixed: Field['type']): Field['type'] {
  const booleans = columns.filter(({ type }) => type.kind === 'BOOLEAN').length;
  if (booleans > 0 && booleans < columns.length) return mixed;
  return commonTypeOfAll(columns) ?? (columns.some(({ type }) => type.kind === 'VARCHAR') ? VARCHAR : mixed);
}

/** A FROM item with the table's columns. Each file's text is read straight into the table's types. */
function sourceOf(files: readonly TextFile[], columns: readonly Field[]): string {
  const types = new Map(columns.map(({ name, type }) => [foldCase(name), type]));
  const retyped = files.map((file) => ({
    ...file,
    columns: file.columns.map(({ name, type }) => ({ name, type: types.get(foldCase(name)) ?? type })),
  }));
  const branches = [...groupBy(retyped, (file) => readFiles([], file)).values()].map((group) => {
    const first = at(group, 0);
    const paths = group.map(({ path }) => path);
    const stored = new Set(first.columns.map(({ name }) => foldCase(name)));
    const items = columns.map(({ name, type }) =>
      stored.has(foldCase(name)) ? quoteName(name) : `CAST(NULL AS ${type.name}) AS ${quoteName(name)}`,
    );
    const filter = group.some(({ hasBlankRows }) => hasBlankRows) ? ` WHERE ${isNotBlank(first.columns)}` : '';
    return `SELECT ${items.join(', ')} FROM ${readFiles(paths, first)}${filter}`;
  });
  return `(${branches.join(' UNION ALL ')})`;
}
