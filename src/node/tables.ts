/** A session's tables of every kind. */
import { resolve } from 'node:path';
import envPaths from 'env-paths';
import { entryName } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { groupBy, partition } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { foldCase } from '../common/names.js';
import { findAll } from '../plan/traverse.js';
import { Catalog } from '../planner/catalog.js';
import type { Query } from '../planner/query.js';
import type { Engines } from './engines/open.js';
import { ExternalTables, isTextLocation } from './external/index.js';
import { IndexCache } from './lake/index-cache.js';
import { Lakes } from './lake/lakes.js';
import { LocalStorage } from './lake/local-storage.js';
import { checkFreshness, type Freshness, type SessionOptions } from './session-options.js';
import { StatisticsStore } from './statistics.js';

export class Tables {
  readonly declarations: Catalog;
  readonly lakes: Lakes;
  readonly external: ExternalTables;
  readonly freshness: Freshness;
  readonly statistics: StatisticsStore;
  /** The names given in `tables`. */
  readonly names: readonly string[];
  /** Every file, folder and glob that a table is read from. */
  readonly paths: readonly string[];
  private readonly declared: ReadonlySet<Table>;

  constructor(options: SessionOptions & { readonly timeZone: string }, engines: Engines) {
    const { tables = {}, ddl = '', dialect, database, cache = true, onProgress, timeZone } = options;
    this.freshness = checkFreshness(options.freshness);
    this.declarations = Catalog.fromDdl(ddl, { dialect });
    this.declared = new Set(this.declarations.tables());

    const given = Object.entries(tables).map(([name, table]) => ({
      name,
      ...(typeof table === 'string' ? { path: table } : table),
    }));
    for (const { name, path } of given)
      if (!path) throw new CoppiceError('data', `The table "${name}" has an empty path`);
    checkDistinct(given.map(({ name }) => this.declarations.table(name) ?? entryName(name.split('.'))));
    this.paths = [...given.map(({ path }) => path), ...(database === undefined ? [] : [database])].map((path) =>
      resolve(path),
    );

    this.names = given.map(({ name }) => name);
    const cacheFolder =
      cache === false ? undefined : cache === true ? envPaths('coppice', { suffix: '' }).cache : cache;
    const paths = new Map(
      given.map(({ name, path }) => [idOf(this.declarations.table(name) ?? entryName(name.split('.'))), resolve(path)]),
    );
    const inDatabase = (table: Table): string | undefined =>
      database === undefined ? undefined : `${resolve(database)}\0${idOf(table)}`;
    this.statistics = new StatisticsStore(cacheFolder, (table) => paths.get(idOf(table)) ?? inDatabase(table));

    const [text, parquet] = partition(given, ({ path }) => isTextLocation(path));
    const textTables = Object.fromEntries(text.map(({ name, path }) => [name, path]));
    this.external = new ExternalTables({ textTables, database, declarations: this.declarations }, engines);
    this.lakes = new Lakes(this.declarations, parquet, {
      storage: new LocalStorage(),
      cache: cacheFolder === undefined ? undefined : new IndexCache(cacheFolder),
      onProgress,
      timeZone,
    });
  }

  checkHaveFiles({ plan }: Query): void {
    for (const { table } of findAll(plan, 'Scan')) {
      if (!this.declared.has(table)) continue;
      throw new CoppiceError(
        'data',
        `The table "${table.name}" is declared but has no files, so it can be explained and not queried. ` +
          'Give its path in `tables`, or with --table.',
      );
    }
  }
}

function idOf({ schema, name }: Pick<Table, 'schema' | 'name'>): string {
  return foldCase(`${schema}.${name}`);
}

function checkDistinct(tables: readonly Pick<Table, 'schema' | 'name'>[]): void {
  for (const [, repeated] of groupBy(tables, idOf).values()) {
    if (repeated) throw new CoppiceError('bind', `The table "${repeated.name}" is given twice`);
  }
}
