import prettyBytes from 'pretty-bytes';
import { sum } from '../common/collections.js';
import type { ScanDescription } from '../planner/query.js';
import { count, counted } from '../common/counts.js';

/** Such as `1 of 1,095 files` and `160 kB of 172 MB by file size`. A table counts once for each scan. */
export function sharesRead(scans: readonly ScanDescription[]): string[] {
  const total = (measure: (scan: ScanDescription) => number): number => sum(scans.map(measure));
  const [files, allFiles] = [total((scan) => scan.files.length), total((scan) => scan.fileCount)];
  const [bytes, allBytes] = [total((scan) => scan.bytes), total((scan) => scan.totalBytes)];
  const [partitions, allPartitions] = [total((scan) => scan.partitions.length), total((scan) => scan.partitionCount)];
  const of = scans.every((scan) => scan.isFullyListed) ? 'of' : 'of at least';
  if (allFiles > 0)
    return [
      `${count(files)} ${of} ${counted(allFiles, 'file')}`,
      `${prettyBytes(bytes)} ${of} ${prettyBytes(allBytes)} by file size`,
    ];
  return allPartitions > 0 ? [`${count(partitions)} of ${counted(allPartitions, 'partition')}`] : [];
}
