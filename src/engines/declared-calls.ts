/** What a plan's calls of the user's own functions ask of an engine. */
import { CoppiceError } from '../common/errors.js';
import type { Expr } from '../expr/expr.js';
import { operandsOf } from '../expr/traverse.js';
import type { Declaration } from '../functions/declared.js';
import type { Plan } from '../plan/operators.js';
import { expressionsOf, operatorsOf } from '../plan/traverse.js';

type Target = 'duckdb' | 'spark';

/** Why an engine cannot run a function, if it cannot. Only the embedded DuckDB can call JavaScript. */
export function whyNotRunnable({ name, evaluate, targets }: Declaration, target: Target): string | undefined {
  if (targets?.[target] !== undefined) return undefined;
  if (target === 'spark') return `The function ${name} cannot run on Spark. Give its name there in targets.spark.`;
  return evaluate ? undefined : `The function ${name} is only declared. Give it evaluate, or a name in targets.duckdb.`;
}

export function checkDeclaredCalls(plan: Plan, target: Target): void {
  for (const declared of calledIn(plan)) {
    const reason = whyNotRunnable(declared, target);
    if (reason !== undefined) throw new CoppiceError('unsupported', reason);
  }
}

/** Whether DuckDB's threads will call back into this one. */
export function callsJavaScript(plan: Plan): boolean {
  return calledIn(plan).some(({ targets }) => targets?.duckdb === undefined);
}

function calledIn(root: Plan): Declaration[] {
  const called = new Set<Declaration>();
  const visit = (expr: Expr): void => {
    if (expr.kind === 'call' && expr.fn.declared) called.add(expr.fn.declared);
    operandsOf(expr).forEach(visit);
  };
  for (const plan of operatorsOf(root)) expressionsOf(plan).forEach(visit);
  return [...called];
}
