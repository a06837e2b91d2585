import type { Environment } from '../bind/context.js';
import { bindQuery } from '../bind/query.js';
import { Budget } from '../common/limits.js';
import { type CostModel, defaultCostModel } from '../cost/model.js';
import { ColumnFactory } from '../expr/expr.js';
import type { PlannerContext, Rule } from '../pattern/rule.js';
import type { Result } from '../plan/operators.js';
import type { Statement } from '../syntax/ast.js';
import { type Catalog, definitionsIn } from './catalog.js';
import { allRules, type PlannerOptions, type PlanOptions } from './options.js';

/** The planner's options with those of one query. */
export type Options = PlannerOptions & PlanOptions;

/** A query between two stages: its plan so far, and what the later ones need. */
export interface BoundQuery {
  readonly plan: Result;
  /** The plan before any rule or row filter. */
  readonly written: Result;
  readonly labels: readonly string[];
  readonly options: Options;
  readonly env: Environment;
  readonly context: PlannerContext;
  readonly model: CostModel;
  /** The user's `explore` and `implement` rules, as far as row filters allow them. */
  readonly searchRules: readonly Rule[];
}

export function bindAsWritten({ query }: Statement, catalog: Catalog, options: Options): BoundQuery {
  const { dialect = 'duckdb', cteThreshold = 1, timeZone = 'UTC', params = [] } = options;
  const [definitions, columns, now] = [definitionsIn(catalog), new ColumnFactory(), BigInt(Date.now()) * 1000n];
  const env = { definitions, columns, timeZone, now, params, expanding: [], budget: new Budget() };
  const { plan: input, fields } = bindQuery(query, env);
  const written: Result = { kind: 'Result', columns: fields.map((field) => field.column), input };
  return {
    plan: written,
    written,
    labels: fields.map((field) => field.name),
    options,
    env,
    context: { catalog, columns, options: { dialect, cteThreshold, timeZone } },
    model: options.costModel ?? defaultCostModel,
    searchRules: allRules(options.rules).filter((rule) => rule.promise !== 'rewrite'),
  };
}
