import { isAbsolute, join } from 'node:path';
import type { SkippedStatement } from '../../catalog/definitions.js';
import type { TableStatistics } from '../../catalog/statistics.js';
import type { VersionDescription } from '../../catalog/versions.js';
import type { PlanOptions } from '../../planner/options.js';
import type { Signature } from '../../planner/prepared/signature.js';
import type { Query } from '../../planner/query.js';
import { isUrl } from '../../storage/storage.js';
import { Calls } from '../calls.js';
import type { Materialized, StoredDescription } from '../materialize.js';
import { checkCounts, type QueryOptions, type SessionOptions } from '../options.js';
import type { PartitionsOptions, TablePartitions } from '../partitions.js';
import type { Profile } from '../profile.js';
import type { RelationDescription } from '../relations.js';
import { QueryResult, type Row } from '../result.js';
import type { SavedResult, SaveOptions } from '../save.js';
import type {
  AnalyzeOptions,
  CallOptions,
  Cursor,
  DescribeOptions,
  MaterializeOptions,
  PreparedStatement,
  Session,
} from '../session.js';
import { StatementQueue } from '../statement-queue.js';
import type { Executed, ExecuteOptions } from '../statements.js';
import type { Advice } from '../suggest.js';
import type { Verification } from '../verify.js';
import { reviveProfile, reviveQuery } from './flat-query.js';
import { reviveBatches, reviveRows } from './flat-rows.js';
import { checkPlainData } from './pool/plain-data.js';
import { type Limits, Pool } from './pool/pool.js';
import type { HeadOf, InputOf } from './pool/service.js';
import type { SharedState } from './replica.js';
import type { SessionMethods } from './session-service.js';
import { poolOptionsOf, refuseOnStep } from './setup.js';

/** A prepared one has the signature that its last run found. */
interface Statement {
  readonly sql: string;
  signature?: Signature | undefined;
}

/** A session that plans and runs in child processes. */
export class IsolatedSession<Context = unknown> implements Session<Context> {
  private readonly pool: Pool<SessionMethods>;
  private readonly timeout: number | undefined;
  /** Plain DuckDB runs any statement, also one that writes. */
  private readonly fallsBack: boolean;
  private readonly childrenFolder = process.cwd();
  private skipped: readonly SkippedStatement[] = [];
  private state: SharedState = { settings: { version: 0, views: new Map() }, statistics: {} };
  /** They wait their turn here, and their time runs meanwhile. */
  private readonly statements = new StatementQueue();
  private readonly statementCalls = new Calls();

  private constructor(options: SessionOptions<Context>) {
    this.pool = new Pool(poolOptionsOf(options, 'dist/session/isolation/session-main.js'));
    this.timeout = options.timeout;
    this.fallsBack = options.fallback ?? false;
  }

