/** How a layer above the session, such as the server, has one statement read in its own way. */
import type { BinderExtension } from '../bind/context.js';
import type { Definitions } from '../catalog/definitions.js';
import type { Result } from '../plan/operators.js';
import type { Catalog } from '../planner/catalog.js';
import type { Signature } from '../planner/prepared/signature.js';
import type { Query } from '../planner/query.js';
import type { TableNames } from '../sources/source.js';
import type { Statement } from '../syntax/statement.js';
import type { SqlType } from '../types/type.js';
import type { QueryOptions } from './options.js';
import type { CallOptions, Cursor } from './session.js';
import type { Tables } from './tables.js';

export interface FrontEnd {
  /** The statement runs in this zone, whatever that of the session. */
  readonly timeZone: string;
  readonly extension: BinderExtension;
  /** They stand in the place of the session's `information_schema`. */
  readonly systemTables: SystemTables;
  /** Hears the types of the result's columns whenever the statement is bound, with all that the extension put on them. */
  noteResult(types: readonly SqlType[]): void;
  /** Whether EXPLAIN must keep to the query as it is written. */
  readonly isRestricted: boolean;
  /** The statement, with the qualified names of all the tables that it may read. `known` has those that need no loading. */
  statementOver(known: Definitions): Statement;
}

/** A text that a session runs for a front end. */
export interface FrontEndStatement {
  /** The same statement, typed as the tables now are, for runs that reuse its plans. */
  prepare(options: CallOptions): Promise<TypedStatement>;
  plan(options: QueryOptions): Promise<Query>;
  /** A cursor whose query has begun. The caller must read it to its end, leave its loop or abort the signal. */
  start(options: QueryOptions): Promise<Cursor>;
}

export interface TypedStatement extends FrontEndStatement, Signature {}

/** Tables that describe the others. They are planned empty, and each scan then gives way to its rows. */
export interface SystemTables {
  /** No source is asked for a table in these. */
  readonly schemas: readonly string[];
  /** The catalog for a query that has these names. It is `own` if the query needs no system table. */
  catalogFor(names: TableNames, own: Catalog): Catalog;
  fill(plan: Result, listing: Listing): Promise<Result>;
}

/** What system tables are filled from. */
export interface Listing {
  readonly tables: Tables;
  readonly catalog: Catalog;
  readonly timeZone: string;
  readonly signal?: AbortSignal;
  /** Plans one of Coppice's own statements, without the session's dialect, rules and guards. */
  readonly planOwn: (sql: string) => Promise<Query>;
}
