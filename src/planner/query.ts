import { zip } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { withinStack } from '../common/limits.js';
import type { Estimator } from '../cost/estimate/estimator.js';
import { toDuckDbSql } from '../emit/duckdb/index.js';
import { toSparkSql } from '../emit/spark/index.js';
import { type Hint, hintsOf } from '../explain/hints.js';
import { describePlan, type ExplainOptions, type ExplainSetting, type OperatorDescription } from '../explain/json.js';
import { type ColumnLineage, lineageOf } from '../explain/lineage.js';
import { explainPlan } from '../explain/text.js';
import { notNullOf } from '../plan/nullability.js';
import type { Result } from '../plan/operators.js';
import { findAll } from '../plan/traverse.js';
import type { BoundQuery } from './bound.js';
import { describeScan, type ScanDescription } from './scans.js';

export interface ColumnDescription {
  readonly name: string;
  /** As DuckDB prints it, such as `DECIMAL(9,2)`. */
  readonly type: string;
  readonly nullable: boolean;
}

export type { ScanDescription };

/** A planned query. */
export interface Query {
  readonly plan: Result;
  readonly columns: readonly ColumnDescription[];
  readonly scans: readonly ScanDescription[];
  /** Why a filter on a partition key did not prune, where one did not. */
  readonly hints: readonly Hint[];
  /** One complete statement. For DuckDB it names the files that it reads, and for Spark the tables. */
  toSql(target?: 'duckdb' | 'spark'): string;
  /** The plan as an indented tree, one operator a line. */
  explain(options?: ExplainOptions): string;
  /** The plan as a tree of plain objects. */
  explainJson(options?: ExplainOptions): OperatorDescription;
  /** For each column of the result, the table columns that its values come from in the query as written. */
  lineage(): ColumnLineage[];
}

export function describeQuery({ plan, written, labels, env, model }: BoundQuery, estimator: Estimator): Query {
  const setting: ExplainSetting = { timeZone: env.timeZone, estimator, model };
  let scans: ScanDescription[] | undefined;
  return {
    plan,
    columns: zip(labels, plan.columns).map(([name, column]) => ({
      name,
      type: column.type.name,
      nullable: !notNullOf(plan).has(column),
    })),
    // A query that is narrowed at run time is never asked for its first list of files.
    get scans() {
      return (scans ??= findAll(plan, 'Scan').map(describeScan));
    },
    get hints() {
      return hintsOf(plan, setting.timeZone);
    },
    lineage: () => withinStack(() => lineageOf(written, labels)),
    toSql(target: string = 'duckdb') {
      if (target === 'duckdb') return withinStack(() => toDuckDbSql(plan, labels));
      if (target === 'spark') return withinStack(() => toSparkSql(plan, labels, { timeZone: setting.timeZone }));
      throw new CoppiceError('unsupported', `SQL for "${target}" is not supported`);
    },
    explain: (options) => withinStack(() => explainPlan(plan, setting, options)),
    explainJson: (options) => withinStack(() => describePlan(plan, setting, options)),
  };
}
