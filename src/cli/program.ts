import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { analyzeCommand } from './analyze.js';
import { checkCommand } from './check.js';
import { explainCommand } from './explain.js';
import { examples } from './options.js';
import { isClosedPipe, note, printError } from './output.js';
import { materializeCommand } from './materialize.js';
import { packageFile } from '../storage/package-files.js';
import { partitionsCommand } from './partitions.js';
import { queryCommand } from './query.js';
import { serveCommand } from './serve.js';
import { shellCommand } from './shell/command.js';
import { substraitCommand } from './substrait.js';
import { suggestCommand } from './suggest.js';
import { verifierCommand } from './verifier.js';
import { versionsCommand } from './versions.js';

const manifest: unknown = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));

const program = new Command('coppice')
  .description('Query Parquet files with SQL, reading only the files that can hold a matching row.')
  .version(manifest instanceof Object && 'version' in manifest ? String(manifest.version) : 'unknown')
  .enablePositionalOptions()
  .configureOutput({
    outputError: (text) => {
      // Commander repeats a flag that it does not know, and a misspelt --engine may hold a token.
      note(text.trimEnd().replace(/(token=)[^;' ]*/gi, '$1***'), 'red');
    },
  })
  .addHelpText(
    'after',
    examples(
      `query "SELECT count(*) FROM './lake' WHERE dt = '2023-03-22'"`,
      'explain --table events=./lake --file report.sql --output plan.html',
      'shell --table events=./lake',
      'serve --table events=./lake',
    ),
  );

const commands = [
  queryCommand,
  explainCommand,
  shellCommand,
  serveCommand,
  verifierCommand,
  checkCommand,
  analyzeCommand,
  materializeCommand,
  suggestCommand,
  partitionsCommand,
  versionsCommand,
  substraitCommand,
];
for (const command of commands) program.addCommand(command.copyInheritedSettings(program));

function fail(error: unknown): void {
  if (isClosedPipe(error)) return;
  printError(error);
  process.exitCode = 1;
}

// Node's own listener would print a table's name unescaped, with advice on how to trace the warning.
process.removeAllListeners('warning').on('warning', ({ message }) => {
  note(`warning: ${message}`, 'yellow');
});
// A write can fail after it has returned.
process.stdout.on('error', fail);
program.parseAsync().catch((error: unknown) => {
  if (error !== process.stdout.errored) fail(error);
});
