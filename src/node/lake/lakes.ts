import type { Table } from '../../catalog/table.js';
import { at, getOrCreate } from '../../common/collections.js';
import { foldCase } from '../../common/names.js';
import type { Catalog } from '../../planner/catalog.js';
import { EVERYWHERE } from './folder-tree.js';
import { type IndexOptions, LakeIndex } from './lake-index.js';
import { storagePath } from './local-storage.js';

export interface LakeTable {
  /** A Parquet file, a folder or a glob. */
  readonly path: string;
  /** For a Hive key, the expression that it equals in every row, in DuckDB's SQL and UTC: `{ dt: 'date(ts)' }`. */
  readonly derivedKeys?: Readonly<Record<string, string>>;
}

/** The tables of a session that have Parquet files, and the catalog that holds them beside what DDL declares. */
export class Lakes {
  private readonly byName = new Map<string, LakeIndex[]>();
  private readonly inCatalog = new Map<LakeIndex, Table>();

  constructor(
    private catalog: Catalog,
    readonly options: IndexOptions & { readonly timeZone: string },
  ) {}

  /** A table is in the catalog from now on, but has no files until it is used. */
  add(tables: readonly (LakeTable & { readonly declared: Table })[]): void {
    for (const { declared, path, derivedKeys } of tables) {
      const source = { declared, path: storagePath(path), derivedKeys, timeZone: this.options.timeZone };
      getOrCreate(this.byName, foldCase(declared.name), () => []).push(new LakeIndex(source, this.options));
    }
    this.catalog = this.catalog.withTables(tables.map(({ declared }) => declared));
  }

  private get indexes(): LakeIndex[] {
    return [...this.byName.values()].flat();
  }

  /** The tables that some names may mean. Which schema a name is in is left to the binder. */
  named(names: readonly (readonly string[])[]): LakeIndex[] {
    return [...new Set(names.flatMap((parts) => this.byName.get(foldCase(at(parts, -1))) ?? []))];
  }

  /** The catalog with some tables as given. It is the same object for as long as they are. */
  catalogWith(tables: Iterable<readonly [LakeIndex, Table]>): Catalog {
    for (const [index, table] of tables) {
      if (this.inCatalog.get(index) === table) continue;
      this.inCatalog.set(index, table);
      this.catalog = this.catalog.withTables([table]);
    }
    return this.catalog;
  }

  async refresh(signal?: AbortSignal): Promise<void> {
    for (const index of this.indexes)
      if (index.latest) await index.check({ reach: EVERYWHERE, checked: new Set(), signal });
  }

  async save(): Promise<void> {
    for (const index of this.indexes) await index.save();
  }
}
