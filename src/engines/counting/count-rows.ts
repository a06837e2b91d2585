/**
 * Finds how many rows each operator of a job gives.
 *
 * An engine's own counters cannot tell. DuckDB tests filters inside its scans, adds others from the build side of a join,
 * and orders joins anew, so a step of the same name gives other rows than the operator does. Each operator that changes
 * the number of rows is therefore counted by a statement of its own, `SELECT count(*) FROM (<its subplan>)`.
 */
import { type Split, totalOf } from '../../catalog/split.js';
import { getOrCreate, memoize } from '../../common/collections.js';
import { throwIfCancelled } from '../../common/cancellation.js';
import { CoppiceError } from '../../common/errors.js';
import type { CteProducer, Plan, Scan } from '../../plan/operators.js';
import { ctesReadBy, outerColumnsOf } from '../../plan/properties.js';
import { childrenOf, findAll } from '../../plan/traverse.js';
import { isQueryFailure, type Job } from '../engine.js';
import type { Counted, RowCounts } from '../measurement.js';
import { hiddenOperators } from './hidden.js';
import { givesOneRow, hasFixedCountIn } from './variation.js';

const REASONS = {
  hidden: 'it is below a row filter',
  correlated: 'it runs once for each outer row',
  recursive: 'it runs once for each round of a recursive CTE',
  stopped: 'a LIMIT or EXISTS above may have stopped it early',
  varying: 'another run could give another number of rows',
  failed: 'it fails when it is run alone',
  slow: 'counting took too long',
};

/** Each file that is read in part is a branch of a UNION, and DuckDB is slow to plan thousands. */
const MAX_CUT_FILES = 200;

export interface Counting {
  /** Counts the rows of a job, or else says why this engine is not asked to. */
  readonly count: ((job: Job, signal: AbortSignal) => Promise<number>) | { readonly unmeasured: string };
  /** The rows that the job itself gave. */
  readonly resultRows?: number;
  /** In milliseconds. Alone, an operator may do far more than the run did, as where the other side of its join was empty. */
  readonly timeouts?: { readonly each: number; readonly all: number };
  readonly signal?: AbortSignal;
}

export function countRows(job: Job, counting: Counting): Promise<RowCounts> {
  return new RowCounter(job, counting).countAll();
}

class RowCounter {
  private readonly ofOperators = new Map<Plan, Counted>();
  /** By the lowest of the operators that must have the same count. */
  private readonly counts = new Map<Plan, Promise<Counted>>();
  /** Each comes after those that it reads from outside itself. */
  private readonly producers: readonly CteProducer[];
  private readonly hidden: ReadonlySet<Plan>;
  private readonly hasFixedCount: (plan: Plan) => boolean;
  private readonly startedAt = performance.now();
  private statements = 0;

  constructor(
    private readonly job: Job,
    private readonly counting: Counting,
  ) {
    this.producers = findAll(job.plan, 'CteProducer');
    this.hidden = hiddenOperators(job.plan);
    this.hasFixedCount = hasFixedCountIn(job.plan);
  }

  async countAll(): Promise<RowCounts> {
    const { resultRows: rows } = this.counting;
    if (rows !== undefined) this.counts.set(this.deciderOf(this.job.plan), Promise.resolve({ rows }));
    await this.visit(this.job.plan, false);
    const { ofOperators, statements, startedAt } = this;
    return { ofOperators, statements, milliseconds: performance.now() - startedAt };
  }

  /** `mayStop` tells that the operator's reader may not have asked for all its rows. */
  private async visit(plan: Plan, mayStop: boolean): Promise<void> {
    const isStopped = mayStop && !isBounded(plan);
    const unmeasured = this.obstacleTo(plan) ?? (isStopped ? REASONS.stopped : undefined);
    const counted = unmeasured === undefined ? await this.rowsOf(plan) : { unmeasured };
    this.ofOperators.set(plan, counted);
    for (const input of childrenOf(plan)) await this.visit(input, mayStopInput(plan, input, counted, isStopped));
  }

  /** Why an operator has no one number of rows that may be shown. */
  private obstacleTo(plan: Plan): string | undefined {
    if (this.hidden.has(plan)) return REASONS.hidden;
    const alone = this.withProducers(plan);
    if (outerColumnsOf(alone).size > 0) return REASONS.correlated;
    return ctesReadBy(alone).size > 0 ? REASONS.recursive : undefined;
  }

