/** Gathers lines into statements, and runs them one after the other in one session. */
import type { RelationDescription } from '../../session/relations.js';
import type { Session } from '../../session/session.js';
import { counted } from '../../common/counts.js';
import { isExplain, isSessionStatement } from '../../syntax/session-statement.js';
import type { Format } from '../formats.js';
import type { CommonOptions } from '../options.js';
import { showPartitions } from '../partitions.js';
import { isClosedPipe, note, print, printError } from '../output.js';
import { execute, showPlan, showRows } from '../query.js';
import type { Run } from '../session.js';
import { splitScript } from '../statements.js';
import { complete } from './completion.js';
import { COMMAND_NAMES, runDotCommand } from './dot-commands.js';
import { History } from './history.js';
import { type Input, pipedInput, terminalInput } from './input.js';

export interface ShellOptions extends CommonOptions {
  readonly format: Format;
  readonly history: boolean;
}

export function runShell(session: Session, options: ShellOptions, run: Run): Promise<void> {
  const history = process.stdin.isTTY ? new History(options) : undefined;
  return new Shell(session, options, run, history).loop();
}

class Shell {
  private readonly input: Input;
  /** The start of a statement whose semicolon has not come yet. */
  private pending = '';
  private running: AbortController | undefined;
  private relations: readonly RelationDescription[] = [];
  private format: Format;
  private hasQuit = false;

  /** Only a shell on a terminal has a history. */
  constructor(
    private readonly session: Session,
    private readonly options: ShellOptions,
    private readonly run: Run,
    private readonly history: History | undefined,
  ) {
    this.format = options.format;
    this.input = history ? terminalInput(history, this.interrupt, this.complete) : pipedInput();
  }

  async loop(): Promise<void> {
    process.on('SIGINT', this.interrupt);
    this.run.signal.addEventListener('abort', this.giveUp);
    try {
      if (this.history) await this.attempt((run) => this.greet(run));
      while (!this.hasQuit) await this.take(await this.input.nextLine(this.pending !== ''));
    } finally {
      process.off('SIGINT', this.interrupt);
      this.quit();
    }
  }

  private readonly interrupt = (): void => {
    this.pending = '';
    this.input.discard?.(this.running === undefined);
    if (this.running) this.running.abort();
    else if (!this.history) this.giveUp();
  };

  private readonly giveUp = (): void => {
    process.exitCode = 1;
    this.quit();
  };

  private readonly quit = (): void => {
    this.hasQuit = true;
    this.running?.abort();
    this.input.close();
  };

  private readonly complete = (line: string): [string[], string] =>
    complete(this.pending + line, { ...this.options, relations: this.relations, commands: COMMAND_NAMES });

  private async greet(run: Run): Promise<void> {
    const { length } = await this.describe(run);
    note(`Coppice, with ${counted(length, 'table')}. End a query with a semicolon, or type .help.`);
  }

  private async describe(run: Run, load?: readonly string[]): Promise<readonly RelationDescription[]> {
    return (this.relations = await this.session.describe({ ...run, load }));
  }

  private async take(line: string | undefined): Promise<void> {
    if (line === undefined) {
      // A script may leave out its last semicolon. A person who leaves in mid-statement does not want it run.
      if (this.pending !== '' && !this.history && !this.hasQuit)
        await this.attempt((run) => this.statement(this.pending, run));
      this.hasQuit = true;
    } else if (this.pending === '' && /^\s*\.[a-z]/i.test(line)) {
      this.history?.add(line);
      await this.attempt((run) => this.command(line.trim(), run));
    } else {
      // Splitting a long statement again at each of its lines would take quadratic time.
      const mayEnd = this.pending === '' || /;|\*\//.test(line);
      this.pending += `${line}\n`;
      if (mayEnd) await this.runComplete(this.pending);
    }
  }

  private async runComplete(text: string): Promise<void> {
    const { complete: statements, rest } = splitScript(text, this.options.dialect);
    this.pending = rest?.sql ?? '';
    if (statements.length > 0) this.history?.add(text.slice(0, rest?.offset));
    for (const { sql } of statements) if (!(await this.attempt((run) => this.statement(sql, run)))) break;
  }

  private async command(line: string, run: Run): Promise<void> {
    const setFormat = (format: Format): void => {
      this.format = format;
    };
    await print([
      await runDotCommand(line, {
        describe: (load) => this.describe(run, load),
        showPartitions: (table) => showPartitions(this.session, table, { format: this.format }, run),
        setFormat,
        quit: this.quit,
      }),
    ]);
  }

  private statement(sql: string, run: Run): Promise<void> {
    if (isSessionStatement(sql, this.options.dialect)) return this.change(sql, run);
    if (isExplain(sql, this.options.dialect)) return showPlan(this.session, sql, this.options.dialect, run);
    return showRows(this.session, sql, this.format, run);
  }

  /** Only a terminal has Tab, which must then offer the new names. */
  private async change(sql: string, run: Run): Promise<void> {
    await execute(this.session, sql, run);
    if (this.history) await this.describe(run);
  }

  /** Reports a failure and carries on. Resolves to false if the work was interrupted. */
  private async attempt(work: (run: Run) => Promise<void>): Promise<boolean> {
    const { signal } = (this.running = new AbortController());
    try {
      await work({ ...this.run, signal });
    } catch (error) {
      if (isClosedPipe(error)) throw error;
      printError(error);
      if (!this.history) process.exitCode = 1;
    } finally {
      this.running = undefined;
    }
    return !signal.aborted;
  }
}
