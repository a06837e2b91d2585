import { CoppiceError } from '../common/errors.js';
import { someExpr } from '../expr/traverse.js';
import type { Declaration } from '../functions/declared.js';
import type { Plan } from '../plan/operators.js';
import { anywhere } from '../plan/properties.js';
import { expressionsOf } from '../plan/traverse.js';

type Target = 'duckdb' | 'spark';

/** Why an engine cannot run a function of the user's, if it cannot. Only the embedded DuckDB can call JavaScript. */
export function whyNotRunnable({ name, evaluate, targets }: Declaration, target: Target): string | undefined {
  if (targets?.[target] !== undefined) return undefined;
  if (target === 'spark') return `The function ${name} cannot run on Spark. Give its name there in targets.spark.`;
  return evaluate ? undefined : `The function ${name} is only declared. Give it evaluate, or a name in targets.duckdb.`;
}

export function checkDeclaredCalls(root: Plan, target: Target): void {
  let reason: string | undefined;
  const hasUnrunnableCall = anywhere((plan) =>
    expressionsOf(plan).some((outer) =>
      someExpr(outer, (expr) => {
        if (expr.kind === 'call' && expr.fn.declared) reason ??= whyNotRunnable(expr.fn.declared, target);
        return reason !== undefined;
      }),
    ),
  );
  if (hasUnrunnableCall(root) && reason) throw new CoppiceError('unsupported', reason);
}
