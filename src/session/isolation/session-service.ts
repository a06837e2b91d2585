/** A session's calls as a child offers them. */
import QuickLRU from 'quick-lru';
import type { SkippedStatement } from '../../catalog/definitions.js';
import type { TableStatistics } from '../../catalog/statistics.js';
import type { VersionDescription } from '../../catalog/versions.js';
import { chunksOf } from '../../common/collections.js';
import type { PlanOptions } from '../../planner/options.js';
import type { Signature } from '../../planner/prepared/signature.js';
import { LocalSession } from '../local-session.js';
import type { Materialized, StoredDescription } from '../materialize.js';
import type { QueryOptions } from '../options.js';
import type { PartitionsOptions, TablePartitions } from '../partitions.js';
import type { RelationDescription } from '../relations.js';
import type { Description } from '../result.js';
import type { SavedResult, SaveOptions } from '../save.js';
import type {
  AnalyzeOptions,
  CallOptions,
  DescribeOptions,
  MaterializeOptions,
  PreparedStatement,
} from '../session.js';
import type { Executed, ExecuteOptions } from '../statements.js';
import type { Advice } from '../suggest.js';
import type { Verification } from '../verify.js';
import { flattenProfile, flattenQuery, type FlatProfile, type FlatQuery } from './flat-query.js';
import { flattenBatches, type FlatRows } from './flat-rows.js';
import type { Method, Reply, Service } from './pool/service.js';
import { Replica, type Settings, type SharedState } from './replica.js';
import { optionsOf, type Setup } from './setup.js';

/** One message with a whole result would hold up the parent's event loop. */
const BATCH_ROWS = 2048;

/** A child is not told when a statement is no longer used. One that it has dropped is prepared again. */
const MAX_PREPARED = 200;

/** A text to run, by itself or as a prepared statement. */
export interface Runnable {
  readonly sql: string;
  readonly isPrepared?: boolean;
}

/** A run of a prepared statement tells its signature, which changes with the schema. */
export interface Signed {
  readonly signature?: Signature | undefined;
}

type Described = Signed & { readonly description: Description };

type With<Input, Options> = Input & { readonly options: Options };
type Sql = Pick<Runnable, 'sql'>;

export type SessionMethods = {
  adopt: Method<SharedState, undefined>;
  skippedStatements: Method<undefined, readonly SkippedStatement[]>;
  plan: Method<With<Runnable, QueryOptions & PlanOptions>, Signed & { readonly query: FlatQuery }>;
  query: Method<With<Runnable, QueryOptions>, Described, FlatRows>;
  cursor: Method<With<Runnable, QueryOptions>, Described & { readonly version: number }, FlatRows>;
  prepare: Method<With<Sql, CallOptions>, Signature>;
  execute: Method<With<Sql, ExecuteOptions>, { readonly executed: Executed; readonly settings: Settings }>;
  save: Method<With<Sql & { readonly path: string }, SaveOptions>, SavedResult>;
  checkOutput: Method<With<Sql & { readonly path: string }, QueryOptions>, unknown>;
  profile: Method<With<Sql, QueryOptions>, FlatProfile>;
  verify: Method<With<Sql, QueryOptions>, Described & { readonly comparison: Omit<Verification, 'result'> }, FlatRows>;
  describe: Method<With<object, DescribeOptions>, RelationDescription[]>;
  partitions: Method<With<{ readonly table: string }, PartitionsOptions>, TablePartitions>;
  versions: Method<With<{ readonly table: string }, CallOptions>, VersionDescription[]>;
  analyze: Method<With<object, AnalyzeOptions>, Record<string, TableStatistics>>;
  materialize: Method<With<object, MaterializeOptions>, Materialized[]>;
  stored: Method<With<object, CallOptions>, StoredDescription[]>;
  suggest: Method<With<{ readonly queries: Readonly<Record<string, string>> }, QueryOptions>, Advice>;
  refresh: Method<With<object, CallOptions>, unknown>;
};

