/** Saves a query's result as a file. */
import { randomUUID } from 'node:crypto';
import { realpath, rename, rm } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { groupBy } from '../common/collections.js';
import { CoppiceError, messageOf } from '../common/errors.js';
import { foldCase, quoteName, quoteText } from '../common/names.js';
import { findAll } from '../plan/traverse.js';
import type { Query } from '../planner/query.js';
import { decimalType, MAX_DECIMAL_WIDTH, type SqlType } from '../types/type.js';
import { convertedSql } from './engines/duckdb-sql.js';
import type { Execution } from './execution.js';
import { wouldHold } from './external/membership.js';

interface Format {
  readonly options: string;
  readonly storedType: (scalar: SqlType) => SqlType;
}

const FORMATS: Readonly<Record<string, Format>> = {
  '.csv': { options: 'FORMAT csv, HEADER', storedType: (type) => type },
  '.parquet': {
    options: 'FORMAT parquet',
    // DuckDB would store these as DOUBLE, and round a sum of integers.
    storedType: (type) =>
      type.kind === 'HUGEINT' || type.kind === 'UHUGEINT' ? decimalType(MAX_DECIMAL_WIDTH, 0) : type,
  },
};

/**
 * Writes the file whole or not at all, and resolves to its number of rows.
 * `protectedLocations` are the files, folders and globs of tables, none of which may gain or change a file.
 */
export async function saveResult(
  { query, runner }: Execution,
  path: string,
  protectedLocations: readonly string[],
  signal?: AbortSignal,
): Promise<number> {
  const format = FORMATS[extname(path).toLowerCase()];
  if (!format) throw new CoppiceError('unsupported', `Cannot save "${path}": its name must end in .parquet or .csv`);
  const labels = distinctLabels(query).map(quoteName).join(', ');
  const target = join(await saving(path, realpath(dirname(resolve(path)))), basename(path));
  for (const location of protectedLocations) {
    if (!(await wouldHold(location, target))) continue;
    throw new CoppiceError(
      'data',
      `Cannot save "${path}": it would overwrite or add a file of the table at "${location}"`,
    );
  }

  // Beside the target, so that renaming is atomic, and hidden, so that no table takes it for data.
  const draft = join(dirname(target), `.coppice-${randomUUID()}.tmp`);
  try {
    const rows = `SELECT * FROM (\n${convertedSql(query, format.storedType)}\n) AS result (${labels})`;
    // To keep an order that nobody asked for, DuckDB would buffer more and more of the result.
    const options = `${format.options}, PRESERVE_ORDER ${String(sorts(query))}`;
    const [written] = await runner.runInDuckDb(`COPY (${rows}) TO ${quoteText(draft)} (${options})`, signal);
    await saving(path, rename(draft, target));
    return Number(written?.[0]);
  } finally {
    await rm(draft, { force: true });
  }
}

function sorts({ plan }: Query): boolean {
  return findAll(plan, 'Sort').length > 0 || findAll(plan, 'TopN').length > 0;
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
