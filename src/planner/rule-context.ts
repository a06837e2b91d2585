import type { Context, Environment } from '../bind/context.js';
import type { Parameters } from '../bind/literal.js';
import { bindOverPlan, joinParsedSubqueries, type ParsedAggregate } from '../bind/parsed-expression.js';
import { VersionNotLoaded } from '../bind/time-travel.js';
import { CoppiceError } from '../common/errors.js';
import { Budget, checkText } from '../common/limits.js';
import { RuleMistake } from '../pattern/mistakes.js';
import type { PlannerContext } from '../pattern/rule.js';
import type { Plan } from '../plan/operators.js';
import { parseWholeExpr } from '../syntax/expression.js';
import type { Catalog } from './catalog.js';
import type { PlannerOptions, PlanOptions } from './options.js';
import { tablesNamedBy } from './pipeline.js';

/** What the rules of one query may ask of the planner. */
export function ruleContextOf(
  catalog: Catalog,
  env: Environment,
  { dialect = 'duckdb', cteThreshold = 1, context }: PlannerOptions & PlanOptions,
): PlannerContext {
  // Most queries parse none, and then no rule's result needs to be searched for them.
  let hasSubqueries = false;
  const parse = (allows: Context['allows'], text: string, input: Plan, params: Parameters = []): ParsedAggregate => {
    try {
      checkText(text, 'queryLength');
      const { expr, tableNames } = parseWholeExpr(text, dialect);
      env.definitions.requireLoaded?.(tablesNamedBy({ tableNames }, catalog), 'for a scan');
      // A prepared query's stand-ins would answer for the text's parameters.
      const bound = bindOverPlan(expr, input, { ...env, params, standIns: undefined, budget: new Budget() }, allows);
      hasSubqueries ||= bound.hasSubqueries;
      return { aggregates: bound.aggregates, expr: bound.expr };
    } catch (error) {
      throw asMistake(error);
    }
  };
  return {
    catalog,
    columns: env.columns,
    options: { dialect, cteThreshold, timeZone: env.timeZone },
    context,
    parseExpression: (...args) => parse(['subquery'], ...args).expr,
    parseAggregate: (...args) => parse(['subquery', 'aggregate'], ...args),
    joinSubqueries: (plan) => (hasSubqueries ? joinParsedSubqueries(plan, env.columns) : plan),
  };
}

/** It is never `unsupported`, on which a session with `fallback` would run the query without the rule. */
function asMistake(error: unknown): unknown {
  // A session catches `VersionNotLoaded`, loads the version, and plans again.
  if (!(error instanceof CoppiceError) || error instanceof VersionNotLoaded) return error;
  return new RuleMistake(error.code === 'unsupported' ? 'bind' : error.code, error.message, { cause: error });
}
