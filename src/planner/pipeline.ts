/** The planner's stages. They do no I/O, so a session can fetch what it needs between them. */
import { isView, type View } from '../catalog/definitions.js';
import { at } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { withinStack } from '../common/limits.js';
import type { Estimator } from '../cost/estimate/estimator.js';
import { peekAll } from '../expr/placeholder.js';
import type { Settled } from '../pattern/driver.js';
import type { Plan, Result } from '../plan/operators.js';
import { transformPlan } from '../plan/traverse.js';
import { INLINE_CTES, NORMALIZING, PRUNING } from '../rules/pipeline.js';
import { parseStatement, type Statement } from '../syntax/statement.js';
import { bindAsWritten, type BoundQuery, type Options } from './bound.js';
import { type Catalog, definitionsIn } from './catalog.js';
import { hasGuards } from './guard-options.js';
import { checkGuards } from './guards.js';
import { checkOptions } from './options.js';
import { estimatorFor, rewrite, search, transform, userBatches } from './passes.js';
import { describeQuery, type Query } from './query.js';
import { applyRowFilters, parseRowFilters, type RowFilter } from './row-filters.js';
import { withoutViews } from './view-stage.js';

export type { BoundQuery, Options };

export interface Parsed extends Statement {
  readonly rowFilters: readonly RowFilter[];
}

/** All the stages, for a catalog that needs no fetching. */
export function planStatement(statement: Parsed, catalog: Catalog, options: Options): Query {
  const bound = bind(statement, catalog, options);
  const query = optimize(bound);
  guard(query.plan, bound);
  return query;
}

/** `read` is the statement, if a front end has parsed it. */
export const parse = stage((sql: string, options: Options, read?: Statement): Parsed => {
  checkOptions(options);
  const { dialect = 'duckdb' } = options;
  const statement = read ?? parseStatement(sql, dialect);
  const rowFilters = parseRowFilters(options.rowFilters ?? {}, dialect);
  const tableNames = [...statement.tableNames, ...rowFilters.flatMap((filter) => filter.tableNames)];
  return { ...statement, tableNames, rowFilters };
});

/** A superset of the tables that a statement can read. */
export function tablesNamedBy(statement: Pick<Statement, 'tableNames'>, catalog: Catalog): (readonly string[])[] {
  const { indirectTables, macros, relations } = definitionsIn(catalog);
  if (macros.all().length > 0) return [...statement.tableNames, ...indirectTables];
  const names = [...statement.tableNames];
  const opened = new Set<View>();
  // The list grows as it is walked. Which schema a name is in is left to the binder.
  for (const parts of names) {
    const views = relations
      .allNamed(at(parts, -1))
      .filter(isView)
      .filter((view) => !opened.has(view));
    for (const view of views) {
      opened.add(view);
      for (const name of view.tableNames ?? []) names.push(name);
    }
  }
  return names;
}

/** Whether a statement may read columns that it does not name, as `*` does. */
export function mayReadAnyColumn(statement: Statement, catalog: Catalog): boolean {
  const { hasIndirectWildcards } = definitionsIn(catalog);
  return statement.readsAllColumns || (hasIndirectWildcards && mayUseDefinitions(statement, catalog));
}

function mayUseDefinitions({ tableNames }: Pick<Statement, 'tableNames'>, catalog: Catalog): boolean {
  const { relations, macros } = definitionsIn(catalog);
  const namesView = tableNames.map((name) => relations.find(name)).some((relation) => relation && isView(relation));
  return namesView || macros.all().length > 0;
}

/** Resolves names and types, and then applies the user's rewrites and row filters. */
export const bind = stage((parsed: Parsed, catalog: Catalog, options: Options): BoundQuery => {
  const bound = bindAsWritten(parsed, catalog, options);
  const rewritten = options.optimize === false ? bound : rewrite(bound, userBatches(options));
  return applyRowFilters(parsed.rowFilters, rewritten);
});

/** Normalizes the plan by the built-in rules, uses materialized views, prunes, and then searches for its cheapest form. */
export const optimize = stage((bound: BoundQuery): Query => {
  if (bound.options.optimize === false) return describe(rewrite(bound, [INLINE_CTES]));
  const views = (bound.options.views ?? withoutViews)(bound);
  const settled: Settled = new Map();
  const normalized = views.afterNormalizing(rewrite(views.beforeNormalizing(bound), NORMALIZING, settled));
  const { query, estimator } = cheapest(rewrite(normalized, PRUNING, settled));
  return describeQuery(query, estimator, (plan) => views.verdictsOn(plan));
});

/** A transformation may read a table twice. A guard must not refuse a query for that. */
function cheapest(pruned: BoundQuery): { query: BoundQuery; estimator: Estimator } {
  const estimator = estimatorFor(pruned);
  const searched = search(pruned, estimator);
  const transformed = transform(searched, estimator);
  if (transformed === searched || !passesGuards(transformed)) return { query: searched, estimator };
  const afresh = estimatorFor(transformed);
  return { query: search(transformed, afresh), estimator: afresh };
}

export function passesGuards(query: BoundQuery): boolean {
  if (!hasGuards(query.options)) return true;
  try {
    guard(query.options.standIns ? peekingAtScans(query.plan) : query.plan, query);
    return true;
  } catch (error) {
    if (error instanceof CoppiceError && error.code === 'guard') return false;
    throw error;
  }
}

function peekingAtScans(root: Result): Result {
  const peeking = (plan: Plan): Plan =>
    plan.kind === 'Scan' ? { ...plan, prunedBy: plan.prunedBy.map(peekAll) } : plan;
  return { ...root, input: transformPlan(root.input, peeking) };
}

export function guard(planned: Result, { options, env }: BoundQuery): void {
  checkGuards(planned, options, env.definitions, env.timeZone);
}

/** A plan as a query, with no further optimization. `optimized` is the query that it was narrowed from. */
export function describe(bound: BoundQuery, optimized?: Query): Query {
  return describeQuery(bound, estimatorFor(bound), () => optimized?.views ?? []);
}

function stage<Args extends unknown[], T>(run: (...args: Args) => T): (...args: Args) => T {
  return (...args) => withinStack(() => run(...args));
}
