/** Traces an engine's error to a file whose footer is sound and whose pages are not. */
import type { DataFile } from '../../catalog/table.js';
import { CoppiceError } from '../../common/errors.js';
import { quoteName } from '../../common/names.js';
import { lakeSource } from '../../emit/duckdb/lake.js';
import type { Scan } from '../../plan/operators.js';
import { isQueryFailure } from '../engines/engine.js';
import type { Ask } from '../external/inquiry.js';
import { filesReadBy } from './data-file.js';

/** How DuckDB's message starts when it fails to decode a page, and does not say of which file. */
const UNDECODABLE = 'Invalid Error';

/** The error as the fault of one of the scans' files, or else as it is. */
export async function traceToFile(error: CoppiceError, scans: readonly Scan[], askDuckDb: Ask): Promise<CoppiceError> {
  const { message, cause } = error;
  if (scans.flatMap(filesReadBy).some(({ path }) => message.includes(path)))
    return new CoppiceError('data', message, { cause });
  if (!message.startsWith(UNDECODABLE)) return error;
  for (const scan of scans) {
    const file = await firstUnreadable(filesReadBy(scan), (files) => canRead(scan, files, askDuckDb));
    if (file) return new CoppiceError('data', `"${file.path}" is not a readable Parquet file: ${message}`, { cause });
  }
  return error;
}

async function firstUnreadable(
  files: readonly DataFile[],
  areReadable: (files: readonly DataFile[]) => Promise<boolean>,
): Promise<DataFile | undefined> {
  if (files.length === 0 || (await areReadable(files))) return undefined;
  if (files.length === 1) return files[0];
  const middle = files.length >> 1;
  return (
    (await firstUnreadable(files.slice(0, middle), areReadable)) ?? firstUnreadable(files.slice(middle), areReadable)
  );
}

async function canRead({ table, columns }: Scan, files: readonly DataFile[], askDuckDb: Ask): Promise<boolean> {
  const sources = columns.map(({ source }) => source);
  const hashes = sources.map(({ name }) => `max(hash(${quoteName(name)}))`);
  try {
    await askDuckDb(`SELECT ${['count(*)', ...hashes].join(', ')} FROM ${lakeSource(table, files, sources)}`);
    return true;
  } catch (error) {
    if (isQueryFailure(error)) return false;
    throw error;
  }
}
