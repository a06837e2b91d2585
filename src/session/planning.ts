/** Runs the planner's stages, and between them has the snapshots fetch what each stage relies on. */
import { NoSuchObject } from '../bind/context.js';
import { VersionNotLoaded } from '../bind/time-travel.js';
import { partitionColumns } from '../catalog/table.js';
import { CoppiceError } from '../common/errors.js';
import { sameName } from '../common/names.js';
import { isNotNull, isNull } from '../expr/build.js';
import type { Step } from '../pattern/driver.js';
import type { Result, Scan } from '../plan/operators.js';
import { findAll } from '../plan/traverse.js';
import { currentInstant } from '../planner/bound.js';
import { type Catalog, definitionsIn } from '../planner/catalog.js';
import { droppedScans } from '../planner/dropped-scans.js';
import { hasGuards } from '../planner/guard-options.js';
import { checkBeforeIndexing } from '../planner/guards.js';
import { likelyScans } from '../planner/likely-scans.js';
import {
  bind,
  type BoundQuery,
  describe,
  guard,
  mayReadAnyColumn,
  optimize,
  type Options,
  parse,
  type Parsed,
  tablesNamedBy,
} from '../planner/pipeline.js';
import { typeStatement } from '../planner/prepared/signature.js';
import type { Query } from '../planner/query.js';
import { scansWithoutHiddenRows } from '../planner/runtime/index-scans.js';
import { useMetadata } from '../planner/runtime/metadata.js';
import { matchingWith } from '../planner/views.js';
import { checkFiltersIgnoreZone } from './filter-zones.js';
import type { FrontEnd, Listing, SystemTables } from './front-end.js';
import { INFORMATION_SCHEMA_TABLES } from './information-schema/fill.js';
import { type Optimized, Preparation } from './prepared.js';
import { type PruningAids, ScanPruner } from './scan-pruning.js';
import type { Naming, Snapshots } from './snapshots.js';

export interface PlanningOptions extends Options {
  readonly signal?: AbortSignal;
  /** Whether the statement starts with EXPLAIN, and the query after that is the one to plan. */
  readonly isExplained?: boolean;
  /** For a run of a prepared statement. */
  readonly preparation?: Preparation;
  readonly frontEnd?: FrontEnd;
  /** The zone that the session began in, and that its row filters were written for. */
  readonly sessionZone?: string | undefined;
}

/** The values that have been found for PIVOTs so far, and the bytes that this has left to read. */
type AfterPivots = Pick<Options, 'pivotValues' | 'maxScanBytes'>;

export interface Planned {
  readonly bound: BoundQuery;
  readonly query: Query;
  readonly pruner: ScanPruner;
}

export class Planning {
  readonly written: Parsed;
  /** Without its EXPLAIN. */
  readonly statement: Parsed;
  readonly options: PlanningOptions;
  private readonly systemTables: SystemTables;
  private readonly steps: Step[] = [];
  private readonly now = currentInstant();

  constructor(
    sql: string,
    options: PlanningOptions,
    private readonly aids: PruningAids | undefined,
    private readonly listing: Pick<Listing, 'tables' | 'planOwn'>,
  ) {
    const { frontEnd, preparation } = options;
    this.options = frontEnd ? { ...options, extension: frontEnd.extension } : options;
    this.systemTables = frontEnd?.systemTables ?? INFORMATION_SCHEMA_TABLES;
    const read = (): Parsed =>
      parse(sql, options, frontEnd?.statementOver(definitionsIn(listing.tables.catalogWith(new Map()))));
    const parsed = preparation?.statement ?? read();
    const { body } = parsed.query;
    this.written = parsed;
    this.statement = options.isExplained && 'query' in body ? { ...parsed, query: body.query } : parsed;
  }

  /** What to take snapshots of. A front end has resolved the names, which its syntax tree still has as they are written. */
  get naming(): Naming {
    if (!this.options.frontEnd) return this.statement;
    const isSystemTable = (parts: readonly string[]): boolean =>
      this.systemTables.schemas.some((schema) => sameName(schema, parts.at(-2) ?? ''));
    return { tableNames: this.statement.tableNames.filter((parts) => !isSystemTable(parts)), paths: [] };
  }

  async plan(own: Catalog, snapshots: Snapshots, afterPivots: AfterPivots): Promise<Planned> {
    this.steps.length = 0;
    const catalog = await this.catalogFrom(own, snapshots);
    const { bound, optimized } = await this.binding(catalog, snapshots, () =>
      this.bind(catalog, snapshots, afterPivots),
    );
    this.checkZoneOfFilters(catalog, afterPivots);
    const { query, dropped } = optimized ?? optimizeAndFindDropped(bound);
    await snapshots.requireForRewrites(query.plan, dropped);
    const pruner = await ScanPruner.open(bound, this.aids, this.options.signal);
    let plan = await pruner.byConstants(query.plan);
    if (catalog !== own) plan = await this.systemTables.fill(plan, this.listingOf(own));
    if (hasGuards(this.options)) {
      if (useMetadata(plan, bound.context) === plan) await guardUnindexed(plan, bound, snapshots);
      await snapshots.requireFilesOf(findAll(plan, 'Scan'));
      plan = await pruner.byIndexes(plan, scansWithoutHiddenRows);
      guard(useMetadata(plan, bound.context), bound);
    }
    plan = await pruner.byIndexes(plan);
    this.options.preparation?.notePlannedOn(catalog);
    return { bound, query: plan === query.plan ? query : describe({ ...bound, plan }, query), pruner };
  }

