import type { Operand } from '../types/coercion.js';
import type { Range } from '../types/domain.js';
import type { SqlType } from '../types/type.js';
import type { Outcome, Scalar, Value } from '../types/value.js';
import type { ValueSet } from '../types/value-set.js';
import type { Declaration } from './declared.js';

/** What is known of an argument while planning. */
export interface Argument extends Operand {
  /** The value of a constant argument, or the values of a constant list. */
  readonly constant?: Value | readonly Value[];
  /** Bounds on its values, where they are tighter than its type's. */
  readonly range?: Range;
  /** The `a` of `struct_pack(a := 1)`. */
  readonly name?: string;
}

/** The overload that a call resolved to, and the session's time zone. */
export interface CallSite {
  readonly argTypes: readonly SqlType[];
  readonly type: SqlType;
  readonly timeZone: string;
}

/** What the planner may assume of a function. Whatever is left out is unknown, which is always safe. */
export interface Behaviour {
  /** Tells the calls for which none of the rest holds. */
  readonly isException?: (args: readonly Argument[]) => boolean;
  /** A NULL argument makes the result NULL. */
  readonly strict?: boolean;
  /** The result is not NULL where no argument is, where some argument is not, or ever. */
  readonly notNull?: 'if-all' | 'if-any' | 'always';
  /** No argument makes it raise an error. */
  readonly infallible?: boolean | ((args: readonly Argument[], type: SqlType) => boolean);
  /** DuckDB's result. A strict function is never given NULL. */
  readonly evaluate?: (args: readonly Value[], site: CallSite) => Outcome;
  /**
   * A superset of a strict function's results while each argument moves in its range. No range holds NaN or an
   * infinity. A number that overflows its type keeps its true value, as DuckDB may rewrite the overflow away.
   */
  readonly image?: (args: readonly Range[], site: CallSite) => ValueSet | undefined;
  /** The image of a function that is not strict, which therefore sees whole sets. */
  readonly imageOfSets?: (args: readonly ValueSet[]) => ValueSet;
  /** Neighbouring arguments have unrelated results, so that bisecting a range of them leads nowhere. */
  readonly isHash?: boolean;
  /** For a strict test of the first argument: the values that can pass, given the other arguments. */
  readonly passing?: (constants: readonly Scalar[]) => Passing | undefined;
  /** For an overload that gives an interval: that interval's length in microseconds, which is what comparisons see. */
  readonly intervalLength?: Behaviour;
  /** The result is a row or a list of the arguments. */
  readonly packs?: 'row' | 'list';
  /** Given a list and a value, it tells whether the value is an element. NULL elements match nothing. */
  readonly searchesList?: boolean;
}

export interface Passing {
  readonly values: ValueSet;
  /** Whether all these values pass, and not only some. */
  readonly exact: boolean;
}

export interface AggregateBehaviour {
  /** The order of the input rows does not change the result. */
  readonly ignoresOrder?: boolean;
  readonly ignoresDuplicates?: boolean;
  /** The result for no rows is 0, where most aggregates give NULL. */
  readonly zeroWhenEmpty?: boolean;
}

export interface SqlFunction extends Behaviour, AggregateBehaviour {
  /** DuckDB's name for it. Aliases resolve to one function. */
  readonly name: string;
  readonly kind: 'scalar' | 'aggregate' | 'window';
  /** A `stable` function has one value in each query. A `volatile` one has a value for each call. */
  readonly volatility: 'immutable' | 'stable' | 'volatile';
  /** Present for a function of the user's own. */
  readonly declared?: Declaration;
}
