import type { Access } from '../client.js';
import type { Verifier } from './scram.js';

/** Who may log in. */
export interface Accounts {
  /** A name that is unknown has an account too, which no password opens, so that a client cannot tell. */
  find(user: string): Account;
}

export interface Account {
  /** Absent where the server asks for no password. */
  readonly verifier?: Verifier | undefined;
  readonly access: Access;
}
