import { Command, Option } from 'commander';
import { counted } from '../common/counts.js';
import type { Description } from '../session/result.js';
import type { Session } from '../session/session.js';
import type { Dialect } from '../syntax/ast.js';
import { explainedQuery, isExplain, isSessionStatement } from '../syntax/session-statement.js';
import { type Format, FORMATS } from './formats.js';
import { readSql } from './input.js';
import { type CommonOptions, examples, withQueryOptions, withRunOptions } from './options.js';
import { note, print, printHints, printSummary } from './output.js';
import { type SaveFlags, saveRows, withSaveOptions } from './save-rows.js';
import { checkOutputSpares } from './save.js';
import { type Run, withSession } from './session.js';
import { statementsOfScript } from './sql-files.js';
import { reportVerification } from './verify.js';

interface QueryOptions extends CommonOptions, SaveFlags {
  readonly format: Format;
  readonly verify?: boolean;
}

export function formatOption(): Option {
  return new Option('--format <format>', 'how to print the rows').choices(Object.keys(FORMATS)).default('table');
}

export function fallbackOption(): Option {
  return new Option('--fallback', 'for trusted SQL: run what Coppice does not support on plain DuckDB, unpruned');
}

export const queryCommand = withSaveOptions(withRunOptions(withQueryOptions(new Command('query'))))
  .description('run a query, or a script of several statements, and print the rows')
  .addOption(formatOption())
  .addOption(fallbackOption().conflicts('output'))
  .addOption(
    new Option('--verify', 'for trusted SQL: also run it on plain DuckDB, and fail if the rows differ').conflicts([
      'output',
      'fallback',
    ]),
  )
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
  const { output, dialect, format } = options;
  const statements = statementsOfScript(await readSql(argument, options), dialect);
  const lastQuery = statements.findLastIndex((sql) => !isSessionStatement(sql, dialect));
  if (output !== undefined && lastQuery < 0) throw new Error('--output needs a query, whose rows it saves');
  await withSession(options, async (session, run) => {
    for (const [index, sql] of statements.entries()) {
      if (isSessionStatement(sql, dialect)) {
        await checkOutputSpares(session, sql, options, run);
        await execute(session, sql, run);
      } else if (output !== undefined && index === lastQuery) await saveRows(session, sql, { ...options, output }, run);
      else if (options.verify) await verify(session, sql, format, run);
      else if (format === 'table' && isExplain(sql, dialect)) await showPlan(session, sql, dialect, run);
      else await showRows(session, sql, format, run);
    }
  });
}

export async function execute(session: Session, sql: string, run: Run): Promise<void> {
  const startedAt = performance.now();
  const { rowCount, scans } = await session.execute(sql, run);
  if (rowCount === undefined) return;
  note(`Kept ${counted(rowCount, 'row')}`);
  printSummary(scans, performance.now() - startedAt);
}

export async function showRows(session: Session, sql: string, format: Format, run: Run): Promise<void> {
  const startedAt = performance.now();
  const cursor = await session.cursor(sql, run);
  // Said first, as a reader such as `head` may end the command before its last row.
  noteFallback(cursor);
  printHints(cursor);
  await print(FORMATS[format](cursor), run.signal);
  printSummary(cursor.scans, performance.now() - startedAt);
}

/** Prints the text that EXPLAIN gives, whose lines a table's cell would join. */
export async function showPlan(session: Session, sql: string, dialect: Dialect | undefined, run: Run): Promise<void> {
  const startedAt = performance.now();
  const result = await session.query(sql, run);
  const milliseconds = performance.now() - startedAt;
  noteFallback(result);
  const plans = result.rows.flatMap(([, plan]) => (typeof plan === 'string' ? `${plan}\n` : []));
  await print(plans, run.signal);
  // The row has only the text, so the hints take a plan.
  if (result.fallback === undefined) printHints(await session.plan(explainedQuery(sql, dialect), run));
  printSummary([], milliseconds);
}

function noteFallback({ fallback }: Description): void {
  if (fallback !== undefined) note(`fallback: This ran on plain DuckDB, unpruned. ${fallback}`, 'yellow');
}

async function verify(session: Session, sql: string, format: Format, run: Run): Promise<void> {
  const verification = await session.verify(sql, run);
  const { columns, rows, scans } = verification.result;
  printHints(verification.result);
  // A reader that leaves early must not hide a difference.
  if (!verification.isSame) process.exitCode = 1;
  await print(FORMATS[format]({ columns, batches: rows.length > 0 ? [rows] : [] }), run.signal);
  printSummary(scans, verification.milliseconds.coppice);
  reportVerification(verification);
}
