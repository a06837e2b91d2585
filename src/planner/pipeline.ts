/** The planner's stages. They do no I/O, so a session can fetch what it needs between them. */
import { isView } from '../catalog/definitions.js';
import { withinStack } from '../common/limits.js';
import type { Result } from '../plan/operators.js';
import { BATCHES, INLINE_CTES } from '../rules/pipeline.js';
import type { Statement } from '../syntax/ast.js';
import { parseStatement } from '../syntax/query.js';
import { bindAsWritten, type BoundQuery, type Options } from './bound.js';
import { type Catalog, definitionsIn } from './catalog.js';
import { checkGuards } from './guards.js';
import { checkOptions } from './options.js';
import { estimatorFor, rewrite, search, userBatches } from './passes.js';
import { describeQuery, type Query } from './query.js';
import { applyRowFilters, parseRowFilters, type RowFilter } from './row-filters.js';

export type { BoundQuery, Options };

interface Parsed extends Statement {
  readonly rowFilters: readonly RowFilter[];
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
export const bind = stage((parsed: Parsed, catalog: Catalog, options: Options): BoundQuery => {
  const bound = bindAsWritten(parsed, catalog, options);
  const rewritten = options.optimize === false ? bound : rewrite(bound, userBatches(options));
  return applyRowFilters(parsed.rowFilters, rewritten);
});

/** Normalizes the plan by the built-in rules, and then searches for its cheapest form. */
export const optimize = stage((bound: BoundQuery): Query => {
  if (bound.options.optimize === false) return describe(rewrite(bound, [INLINE_CTES]));
  const normalized = rewrite(bound, BATCHES);
  const estimator = estimatorFor(normalized);
  return describeQuery(search(normalized, estimator), estimator);
});

export function guard(planned: Result, { options, env }: BoundQuery): void {
  checkGuards(planned, options, env.definitions, env.timeZone);
}

/** A plan as a query, with no further optimization. */
export function describe(bound: BoundQuery): Query {
  return describeQuery(bound, estimatorFor(bound));
}

function stage<Args extends unknown[], T>(run: (...args: Args) => T): (...args: Args) => T {
  return (...args) => withinStack(() => run(...args));
}
