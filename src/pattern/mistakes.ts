/** Errors that are the fault of a rule, and not of the query. */
import { CoppiceError } from '../common/errors.js';

/** Wrong input to a builder, or SQL of a rule's own that does not bind. It has no position, which would be the query's. */
export class RuleMistake extends CoppiceError {}

/**
 * Puts the rule's name on what it threw, which stays the same object. Only a slip in the code has its message changed:
 * a program may show an error of its own, such as a refusal, to its users.
 */
export function blameRule(rule: string, error: unknown): unknown {
  if (!(error instanceof Error) || 'rule' in error) return error;
  const isSlip = error instanceof RuleMistake || error instanceof TypeError || error instanceof ReferenceError;
  // These leave a frozen error as it is.
  if (isSlip) Reflect.set(error, 'message', `The rule ${rule} failed: ${error.message}`);
  if (isSlip || !(error instanceof CoppiceError)) Reflect.set(error, 'rule', rule);
  return error;
}

/** The place of a builder's call, for the binder, which expects one in a text. */
export const NO_TEXT = { source: '', offset: 0 };

/** Fails for wrong input from a rule. */
export function refuse(message: string): never {
  throw new RuleMistake('bind', message);
}

/** What a rule's code returned, unless it is a promise, whose rejection must not end the process. */
export function synchronous<T>(result: T): T {
  if (!(result instanceof Promise)) return result;
  result.catch(() => undefined);
  return refuse('It returned a promise, but actions are synchronous. Pass what it needs as the context.');
}

/** Fails unless a value is one of the choices. */
export function checkChoice(option: string, value: unknown, choices: readonly string[]): void {
  if (!choices.some((choice) => choice === value))
    refuse(`There is no ${option} "${String(value)}". Choose from ${choices.join(', ')}.`);
}

/** Makes a public builder of a function that trusts its input. Callers without types may pass anything. */
export function builder<Args extends unknown[], Built>(build: (...args: Args) => Built): (...args: Args) => Built {
  return (...args) => {
    try {
      return build(...args);
    } catch (cause) {
      if (!(cause instanceof Error) || cause instanceof RuleMistake) throw cause;
      const [reason] = cause.message.split('\n\nLINE ');
      throw new RuleMistake('bind', `A builder got wrong input: ${reason ?? ''}`, { cause });
    }
  };
}
