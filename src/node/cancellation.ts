import { CoppiceError } from '../common/errors.js';

export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (!signal?.aborted) return;
  const reason: unknown = signal.reason;
  if (reason instanceof CoppiceError && reason.code === 'cancelled') throw reason;
  throw new CoppiceError('cancelled', 'The query was cancelled', { cause: reason });
}

export function sessionClosed(): CoppiceError {
  return new CoppiceError('cancelled', 'The session is closed');
}
