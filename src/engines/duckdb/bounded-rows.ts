/** Measures a chunk's rows in DuckDB's memory, as one list or a chunk of long texts could fill the heap once it is read. */
import {
  type DuckDBDataChunk,
  DuckDBLogicalType,
  type DuckDBType,
  DuckDBTypeId,
  STRUCT,
  UTINYINT,
} from '@duckdb/node-api';
import duckdb, { type Vector } from '@duckdb/node-bindings';
import type { Row } from '../../types/row.js';
import { runsWithin, VALUE_BYTES } from '../result-size.js';
import { validityOf } from './text.js';
import { rowsOf } from './values.js';
import { readerOf } from './vectors.js';

/** A text and a list each take this much of their vector. */
const SLOT_BYTES = 16;

/** Gives the size of the values from `start` up to `end`. It is never more than `bytesOf` finds once they are read. */
type Sizer = (start: number, end: number) => number;

/** The chunk's rows, in batches of at most `maxBytes`. */
export function* boundedRowsOf(chunk: DuckDBDataChunk, maxBytes: number): Iterable<Row[]> {
  const { rowCount, columnCount } = chunk;
  const columns = Array.from({ length: columnCount }, (_, index) => {
    const vector = duckdb.data_chunk_get_vector(chunk.chunk, index);
    return { vector, type: DuckDBLogicalType.create(duckdb.vector_get_column_type(vector)).asType() };
  });
  const sizeOf = together(columns.map(({ vector, type }) => sizerOf(vector, rowCount, type)));
  if (rowCount * VALUE_BYTES + sizeOf(0, rowCount) <= maxBytes) {
    yield rowsOf(chunk);
    return;
  }
  const sizes = Array.from({ length: rowCount }, (_, row) => VALUE_BYTES + sizeOf(row, row + 1));
  let readers: ReturnType<typeof readerOf>[] | undefined;
  for (const { start, end } of runsWithin(sizes, maxBytes)) {
    const reading = (readers ??= columns.map(({ vector, type }) => readerOf(vector, rowCount, type)));
    yield Array.from({ length: end - start }, (_, offset) => reading.map((read) => read(start + offset)));
  }
}

function sizerOf(vector: Vector, rowCount: number, type: DuckDBType): Sizer {
  const contentOf = contentSizer(vector, rowCount, type);
  if (!contentOf) return (start, end) => (end - start) * VALUE_BYTES;
  const isValid = validityOf(vector, rowCount);
  return (start, end) => {
    let bytes = (end - start) * VALUE_BYTES;
    for (let row = start; row < end; row++) if (isValid(row)) bytes += contentOf(row);
    return bytes;
  };
}

/** For a type whose values hold text or other values, the size of that in a row that is not NULL. */
function contentSizer(vector: Vector, rowCount: number, type: DuckDBType): ((row: number) => number) | undefined {
  const membersOf = (types: readonly DuckDBType[]): Sizer[] =>
    types.map((member, index) => sizerOf(duckdb.struct_vector_get_child(vector, index), rowCount, member));
  switch (type.typeId) {
    case DuckDBTypeId.VARCHAR: {
      const slots = slotsOf(vector, rowCount);
      return (row) => slots.getUint32(row * SLOT_BYTES, true);
    }
    case DuckDBTypeId.LIST:
      return listSizer(vector, rowCount, type.valueType);
    case DuckDBTypeId.MAP:
      return listSizer(vector, rowCount, STRUCT({ key: type.keyType, value: type.valueType }));
    case DuckDBTypeId.ARRAY: {
      const sizeOf = sizerOf(duckdb.array_vector_get_child(vector), rowCount * type.length, type.valueType);
      return (row) => sizeOf(row * type.length, (row + 1) * type.length);
    }
    case DuckDBTypeId.STRUCT: {
      const sizeOf = together(membersOf(type.entryTypes));
      return (row) => sizeOf(row, row + 1);
    }
    case DuckDBTypeId.UNION: {
      // All members but one are NULL.
      const members = membersOf([UTINYINT, ...type.memberTypes]);
      return (row) => Math.max(...members.map((sizeOf) => sizeOf(row, row + 1)));
    }
    default:
      return undefined;
  }
}

function listSizer(vector: Vector, rowCount: number, itemType: DuckDBType): (row: number) => number {
  const entries = new BigUint64Array(slotsOf(vector, rowCount).buffer);
  const sizeOf = sizerOf(duckdb.list_vector_get_child(vector), duckdb.list_vector_get_size(vector), itemType);
  return (row) => {
    const start = Number(entries[2 * row]);
    return sizeOf(start, start + Number(entries[2 * row + 1]));
  };
}

function slotsOf(vector: Vector, rowCount: number): DataView<ArrayBuffer> {
  return new DataView(new Uint8Array(duckdb.vector_get_data(vector, rowCount * SLOT_BYTES)).buffer);
}

function together(sizers: readonly Sizer[]): Sizer {
  return (start, end) => sizers.reduce((bytes, sizeOf) => bytes + sizeOf(start, end), 0);
}
