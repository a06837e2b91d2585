/** The backend that plans and runs in this process, on one session for all clients. */
import QuickLRU from 'quick-lru';
import { sum, zip } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import type { FrontEndStatement, TypedStatement } from '../session/front-end.js';
import { LocalSession } from '../session/local-session.js';
import type { QueryOptions, SessionOptions } from '../session/options.js';
import type { Cursor } from '../session/session.js';
import type { Backend, Execution, Field, Results, Statement, StatementDescription } from './backend.js';
import type { Client } from './client.js';
import { reporting, type ServerError } from './errors.js';
import { failureFor } from './failures.js';
import { oidsOfRun, withInferredTypes } from './parameter-types.js';
import { PostgresFrontEnd } from './sql/front-end.js';
import { isRestricted } from './sql/visibility.js';
import { decodeParameter, parameterTypeOf } from './values/parameters.js';
import { changedResultType, encodeResults, fieldsOf, typeNamed } from './values/results.js';
import { SCALARS } from './values/types.js';

/** Each holds plans, and so the lists of files that those were made on. One that is dropped is prepared again. */
const MAX_PREPARED = 200;
const MAX_KEPT_LENGTH = 50_000;

interface Prepared<Kind extends FrontEndStatement = TypedStatement> {
  readonly frontEnd: PostgresFrontEnd;
  readonly statement: Kind;
}

export function openLocalBackend(options: SessionOptions): Backend {
  return new LocalBackend(options);
}

class LocalBackend implements Backend {
  private readonly session: LocalSession;
  private readonly prepared = new QuickLRU<string, Prepared>({ maxSize: MAX_PREPARED });
  /** Drivers parse an unnamed statement for each run. Its `parameters` stay the same object until it is typed anew. */
  private readonly descriptions = new WeakMap<TypedStatement['parameters'], StatementDescription>();
  private readonly options: Pick<SessionOptions, 'dialect' | 'timeZone' | 'rowFilters'>;

  constructor(options: SessionOptions) {
    this.session = new LocalSession({ ...options, allowPaths: false, fallback: false });
    const { dialect, timeZone, rowFilters } = options;
    this.options = { dialect, timeZone, rowFilters };
  }

