/** Puts each table's row filter on every scan of it. */
import type { Environment } from '../bind/context.js';
import { bindRowFilter } from '../bind/row-filter.js';
import { qualifiedName } from '../catalog/definitions.js';
import { groupBy } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import type { Plan, Result } from '../plan/operators.js';
import { findAll, transformPlan } from '../plan/traverse.js';
import type { Dialect, Expr } from '../syntax/ast.js';
import { Cursor } from '../syntax/cursor.js';
import { parseExpr } from '../syntax/expression.js';

export interface RowFilter {
  readonly table: string;
  readonly condition: Expr;
  /** What its subqueries read. */
  readonly tableNames: readonly (readonly string[])[];
}

export function parseRowFilters(filters: Readonly<Record<string, string>>, dialect: Dialect): RowFilter[] {
  return Object.entries(filters).map(([table, sql]) => {
    const cursor = new Cursor(sql, dialect);
    const condition = parseExpr(cursor);
    if (!cursor.atEnd()) cursor.expected('the end of the row filter');
    return { table, condition, tableNames: cursor.tableNames };
  });
}

/**
 * `rewritten` is `bound` after the user's rules. Filtering only now means that no rule can drop a filter, and that
 * a scan which a rule brings in has one too.
 */
export function applyRowFilters(
  filters: readonly RowFilter[],
  { bound, rewritten }: { readonly bound: Result; readonly rewritten: Result },
  env: Environment,
): Result {
  if (filters.length === 0) return rewritten;
  const byTable = groupBy(filters, ({ table }) => qualifiedName(env.definitions.tableFor('rowFilters', table)));
  checkNoDetour(tablesIn(bound), tablesIn(rewritten), (name) => byTable.has(name));

  // Values by position are the query's own, and its author may have chosen them.
  const params = Array.isArray(env.params) ? {} : env.params;
  const input = transformPlan(rewritten.input, (plan) => {
    const conditions = plan.kind === 'Scan' ? byTable.get(qualifiedName(plan.table)) : undefined;
    if (plan.kind !== 'Scan' || !conditions) return plan;
    const operands = conditions.map(({ condition }) => condition);
    return bindRowFilter(operands, plan, { ...env, params });
  });
  return { ...rewritten, input };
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
