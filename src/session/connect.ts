import { LocalSession } from './local-session.js';
import type { SessionOptions } from './options.js';
import type { Session } from './session.js';

/** Opens a session. No file is read until a query names its table. */
export function connect<Context = unknown>(options: SessionOptions<Context> = {}): Promise<Session<Context>> {
  return new Promise((resolve) => {
    resolve(new LocalSession(options));
  });
}
