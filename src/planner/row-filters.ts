/** Puts each table's row filter on every scan of it. */
import { isList, type Parameters } from '../bind/literal.js';
import { bindRowFilter } from '../bind/row-filter.js';
import { qualifiedName } from '../catalog/definitions.js';
import { groupBy } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import type { Rule } from '../pattern/rule.js';
import type { Plan } from '../plan/operators.js';
import { findAll, transformPlan } from '../plan/traverse.js';
import type { Dialect, Expr } from '../syntax/ast.js';
import { parseWholeExpr } from '../syntax/expression.js';
import type { BoundQuery, Options } from './bound.js';

export interface RowFilter {
  readonly table: string;
  readonly condition: Expr;
  /** What its subqueries read. */
  readonly tableNames: readonly (readonly string[])[];
}

export function parseRowFilters(filters: Readonly<Record<string, string>>, dialect: Dialect): RowFilter[] {
  return Object.entries(filters).map(([table, sql]) => {
    const { expr: condition, tableNames } = parseWholeExpr(sql, dialect, 'row filter');
    return { table, condition, tableNames };
  });
}

/**
 * Takes the query after the user's rewrites. Filtering only now means that none of them can drop a filter, and that
 * a scan which one brings in has a filter too.
 */
export function applyRowFilters(filters: readonly RowFilter[], query: BoundQuery): BoundQuery {
  if (filters.length === 0) return query;
  const { plan: root, written, env, options } = query;
  const byTable = groupBy(filters, ({ table }) => qualifiedName(env.definitions.tableFor('rowFilters', table)));
  const isFiltered = (table: string): boolean => byTable.has(table);
  checkNoDetour(tablesIn(written), tablesIn(root), isFiltered);

  const params = rowFilterParams(options);
  const standIns = env.standIns?.inRowFilter;
  const input = transformPlan(root.input, (plan) => {
    const conditions = plan.kind === 'Scan' ? byTable.get(qualifiedName(plan.table)) : undefined;
    if (plan.kind !== 'Scan' || !conditions) return plan;
    const operands = conditions.map(({ condition }) => condition);
    return bindRowFilter(operands, plan, { ...env, params, standIns });
  });
  return { ...query, plan: { ...root, input }, searchRules: confineSearchRules(query, isFiltered) };
}

/** Values by position are the query's own, and its author may have chosen them. */
export function rowFilterParams({ params = {}, filterParams = params }: Options): Parameters {
  return isList(filterParams) ? {} : filterParams;
}

/** The search comes after the filters, so a user's rule takes no part where there is one, and brings in no table that has one. */
function confineSearchRules({ plan, searchRules }: BoundQuery, isFiltered: (table: string) => boolean): Rule[] {
  const readsFiltered = (part: Plan): boolean => [...tablesIn(part)].some(isFiltered);
  if (searchRules.length === 0 || readsFiltered(plan)) return [];
  return searchRules.map((rule) => ({
    ...rule,
    transform(before, context) {
      const after = rule.transform(before, context);
      return after && readsFiltered(after) ? undefined : after;
    },
  }));
}

function tablesIn(plan: Plan): Set<string> {
  return new Set(findAll(plan, 'Scan').map(({ table }) => qualifiedName(table)));
}

/** A rule that reads a copy or a rollup in place of a filtered table would show the hidden rows. */
function checkNoDetour(before: Set<string>, after: Set<string>, isFiltered: (table: string) => boolean): void {
  const filtered = [...before].find(isFiltered);
  const added = [...after].find((table) => !before.has(table) && !isFiltered(table));
  if (filtered === undefined || added === undefined) return;
  throw new CoppiceError(
    'guard',
    `A rule brought "${added}" into a query on "${filtered}", which has a row filter. Give "${added}" one too, if only "true".`,
  );
}
