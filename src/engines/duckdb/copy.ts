/** The statement by which DuckDB writes a result to a file. */
import { zip } from '../../common/collections.js';
import { csvField, NEEDS_QUOTES } from '../../common/csv.js';
import { quoteName, quoteText } from '../../common/names.js';
import { findAll } from '../../plan/traverse.js';
import { decimalType, isDatelike, isNumeric, MAX_DECIMAL_WIDTH } from '../../types/type.js';
import type { Destination, FileFormat } from '../destination.js';
import type { Job } from '../engine.js';
import { convertedSql, sqlOf } from './sql.js';

interface Format {
  readonly options: string;
  /** The statement whose columns and rows DuckDB is to write. */
  readonly rowsSql: (job: Job, labels: readonly string[]) => string;
}

const FORMATS: Readonly<Record<FileFormat, Format>> = {
  // DuckDB would quote only what its own dialect needs, so the fields reach it quoted.
  csv: { options: "FORMAT csv, HEADER, QUOTE '', ESCAPE ''", rowsSql: csvRowsSql },
  parquet: { options: 'FORMAT parquet', rowsSql: parquetRowsSql },
};

export function copySql(job: Job, { path, format, labels }: Destination): string {
  const { options, rowsSql } = FORMATS[format];
  // To keep an order that nobody asked for, DuckDB would buffer more and more of the result.
  const sorts = findAll(job.plan, 'Sort').length > 0 || findAll(job.plan, 'TopN').length > 0;
  return `COPY (${rowsSql(job, labels)}) TO ${quoteText(path)} (${options}, PRESERVE_ORDER ${String(sorts)})`;
}

function csvRowsSql(job: Job, labels: readonly string[]): string {
  const fields = zip(job.plan.columns, labels).map(([{ type }, label], index) => {
    const value = `#${index + 1}`;
    return `${isNumeric(type) || isDatelike(type) ? value : csvFieldSql(value)} AS ${quoteName(csvField(label))}`;
  });
  return `SELECT ${fields.join(', ')} FROM (\n${sqlOf(job)}\n)`;
}

function csvFieldSql(value: string): string {
  const text = `CAST(${value} AS VARCHAR)`;
  const quoted = `'"' || replace(${text}, '"', '""') || '"'`;
  return `CASE WHEN regexp_matches(${text}, ${quoteText(NEEDS_QUOTES.source)}) THEN ${quoted} ELSE ${text} END`;
}

function parquetRowsSql(job: Job, labels: readonly string[]): string {
  // DuckDB would store these as DOUBLE, and round a sum of integers.
  const sql = convertedSql(job, (type) =>
    type.kind === 'HUGEINT' || type.kind === 'UHUGEINT' ? decimalType(MAX_DECIMAL_WIDTH, 0) : type,
  );
  return `SELECT * FROM (\n${sql}\n) AS result (${labels.map(quoteName).join(', ')})`;
}
