/** One query's snapshots: one of each source that it may read. */
import { scanOf } from '../bind/from.js';
import { isView } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { throwIfCancelled } from '../common/cancellation.js';
import { uniqueBy } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import type { Job } from '../engines/engine.js';
import type { Expr } from '../expr/expr.js';
import type { Plan, Result, Scan } from '../plan/operators.js';
import { findAll, transformPlan } from '../plan/traverse.js';
import { type Catalog, definitionsIn } from '../planner/catalog.js';
import { tablesNamedBy } from '../planner/pipeline.js';
import type { RowFilter } from '../planner/row-filters.js';
import type { ViewSupply } from '../planner/views.js';
import type { Opening, Snapshot, Source, TableNames } from '../sources/source.js';
import { FileChanged } from '../storage/changes.js';
import type { StoreSnapshot } from '../store/snapshot.js';
import type { Store } from '../store/store.js';
import type * as ast from '../syntax/ast.js';
import { Discoverer, type Discovery, type Wanted } from './discovery.js';
import { ReaderNotOpen } from './readers.js';
import { RuleLookUps } from './rule-catalog.js';
import type { Tables } from './tables.js';

/** How many times files may change under a query before it gives up. */
const MAX_RETRIES = 3;
/** A volatile subquery may lead to other folders each time. After this many plans, a query takes all that there are. */
const MAX_ROUNDS = 12;

/** A snapshot has gained something that the query's plan did not know of. The query must be planned again. */
export class Outdated extends Error {}

/** What a text names. */
export interface Naming {
  readonly tableNames: TableNames;
  /** Those of the names that may be paths. */
  readonly paths: readonly string[];
  /** A statement's syntax tells which of the names are CTEs. */
  readonly query?: ast.Query;
  readonly rowFilters?: readonly RowFilter[];
}

/** The tables that a query needs. */
interface Names extends Wanted {
  readonly written: TableNames;
}

export class Snapshots {
  private readonly taken = new Map<Source, Snapshot>();
  private readonly broughtIn: (readonly string[])[] = [];
  /** The sources of the calls such as `read_parquet` that binding has met. */
  private readonly readers = new Set<Source>();
  private readonly discoverer: Discoverer;
  private readonly ruleLookUps: RuleLookUps;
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
    private readonly isOnlyTyped = false,
  ) {
    this.discoverer = new Discoverer(tables, signal);
    this.ruleLookUps = new RuleLookUps(tables);
  }

  /** The catalog to plan on. It takes the snapshots that are missing. */
  async catalog(): Promise<Catalog> {
    const { tables } = this;
    // A database comes first, as its names hide paths and its views may name further tables.
    await this.take(tables.databases, []);
    const base = tables.catalogWith(new Map([...this.taken].filter(([source]) => tables.databases.includes(source))));
    const names = await this.findNames(base);
    const discoveries = await this.findTables(names, base);
    const discovered = [...new Set(discoveries.map(({ definitions }) => definitions))];
    const allNames = [...names.written, ...this.ruleLookUps.namesWanted('whole')];
    const statistics = await tables.statistics.definitionsFor(tables.catalogWith(this.taken, discovered), allNames);
    return this.ruleLookUps.catalogOver(tables.catalogWith(this.taken, [...discovered, ...statistics]));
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
    if (this.ruleLookUps.recoverFrom(thrown)) {
      throwIfCancelled(this.signal);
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
    const scanned = findAll(optimized, 'Scan').map(({ table }) => table);
    const names = scanned.map(({ schema, name }) => [schema, name]);
    const lacksSnapshot = (source: Source | undefined): boolean => source !== undefined && !this.taken.has(source);
    const isUnread = (table: Table): boolean =>
      this.tables.isUnread(table) && lacksSnapshot(this.tables.sourceOf(table));
    if (this.tables.sourcesNamedBy(names).some(lacksSnapshot) || scanned.some(isUnread)) {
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

  /** The names in the text, in its views, in the plans of its rules, and in the materialized views that may serve it. */
  private async findNames(base: Catalog): Promise<Names> {
    const { query, rowFilters = [], tableNames } = this.naming;
    const ofRules = [...this.broughtIn, ...this.ruleLookUps.namesWanted('for a scan')];
    const reached = tablesNamedBy({ tableNames: [...tableNames, ...ofRules] }, base);
    this.stored = await this.store?.snapshot([...reached, ...this.ruleLookUps.namesWanted('whole')]);
    const ofStore = uniqueBy(this.stored?.tablesOfViews(base) ?? [], String);
    this.readsFurtherTables = ofStore.length > 0;
    return {
      syntax: query ? [query, ...rowFilters.map(({ condition }) => condition)] : [],
      names: [...(query ? [] : tableNames), ...ofRules, ...ofStore],
      written: [...reached, ...ofStore],
    };
  }

  /** Takes a snapshot of each table that the query may read, and gives the tables that the session did not have. */
  private async findTables(names: Names, base: Catalog): Promise<Discovery[]> {
    const { tables, discoverer } = this;
    const discover = (wanted: Wanted): Promise<Discovery[]> => discoverer.discover(wanted, definitionsIn(base));
    const sourcesOf = (written: TableNames, discoveries: readonly Discovery[]): Source[] => [
      ...tables.sourcesNamedBy(written),
      ...discoveries.map(({ source }) => source),
    ];
    const ofQuery = await discover(names);
    // These need only exist.
    const ofGuards = await discover({ syntax: [], names: tables.guarded });
    tables.admit(this.naming.paths, base);
    await this.take([...sourcesOf(names.written, ofQuery), ...this.readers], names.written);

    const inspected = this.ruleLookUps.namesWanted('whole');
    if (inspected.length === 0) return [...ofQuery, ...ofGuards];
    const ofRules = await discover({ syntax: [], names: inspected });
    for (const source of sourcesOf(inspected, ofRules)) await this.takeWhole(source, inspected);
    return [...ofQuery, ...ofGuards, ...ofRules];
  }

  private async take(sources: readonly Source[], names: TableNames): Promise<void> {
    for (const source of sources) this.taken.set(source, await this.snapshotOf(source, names));
  }

  /**
   * A snapshot starts with what earlier queries have left, and a table that a rule looks at must be as it is now. One that
   * cannot be read stays as it was, and fails only a query that scans it.
   */
  private async takeWhole(source: Source, names: TableNames): Promise<void> {
    try {
      const snapshot = await this.snapshotOf(source, names);
      const scans = names.flatMap((parts) => {
        const table = snapshot.definitions.relations.find(parts);
        return table && !isView(table) ? scanOf(table, (column) => column).plan : [];
      });
      const whole = scans.length === 0 ? snapshot : await (await snapshot.withFilesOf(scans)).withAllColumns();
      this.taken.set(source, (await whole.confirmed?.()) ?? whole);
    } catch (error) {
      if (!isFaultOfTable(error)) throw error;
    }
  }

  private async snapshotOf(source: Source, names: TableNames): Promise<Snapshot> {
    const { isOnlyTyped, signal } = this;
    return this.taken.get(source) ?? source.snapshot({ names, isRetry: this.retries > 0, isOnlyTyped, signal });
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

function isFaultOfTable(error: unknown): boolean {
  return (
    error instanceof CoppiceError && !(error instanceof FileChanged) && !['cancelled', 'internal'].includes(error.code)
  );
}

/** A catalog in which every source that needs no naming has been read. */
export function baseCatalog(tables: Tables, signal?: AbortSignal): Promise<Catalog> {
  return new Snapshots(tables, { tableNames: [], paths: [] }, signal).catalog();
}
