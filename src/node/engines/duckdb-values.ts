/** Gets DuckDB's results as the values that `Row` promises. */
import {
  DuckDBArrayValue,
  type DuckDBDataChunk,
  DuckDBListValue,
  DuckDBMapValue,
  DuckDBStructValue,
  DuckDBTupleValue,
  DuckDBTypeId,
  DuckDBUnionValue,
  type DuckDBValue,
  DuckDBVariantValue,
} from '@duckdb/node-api';
import { CoppiceError } from '../../common/errors.js';
import type { Query } from '../../planner/query.js';
import * as t from '../../types/type.js';
import type { Row, RowValue } from '../result.js';
import { convertedSql } from './duckdb-sql.js';
import { textColumn } from './duckdb-text.js';

/**
 * The query, with DuckDB itself printing the values that rows hold as text. Its Node client would print
 * an instant in the zone of the process, and `infinity` as a date in the year 5881580.
 */
export function printingSql(query: Query): string {
  // The client would set an object's prototype, and so lose the field.
  if (query.plan.columns.some(({ type }) => t.isNested(type) && /[( ]"?__proto__"? /.test(type.name)))
    throw new CoppiceError('unsupported', 'A result with a struct field called __proto__ is not supported');
  return convertedSql(query, (type) =>
    t.isInteger(type) || t.isFloating(type) || READ_AS_IS.has(type.kind) ? type : t.VARCHAR,
  );
}

const READ_AS_IS: ReadonlySet<t.SqlType['kind']> = new Set(['NULL', 'BOOLEAN', 'BIGNUM', 'ENUM', 'JSON', 'VARIANT']);

export function rowsOf(chunk: DuckDBDataChunk): Row[] {
  const columns = Array.from({ length: chunk.columnCount }, (_, index) => valuesOf(chunk, index));
  const rows: Row[] = [];
  for (let row = 0, count = chunk.rowCount; row < count; row++) rows.push(columns.map((values) => values[row] ?? null));
  return rows;
}

function valuesOf(chunk: DuckDBDataChunk, column: number): RowValue[] {
  const vector = chunk.getColumnVector(column);
  if (vector.type.typeId === DuckDBTypeId.VARCHAR) return textColumn(chunk, column);
  const values: RowValue[] = [];
  for (let row = 0, count = vector.itemCount; row < count; row++) values.push(rowValue(vector.getItem(row)));
  return values;
}

function rowValue(value: DuckDBValue): RowValue {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof DuckDBListValue || value instanceof DuckDBArrayValue || value instanceof DuckDBTupleValue) {
    return value.items.map(rowValue);
  }
  if (value instanceof DuckDBStructValue) {
    return Object.fromEntries(Object.entries(value.entries).map(([name, member]) => [name, rowValue(member)]));
  }
  if (value instanceof DuckDBMapValue) {
    return value.entries.map((entry) => ({ key: rowValue(entry.key), value: rowValue(entry.value) }));
  }
  if (value instanceof DuckDBUnionValue) return { tag: value.tag, value: rowValue(value.value) };
  return value instanceof DuckDBVariantValue ? rowValue(value.value) : value.toString();
}
