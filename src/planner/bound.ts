import type { Environment } from '../bind/context.js';
import { bindQuery } from '../bind/query.js';
import { Budget } from '../common/limits.js';
import { defaultCostModel } from '../cost/default-model.js';
import type { CostModel } from '../cost/model.js';
import { ColumnFactory } from '../expr/expr.js';
import type { PlannerContext, Rule } from '../pattern/rule.js';
import type { Result } from '../plan/operators.js';
import type { Statement } from '../syntax/statement.js';
import { type Catalog, definitionsIn } from './catalog.js';
import { allRules, type PlannerOptions, type PlanOptions } from './options.js';
import { withoutUnknownColumns } from './unknown-columns.js';

/** The planner's options with those of one query. */
export interface Options extends PlannerOptions, PlanOptions {
  /** The query's start in microseconds, which stays the same when it is planned again. */
  readonly now?: bigint;
  /** Hears of the plan just before and after views took the place of some of its scans. */
  readonly onViewsUsed?: (before: Result, after: Result) => void;
}

/** A query between two stages: its plan so far, and what the later ones need. */
export interface BoundQuery {
  readonly plan: Result;
  /** The plan before any rule or row filter. */
  readonly written: Result;
  readonly labels: readonly string[];
  /** Whether a name would mean something else if a lazy lake had further columns. */
  readonly hasUncertainNames: boolean;
  readonly readsClock: boolean;
  readonly options: Options;
  readonly catalog: Catalog;
  readonly env: Environment;
  readonly context: PlannerContext;
  readonly model: CostModel;
  /** The user's `explore` and `implement` rules, as far as row filters allow them. */
  readonly searchRules: readonly Rule[];
}

export function currentInstant(): bigint {
  return BigInt(Date.now()) * 1000n;
}

export function bindAsWritten({ query }: Statement, catalog: Catalog, options: Options): BoundQuery {
  const { dialect = 'duckdb', cteThreshold = 1, timeZone = 'UTC', params = [], now = currentInstant() } = options;
  const [definitions, columns] = [definitionsIn(catalog), new ColumnFactory()];
  const env = { definitions, columns, timeZone, now, params, expanding: [], budget: new Budget() };
  let [hasUncertainNames, readsClock] = [false, false];
  const onClock = (): void => {
    readsClock = true;
  };
  const onUncertainName = (): void => {
    hasUncertainNames = true;
  };
  const { plan: input, fields } = bindQuery(query, { ...env, onUncertainName, onClock });
  const written = withoutUnknownColumns({ kind: 'Result', columns: fields.map((field) => field.column), input });
  return {
    plan: written,
    written,
    labels: fields.map((field) => field.name),
    hasUncertainNames,
    readsClock,
    options,
    catalog,
    env,
    context: { catalog, columns, options: { dialect, cteThreshold, timeZone } },
    model: options.costModel ?? defaultCostModel,
    searchRules: allRules(options.rules).filter((rule) => rule.promise !== 'rewrite'),
  };
}
