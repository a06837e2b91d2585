#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../common/errors.js';
import { analyzeCommand } from './analyze.js';
import { explainCommand } from './explain.js';
import { queryCommand } from './query.js';

const program = new Command('coppice')
  .description('Query Parquet files with SQL, reading only the files that can hold a matching row.')
  .addCommand(queryCommand)
  .addCommand(explainCommand)
  .addCommand(analyzeCommand);

try {
  await program.parseAsync();
} catch (error) {
  // A reader such as `head` closes the pipe once it has seen enough.
  if (!(error instanceof Error && 'code' in error && error.code === 'EPIPE')) {
    console.error(`error: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
