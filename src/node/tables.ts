/** A session's tables of every kind. */
import { basename, resolve } from 'node:path';
import envPaths from 'env-paths';
import { DEFAULT_SCHEMA, entryName, qualifiedName } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { partition } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { foldCase, sameName } from '../common/names.js';
import { Catalog, definitionsIn } from '../planner/catalog.js';
import type { Engines } from './engines/open.js';
import { ExternalTables, isTextLocation } from './external/index.js';
import { IndexCache } from './lake/index-cache.js';
import { Lakes, type LakeTable } from './lake/lakes.js';
import { LocalStorage } from './lake/local-storage.js';
import { checkFreshness, type Freshness, type SessionOptions } from './session-options.js';
import { StatisticsStore } from './statistics.js';

type Located = LakeTable & { readonly declared: Table };

export class Tables {
  readonly declarations: Catalog;
  readonly lakes: Lakes;
  readonly external: ExternalTables;
  readonly freshness: Freshness;
  readonly statistics: StatisticsStore;
  /** The names given in `tables`. */
  readonly names: readonly string[];
  private readonly located = new Map<string, Located>();

  constructor(
    private readonly options: SessionOptions & { readonly timeZone: string },
    engines: Engines,
  ) {
    const { tables = {}, ddl = '', dialect, database, cache = true, onProgress, timeZone } = options;
    this.freshness = checkFreshness(options.freshness);
    this.declarations = Catalog.fromDdl(ddl, { dialect });
    this.names = Object.keys(tables);

    const folder = cache === false ? undefined : cache === true ? envPaths('coppice', { suffix: '' }).cache : cache;
    const indexCache = folder === undefined ? undefined : new IndexCache(folder);
    this.statistics = new StatisticsStore(folder, (table) => this.sourceOf(table));
    this.external = new ExternalTables(database, engines);
    this.lakes = new Lakes(this.declarations, { storage: new LocalStorage(), cache: indexCache, onProgress, timeZone });
    this.add(
      Object.entries(tables).map(([name, table]) => ({
        declared: this.declarations.table(name) ?? { ...entryName(name.split('.')), columns: [], keys: [] },
        ...(typeof table === 'string' ? { path: table } : table),
      })),
    );
  }

  /** The tables that have a path, as they were declared. */
  get given(): Table[] {
    return [...this.located.values()].map(({ declared }) => declared);
  }

  /** Every file, folder and glob that a table is read from. */
  get paths(): string[] {
    const { database } = this.options;
    return [...[...this.located.values()].map(({ path }) => path), ...(database ? [resolve(database)] : [])];
  }

  /** Makes a table of each quoted name in a query that is none yet, if the session allows that. */
  admit(paths: readonly string[], known: Catalog): void {
    for (const path of this.options.allowPaths ? paths : []) {
      const name = { schema: DEFAULT_SCHEMA, name: path };
      const earlier = this.located.get(idOf(name))?.declared;
      if (earlier?.alias !== undefined && earlier.name !== path)
        throw new CoppiceError('bind', `'${path}' differs only in case from '${earlier.name}'. Give it a table name.`);
      const isTable =
        this.given.some((table) => sameName(table.name, path)) || definitionsIn(known).relations.find([path]);
      const alias = basename(path).split('.').find(Boolean) ?? path;
      if (!isTable) this.add([{ declared: { ...name, alias, columns: [], keys: [] }, path }]);
    }
  }

  private add(tables: readonly Located[]): void {
    for (const { declared, path } of tables) {
      if (!path) throw new CoppiceError('data', `The table "${qualifiedName(declared)}" has an empty path`);
      if (this.located.has(idOf(declared)))
        throw new CoppiceError('bind', `The table "${declared.name}" is given twice`);
      this.located.set(idOf(declared), { declared, path: resolve(path) });
    }
    const [text, parquet] = partition(tables, ({ path }) => isTextLocation(path));
    for (const { declared, path } of text) this.external.addText(declared, path);
    this.lakes.add(parquet);
  }

  /** Where a table's rows are. */
  private sourceOf(table: Table): string | undefined {
    const { database } = this.options;
    return this.located.get(idOf(table))?.path ?? (database && `${resolve(database)}\0${idOf(table)}`);
  }
}

function idOf({ schema, name }: Pick<Table, 'schema' | 'name'>): string {
  return foldCase(`${schema}.${name}`);
}
