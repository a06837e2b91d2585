import { extname } from 'node:path';
import { Command, Option } from 'commander';
import { at } from '../common/collections.js';
import { explainProfile, spentLines } from '../session/profile-text.js';
import type { Session } from '../session/session.js';
import type { Step } from '../pattern/driver.js';
import { isSessionStatement } from '../syntax/session-statement.js';
import { readSql } from './input.js';
import { type CommonOptions, examples, withQueryOptions, withRunOptions } from './options.js';
import { type Colours, coloursOf, note, print, printEscaped, printHints, printSummary } from './output.js';
import { execute } from './query.js';
import { type Explained, reportOf } from './report.js';
import { checkOutputSpares, saveFile } from './save.js';
import { type Run, withSession } from './session.js';
import { statementsOfScript } from './sql-files.js';
import { diffSteps, stepsAsText } from './steps.js';

const FORMATS = ['text', 'json', 'html'] as const;

interface ExplainOptions extends CommonOptions {
  readonly format?: (typeof FORMATS)[number];
  readonly output?: string;
  readonly sql?: boolean;
  readonly analyze?: boolean;
  readonly partitions?: boolean;
  readonly steps?: boolean;
  readonly views?: boolean;
}

export const explainCommand = withRunOptions(withQueryOptions(new Command('explain')))
  .description("show the plan of a query, or of a script's last, and what it would read")
  .addOption(new Option('--format <format>', 'by default text, or what --output ends in').choices(FORMATS))
  .option('-o, --output <file>', 'save it to a file')
  .addOption(
    new Option('--sql', 'print the SQL that the engine would run, in place of the plan').conflicts([
      'partitions',
      'steps',
      'views',
    ]),
  )
  .option('--partitions', 'say of each partition whether it is kept, and which condition ruled it out')
  .option('--views', 'say of each materialized view whether it is used, and else why not')
  .option('--steps', 'show what each rule changed')
  .option('--analyze', 'run the query, and show the plan as it ran with the actual rows, bytes and time')
  .addHelpText(
    'after',
    examples(
      `explain --steps "FROM './lake' WHERE date(ts) = '2023-03-22'"`,
      'explain --table events=./lake --file report.sql --output plan.html',
      'explain --ddl schema.sql --partitions --format json --file report.sql',
    ),
  )
  .action(explainScript);

/** Of what comes before the last query, only the statements that change the session are carried out. */
async function explainScript(argument: string | undefined, options: ExplainOptions): Promise<void> {
  const statements = statementsOfScript(await readSql(argument, options), options.dialect);
  const changesSession = (sql: string): boolean => isSessionStatement(sql, options.dialect);
  const lastQuery = statements.findLastIndex((sql) => !changesSession(sql));
  if (lastQuery < 0) throw new Error('There is no query to explain');
  await withSession(options, async (session, run) => {
    for (const sql of statements.slice(0, lastQuery).filter(changesSession)) {
      await checkOutputSpares(session, sql, options, run);
      await execute(session, sql, run);
    }
    await explain(session, at(statements, lastQuery), options, run);
  });
}

async function explain(session: Session, sql: string, options: ExplainOptions, run: Run): Promise<void> {
  const { output, format = FORMATS.find((name) => extname(output ?? '').toLowerCase() === `.${name}`) ?? 'text' } =
    options;
  const startedAt = performance.now();
  const explained = await examine(session, sql, { ...options, steps: options.steps ?? format === 'html' }, run);
  const { query, profile } = explained;
  const isPlan = format === 'text' && !options.sql;
  const text = isPlan
    ? planText(explained, options, coloursOf(output === undefined ? process.stdout : undefined))
    : await documentOf(explained, { ...options, format });

  if (output === undefined) await (isPlan ? printEscaped(text, run.signal) : print([text], run.signal));
  else {
    await saveFile(output, text, options, { session, sql, run });
    note(`Saved to ${output}`);
  }
  printHints(query);
  printSummary((profile ?? query).scans, performance.now() - startedAt);
}

async function examine(session: Session, sql: string, options: ExplainOptions, run: Run): Promise<Explained> {
  const steps: Step[] = [];
  // The run comes first, so that the listings and footers count as its own.
  const profile = options.analyze ? await session.profile(sql, run) : undefined;
  // Running a query also plans the questions that narrow it, so the steps are taken from planning alone.
  const onStep = options.steps ? (step: Step) => steps.push(step) : undefined;
  const planned = profile && !onStep ? profile.query : await session.plan(sql, { ...run, onStep });
  return {
    sql,
    query: profile?.query ?? planned,
    target: (options.engine ?? 'duckdb') === 'duckdb' ? 'duckdb' : 'spark',
    steps: options.steps ? diffSteps(steps) : undefined,
    profile,
  };
}

function planText(
  { query, steps = [], profile }: Explained,
  { partitions, views }: ExplainOptions,
  colours: Colours,
): string {
  const plan = profile ? explainProfile(profile, { partitions, views }) : query.explain({ partitions, views });
  return `${stepsAsText(steps, colours)}${plan}\n`;
}

async function documentOf(explained: Explained, { format, partitions, dialect }: ExplainOptions): Promise<string> {
  if (format === 'json') return `${JSON.stringify(reportOf(explained, partitions), undefined, 2)}\n`;
  if (format === 'html') return (await import('./page/html.js')).pageOf(explained, dialect);
  const { query, target, profile } = explained;
  return `${[query.toSql(target).trimEnd(), ...(profile ? spentLines(profile) : [])].join('\n')}\n`;
}
