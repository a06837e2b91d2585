/** One query's snapshots: one of each source that it may read. */
import type { Table } from '../catalog/table.js';
import { uniqueBy } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import type { Job } from '../engines/engine.js';
import type { Expr } from '../expr/expr.js';
import type { Plan, Result, Scan } from '../plan/operators.js';
import { findAll, transformPlan } from '../plan/traverse.js';
import type { Catalog } from '../planner/catalog.js';
import { tablesNamedBy } from '../planner/pipeline.js';
import type { ViewSupply } from '../planner/views.js';
import type { Opening, Snapshot, Source, TableNames } from '../sources/source.js';
import { FileChanged } from '../storage/changes.js';
import type { StoreSnapshot } from '../store/snapshot.js';
import type { Store } from '../store/store.js';
import { ReaderNotOpen } from './readers.js';
import type { Tables } from './tables.js';

/** How many times files may change under a query before it gives up. */
const MAX_RETRIES = 3;
/** A volatile subquery may lead to other folders each time. After this many plans, a query takes all that there are. */
const MAX_ROUNDS = 12;

/** A snapshot has gained something that the query's plan did not know of. The query must be planned again. */
export class Outdated extends Error {}

/** What a text names. */
interface Naming {
  readonly tableNames: TableNames;
  /** Those of the names that may be paths. */
  readonly paths: readonly string[];
}

export class Snapshots {
  private readonly taken = new Map<Source, Snapshot>();
  private readonly broughtIn: (readonly string[])[] = [];
  /** The sources of the calls such as `read_parquet` that binding has met. */
  private readonly readers = new Set<Source>();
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
    // A database comes first, as its names hide paths and its views may name further tables.
    await this.take([]);
    const known = this.tables.catalogWith(this.taken);
    this.tables.admit(this.naming.paths, known);
    const names = [...tablesNamedBy(this.naming, known), ...this.broughtIn];
    this.stored = await this.store?.snapshot(names);
    const further = this.stored?.tablesOfViews(known) ?? [];
    this.readsFurtherTables = further.length > 0;
    names.push(...uniqueBy(further, String));
    await this.tables.discover(names, known, this.signal);
    await this.take(names);
    return this.tables.statistics.addTo(this.tables.catalogWith(this.taken), names);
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

  private async take(names: TableNames): Promise<void> {
    const request = { names, isRetry: this.retries > 0, signal: this.signal };
    for (const source of [...this.tables.sourcesNamedBy(names), ...this.readers])
      if (!this.taken.has(source)) this.taken.set(source, await source.snapshot(request));
  }

  private async extend(next: (snapshot: Snapshot) => Promise<Snapshot>): Promise<void> {
    let isOutdated = false;
    for (const [source, earlier] of this.taken) {
      const later = await next(earlier);
      this.taken.set(source, later);
      isOutdated ||= later.definitions !== earlier.definitions;
    }
    if (isOutdated) throw new Outdated();
  }
}

/** A catalog in which every source that needs no naming has been read. */
export function baseCatalog(tables: Tables, signal?: AbortSignal): Promise<Catalog> {
  return new Snapshots(tables, { tableNames: [], paths: [] }, signal).catalog();
}
