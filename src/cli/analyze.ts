import { Command } from 'commander';
import { count } from '../common/counts.js';
import { type CommonOptions, examples, withTableOptions, withRunOptions } from './options.js';
import { print } from './output.js';
import { withSession } from './session.js';

export const analyzeCommand = withRunOptions(withTableOptions(new Command('analyze')))
  .description('gather statistics that improve later plans, and keep them in the cache')
  .argument('[tables...]', 'the tables to analyze (default: all)')
  .addHelpText('after', examples('analyze --table events=./lake', 'analyze --database shop.duckdb orders customers'))
  .action(analyze);

async function analyze(tables: string[], options: CommonOptions): Promise<void> {
  if (!options.cache) throw new Error('With --no-cache there is nowhere to keep statistics');
  await withSession(options, async (session, { signal }) => {
    const analyzed = Object.entries(await session.analyze({ tables: tables.length > 0 ? tables : undefined, signal }));
    if (analyzed.length === 0) throw new Error('Give a table to analyze, with --table or --database');
    await print(
      analyzed.map(
        ([name, { rowCount = 0, columns = {} }]) =>
          `${name}: ${count(rowCount)} rows, ${Object.keys(columns).length} columns\n`,
      ),
    );
  });
}
