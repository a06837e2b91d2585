/** Runs a planned query, and lets no answer stand whose files changed while they were read. */
import { CoppiceError } from '../common/errors.js';
import { findAll } from '../plan/traverse.js';
import type { Query } from '../planner/query.js';
import type { Attempt } from './attempts.js';
import { type Engine, isQueryFailure } from './engines/engine.js';
import type { Engines } from './engines/open.js';
import { traceToFile } from './lake/corruption.js';
import type { LakeView } from './lake/lake-view.js';
import { Refiner } from './refine.js';
import { type Description, QueryResult, type Row } from './result.js';

export interface Execution {
  readonly query: Query;
  readonly described: Description;
  readonly runner: WatchedRunner;
}

/** Narrows the query by what is known at run time, and checks the folders that it then reaches. */
export async function prepare(attempt: Attempt, engines: Engines, signal?: AbortSignal): Promise<Execution> {
  const { checkFolders, ...execution } = await narrow(attempt, engines, signal);
  await checkFolders();
  return execution;
}

/** Nobody sees a row before all are there, so the engine can run while the folders are checked. */
export async function runWhole(attempt: Attempt, engines: Engines, signal?: AbortSignal): Promise<QueryResult> {
  const { checkFolders, described, runner } = await narrow(attempt, engines, signal);
  const outdated = new AbortController();
  const running = runner.run(signal ? AbortSignal.any([signal, outdated.signal]) : outdated.signal);
  const ended = Promise.allSettled([running]);
  try {
    await checkFolders();
  } catch (error) {
    outdated.abort();
    await ended;
    throw error;
  }
  return new QueryResult(described, await running);
}

async function narrow(
  { bound, planned, view }: Attempt,
  engines: Engines,
  signal?: AbortSignal,
): Promise<Execution & { readonly checkFolders: () => Promise<void> }> {
  checkHaveFiles(planned);
  const engine = await engines.main();
  engine.check?.(planned);
  const runnerOf = (query: Query): WatchedRunner => new WatchedRunner(query, engine, engines, view);
  const refiner = new Refiner(bound, {
    run: (question) => runnerOf(question).run(signal),
    verify: (plan) => view.checkReachable(plan),
  });
  const { query, reaching } = await refiner.refine(planned);
  return {
    query,
    described: {
      columns: planned.columns,
      scans: [...query.scans, ...refiner.scans],
      get hints() {
        return planned.hints;
      },
    },
    runner: runnerOf(query),
    checkFolders: () => view.checkReachable(reaching),
  };
}

function checkHaveFiles({ plan }: Query): void {
  const bare = findAll(plan, 'Scan').find(({ table }) => !table.lake && !table.external);
  if (!bare) return;
  throw new CoppiceError(
    'data',
    `The table "${bare.table.name}" is declared but has no files, so it can be explained and not queried. ` +
      'Give its path in `tables`, or with --table.',
  );
}

/** Runs one query, and fails if its files are no longer those that it was planned on. */
export class WatchedRunner {
  constructor(
    private readonly query: Query,
    private readonly engine: Engine,
    private readonly engines: Engines,
    private readonly view: LakeView,
  ) {}

  run(signal?: AbortSignal): Promise<Row[]> {
    return this.watch(this.engine.run(this.query, signal), signal);
  }

  measure(signal?: AbortSignal): Promise<number> {
    return this.watch(this.engine.measure(this.query, signal), signal);
  }

  /** Runs a statement that has the query's DuckDB SQL inside it. */
  runInDuckDb(sql: string, signal?: AbortSignal): Promise<Row[]> {
    return this.watch(this.engines.askDuckDb(sql, signal), signal);
  }

  /** Rows cannot be taken back, so the files are checked before the first is handed over, and again after the last. */
  async *stream(signal?: AbortSignal): AsyncIterable<Row[]> {
    let isFirst = true;
    try {
      for await (const batch of this.engine.stream(this.query, signal)) {
        if (isFirst) await this.checkFiles();
        isFirst = false;
        yield batch;
      }
    } catch (error) {
      return await this.blame(error, signal);
    }
    await this.checkFiles();
  }

  private async watch<T>(running: Promise<T>, signal?: AbortSignal): Promise<T> {
    const answer = await running.catch((error: unknown) => this.blame(error, signal));
    await this.checkFiles();
    return answer;
  }

  /** The engine's error may be the fault of a file that has changed, or of one that is corrupt. */
  private async blame(error: unknown, signal?: AbortSignal): Promise<never> {
    if (!isQueryFailure(error)) throw error;
    await this.checkFiles();
    throw await traceToFile(error, findAll(this.query.plan, 'Scan'), (sql) => this.engines.askDuckDb(sql, signal));
  }

  private checkFiles(): Promise<void> {
    return this.view.checkFilesRead(this.query.plan);
  }
}
