import type { Plan } from '../../plan/operators.js';
import { ctesReadBy } from '../../plan/properties.js';
import { findAll, operatorsOf } from '../../plan/traverse.js';

/** The operators that meet rows which a row filter hides: those below a barrier, and the shared CTEs that they read. */
export function hiddenOperators(root: Plan): ReadonlySet<Plan> {
  const producers = findAll(root, 'CteProducer');
  const hidden = new Set<Plan>();
  const hide = (plan: Plan): void => {
    if (hidden.has(plan)) return;
    operatorsOf(plan, hidden);
    for (const producer of producers) if (ctesReadBy(plan).has(producer.cte.id)) hide(producer);
  };
  for (const { input } of findAll(root, 'Barrier')) hide(input);
  return hidden;
}
