import { Command, Option } from 'commander';
import type { Session } from '../node/session.js';
import { counted } from './counts.js';
import { withEngineOptions } from './engine-options.js';
import { type Format, FORMATS } from './formats.js';
import { readSql } from './input.js';
import { type CommonOptions, examples, withQueryOptions } from './options.js';
import { note, print, printSummary } from './output.js';
import { type Run, withSession } from './session.js';

interface QueryOptions extends CommonOptions {
  readonly format: Format;
  readonly output?: string;
}

export function formatOption(): Option {
  return new Option('--format <format>', 'how to print the rows').choices(Object.keys(FORMATS)).default('table');
}

export const queryCommand = withEngineOptions(withQueryOptions(new Command('query')))
  .description('run a query and print its rows')
  .addOption(formatOption())
  .addOption(new Option('-o, --output <file>', 'save the rows as a .parquet or .csv file').conflicts('format'))
  .addHelpText(
    'after',
    examples(
      `query "SELECT count(*) FROM './lake' WHERE dt = '2023-03-22'"`,
      `query --table events=./lake --param day=2023-03-22 'FROM events WHERE dt = $day'`,
      'query --table events=./lake --file report.sql --output report.parquet',
    ),
  )
  .action(query);

async function query(argument: string | undefined, options: QueryOptions): Promise<void> {
  const sql = await readSql(argument, options);
  await withSession(options, (session, run) =>
    options.output === undefined
      ? showRows(session, sql, options.format, run)
      : save(session, sql, options.output, run),
  );
}

export async function showRows(session: Session, sql: string, format: Format, run: Run): Promise<void> {
  const startedAt = performance.now();
  const cursor = await session.cursor(sql, run);
  await print(FORMATS[format](cursor), run.signal);
  printSummary(cursor.scans, startedAt);
}

async function save(session: Session, sql: string, path: string, run: Run): Promise<void> {
  const startedAt = performance.now();
  const { rowCount, scans } = await session.save(sql, path, run);
  note(`Saved ${counted(rowCount, 'row')} to ${path}`);
  printSummary(scans, startedAt);
}
