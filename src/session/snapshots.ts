/** One query's snapshots: one of each source that it may read. */
import { scanOf } from '../bind/from.js';
import { isView } from '../catalog/definitions.js';
import type { Needs } from '../catalog/missing-names.js';
import type { Table } from '../catalog/table.js';
import { throwIfCancelled } from '../common/cancellation.js';
import { uniqueBy } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import type { Job } from '../engines/engine.js';
import type { Expr } from '../expr/expr.js';
import type { Plan, Result, Scan } from '../plan/operators.js';
import { findAll, transformPlan } from '../plan/traverse.js';
import type { Catalog } from '../planner/catalog.js';
import { tablesNamedBy } from '../planner/pipeline.js';
import type { RowFilter } from '../planner/row-filters.js';
import type { ViewSupply } from '../planner/views.js';
import type { Opening, Snapshot, Source, TableNames } from '../sources/source.js';
import { FileChanged } from '../storage/changes.js';
import type { StoreSnapshot } from '../store/snapshot.js';
import type { Store } from '../store/store.js';
import type * as ast from '../syntax/ast.js';
import type { Discovery } from './look-up.js';
import { ReaderNotOpen } from './readers.js';
import { type Miss, RuleCatalog, sharedRuleCatalog, TableNotLoaded } from './rule-catalog.js';
import type { Tables } from './tables.js';

/** How many times files may change under a query before it gives up. */
const MAX_RETRIES = 3;
/** A volatile subquery may lead to other folders each time. After this many plans, a query takes all that there are. */
const MAX_ROUNDS = 12;
/** A rule that makes up a new name each time would never end. */
const MAX_LOOK_UP_ROUNDS = 1000;

/** A snapshot has gained something that the query's plan did not know of. The query must be planned again. */
export class Outdated extends Error {}

/** What a text names. */
interface Naming {
  readonly tableNames: TableNames;
  /** Those of the names that may be paths. */
  readonly paths: readonly string[];
  /** A statement's syntax tells which of the names are CTEs. The user's rules may run on it. */
  readonly query?: ast.Query;
  readonly rowFilters?: readonly RowFilter[];
  /** Whether the user's rules may run, where there is no `query`. */
  readonly runsRules?: boolean;
}

export class Snapshots {
  private readonly taken = new Map<Source, Snapshot>();
  private readonly broughtIn: (readonly string[])[] = [];
  /** The sources of the calls such as `read_parquet` that binding has met. */
  private readonly readers = new Set<Source>();
  private readonly answers = new Map<string, Discovery | undefined>();
  /** What the user's rules have looked up. */
  private readonly wanted: Miss[] = [];
  private ofRules: RuleCatalog | undefined;
  /** Whether no other query has this one's catalog, so that its misses are known to be this one's. */
  private hasOwnCatalog = false;
  private lookUpRounds = 0;
  private stored: StoreSnapshot | undefined;
  private readsFurtherTables = false;
  private retries = 0;
  private rounds = 0;

  constructor(
    private readonly tables: Tables,
    private readonly naming: Naming,
    private readonly signal?: AbortSignal,
    /** Absent for a query that must do without it. */
    private store?: Store,
  ) {}

  /** The catalog to plan on. It takes the snapshots that are missing. */
  async catalog(): Promise<Catalog> {
    const { tables, naming, signal } = this;
    this.ofRules = undefined;
    // A database comes first, as its names hide paths and its views may name further tables.
    await this.take([]);
    const ofDatabases = new Map([...this.taken].filter(([source]) => tables.sourcesNamedBy([]).includes(source)));
    const own = tables.catalogWith(ofDatabases);
    const unwritten = [...this.broughtIn, ...this.wanted.map(({ parts }) => parts)];
    const names = tablesNamedBy({ tableNames: [...naming.tableNames, ...unwritten] }, own);
    this.stored = await this.store?.snapshot(names);
    const further = uniqueBy(this.stored?.tablesOfViews(own) ?? [], String);
    this.readsFurtherTables = further.length > 0;
    names.push(...further);

    const read = await tables.lookUp(needsOf(naming, [...unwritten, ...further]), own, signal, this.answers);
    const guarded = await tables.lookUp({ syntax: [], names: tables.guarded }, own, signal, this.answers);
    const lookedUp = [...read, ...guarded].map(({ definitions }) => definitions);
    const known = tables.catalogWith(ofDatabases, lookedUp);
    tables.admit(naming.paths, known);
    const found = [...lookedUp, ...(await tables.discover(names, known, signal))];
    await this.take(names, read);
    await this.completeWanted();

    const statistics = await tables.statistics.definitionsFor(tables.catalogWith(this.taken, found), names);
    return this.forRules(tables.catalogWith(this.taken, [...found, ...statistics]));
  }

