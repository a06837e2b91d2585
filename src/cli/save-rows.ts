/** Saves a query's rows where `--output` says. */
import { type Command, Option } from 'commander';
import { counted } from '../common/counts.js';
import type { Session } from '../session/session.js';
import { note, printSummary } from './output.js';
import type { Run } from './session.js';

export interface SaveFlags {
  readonly output?: string;
}

export function withSaveOptions(command: Command): Command {
  return command.addOption(
    new Option('-o, --output <file>', 'save the rows as a .parquet or .csv file').conflicts('format'),
  );
}

export async function saveRows(
  session: Session,
  sql: string,
  flags: SaveFlags & { readonly output: string },
  run: Run,
): Promise<void> {
  const startedAt = performance.now();
  const { rowCount, scans } = await session.save(sql, flags.output, run);
  note(`Saved ${counted(rowCount, 'row')} to ${flags.output}`);
  printSummary(scans, performance.now() - startedAt);
}
