/** A plan's description, with what a run measured beside the estimates. */
import type { OperatorDescription } from '../explain/json.js';

export interface Actual {
  /** All the rows that the operator gives, which is what its estimate is of. */
  readonly rows: number;
}

/** After a run, an operator has either `actual` or `unmeasured`. */
export interface AnalyzedOperator extends OperatorDescription {
  readonly actual?: Actual & {
    /** The engine's time in this operator without its inputs, summed over threads. Absent where it has no such step. */
    readonly milliseconds?: number;
  };
  /** Why its rows are not known, for people to read. It follows the words "not measured:". */
  readonly unmeasured?: string;
  /** On the one operator whose estimate is furthest from its rows, if any is off by 2 or more: that factor. */
  readonly worstMisestimate?: { readonly factor: number; readonly direction: 'over' | 'under' };
  /** On one operator: that which took the most time or, where the engine gave no times, has the highest own cost. */
  readonly costliest?: { readonly by: 'time' | 'estimate' };
  readonly inputs: readonly AnalyzedOperator[];
}
