import { Command, Option } from 'commander';
import prettyBytes from 'pretty-bytes';
import type { Profile } from '../node/session.js';
import { readSql } from './input.js';
import { type CommonOptions, withQueryOptions } from './options.js';
import { print, printSummary } from './output.js';
import { withSession } from './session.js';

interface ExplainOptions extends CommonOptions {
  readonly sql?: boolean;
  readonly analyze?: boolean;
  readonly partitions?: boolean;
}

export const explainCommand = withQueryOptions(new Command('explain'))
  .description('print the plan of a query and what it would read')
  .addOption(new Option('--sql', 'print the SQL that DuckDB would run, in place of the plan').conflicts('partitions'))
  .option('--partitions', 'say of each partition whether it is kept, and which condition ruled it out')
  .option('--analyze', 'run the query, and print the plan as it ran with the files, bytes and time spent')
  .action(explain);

async function explain(argument: string | undefined, options: ExplainOptions): Promise<void> {
  const sql = await readSql(argument, options);
  await withSession(options, async (session) => {
    const startedAt = performance.now();
    const profile = options.analyze ? await session.profile(sql) : undefined;
    const query = profile?.query ?? (await session.plan(sql));
    const text = options.sql ? query.toSql('duckdb') : query.explain({ partitions: options.partitions });
    await print([`${text.trimEnd()}\n`, ...(profile ? [spent(profile)] : [])]);
    printSummary((profile ?? query).scans, startedAt);
  });
}

/** A comment, so that it can also follow SQL. */
function spent({ scans, bytesRead, milliseconds }: Profile): string {
  const files = new Set(scans.flatMap((scan) => scan.files)).size;
  return `-- Read ${files} ${files === 1 ? 'file' : 'files'} and ${prettyBytes(bytesRead)} in ${Math.round(milliseconds)} ms\n`;
}
