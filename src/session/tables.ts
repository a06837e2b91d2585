/** A session's tables: what DDL declares, the source of each, and the catalog that holds them all. */
import { basename } from 'node:path';
import { DEFAULT_SCHEMA, Definitions, entryName, qualifiedName } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { at } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { foldCase, sameName } from '../common/names.js';
import { Catalog, catalogOf, definitionsIn } from '../planner/catalog.js';
import { withFunctions } from '../planner/functions.js';
import { type LakeTable, openCatalog, openDatabase, openTable, type SourceSetting } from '../sources/open.js';
import type { ExternalCatalog, NamedSource, Snapshot, Source, TableNames } from '../sources/source.js';
import type { SessionOptions } from './options.js';
import { Readers } from './readers.js';
import { StatisticsStore } from './statistics.js';
import { TemporaryObjects } from './temporary.js';

export class Tables {
  readonly declarations: Catalog;
  readonly statistics: StatisticsStore;
  /** The names given in `tables`. */
  readonly names: readonly string[];
  readonly external: ExternalCatalog | undefined;
  readonly readers: Readers;
  private readonly byId = new Map<string, NamedSource>();
  /** The sources that bring tables of their own. A name that is declared or given comes first. */
  private readonly databases: readonly Source[];
  /** A user's rule may look up a table that its query does not name, and finds it as it was last seen. */
  private readonly lastSeen = new Map<Source, Definitions>();
  /** The tables that row filters and guards name, which must exist whatever a query reads. */
  readonly guarded: TableNames;
  private readonly allowsPaths: boolean;
  private catalog: Catalog | undefined;
  /** The temporary objects that the catalog was assembled with. */
  private temporaryInCatalog: Definitions | undefined;

  constructor(
    options: SessionOptions,
    private readonly setting: SourceSetting,
    readonly temporary = new TemporaryObjects(),
  ) {
    const {
      tables = {},
      ddl = '',
      dialect,
      database,
      icebergCatalog,
      rowFilters = {},
      requirePartitionFilter,
    } = options;
    const filtered = typeof requirePartitionFilter === 'object' ? requirePartitionFilter : [];
    this.guarded = [...Object.keys(rowFilters), ...filtered].map((name) => name.split('.'));
    this.external = icebergCatalog === undefined ? undefined : openCatalog(icebergCatalog, setting);
    this.allowsPaths = options.allowPaths ?? false;
    this.readers = new Readers(this.allowsPaths, setting);
    this.declarations = withFunctions(Catalog.fromDdl(ddl, { dialect }), options.functions);
    this.names = Object.keys(tables);
    this.statistics = new StatisticsStore(setting.cacheFolder, (table) => this.sourceOf(table)?.identify(table));
    this.databases = database === undefined ? [] : [openDatabase(database, setting)];
    for (const [name, table] of Object.entries(tables)) {
      const declared = this.declarations.table(name) ?? { ...entryName(name.split('.')), columns: [], keys: [] };
      this.add(declared, typeof table === 'string' ? { path: table } : table);
    }
  }

  /** The tables that were given a path, and those that have been found in the external catalog. */
  get given(): NamedSource[] {
    return [...this.byId.values()];
  }

  /** The databases and the tables, without the readers. */
  get namedSources(): Source[] {
    return [...this.databases, ...this.given.map(({ source }) => source)];
  }

  /** All that the session reads from. A reader that is still kept counts once for each of its paths. */
  get sources(): Pick<Source, 'path' | 'refresh'>[] {
    return [...this.namedSources, ...this.readers.fileSets];
  }

  sourceOf(table: Table): Source | undefined {
    if (this.temporary.get(table.name)?.relation === table) return undefined;
    return this.byId.get(idOf(table))?.source ?? this.databases[0];
  }

  sourcesNamedBy(names: TableNames): Source[] {
    return this.namedSources.filter((source) => source.isNamedBy(names));
  }