  async prepare(own: Catalog, snapshots: Snapshots): Promise<Preparation> {
    const { statement, options, now } = this;
    const catalog = await this.catalogFrom(own, snapshots);
    if (options.preparation?.isTypedOn(catalog)) return options.preparation;
    const typing = await this.binding(catalog, snapshots, () => typeStatement(statement, catalog, { ...options, now }));
    return new Preparation(statement, typing);
  }

  /** The caller hears only of the plan that stands. */
  reportSteps(): void {
    for (const step of this.steps) this.options.onStep?.(step);
  }

  private async catalogFrom(own: Catalog, snapshots: Snapshots): Promise<Catalog> {
    const catalog = this.systemTables.catalogFor(tablesNamedBy(this.statement, own), own);
    // A column that only a new file has would change the result, wherever that file is.
    if (mayReadAnyColumn(this.statement, catalog)) await snapshots.requireAllColumns();
    return catalog;
  }

  /** A prepared plan has its constants folded, so the filters are bound again. */
  private checkZoneOfFilters(catalog: Catalog, afterPivots: AfterPivots): void {
    const { statement, options, now } = this;
    const { sessionZone, timeZone } = options;
    if (statement.rowFilters.length === 0 || sessionZone === undefined || sessionZone === timeZone) return;
    const textTypes = options.preparation?.textTypesOn(catalog);
    checkFiltersIgnoreZone(
      bind(statement, catalog, { ...options, now, textTypes, onStep: undefined, ...afterPivots }).plan,
      sessionZone,
    );
  }

  private listingOf(catalog: Catalog): Listing {
    const { timeZone = 'UTC', signal } = this.options;
    return { ...this.listing, catalog, timeZone, signal };
  }

  /** A prepared statement may have a plan that is optimized already. */
  private bind(
    catalog: Catalog,
    snapshots: Snapshots,
    afterPivots: AfterPivots,
  ): { bound: BoundQuery; optimized?: Optimized } {
    const { statement, now } = this;
    const onStep = this.options.onStep && ((step: Step): void => void this.steps.push(step));
    const textTypes = this.options.preparation?.textTypesOn(catalog);
    const options = { ...this.options, now, onStep, textTypes, ...afterPivots };
    const stored = snapshots.storedViews(catalog, now);
    const instance = options.preparation?.instanceFor(catalog, options, stored);
    return instance ?? { bound: bind(statement, catalog, { ...options, views: stored && matchingWith(() => stored) }) };
  }

  /** Has the snapshots fetch what binding turns out to rely on. */
  private async binding<T extends { bound: BoundQuery }>(
    catalog: Catalog,
    snapshots: Snapshots,
    bind: () => T,
  ): Promise<T> {
    const { statement, options } = this;
    let result: T;
    try {
      result = bind();
    } catch (error) {
      if (error instanceof VersionNotLoaded) await snapshots.requireVersion(error.table, error.value);
      if (!(error instanceof CoppiceError) || error instanceof NoSuchObject) throw error;
      // A column that is unknown, or of the wrong type, may be in a file that is not indexed yet.
      await snapshots.requireFilesOf(likelyScans(statement, catalog, options));
      await snapshots.requireAllColumns();
      throw error;
    }
    if (!options.isExplained) options.frontEnd?.noteResult(result.bound.written.columns.map(({ type }) => type));
    if (result.bound.hasUncertainNames) await snapshots.requireAllColumns();
    return result;
  }
}

/** A scan that a view stands for is not dropped: its files are checked while the engine runs, as far as its filters reach. */
function optimizeAndFindDropped(bound: BoundQuery): Optimized {
  const dropped: Scan[] = [];
  let since = bound.plan;
  const onViewsUsed = (before: Result, after: Result): void => {
    dropped.push(...droppedScans(since, before));
    since = after;
  };
  const query = optimize({ ...bound, options: { ...bound.options, onViewsUsed } });
  return { query, dropped: [...dropped, ...droppedScans(since, query.plan)] };
}

/** The keys that a refusal rests on may be those of an old listing, so the top of each table is checked first. */
async function guardUnindexed(plan: Result, { options, env }: BoundQuery, snapshots: Snapshots): Promise<void> {
  try {
    checkBeforeIndexing(plan, options, env.definitions);
  } catch (refusal) {
    await snapshots.requireFilesOf(findAll(plan, 'Scan').flatMap(reachingNoFolder));
    throw refusal;
  }
}

function reachingNoFolder(scan: Scan): Scan[] {
  const prunedBy = [...partitionColumns(scan.table)].flatMap((key) => [isNull(key), isNotNull(key)]);
  return prunedBy.length > 0 ? [{ ...scan, prunedBy }] : [];
}
