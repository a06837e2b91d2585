/**
 * A row filter is written for the zone that its session began in. `date(ts) = '2023-04-02'` holds for other rows in
 * Tokyo, and DuckDB runs a whole query in one zone. So a session with such a filter cannot leave its own.
 */
import type { Parameter, Parameters } from '../bind/literal.js';
import { CoppiceError } from '../common/errors.js';
import { foldCase, quoteQualified } from '../common/names.js';
import { columnsOfAll } from '../expr/properties.js';
import { someExpr } from '../expr/traverse.js';
import type { Plan, Scan } from '../plan/operators.js';
import { expressionsOf, findAll, operatorsOf } from '../plan/traverse.js';
import { definitionsIn } from '../planner/catalog.js';
import { bind, type Options, parse } from '../planner/pipeline.js';
import { applyRowFilters } from '../planner/row-filters.js';
import type { SqlType } from '../types/type.js';
import { type BuildSetting, withCurrentTables } from './current-tables.js';

export async function checkFiltersIgnoreZone(options: Options, setting: BuildSetting): Promise<void> {
  const { dialect, rowFilters = {}, params, filterParams } = options;
  checkNoInstantIn(options);
  for (const [name, condition] of Object.entries(rowFilters)) {
    const filter = parse('SELECT 1', { dialect, rowFilters: { [name]: condition } });
    const named = [[name], name.split('.'), ...filter.tableNames];
    const plan = await withCurrentTables(named, setting, ({ catalog }) => {
      const table = definitionsIn(catalog).tableFor('rowFilters', name);
      const scan = parse(`SELECT 1 FROM ${quoteQualified(table.schema, table.name)}`, {});
      const bound = bind(scan, catalog, { timeZone: setting.timeZone, params, filterParams });
      return Promise.resolve(applyRowFilters(filter.rowFilters, bound).plan);
    });
    if (dependsOnZone(plan)) throw refusal(`the row filter of "${name}" depends on it`);
  }
}

/** Each query brings its own values, and a `Date` that meets a DATE or a TIMESTAMP is converted in the query's zone. */
export function checkNoInstantIn({ rowFilters = {}, params, filterParams = params }: Options): void {
  const conditions = foldCase(Object.values(rowFilters).join());
  for (const [name, value] of Object.entries<Parameter>(filterParams ?? NO_PARAMETERS))
    if (conditions.includes(`$${foldCase(name)}`) && holdsDate(value))
      throw refusal(`the row filters' parameter $${name} is a Date, whose day and hour depend on it`);
}

const NO_PARAMETERS: Parameters = {};

function holdsDate(value: Parameter, seen = new Set<Parameter>()): boolean {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array || seen.has(value)) return false;
  seen.add(value);
  return value instanceof Date || Object.values<Parameter>(value).some((member) => holdsDate(member, seen));
}

/** Only a value with a time zone can, and the clock is one. So can a column that is converted from one as it is read. */
function dependsOnZone(plan: Plan): boolean {
  const exprs = [...operatorsOf(plan)].flatMap((operator) => expressionsOf(operator));
  const read = columnsOfAll(exprs);
  const storesZoned = ({ table, columns }: Scan): boolean => {
    const ids = columns.filter(({ column }) => read.has(column)).map(({ source }) => foldCase(source.name));
    return (table.lake?.files ?? []).some(({ stored }) => ids.some((id) => isZoned(stored.get(id)?.type)));
  };
  return exprs.some((expr) => someExpr(expr, ({ type }) => isZoned(type))) || findAll(plan, 'Scan').some(storesZoned);
}

function isZoned(type: SqlType | undefined): boolean {
  return type !== undefined && /WITH TIME ZONE|TIME(STAMP)?TZ|VARIANT/.test(type.name);
}

function refusal(reason: string): CoppiceError {
  return new CoppiceError('guard', `The time zone cannot be changed, as ${reason}`);
}