  /** Waits for the first child, which checks the options. */
  static async open<Context>(options: SessionOptions<Context>): Promise<IsolatedSession<Context>> {
    const session = new IsolatedSession(options);
    try {
      session.skipped = (await session.pool.call('skippedStatements', undefined)).head;
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  skippedStatements(): readonly SkippedStatement[] {
    return this.skipped;
  }

  plan(sql: string, options: QueryOptions<Context> & PlanOptions<Context> = {}): Promise<Query> {
    return this.planned({ sql }, options);
  }

  query(sql: string, options: QueryOptions<Context> = {}): Promise<QueryResult> {
    return this.fetched({ sql }, options);
  }

  async prepare(sql: string, options: CallOptions = {}): Promise<PreparedStatement<Context>> {
    const statement = { sql, signature: await this.ask('prepare', { sql, options: sendable(options) }, options) };
    return {
      get parameters() {
        return statement.signature.parameters;
      },
      get columns() {
        return statement.signature.columns;
      },
      plan: (ofRun = {}) => this.planned(statement, ofRun),
      query: (ofRun = {}) => this.fetched(statement, ofRun),
      stream: (ofRun = {}) => this.streamed(statement, ofRun),
      cursor: (ofRun = {}) => this.opened(statement, ofRun, { isLazy: true }),
    };
  }

  async execute(sql: string, options: ExecuteOptions<Context> = {}): Promise<Executed> {
    const input = { sql, options: { ...sendable(options), planOnly: options.planOnly } };
    const carryOut = async (signal: AbortSignal): Promise<Executed> => {
      const { executed, settings } = (await this.pool.call('execute', input, { signal })).head;
      this.share({ settings });
      return executed;
    };
    const deadline = { ...this.limitsOf(options), startedAt: performance.now() };
    return this.statementCalls.run(deadline, (signal) => this.statements.add(() => carryOut(signal), signal));
  }

  stream(sql: string, options: QueryOptions<Context> = {}): AsyncIterable<Row[]> {
    return this.streamed({ sql }, options);
  }

  cursor(sql: string, options: QueryOptions<Context> = {}): Promise<Cursor> {
    return this.opened({ sql }, options, { isLazy: true });
  }

  async save(sql: string, path: string, options: SaveOptions<Context> = {}): Promise<SavedResult> {
    const { partitionBy, overwrite } = options;
    const input = { sql, path: this.forChildren(path), options: { ...sendable(options), partitionBy, overwrite } };
    return (await this.pool.call('save', input, { ...this.limitsOf(options), hasEffects: true })).head;
  }

  async checkOutput(sql: string, path: string, options: QueryOptions<Context> = {}): Promise<void> {
    await this.ask('checkOutput', { sql, path: this.forChildren(path), options: sendable(options) }, options);
  }

  async profile(sql: string, options: QueryOptions<Context> = {}): Promise<Profile> {
    return reviveProfile(await this.ask('profile', { sql, options: sendable(options) }, options));
  }

  async verify(sql: string, options: QueryOptions<Context> = {}): Promise<Verification> {
    const { head, batches } = await this.pool.call(
      'verify',
      { sql, options: sendable(options) },
      this.limitsOf(options),
    );
    return { ...head.comparison, result: new QueryResult(head.description, reviveRows(batches)) };
  }

  async describe(options: DescribeOptions = {}): Promise<RelationDescription[]> {
    return this.ask('describe', { options: { ...sendable(options), load: options.load } }, options);
  }

  async partitions(table: string, options: PartitionsOptions = {}): Promise<TablePartitions> {
    const { where, columns } = options;
    return this.ask('partitions', { table, options: { ...sendable(options), where, columns } }, options);
  }

  async versions(table: string, options: CallOptions = {}): Promise<VersionDescription[]> {
    return this.ask('versions', { table, options: sendable(options) }, options);
  }

  async analyze(options: AnalyzeOptions = {}): Promise<Record<string, TableStatistics>> {
    const found = await this.ask('analyze', { options: { ...sendable(options), tables: options.tables } }, options);
    this.share({ statistics: { ...this.state.statistics, ...found } });
    return found;
  }

  async materialize(options: MaterializeOptions = {}): Promise<Materialized[]> {
    const { names, removeUndeclared, onProgress } = options;
    const input = { options: { names, removeUndeclared, onProgress } };
    const how = { ...this.limitsOf(options), hasEffects: true, hasCallbacks: true };
    return (await this.pool.call('materialize', input, how)).head;
  }

  async stored(options: CallOptions = {}): Promise<StoredDescription[]> {
    return this.ask('stored', { options: sendable(options) }, options);
  }

  async suggest(queries: Readonly<Record<string, string>>, options: QueryOptions<Context> = {}): Promise<Advice> {
    return this.ask('suggest', { queries, options: sendable(options) }, options);
  }

  async refresh(options: CallOptions = {}): Promise<void> {
    await this.pool.broadcast('refresh', { options: sendable(options) }, this.limitsOf(options));
  }

  async close(): Promise<void> {
    await Promise.all([this.statementCalls.close(), this.pool.close()]);
  }

  private async planned(statement: Statement, options: QueryOptions & PlanOptions): Promise<Query> {
    const input = inputOf(statement, { ...sendable(options), optimize: options.optimize });
    const { query, signature } = await this.ask('plan', input, options);
    statement.signature = signature;
    return reviveQuery(query);
  }

  private async fetched(statement: Statement, options: QueryOptions): Promise<QueryResult> {
    const how = { ...this.limitsOf(options), hasEffects: this.fallsBack };
    const { head, batches } = await this.pool.call('query', inputOf(statement, sendable(options)), how);
    statement.signature = head.signature;
    return new QueryResult(head.description, reviveRows(batches));
  }

  private async *streamed(statement: Statement, options: QueryOptions): AsyncIterable<Row[]> {
    yield* (await this.opened(statement, options, { isLazy: false })).batches;
  }

  private async opened(statement: Statement, options: QueryOptions, { isLazy }: { isLazy: boolean }): Promise<Cursor> {
    const { head, batches } = await this.pool.stream('cursor', inputOf(statement, sendable(options)), {
      ...this.limitsOf(options),
      isLazy,
      hasEffects: this.fallsBack,
      essenceOf: ({ description, version }) => [description.columns, version],
    });
    statement.signature = head.signature;
    return { ...head.description, batches: reviveBatches(batches) };
  }

  private async ask<K extends keyof SessionMethods>(
    method: K,
    input: InputOf<SessionMethods[K]>,
    options: CallOptions,
  ): Promise<HeadOf<SessionMethods[K]>> {
    return (await this.pool.call(method, input, this.limitsOf(options))).head;
  }

  private limitsOf({ signal, timeout = this.timeout }: CallOptions): Limits {
    checkCounts({ timeout });
    return { signal, timeout };
  }

  private share(change: Partial<SharedState>): void {
    this.state = { ...this.state, ...change };
    this.pool.announce('adopt', this.state);
  }

  /** This process may have changed its folder since they began. */
  private forChildren(path: string): string {
    const meansTheSame = process.cwd() === this.childrenFolder || isAbsolute(path) || isUrl(path);
    return meansTheSame ? path : join(process.cwd(), path);
  }
}

function inputOf<Options>(
  { sql, signature }: Statement,
  options: Options,
): { sql: string; isPrepared: boolean; options: Options } {
  return { sql, isPrepared: signature !== undefined, options };
}

/** Programs may pass keys of their own, which need not be data. */
function sendable({ params, filterParams, context, onStep }: QueryOptions): QueryOptions {
  refuseOnStep({ onStep });
  for (const [name, value] of Object.entries({ params, filterParams, context })) checkPlainData(value, name);
  return { params, filterParams, context };
}
