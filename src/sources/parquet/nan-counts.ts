/** The count of NaNs in a column chunk's statistics, which hyparquet does not decode. */
import { Struct } from './thrift.js';
import { CHUNK, COLUMN, FILE, ROW_GROUP, STATISTICS } from './thrift-fields.js';

/** For each row group, those of the given leaf columns that are known to have no NaN. */
export function leavesWithoutNan(metadata: Uint8Array, floats: readonly number[]): ReadonlySet<number>[] {
  const found: Set<number>[] = [];
  for (const rowGroup of Struct.parse(metadata).list(FILE.rowGroups)) {
    const chunks = Struct.parse(rowGroup).list(ROW_GROUP.columns);
    const counts = floats.map((leaf) => nanCountOf(chunks[leaf]));
    // Most writers count none, and the rest of their footers need not be decoded again.
    if (found.length === 0 && counts.every((count) => count === undefined)) break;
    found.push(new Set(floats.filter((_, i) => counts[i] === 0)));
  }
  return found;
}

function nanCountOf(chunk: Uint8Array | undefined): number | undefined {
  return chunk && Struct.parse(chunk).struct(CHUNK.metadata)?.struct(COLUMN.statistics)?.integer(STATISTICS.nanCount);
}
