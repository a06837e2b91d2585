import { logicalSequence } from '../../pattern/patterns.js';
import { isRepeatable } from '../../plan/repeatable.js';
import { inlineCte } from '../../rules/ctes.js';
import { transformation } from './transformation.js';

export const INLINE_SHARED_CTE = 'InlineSharedCte';

/**
 * A shared CTE is computed once, and has to store every row and column that some reference wants. Inlined, it is
 * computed for each reference, which then gets its own filters, columns and join order. Its references must all see the
 * same rows, which a LIMIT or a sum of floats does not promise twice.
 */
export const inlineSharedCte = transformation(
  INLINE_SHARED_CTE,
  logicalSequence().when(({ producer }) => !producer.cte.isFusion && isRepeatable(producer)),
  (root, context) => {
    const inlined = inlineCte.transform(root, { ...context, options: { ...context.options, cteThreshold: Infinity } });
    return inlined ? [context.replan(inlined)] : [];
  },
);
