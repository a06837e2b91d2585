/** Prints a table's partitions or files, with their sizes and ranges of keys. */
import { Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import { at } from '../common/collections.js';
import { counted } from '../common/counts.js';
import type { ColumnDescription } from '../planner/query.js';
import type { ColumnRange } from '../session/column-range.js';
import type { FileTotals, PartitionsOptions, TablePartitions } from '../session/partitions.js';
import type { Session } from '../session/session.js';
import type { Row, RowValue } from '../types/row.js';
import { type Format, FORMATS } from './formats.js';
import { type CommonOptions, examples, withTableOptions } from './options.js';
import { note, print } from './output.js';
import { formatOption } from './query.js';
import { addColumns } from './save-rows.js';
import { type Run, withSession } from './session.js';

export interface PartitionsFlags extends Pick<PartitionsOptions, 'where' | 'columns'> {
  readonly format: Format;
  readonly files?: boolean;
}

/** A column of the output, and how to find its value in a partition or a file. */
interface Field extends ColumnDescription {
  readonly valueIn: (totals: FileTotals) => RowValue;
}

const TOTALS: readonly Field[] = [
  { name: 'bytes', type: 'BIGINT', nullable: false, valueIn: ({ bytes }) => bytes },
  { name: 'rows', type: 'BIGINT', nullable: true, valueIn: ({ rowCount }) => rowCount },
  { name: 'is_exact', type: 'BOOLEAN', nullable: false, valueIn: ({ isRowCountExact }) => isRowCountExact },
];

const PARTITION = { name: 'partition', type: 'VARCHAR', nullable: true };
const FILE_COUNT = { name: 'files', type: 'BIGINT', nullable: false };
const PATH = { name: 'file', type: 'VARCHAR', nullable: false };

export const partitionsCommand = withTableOptions(new Command('partitions'))
  .description("list a table's partitions or files, with their sizes, rows and ranges of keys")
  .argument('<table>', "a table's name, or its path")
  .option('--files', 'print a row for each file')
  .option('--where <condition>', 'list only what may hold a row that meets this condition')
  .option('--columns <columns>', 'also give the ranges of these columns, such as id,ts', addColumns)
  .addOption(formatOption())
  .addHelpText(
    'after',
    examples('partitions ./lake', `partitions --table events=./lake events --files --where "dt = '2023-03-22'"`),
  )
  .action(async (table: string, options: CommonOptions & PartitionsFlags) => {
    await withSession(options, (session, run) => showPartitions(session, table, options, run));
  });

export async function showPartitions(
  session: Session,
  table: string,
  { format, files: listsFiles, where, columns: wanted }: PartitionsFlags,
  run: Run,
): Promise<void> {
  const listing = await session.partitions(table, { ...run, where, columns: wanted });
  const fields = [...TOTALS, ...rangeFields(listing)];
  const valuesIn = (totals: FileTotals): Row => fields.map(({ valueIn }) => valueIn(totals));
  const rows = listing.partitions.flatMap((partition): Row[] =>
    listsFiles
      ? partition.files.map((file) => [partition.name, file.path, ...valuesIn(file)])
      : [[partition.name, partition.files.length, ...valuesIn(partition)]],
  );
  const columns = [PARTITION, listsFiles ? PATH : FILE_COUNT, ...fields];
  await print(FORMATS[format]({ columns, batches: rows.length > 0 ? [rows] : [] }), run.signal);
  note(totalsText(listing));
  for (const range of listing.partitions.length > 0 ? listing.ranges : []) note(rangeText(range));
}

function rangeFields({ keys, ranges }: TablePartitions): Field[] {
  return ranges.flatMap(({ column, type }, index) => {
    const field = (name: string, end: 'min' | 'max'): Field => ({
      name,
      type,
      nullable: true,
      valueIn: (totals) => at(totals.ranges, index)[end],
    });
    return keys[index]?.isConstant
      ? [field(column, 'min')]
      : [field(`min_${column}`, 'min'), field(`max_${column}`, 'max')];
  });
}

/** Such as `365 partitions, 730 files, 172 MB, at most 1,000 rows`. */
function totalsText({ partitions, fileCount, bytes, rowCount, isRowCountExact }: TablePartitions): string {
  const named = partitions.filter(({ name }) => name !== null).length;
  const rows =
    rowCount === null ? 'an unknown number of rows' : `${isRowCountExact ? '' : 'at most '}${counted(rowCount, 'row')}`;
  return [counted(named, 'partition'), counted(fileCount, 'file'), prettyBytes(bytes), rows].join(', ');
}

function rangeText({ column, min, max }: ColumnRange): string {
  if (min === null) return `${column}: ${max === null ? 'no known bounds' : `up to ${max}`}`;
  return `${column}: from ${min}${max === null ? '' : ` to ${max}`}`;
}
