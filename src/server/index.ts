export { CoppiceError } from '../common/errors.js';
export type { User } from './auth/accounts.js';
export { createVerifier } from './auth/verifier.js';
export type { LimitOptions, ServerLimits } from './protocol/limits.js';
export type { FaultLogEntry, LogEntry, QueryLogEntry, RefusalLogEntry } from './protocol/log.js';
export { serve, type Server, type ServerOptions } from './serve.js';
