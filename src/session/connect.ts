import { LocalSession } from './local-session.js';
import type { SessionOptions } from './options.js';
import type { Session } from './session.js';

/** Opens a session. No file is read until a query names its table. */
export async function connect<Context = unknown>(options: SessionOptions<Context> = {}): Promise<Session<Context>> {
  if (!options.isolate) return new LocalSession(options);
  const { IsolatedSession } = await import('./isolation/isolated-session.js');
  return IsolatedSession.open(options);
}
