/** Rows end to end in one array, which crosses between processes several times faster than an array for each. */
import { chunksOf } from '../../common/collections.js';
import type { Row, RowValue } from '../../types/row.js';

export interface FlatRows {
  readonly width: number;
  readonly values: RowValue[];
}

export async function* flattenBatches(batches: AsyncIterable<Row[]> | Iterable<Row[]>): AsyncIterable<FlatRows> {
  for await (const rows of batches) {
    const values: RowValue[] = [];
    for (const row of rows) for (const value of row) values.push(value);
    yield { width: values.length / rows.length, values };
  }
}

export async function* reviveBatches(batches: AsyncIterable<FlatRows>): AsyncIterable<Row[]> {
  for await (const { width, values } of batches) yield chunksOf(values, width);
}

export function reviveRows(batches: readonly FlatRows[]): Row[] {
  const rows: Row[] = [];
  for (const { width, values } of batches) rows.push(...chunksOf(values, width));
  return rows;
}
