import type { Located } from '../common/errors.js';
import type { Plan, Sample } from '../plan/operators.js';
import { outerColumnsOf } from '../plan/properties.js';
import type { Sampling } from '../syntax/ast.js';
import { unsupported } from './context.js';

export function sample(sampling: Sampling, input: Plan, at: Located): Sample {
  if (outerColumnsOf(input).size > 0) unsupported(at, 'A sample of rows that depend on an outer query');
  return { kind: 'Sample', ...sampling, input };
}