export async function openSessionService(setup: Setup): Promise<Service<SessionMethods>> {
  const options = await optionsOf(setup);
  const session = new LocalSession(options);
  return { methods: methodsOf(session, new Replica(session, options.dialect)), close: () => session.close() };
}

function methodsOf(session: LocalSession, replica: Replica): SessionMethods {
  const statements = new QuickLRU<string, PreparedStatement>({ maxSize: MAX_PREPARED });
  const prepare = async (sql: string, options: CallOptions): Promise<PreparedStatement> => {
    const statement = await session.prepare(sql, options);
    statements.set(sql, statement);
    return statement;
  };
  const prepared = async (sql: string, options: CallOptions): Promise<PreparedStatement> =>
    statements.get(sql) ?? prepare(sql, options);

  /** Puts the call's signal among its options. */
  const replying =
    <Input extends With<object, CallOptions>, Head, Batch = never>(
      work: (input: Input) => Promise<Reply<Head, Batch>>,
    ): Method<Input, Head, Batch> =>
    async (input, signal) => {
      await replica.caughtUp(signal);
      return work({ ...input, options: { ...input.options, signal } });
    };
  const giving = <Input extends With<object, CallOptions>, Head>(
    work: (input: Input) => Promise<Head>,
  ): Method<Input, Head> => replying(async (input: Input) => ({ head: await work(input) }));

  return {
    adopt(state) {
      replica.adopt(state);
      return Promise.resolve({ head: undefined });
    },
    skippedStatements: () => Promise.resolve({ head: session.skippedStatements() }),
    plan: giving(async ({ sql, isPrepared, options }) => {
      const statement = isPrepared ? await prepared(sql, options) : undefined;
      const query = await (statement?.plan(options) ?? session.plan(sql, options));
      return { query: flattenQuery(query), signature: statement && signatureOf(statement) };
    }),
    query: replying(async ({ sql, isPrepared, options }) => {
      const statement = isPrepared ? await prepared(sql, options) : undefined;
      const result = await (statement?.query(options) ?? session.query(sql, options));
      return { head: described(result, statement), batches: flattenBatches(chunksOf(result.rows, BATCH_ROWS)) };
    }),
    cursor: replying(async ({ sql, isPrepared, options }) => {
      const statement = isPrepared ? await prepared(sql, options) : undefined;
      const { version } = replica.settings;
      const cursor = await (statement?.cursor(options) ?? session.cursor(sql, options));
      return { head: { ...described(cursor, statement), version }, batches: flattenBatches(cursor.batches) };
    }),
    verify: replying(async ({ sql, options }) => {
      const { result, ...comparison } = await session.verify(sql, options);
      return { head: { comparison, ...described(result) }, batches: flattenBatches(chunksOf(result.rows, BATCH_ROWS)) };
    }),
    prepare: giving(async ({ sql, options }) => signatureOf(await prepare(sql, options))),
    execute: giving(({ sql, options }) => replica.tryStatement(sql, options)),
    save: giving(({ sql, path, options }) => session.save(sql, path, options)),
    checkOutput: giving(({ sql, path, options }) => session.checkOutput(sql, path, options)),
    profile: giving(async ({ sql, options }) => flattenProfile(await session.profile(sql, options))),
    describe: giving(({ options }) => session.describe(options)),
    partitions: giving(({ table, options }) => session.partitions(table, options)),
    versions: giving(({ table, options }) => session.versions(table, options)),
    analyze: giving(({ options }) => session.analyze(options)),
    materialize: giving(({ options }) => session.materialize(options)),
    stored: giving(({ options }) => session.stored(options)),
    suggest: giving(({ queries, options }) => session.suggest(queries, options)),
    refresh: giving(({ options }) => session.refresh(options)),
  };
}

function described({ columns, scans, hints, fallback }: Description, statement?: PreparedStatement): Described {
  const description = { columns, scans, hints, ...(fallback !== undefined && { fallback }) };
  return { description, signature: statement && signatureOf(statement) };
}

function signatureOf({ parameters, columns }: Signature): Signature {
  return { parameters, columns };
}
