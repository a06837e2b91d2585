import { qualifiedName } from '../catalog/definitions.js';
import { type DataFile, keptFiles, type Lake } from '../catalog/table.js';
import { memoize, sum } from '../common/collections.js';
import type { Scan } from '../plan/operators.js';

/** What one scan reads. The lists hold what is kept, and the counts are the table's totals. */
export interface ScanDescription {
  readonly table: string;
  readonly columns: readonly string[];
  readonly partitions: readonly string[];
  readonly partitionCount: number;
  readonly files: readonly string[];
  readonly fileCount: number;
  /** The size of the files kept, and of all the table's files. */
  readonly bytes: number;
  readonly totalBytes: number;
}

function summarize(files: readonly Pick<DataFile, 'bytes' | 'partition'>[]): { bytes: number; folders: string[] } {
  return {
    bytes: sum(files.map((file) => file.bytes)),
    folders: [...new Set(files.flatMap((file) => file.partition ?? []))],
  };
}

const summarizeLake = memoize((lake: Lake) => summarize(lake.files));

/** A lake without declared partitions has its Hive folders for partitions. */
export function describeScan({ table, columns, selection }: Scan): ScanDescription {
  const files = table.external?.files ?? keptFiles(table, selection);
  const [kept, all] = [summarize(files), table.lake ? summarizeLake(table.lake) : summarize(files)];
  const declared = table.partitioning?.partitions;
  return {
    table: qualifiedName(table),
    columns: columns.map(({ source }) => source.name),
    partitions: (selection.partitions ?? declared)?.map((partition) => partition.name) ?? kept.folders,
    partitionCount: (declared ?? all.folders).length,
    files: files.map((file) => file.path),
    fileCount: (table.lake?.files ?? files).length,
    bytes: kept.bytes,
    totalBytes: all.bytes,
  };
}
