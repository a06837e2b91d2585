/**
 * One query's way. It is planned on what is already known of its tables, as that is mostly still true. Any step may find
 * that it is not: that a folder has a new file, or that a file changed while it was read. The query then goes round again.
 */
import { checkReadable } from '../catalog/split.js';
import { throwIfCancelled } from '../common/cancellation.js';
import type { Engines } from '../engines/open.js';
import { findAll } from '../plan/traverse.js';
import { describe } from '../planner/pipeline.js';
import type { Query } from '../planner/query.js';
import type { Opening } from '../sources/source.js';
import type { Store } from '../store/store.js';
import { Execution, type Run } from './execution.js';
import { type Narrowed, narrow } from './narrow.js';
import { type Planned, Planning, type PlanningOptions } from './planning.js';
import type { Description } from './result.js';
import type { PruningAids } from './scan-pruning.js';
import { Snapshots } from './snapshots.js';
import type { Tables } from './tables.js';

export interface Request {
  readonly sql: string;
  readonly tables: Tables;
  /** Absent for a query that must read the tables themselves. */
  readonly store?: Store;
  readonly aids?: PruningAids;
  readonly options: PlanningOptions;
}

export interface Outcome<T> {
  readonly value: T;
  readonly planned: Planned;
  readonly narrowed: Narrowed;
}

/** `run` may be called several times, and only its last call counts. */
export async function runQuery<T>(
  { sql, tables, store, aids, options }: Request,
  engines: Engines,
  run: Run<T>,
): Promise<Outcome<T>> {
  throwIfCancelled(options.signal);
  const planning = new Planning(sql, options, aids);
  const snapshots = new Snapshots(tables, planning.statement, options.signal, store);
  const execution = new Execution(engines, snapshots, options.signal);
  engines.openAhead();
  for (;;) {
    try {
      const catalog = await snapshots.catalog();
      const planned = await planning.plan(catalog, snapshots);
      await execution.checkCanRun(planned.query);
      const narrowed = await narrow(planned, execution);
      const value = await execution.runAndCheck(narrowed, run);
      planning.reportSteps();
      return { value, planned, narrowed };
    } catch (error) {
      await snapshots.recoverFrom(error);
    }
  }
}

/** The same way, up to a plan that holds for the files as they are. Without `opening`, it opens no file that a log names. */
export async function planQuery({ sql, tables, store, aids, options }: Request, opening?: Opening): Promise<Query> {
  throwIfCancelled(options.signal);
  const planning = new Planning(sql, options, aids);
  const snapshots = new Snapshots(tables, planning.statement, options.signal, store);
  for (;;) {
    try {
      const { bound, query, pruner } = await planning.plan(await snapshots.catalog(), snapshots);
      await snapshots.requireFilesOf(findAll(query.plan, 'Scan'));
      await snapshots.confirmGuesses();
      const opened = opening ? await snapshots.openFiles(query.plan, opening) : query.plan;
      const plan = opened === query.plan ? opened : await pruner.byIndexes(opened);
      findAll(plan, 'Scan').forEach(checkReadable);
      planning.reportSteps();
      return plan === query.plan ? query : describe({ ...bound, plan }, query);
    } catch (error) {
      await snapshots.recoverFrom(error);
    }
  }
}

export function descriptionOf({ planned, narrowed }: Outcome<unknown>): Description {
  return {
    columns: planned.query.columns,
    scans: [...narrowed.query.scans, ...narrowed.questionScans],
    get hints() {
      return planned.query.hints;
    },
  };
}