  /** Makes a table of each quoted name in a query that is none yet, if the session allows that. */
  admit(paths: readonly string[], known: Catalog): void {
    for (const path of this.allowsPaths ? [...paths, ...this.temporary.paths] : []) {
      const name = { schema: DEFAULT_SCHEMA, name: path };
      const earlier = this.byId.get(idOf(name))?.declared;
      if (earlier?.alias !== undefined && earlier.name !== path)
        throw new CoppiceError('bind', `'${path}' differs only in case from '${earlier.name}'. Give it a table name.`);
      const isTable =
        this.given.some(({ declared }) => !declared.needsSchema && sameName(declared.name, path)) ||
        definitionsIn(known).relations.find([path]);
      const alias = basename(path).split('.').find(Boolean) ?? path;
      if (!isTable) this.add({ ...name, alias, columns: [], keys: [] }, { path });
    }
  }

  /** Looks in the external catalog for each name with a schema that is not that of one of the session's own tables or views. */
  async discover(names: TableNames, known: Catalog, signal: AbortSignal | undefined): Promise<void> {
    if (!this.external) return;
    for (const parts of [...names, ...this.guarded].filter(({ length }) => length > 1)) {
      const relation = definitionsIn(known).relations.get({
        schema: parts.slice(0, -1).join('.'),
        name: at(parts, -1),
      });
      if (relation && !relation.needsSchema) continue;
      const found = await this.external.find(parts, signal);
      if (!found || this.byId.has(idOf(found.declared))) continue;
      this.byId.set(idOf(found.declared), found);
      this.catalog = undefined;
    }
  }

  /** The catalog in which these sources are as their snapshots have them. It is the same object for as long as they are. */
  catalogWith(snapshots: ReadonlyMap<Source, Snapshot>): Catalog {
    const unread: Definitions[] = [];
    const ofReaders = new Map<Source, Snapshot>();
    for (const [source, snapshot] of snapshots) {
      const { definitions, isUnreadable } = snapshot;
      if (this.readers.has(source)) ofReaders.set(source, snapshot);
      else if (isUnreadable) unread.push(definitions);
      else if (this.lastSeen.get(source) !== definitions) {
        this.lastSeen.set(source, definitions);
        this.catalog = undefined;
      }
    }
    if (this.temporaryInCatalog !== this.temporary.definitions) this.catalog = undefined;
    this.catalog ??= this.assembleCatalog();
    if (unread.length + ofReaders.size === 0) return this.catalog;
    return catalogOf(new Definitions(definitionsIn(this.catalog), ...unread, this.readers.definitionsWith(ofReaders)));
  }

  private assembleCatalog(): Catalog {
    const seenOf = (sources: readonly Source[]): Definitions[] => sources.flatMap((s) => this.lastSeen.get(s) ?? []);
    // A table that has never been read still holds its name, so that a name means the same in every query.
    const declared = this.declarations.withTables(this.given.map((given) => given.declared));
    const seen = seenOf(this.given.map(({ source }) => source));
    this.temporaryInCatalog = this.temporary.definitions;
    // The temporary objects come first, so that they can hide nothing.
    const own = [this.temporaryInCatalog, this.readers.definitionsWith(new Map())];
    const definitions = new Definitions(...own, ...seenOf(this.databases), definitionsIn(declared), ...seen);
    definitions.hasExternalCatalog = this.external !== undefined;
    return catalogOf(definitions);
  }

  private add(declared: Table, table: LakeTable): void {
    if (!table.path) throw new CoppiceError('data', `The table "${qualifiedName(declared)}" has an empty path`);
    if (this.byId.has(idOf(declared))) throw new CoppiceError('bind', `The table "${declared.name}" is given twice`);
    this.byId.set(idOf(declared), { declared, source: openTable(declared, table, this.setting) });
    this.catalog = undefined;
  }
}

function idOf({ schema, name }: Pick<Table, 'schema' | 'name'>): string {
  return foldCase(`${schema}\0${name}`);
}
