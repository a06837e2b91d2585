import { Command, Option } from 'commander';
import type { Session } from '../node/session.js';
import { FORMATS } from './formats.js';
import { type CommonOptions, readSql, withSession, withQueryOptions } from './options.js';
import { count, print, printSummary } from './output.js';

interface QueryOptions extends CommonOptions {
  readonly format: keyof typeof FORMATS;
  readonly output?: string;
}

export const queryCommand = withQueryOptions(new Command('query'))
  .description('run a query and print its rows')
  .addOption(new Option('--format <format>', 'how to print the rows').choices(Object.keys(FORMATS)).default('table'))
  .addOption(new Option('-o, --output <file>', 'save the rows as a .parquet or .csv file').conflicts('format'))
  .action(query);

async function query(argument: string | undefined, options: QueryOptions): Promise<void> {
  const sql = await readSql(argument, options);
  await withSession(options, (session) =>
    options.output === undefined ? show(session, sql, options.format) : save(session, sql, options.output),
  );
}

async function show(session: Session, sql: string, format: QueryOptions['format']): Promise<void> {
  const startedAt = performance.now();
  const cursor = await session.cursor(sql);
  await print(FORMATS[format](cursor));
  printSummary(cursor.scans, startedAt);
}

async function save(session: Session, sql: string, path: string): Promise<void> {
  const startedAt = performance.now();
  // Dying on the signal would leave the unfinished file behind.
  const interruption = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.once(name, () => {
      interruption.abort();
    });
  }
  const { rowCount, scans } = await session.save(sql, path, { signal: interruption.signal });
  console.error(`Saved ${count(rowCount)} ${rowCount === 1 ? 'row' : 'rows'} to ${path}`);
  printSummary(scans, startedAt);
}
