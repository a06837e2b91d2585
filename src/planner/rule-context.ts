import type { Environment } from '../bind/context.js';
import type { PlannerContext } from '../pattern/rule.js';
import type { Catalog } from './catalog.js';
import type { PlannerOptions, PlanOptions } from './options.js';

/** What the rules of one query may ask of the planner. */
export function ruleContextOf(
  catalog: Catalog,
  { columns, timeZone }: Environment,
  { dialect = 'duckdb', cteThreshold = 1 }: PlannerOptions & PlanOptions,
): PlannerContext {
  return { catalog, columns, options: { dialect, cteThreshold, timeZone } };
}
