import type { SecureContext } from 'node:tls';
import type { Dialect } from '../../syntax/ast.js';
import type { Accounts } from '../auth/accounts.js';
import type { Backend } from '../backend.js';
import type { ServerLimits } from './limits.js';
import type { Log } from './log.js';
import type { TimeZones } from './settings/time-zones.js';

/** What all connections of a listener share. */
export interface Service {
  readonly backend: Backend;
  readonly accounts: Accounts;
  readonly dialect: Dialect;
  readonly limits: ServerLimits;
  readonly maxResultBytes: number;
  readonly timeZones: TimeZones;
  /** The certificate is in DER. */
  readonly tls: { readonly context: SecureContext; readonly certificate: Buffer } | undefined;
  readonly log: Log;
}