  storedViews(catalog: Catalog, now: bigint): ViewSupply | undefined {
    return this.stored?.viewsOn(catalog, now);
  }

  /** Returns if the error only means that the query must go round again, and throws it otherwise. */
  async recoverFrom(thrown: unknown): Promise<void> {
    if (thrown instanceof ReaderNotOpen && !this.readers.has(thrown.source)) {
      this.readers.add(thrown.source);
      if (this.signal) this.tables.readers.noteUse(thrown.source, this.signal);
      return;
    }
    if (this.recoverFromMisses(thrown)) return;
    this.rounds++;
    const error = thrown instanceof Outdated ? thrown : await this.causeOf(thrown);
    if (error instanceof Outdated) return;
    if (error instanceof FileChanged && this.retries < MAX_RETRIES) this.retries++;
    // The fault may be that of a table which only a view reads.
    else if (this.readsFurtherTables && error instanceof CoppiceError && error.code === 'data') this.store = undefined;
    else throw error;
    this.taken.clear();
  }

  /** Each of the following throws `Outdated` if it finds what the plan lacks. */
  async requireFilesOf(scans: readonly Scan[]): Promise<void> {
    if (!(await this.isStoreIntact(scans))) throw new Outdated();
    const reaching = [...scans, ...(this.stored?.reached.splice(0) ?? [])];
    const wanted = this.rounds < MAX_ROUNDS ? reaching : reaching.map((scan) => ({ ...scan, prunedBy: [] }));
    await this.extend((snapshot) => snapshot.withFilesOf(wanted.filter((scan) => snapshot.owns(scan))));
  }

  requireAllColumns(): Promise<void> {
    return this.extend((snapshot) => snapshot.withAllColumns());
  }

  confirmGuesses(): Promise<void> {
    return this.extend(async (snapshot) => snapshot.confirmed?.() ?? snapshot);
  }

  requireVersion(table: Table, value: Expr): Promise<void> {
    return this.extend(async (snapshot) => snapshot.withVersion?.(table, value) ?? snapshot);
  }

  /** A user's rule may bring in a table, and a built-in one may drop a scan that a new file would fill. */
  async requireForRewrites(optimized: Plan, dropped: readonly Scan[]): Promise<void> {
    this.checkNoMiss();
    const names = findAll(optimized, 'Scan').map(({ table }) => [table.schema, table.name]);
    if (this.tables.sourcesNamedBy(names).some((source) => !this.taken.has(source))) {
      this.broughtIn.push(...names);
      throw new Outdated();
    }
    if (dropped.length > 0) await this.requireFilesOf(dropped);
  }

  /** The same plan, over files that an engine can read. It is the same object if they already are. */
  async openFiles(root: Result, opening: Opening): Promise<Result> {
    const opened = new Map<Plan, Scan>();
    for (const scan of findAll(root, 'Scan')) {
      const owner = [...this.taken.values()].find((snapshot) => snapshot.owns(scan));
      const selection = await owner?.open?.(scan, opening);
      if (selection) opened.set(scan, { ...scan, selection });
    }
    return opened.size === 0 ? root : { ...root, input: transformPlan(root.input, (plan) => opened.get(plan) ?? plan) };
  }

