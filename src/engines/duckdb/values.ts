/** Gets DuckDB's results as the values that `Row` promises. */
import { type DuckDBDataChunk, DuckDBLogicalType, type DuckDBMaterializedResult, DuckDBTypeId } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import * as t from '../../types/type.js';
import type { Row, RowValue } from '../../types/row.js';
import type { Job } from '../engine.js';
import { withExactOffsets } from './offsets.js';
import { convertedSql, projectedSql } from './sql.js';
import { textColumn } from './text.js';
import { itemsOf, readerOf } from './vectors.js';

/**
 * The query, with DuckDB itself printing the values that rows hold as text. Its Node client would print
 * an instant in the zone of the process, and `infinity` as a date in the year 5881580.
 */
export function printingSql(job: Job): string {
  if (!job.hasExactOffsets) return convertedSql(job, printedTypeOf);
  return projectedSql(job, (column, type) => withExactOffsets(column, type, printedTypeOf));
}

export function printedTypeOf(scalar: t.SqlType): t.SqlType {
  return t.isInteger(scalar) || t.isFloating(scalar) || READ_AS_IS.has(scalar.kind) ? scalar : t.VARCHAR;
}

const READ_AS_IS: ReadonlySet<t.SqlType['kind']> = new Set(['NULL', 'BOOLEAN', 'BIGNUM', 'ENUM', 'JSON', 'VARIANT']);

export function rowsOf(chunk: DuckDBDataChunk): Row[] {
  const columns = Array.from({ length: chunk.columnCount }, (_, index) => valuesOf(chunk, index));
  const rows: Row[] = [];
  for (let row = 0, count = chunk.rowCount; row < count; row++) rows.push(columns.map((values) => values[row] ?? null));
  return rows;
}

/** The one column of a result, a UBIGINT without NULLs. */
export function integersOf(result: DuckDBMaterializedResult): BigUint64Array {
  const integers = new BigUint64Array(result.rowCount);
  const bytes = new Uint8Array(integers.buffer);
  for (let index = 0, offset = 0, count = result.chunkCount; index < count; index++) {
    const { chunk, rowCount } = result.getChunk(index);
    const length = rowCount * integers.BYTES_PER_ELEMENT;
    bytes.set(duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk, 0), length), offset);
    offset += length;
  }
  return integers;
}

function valuesOf({ chunk, rowCount }: DuckDBDataChunk, column: number): RowValue[] {
  const vector = duckdb.data_chunk_get_vector(chunk, column);
  const type = DuckDBLogicalType.create(duckdb.vector_get_column_type(vector)).asType();
  if (type.typeId === DuckDBTypeId.VARCHAR) return textColumn(vector, rowCount);
  return itemsOf(readerOf(vector, rowCount, type), 0, rowCount);
}
