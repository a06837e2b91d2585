/** The planner's stages. They do no I/O, so a session can fetch what it needs between them. */
import { bindQuery } from '../bind/query.js';
import { type Definitions, isView } from '../catalog/definitions.js';
import { bug } from '../common/errors.js';
import { Budget, withinStack } from '../common/limits.js';
import { Estimator } from '../cost/estimate/estimator.js';
import { defaultCostModel } from '../cost/model.js';
import { chooseByCost } from '../cost/optimizer.js';
import { ColumnFactory } from '../expr/expr.js';
import { type Batch, checkStep, Driver, type DriverOptions, type Step } from '../pattern/driver.js';
import type { PlannerContext } from '../pattern/rule.js';
import type { Plan, Result } from '../plan/operators.js';
import { BATCHES, INLINE_CTES } from '../rules/pipeline.js';
import type { Statement } from '../syntax/ast.js';
import { parseStatement } from '../syntax/query.js';
import { type Catalog, definitionsIn } from './catalog.js';
import { checkGuards } from './guards.js';
import { allRules, checkOptions, type PlannerOptions, type PlanOptions } from './options.js';
import { describeQuery, type Query } from './query.js';
import { applyRowFilters, parseRowFilters, type RowFilter } from './row-filters.js';

/** The planner's options with those of one query. */
export type Options = PlannerOptions & PlanOptions;

export interface Parsed extends Statement {
  readonly rowFilters: readonly RowFilter[];
}

export interface BoundQuery {
  readonly plan: Result;
  /** The plan before any rule or row filter. */
  readonly written: Result;
  readonly labels: readonly string[];
  readonly context: PlannerContext;
  readonly options: Options;
  readonly definitions: Definitions;
}

/** All the stages, for a catalog that needs no fetching. */
export function planQuery(sql: string, catalog: Catalog, options: Options): Query {
  const bound = bind(parse(sql, options), catalog, options);
  const query = optimize(bound);
  guard(query.plan, bound);
  return query;
}

export const parse = stage((sql: string, options: Options): Parsed => {
  checkOptions(options);
  const { dialect = 'duckdb' } = options;
  const statement = parseStatement(sql, dialect);
  const rowFilters = parseRowFilters(options.rowFilters ?? {}, dialect);
  const tableNames = [...statement.tableNames, ...rowFilters.flatMap((filter) => filter.tableNames)];
  return { ...statement, tableNames, rowFilters };
});

/** A superset of the tables that a statement can read. */
export function tablesNamedBy({ tableNames }: Pick<Statement, 'tableNames'>, catalog: Catalog): (readonly string[])[] {
  const { relations, macros, indirectTables } = definitionsIn(catalog);
  const namesView = tableNames.map((name) => relations.find(name)).some((relation) => relation && isView(relation));
  return [...tableNames, ...(namesView || macros.all().length > 0 ? indirectTables : [])];
}

/** Resolves names and types, and then applies the user's rewrites and row filters. */
export const bind = stage(({ query, rowFilters }: Parsed, catalog: Catalog, options: Options): BoundQuery => {
  const { dialect = 'duckdb', cteThreshold = 1, timeZone = 'UTC', params = [], filterParams = params } = options;
  const [definitions, columns, now] = [definitionsIn(catalog), new ColumnFactory(), BigInt(Date.now()) * 1000n];
  const env = { definitions, columns, timeZone, now, params, expanding: [], budget: new Budget() };
  const { plan: input, fields } = bindQuery(query, env);
  const written: Result = { kind: 'Result', columns: fields.map((field) => field.column), input };
  const context = { catalog, columns, options: { dialect, cteThreshold, timeZone } };
  const rewritten = options.optimize === false ? written : rewrite(written, userBatches(options), { context, options });
  return {
    plan: applyRowFilters(rowFilters, { bound: written, rewritten }, { ...env, params: filterParams }),
    written,
    labels: fields.map((field) => field.name),
    context,
    options,
    definitions,
  };
});

/** Normalizes the plan by the built-in rules, and then searches for its cheapest form. */
export const optimize = stage((bound: BoundQuery): Query => {
  const { context, options } = bound;
  if (options.optimize === false) return describe({ ...bound, plan: rewrite(bound.plan, [INLINE_CTES], bound) });
  const normalized = rewrite(bound.plan, BATCHES, bound);
  const estimator = estimatorFor(normalized, bound.definitions);
  const userRules = allRules(options.rules).filter((rule) => rule.promise !== 'rewrite');
  const model = options.costModel ?? defaultCostModel;
  const plan = chooseByCost(normalized, { ...driverOptions(options), context, estimator, model, userRules });
  return describe({ ...bound, plan: asResult(plan) }, estimator);
});

export function guard(planned: Result, { context, options, definitions }: BoundQuery): void {
  checkGuards(planned, options, definitions, context.options.timeZone);
}

/** A plan as a query, with no further optimization. */
export function describe(
  { plan, written, labels, context, options, definitions }: BoundQuery,
  estimator = estimatorFor(plan, definitions),
): Query {
  return describeQuery(plan, written, labels, {
    timeZone: context.options.timeZone,
    estimator,
    model: options.costModel ?? defaultCostModel,
  });
}

function stage<Args extends unknown[], T>(run: (...args: Args) => T): (...args: Args) => T {
  return (...args) => withinStack(() => run(...args));
}

function estimatorFor(plan: Plan, { statistics }: Definitions): Estimator {
  return new Estimator(plan, (table) => statistics.get(table)?.statistics);
}

function userBatches({ rules = [] }: PlannerOptions): Batch[] {
  const loose = rules.filter((entry) => 'pattern' in entry);
  const batches = rules.filter((entry) => 'rules' in entry);
  return loose.length === 0
    ? batches
    : [{ name: 'User rules', rules: loose, order: 'bottom-up', repeat: 'fixed-point' }, ...batches];
}

function rewrite(
  root: Result,
  batches: readonly Batch[],
  { context, options }: Pick<BoundQuery, 'context' | 'options'>,
): Result {
  const driver = new Driver(context, driverOptions(options));
  return asResult(batches.reduce<Plan>((plan, batch) => driver.run(plan, batch), root));
}

/** A user's rule is always checked, as a broken plan would otherwise fail far from its cause. */
function driverOptions({ rules, disabledRules, checkInvariants, onStep }: PlannerOptions): DriverOptions {
  const own = new Set(allRules(rules).map((rule) => rule.name));
  const check = (step: Step): void => {
    if (own.has(step.rule) || checkInvariants) checkStep(step, !own.has(step.rule));
    onStep?.(step);
  };
  return { disabledRules: new Set(disabledRules), onStep: own.size > 0 || checkInvariants ? check : onStep };
}

function asResult(plan: Plan): Result {
  return plan.kind === 'Result' ? plan : bug('a rule removed the Result at the root');
}