  async start(): ReturnType<Backend['start']> {
    // A row filter that names no table fails every query, and clients are not told why. A catalog may merely be down.
    await this.session.plan('SELECT 1').catch((error: unknown) => {
      const isWrongOption =
        error instanceof CoppiceError && (error.code === 'syntax' || /^\w+ names "/.test(error.message));
      if (isWrongOption) throw error;
    });
    return { initial: this.options.timeZone ?? 'UTC', known: await this.session.timeZones() };
  }

  /** A parameter without a type gets the one that its place tells, and then counts as if the client had given that. */
  async describe(
    { sql, parameterOids: given }: Statement,
    client: Client,
    signal: AbortSignal,
  ): Promise<StatementDescription> {
    try {
      const first = await this.prepare({ sql, parameterOids: given }, client, signal);
      const { parameters } = first.statement;
      const earlier = this.descriptions.get(parameters);
      if (earlier) return earlier;
      const types = withInferredTypes(given, parameters, first.frontEnd.catalogTypes.parameters);
      const { parameterOids } = types;
      const isAsGiven = parameterOids.every((oid, i) => oid === given[i]);
      const { statement, frontEnd } = isAsGiven ? first : await this.prepare({ sql, parameterOids }, client, signal);
      const description = { ...types, fields: fieldsFor(statement, frontEnd, parameterOids) };
      this.descriptions.set(parameters, description);
      return description;
    } catch (error) {
      throw this.failure(error, sql, client);
    }
  }

  async execute(execution: Execution, client: Client, signal: AbortSignal): Promise<Results> {
    const { sql, described, values, output } = execution;
    const parameterOids = described ? oidsOfRun(described, values) : [];
    const { frontEnd, statement } = await this.toRun({ sql, parameterOids }, !described, client, signal).catch(
      (error: unknown) => {
        throw this.failure(error, sql, client);
      },
    );
    const failure = (error: unknown): ServerError => this.failure(error, sql, client, frontEnd);
    try {
      const params = zip(parameterOids, values).map(([oid, value]) => decodeParameter(oid, value));
      const cursor = await statement.start({ ...optionsFor(client, signal), params });
      const types = cursor.columns.map(({ type }) => typeNamed(type));
      const current = fieldsFor(cursor, frontEnd, []);
      const fields = described?.fields ?? current;
      if (fields.some(({ name }, i) => name !== current[i]?.name)) throw changedResultType();
      const batches = encodeResults(cursor.batches, { types, fields, output, settings: client.settings });
      const { scans } = cursor;
      return {
        fields,
        read: { files: sum(scans.map(({ files }) => files.length)), bytes: sum(scans.map(({ bytes }) => bytes)) },
        assignments: frontEnd.assignments,
        batches: reporting(batches, failure),
      };
    } catch (error) {
      throw failure(error);
    }
  }

  close(): Promise<void> {
    return this.session.close();
  }

  /** A simple query runs once, and `set_config` needs its values, so neither is prepared. */
  private async toRun(
    statement: Statement,
    isSimple: boolean,
    client: Client,
    signal: AbortSignal,
  ): Promise<Prepared<FrontEndStatement>> {
    if (!isSimple) {
      const prepared = this.prepared.get(keyOf(statement, client)) ?? (await this.prepare(statement, client, signal));
      if (!prepared.frontEnd.changesSettings) return prepared;
    }
    const frontEnd = this.frontEndFor(statement, client);
    return { frontEnd, statement: this.session.statementFor(frontEnd, statement.sql) };
  }

  /** A statement that was prepared before keeps its plans, unless its tables have changed. */
  private async prepare(written: Statement, client: Client, signal: AbortSignal): Promise<Prepared> {
    const key = keyOf(written, client);
    const earlier = this.prepared.get(key);
    const frontEnd = earlier?.frontEnd ?? this.frontEndFor(written, client);
    const untyped = earlier?.statement ?? this.session.statementFor(frontEnd, written.sql);
    const statement = await untyped.prepare({ signal }).catch(async (error: unknown) => {
      if (!(error instanceof CoppiceError && error.code === 'unsupported') || frontEnd.hasParameters) throw error;
      // Some drivers prepare every query. A PIVOT that lists no values has its columns only once it is planned.
      const { columns } = await untyped.plan(optionsFor(client, signal));
      return { ...untyped, parameters: [], columns };
    });
    if (key.length <= MAX_KEPT_LENGTH) this.prepared.set(key, { frontEnd, statement });
    return { frontEnd, statement };
  }

  private frontEndFor({ sql, parameterOids }: Statement, client: Client): PostgresFrontEnd {
    const parameterTypes = parameterOids.map(parameterTypeOf);
    return new PostgresFrontEnd({ sql, dialect: this.options.dialect, parameterTypes }, client);
  }

  private failure(error: unknown, sql: string, { access }: Client, frontEnd?: PostgresFrontEnd): ServerError {
    const hasSecrets = isRestricted(access) || Object.keys(this.options.rowFilters ?? {}).length > 0;
    const mayMeetHiddenRows = access.context !== undefined || (frontEnd?.readsHiddenTables ?? isRestricted(access));
    return failureFor(error, { sql, access, hasSecrets, mayMeetHiddenRows });
  }
}

/** Without `filterParams`, a row filter would take the client's own values. */
function optionsFor({ access: { filterParams = {}, context } }: Client, signal: AbortSignal): QueryOptions {
  return { filterParams, context, signal };
}

/** A plan may hold anything that a query can ask of its connection. */
function keyOf({ sql, parameterOids }: Statement, { user, database, processId, timeZone, settings }: Client): string {
  return JSON.stringify([user, database, processId, timeZone, settings, parameterOids, sql]);
}

/** With a numeric parameter, a column's scale follows from each run's values. */
function fieldsFor(
  { columns }: Pick<Cursor, 'columns'>,
  frontEnd: PostgresFrontEnd,
  parameterOids: readonly number[],
): Field[] {
  const fields = fieldsOf(
    frontEnd
      .relabel(columns)
      .map(({ name, type }, i) => ({ name, type: typeNamed(type), sentAs: frontEnd.catalogTypes.columns[i] })),
  );
  const hasNumeric = parameterOids.some((oid) => oid === SCALARS.numeric.oid || oid === SCALARS.numeric.arrayOid);
  return hasNumeric ? fields.map((field) => ({ ...field, modifier: -1 })) : fields;
}
