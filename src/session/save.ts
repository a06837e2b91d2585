/** Saves a query's result as a file. */
import { randomUUID } from 'node:crypto';
import { realpath, rename, rm } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { groupBy } from '../common/collections.js';
import { bug, CoppiceError, messageOf } from '../common/errors.js';
import { foldCase } from '../common/names.js';
import type { FileFormat } from '../engines/destination.js';
import type { Engines } from '../engines/open.js';
import type { Query, ScanDescription } from '../planner/query.js';
import { isUrl } from '../storage/storage.js';
import { wouldHold } from '../sources/files/membership.js';
import type { Run } from './execution.js';
import { descriptionOf, type Request, runQuery } from './loop.js';
import type { QueryOptions } from './options.js';

export type SaveOptions = QueryOptions;

export interface SavedResult {
  readonly rowCount: number;
  readonly scans: readonly ScanDescription[];
}

const FORMATS: Readonly<Record<string, FileFormat>> = { '.csv': 'csv', '.parquet': 'parquet' };

/** Writes the file whole or not at all, and never among a table's files. */
export async function saveResult(
  request: Request,
  path: string,
  _options: SaveOptions,
  engines: Engines,
): Promise<SavedResult> {
  engines.requireDuckDb('Saving a result');
  if (isUrl(path)) throw new CoppiceError('unsupported', `Cannot save "${path}": only a local file can be written`);
  const format = FORMATS[extname(path).toLowerCase()];
  if (!format) throw new CoppiceError('unsupported', `Cannot save "${path}": its name must end in .parquet or .csv`);
  const target = join(await saving(path, realpath(dirname(resolve(path)))), basename(path));
  // Beside the target, so that renaming is atomic, and hidden, so that no table takes it for data.
  const draft = join(dirname(target), `.coppice-${randomUUID()}.tmp`);
  const writeDraft: Run<number> = async ({ engine, job, query }, signal) => {
    const labels = distinctLabels(query);
    // By now the paths in the query are tables too.
    for (const source of request.tables.sources) await checkOutside(source.path, target, path);
    return engine.save?.(job, { path: draft, format, labels }, signal) ?? bug('the engine cannot save');
  };
  try {
    const outcome = await runQuery(request, engines, writeDraft);
    await saving(path, rename(draft, target));
    return { rowCount: outcome.value, scans: descriptionOf(outcome).scans };
  } finally {
    await rm(draft, { force: true });
  }
}

async function checkOutside(location: string, target: string, path: string): Promise<void> {
  if (!(await wouldHold(location, target))) return;
  throw new CoppiceError(
    'data',
    `Cannot save "${path}": it would overwrite or add a file of the table at "${location}"`,
  );
}

/** DuckDB would rename the second of two columns without a word. */
function distinctLabels({ columns }: Query): string[] {
  const labels = columns.map(({ name }) => name);
  for (const [, repeated] of groupBy(labels, foldCase).values()) {
    if (repeated === undefined) continue;
    throw new CoppiceError('bind', `Cannot save two columns named "${repeated}". Give one another name with AS.`);
  }
  return labels;
}

async function saving<T>(path: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    throw new CoppiceError('data', `Cannot save "${path}": ${messageOf(cause)}`, { cause });
  }
}
