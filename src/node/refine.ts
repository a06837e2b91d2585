/** Narrows a planned query with what only the engine and the current files can tell. Its own plan never holds that. */
import { CoppiceError } from '../common/errors.js';
import type { Expr } from '../expr/expr.js';
import type { Result } from '../plan/operators.js';
import { isRepeatable } from '../plan/repeatable.js';
import { type BoundQuery, describe, optimize } from '../planner/pipeline.js';
import type { Query, ScanDescription } from '../planner/query.js';
import * as joins from '../planner/runtime/join-keys.js';
import { useMetadata } from '../planner/runtime/metadata.js';
import { findEarlySubplans, subplanQuestion, subplanValue, withSubplanValues } from '../planner/runtime/subplans.js';
import { isQueryFailure } from './engines/engine.js';
import type { Row } from './result.js';

interface Runner {
  run(query: Query): Promise<Row[]>;
  /** Fails unless the files that the plan's scans can reach are as the catalog has them. */
  verify(plan: Result): Promise<void>;
}

export class Refiner {
  /** What the questions asked so far have read. */
  readonly scans: ScanDescription[] = [];

  constructor(
    private readonly bound: BoundQuery,
    private readonly runner: Runner,
  ) {}

  /** The result stands only once the folders that `reaching` can reach have been checked. */
  async refine(planned: Query): Promise<{ query: Query; reaching: Result }> {
    const query = await this.fetchJoinKeys(await this.runSubplans(planned));
    const plan = useMetadata(query.plan);
    const refined = plan === query.plan ? query : describe({ ...this.bound, plan, labels: labelsOf(query) });
    return { query: refined, reaching: query.plan };
  }

  private async runSubplans(query: Query): Promise<Query> {
    const values = new Map<Expr, Expr>();
    for (const subplan of findEarlySubplans(query.plan)) {
      const rows = await this.ask(subplanQuestion(subplan, this.bound.context.columns));
      const value = rows && subplanValue(subplan, rows);
      if (value) values.set(subplan.column, value);
    }
    return values.size === 0 ? query : this.replan(withSubplanValues(query.plan, values), labelsOf(query));
  }

  private async fetchJoinKeys(query: Query): Promise<Query> {
    const filters: joins.KeyFilter[] = [];
    for (const probe of joins.findKeyProbes(query.plan)) {
      const found = await this.probe(probe);
      if (found) filters.push(found);
    }
    return filters.length === 0 ? query : this.replan(joins.withKeyFilters(query.plan, filters), labelsOf(query));
  }

  private async probe(probe: joins.KeyProbe): Promise<joins.KeyFilter | undefined> {
    const { columns } = this.bound.context;
    const keys = await this.ask(joins.keysQuestion(probe, columns));
    if (!keys || keys.length <= joins.MAX_KEYS) return keys && joins.filterByKeys(probe, keys);
    // With only a range, the join stays and reads its source again, which must then give the same rows.
    const range = isRepeatable(probe.source) ? await this.ask(joins.rangeQuestion(probe, columns)) : undefined;
    return range && joins.filterByRange(probe, range);
  }

  private replan(plan: Result, labels: readonly string[]): Query {
    return optimize({ ...this.bound, plan, labels });
  }

  /** A question that fails is dropped, and its part stays in the query, which fails only if it needs that part. */
  private async ask(question: Result): Promise<Row[] | undefined> {
    const labels = question.columns.map(({ name }) => name);
    const { query, reaching } = await this.refine(this.replan(question, labels));
    await this.runner.verify(reaching);
    try {
      const rows = await this.runner.run(query);
      this.scans.push(...query.scans);
      return rows;
    } catch (error) {
      // An engine may refuse a question for its own sake, such as for printing a type as text.
      if (isQueryFailure(error) || (error instanceof CoppiceError && error.code === 'unsupported')) return undefined;
      throw error;
    }
  }
}

function labelsOf({ columns }: Query): string[] {
  return columns.map(({ name }) => name);
}
