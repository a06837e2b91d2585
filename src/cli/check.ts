import { Command } from 'commander';
import { CoppiceError, messageOf } from '../common/errors.js';
import type { Session } from '../session/session.js';
import { count, counted } from '../common/counts.js';
import { isSessionStatement } from '../syntax/session-statement.js';
import { readText } from './input.js';
import { type CommonOptions, examples, withPlanOptions } from './options.js';
import { note, print } from './output.js';
import { type Run, withFreshSession, withSession } from './session.js';
import { sqlFilesAt, statementsIn } from './sql-files.js';

export const checkCommand = withPlanOptions(new Command('check'))
  .description('plan the queries in SQL files without running them, and report each one that fails')
  .argument('<paths...>', 'SQL files, or folders to search for *.sql')
  .addHelpText(
    'after',
    examples(
      'check --table events=./lake --require-partition-filter --max-scan-bytes 10GB queries/',
      'check --ddl schema.sql --dialect spark daily.sql weekly.sql',
    ),
  )
  .action(check);

async function check(paths: string[], options: CommonOptions): Promise<void> {
  const files = await sqlFilesAt(paths);
  await withSession(options, async (session, run) => {
    let failed = 0;
    for (const file of files) {
      const failures = await failuresIn(file, session, options, run);
      await print(
        failures.map((failure) => `${failure}\n`),
        run.signal,
      );
      if (failures.length === 0) continue;
      failed++;
      process.exitCode = 1;
    }
    note(`${count(files.length - failed)} of ${counted(files.length, 'file')} passed`);
  });
}

async function failuresIn(file: string, session: Session, options: CommonOptions, run: Run): Promise<string[]> {
  let text: string;
  try {
    text = await readText(file);
  } catch (error) {
    return [`${file}: error: ${messageOf(error)}`];
  }
  const statements = statementsIn(text, options.dialect);
  const changesSession = (sql: string): boolean => isSessionStatement(sql, options.dialect);
  const checkAll = async (checking: Session): Promise<string[]> => {
    const failures: string[] = [];
    for (const { sql, line } of statements) {
      // The blank lines make an error's line that of the file.
      const placed = '\n'.repeat(line - 1) + sql;
      try {
        if (changesSession(sql)) await checking.execute(placed, { ...run, planOnly: true });
        else
          for (const { message } of (await checking.plan(placed, run)).hints)
            note(`${file}:${line}: hint: ${message}`, 'yellow');
      } catch (error) {
        if (!(error instanceof CoppiceError) || run.signal.aborted) throw error;
        failures.push(`${file}:${error.position?.line ?? line}: ${error.code}: ${error.message}`);
      }
    }
    return failures;
  };
  // What one script makes must not reach the next.
  return statements.some(({ sql }) => changesSession(sql)) ? withFreshSession(options, checkAll) : checkAll(session);
}