  private rowsOf(plan: Plan): Promise<Counted> {
    const decider = this.deciderOf(plan);
    return getOrCreate(this.counts, decider, () => this.count(decider));
  }

  /** Goes down past the operators that give one row for each that they get. */
  private deciderOf(plan: Plan): Plan {
    const source =
      plan.kind === 'CteConsumer' ? this.producers.find(({ cte }) => cte.id === plan.cte.id) : sameRowsAs(plan);
    return source ? this.deciderOf(source) : plan;
  }

  private async count(plan: Plan): Promise<Counted> {
    const { count, timeouts, signal } = this.counting;
    const rows = this.knownRowsOf(plan);
    if (rows !== undefined) return { rows };
    if (typeof count !== 'function') return count;
    if (!this.hasFixedCount(plan)) return { unmeasured: REASONS.varying };

    const left = timeouts && Math.min(timeouts.each, this.startedAt + timeouts.all - performance.now());
    if (left !== undefined && left <= 0) return { unmeasured: REASONS.slow };
    const late = new AbortController();
    const timer = left === undefined ? undefined : setTimeout(late.abort.bind(late), left);
    try {
      this.statements++;
      return { rows: await count(this.jobFor(plan), AbortSignal.any(signal ? [signal, late.signal] : [late.signal])) };
    } catch (error) {
      throwIfCancelled(signal);
      if (late.signal.aborted) return { unmeasured: REASONS.slow };
      // In the whole query, a join may have spared a cast the rows that it fails on.
      if (isQueryFailure(error) || isRefusal(error)) return { unmeasured: REASONS.failed };
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private knownRowsOf(plan: Plan): number | undefined {
    if (givesOneRow(plan)) return 1;
    if (plan.kind === 'Values') return plan.rows.length;
    if (plan.kind !== 'Scan' || !plan.table.lake) return undefined;
    const total = totalOf(this.job.splitsOf(plan).map(({ rows }) => rows));
    return 'exactly' in total ? total.exactly : undefined;
  }

  private jobFor(plan: Plan): Job {
    const input = this.withProducers(plan);
    return { ...this.job, plan: { kind: 'Result', columns: [], input }, splitsOf: this.cutSplitsOf };
  }

  /** An engine is free to read the row groups that were pruned, but they are not among a scan's rows. */
  private readonly cutSplitsOf = memoize((scan: Scan): readonly Split[] => {
    const splits = this.job.splitsOf(scan);
    if (splits.filter(({ rowGroups }) => rowGroups).length > MAX_CUT_FILES) return splits;
    return splits.map((split) => ({ ...split, isCut: split.rowGroups !== undefined }));
  });

  /** The operator's subplan, with the shared CTEs that it reads. */
  private withProducers(plan: Plan): Plan {
    return this.producers.reduceRight<Plan>(
      (body, producer) => (ctesReadBy(body).has(producer.cte.id) ? { kind: 'Sequence', producer, body } : body),
      plan.kind === 'CteProducer' ? plan.input : plan,
    );
  }
}

/** The input for each of whose rows an operator gives exactly one. */
function sameRowsAs(plan: Plan): Plan | undefined {
  switch (plan.kind) {
    case 'Result':
    case 'Project':
    case 'Sort':
    case 'Window':
    case 'Subplan':
    case 'CteProducer':
      return plan.input;
    case 'Sequence':
      return plan.body;
    case 'Join':
    case 'DependentJoin':
      return plan.type === 'mark' || plan.type === 'single' ? plan.left : undefined;
    default:
      return undefined;
  }
}

/** Whether an operator has all its rows before it gives the first, or has only a few. */
function isBounded(plan: Plan): boolean {
  if (plan.kind === 'Limit') return plan.count !== undefined;
  return ['Aggregate', 'Sort', 'TopN', 'Values'].includes(plan.kind);
}

/** To count an input that was not read to its end could take for ever: `FROM range(1e15) LIMIT 3`. */
function mayStopInput(plan: Plan, input: Plan, counted: Counted, isStopped: boolean): boolean {
  switch (plan.kind) {
    case 'Limit':
      if (plan.count === undefined) return isStopped;
      return !('rows' in counted) || counted.rows >= plan.count;
    case 'Subplan':
      return input === plan.input ? isStopped : plan.value === undefined;
    case 'Join':
    case 'AsofJoin':
      return isStopped && input === plan.left;
    default:
      return isStopped;
  }
}

function isRefusal(error: unknown): boolean {
  return error instanceof CoppiceError && (error.code === 'limit' || error.code === 'unsupported');
}