  /** Throws `FileChanged` if a file that a job reads is not the one that it was planned on. */
  async checkUnchanged({ plan, splitsOf }: Job): Promise<void> {
    const scans = findAll(plan, 'Scan');
    if (!(await this.isStoreIntact(scans))) throw new FileChanged(this.store?.segments.folder ?? '', 'rewritten');
    for (const snapshot of this.taken.values())
      await snapshot.checkUnchanged(scans.filter((scan) => snapshot.owns(scan)).flatMap(splitsOf), this.signal);
  }

  /** A segment that is damaged, or that another process has merged into a new one, is left out of the next round. */
  private async isStoreIntact(scans: readonly Scan[]): Promise<boolean> {
    return this.stored?.areIntact(scans, this.signal) ?? true;
  }

  /** An error may be the fault of a wrong guess. */
  private async causeOf(error: unknown): Promise<unknown> {
    try {
      await this.confirmGuesses();
      return error;
    } catch (cause) {
      return cause;
    }
  }

  private async take(names: TableNames, lookedUp: readonly Discovery[] = []): Promise<void> {
    const request = { names, isRetry: this.retries > 0, signal: this.signal };
    for (const source of [
      ...this.tables.sourcesNamedBy(names),
      ...lookedUp.map((found) => found.source),
      ...this.readers,
    ])
      if (!this.taken.has(source)) this.taken.set(source, await source.snapshot(request));
  }

  /** A snapshot starts with what earlier queries have left. A table that a rule looks at must be as it is now. */
  private async completeWanted(): Promise<void> {
    const wanted = this.wanted.filter(({ extent }) => extent === 'whole');
    if (wanted.length === 0) return;
    await this.extend(async (snapshot) => {
      const scans = wanted.flatMap(({ parts }) => {
        const table = snapshot.definitions.relations.find(parts);
        return table && !isView(table) ? scanOf(table, (source) => source).plan : [];
      });
      if (scans.length === 0) return snapshot;
      const later = await (await snapshot.withFilesOf(scans)).withAllColumns();
      return later.confirmed?.() ?? later;
    });
  }

  private forRules(catalog: Catalog): Catalog {
    const { tables, naming, wanted } = this;
    if (!tables.hasRules || !(naming.query ?? naming.runsRules)) return catalog;
    this.ofRules = this.hasOwnCatalog
      ? new RuleCatalog(catalog, wanted, tables)
      : sharedRuleCatalog(catalog, wanted, tables);
    return this.ofRules.catalog;
  }

  private checkNoMiss(): void {
    if (this.ofRules?.misses.length) throw new Outdated();
  }

  /**
   * After a miss, any error may be its fault. One that a rule has caught may also be that of another query on the same
   * catalog, whose tables must not fail this one. A round on a catalog of its own tells.
   */
  private recoverFromMisses(thrown: unknown): boolean {
    if (!this.ofRules?.misses.length) return false;
    throwIfCancelled(this.signal);
    if (++this.lookUpRounds > MAX_LOOK_UP_ROUNDS)
      throw new CoppiceError('limit', 'The rules of this query keep looking up further tables');
    const own = this.hasOwnCatalog ? this.ofRules.misses : thrown instanceof TableNotLoaded ? thrown.misses : [];
    this.wanted.push(...uniqueBy(own, (miss) => JSON.stringify(miss)));
    this.hasOwnCatalog = own.length === 0;
    return true;
  }

  private async extend(next: (snapshot: Snapshot) => Promise<Snapshot>): Promise<void> {
    this.checkNoMiss();
    let isOutdated = false;
    for (const [source, earlier] of this.taken) {
      const later = await next(earlier);
      this.taken.set(source, later);
      isOutdated ||= later.definitions !== earlier.definitions;
    }
    if (isOutdated) throw new Outdated();
  }
}

function needsOf({ query, rowFilters = [], tableNames }: Naming, further: TableNames): Needs {
  if (!query) return { syntax: [], names: [...tableNames, ...further] };
  return { syntax: [query, ...rowFilters.map(({ condition }) => condition)], names: further };
}

/** A catalog in which every source that needs no naming has been read. */
export function baseCatalog(tables: Tables, signal?: AbortSignal): Promise<Catalog> {
  return new Snapshots(tables, { tableNames: [], paths: [] }, signal).catalog();
}
