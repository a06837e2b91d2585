/** The combinations of properties that most functions share. */
import { words } from '../../common/collections.js';
import type { Interval } from '../../types/value.js';
import type { Argument, Behaviour } from '../definition.js';

export type Behaviours = Readonly<Record<string, Behaviour>>;

/** NULL exactly where an argument is. It may fail. */
export const NULL_FOR_NULL: Behaviour = { strict: true, notNull: 'if-all' };

/** NULL exactly where an argument is, and never an error. */
export const TOTAL: Behaviour = { ...NULL_FOR_NULL, infallible: true };

/** NULL where an argument is, and also where there is no answer. Never an error. */
export const PARTIAL: Behaviour = { strict: true, infallible: true };

/** One behaviour for several functions. */
export function each<B extends Behaviour>(names: string, behaviour: B): Readonly<Record<string, B>> {
  return Object.fromEntries([...words(names)].map((name) => [name, behaviour]));
}

export function constantText(arg: Argument | undefined): string | undefined {
  return typeof arg?.constant === 'string' ? arg.constant : undefined;
}

/** Whether the argument is a constant integer of at most this magnitude. */
export function isConstantWithin({ constant }: Argument, limit: bigint): boolean {
  return typeof constant === 'bigint' && -limit <= constant && constant <= limit;
}

export function isConstantInterval(constant: Argument['constant']): constant is Interval {
  return typeof constant === 'object' && constant !== null && 'months' in constant;
}
