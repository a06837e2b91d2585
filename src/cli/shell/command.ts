import { Command } from 'commander';
import { examples, withPlanOptions, withRunOptions } from '../options.js';
import { fallbackOption, formatOption } from '../query.js';
import { withSession } from '../session.js';
import type { ShellOptions } from './shell.js';

export const shellCommand = withRunOptions(withPlanOptions(new Command('shell')))
  .description('run queries at a prompt, or a script from stdin')
  .addOption(formatOption())
  .addOption(fallbackOption())
  .option('--no-history', 'neither read nor write the history file')
  .addHelpText(
    'after',
    examples('shell --table events=./lake', 'shell --table events=./lake --format csv < script.sql'),
  )
  .action(async (options: ShellOptions) => {
    const { runShell } = await import('./shell.js');
    // Ctrl-C is the shell's to handle, as it ends only the query.
    await withSession(options, (session, run) => runShell(session, options, run), ['SIGTERM', 'SIGHUP']);
  });
