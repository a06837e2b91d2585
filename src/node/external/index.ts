/** Tables that DuckDB reads by itself: CSV and JSON files, and those of a database file. */
import { entryName, isView, type View } from '../../catalog/definitions.js';
import type { Table } from '../../catalog/table.js';
import { at } from '../../common/collections.js';
import { foldCase } from '../../common/names.js';
import { type Catalog, definitionsIn } from '../../planner/catalog.js';
import type { Engines } from '../engines/open.js';
import { Database } from './database.js';
import type { Ask } from './inquiry.js';
import { catalogWith, refusedRelation } from './refusals.js';
import { TextTable } from './text-table.js';

export { isTextLocation } from './text-table.js';

export interface ExternalOptions {
  /** Each text table's file or glob, by its name or `schema.name`. */
  readonly textTables: Readonly<Record<string, string>>;
  readonly database?: string;
  readonly declarations: Catalog;
}

export class ExternalTables {
  private readonly textTables: readonly TextTable[];
  private readonly database: Database | undefined;

  constructor(
    { textTables, database, declarations }: ExternalOptions,
    private readonly engines: Engines,
  ) {
    this.textTables = Object.entries(textTables).map(
      ([name, location]) =>
        new TextTable(declarations.table(name) ?? { ...entryName(name.split('.')), columns: [], keys: [] }, location),
    );
    this.database = database === undefined ? undefined : new Database(database);
  }

  /** The catalog with the database's objects, and with the text tables that `names` can read, as they are now. */
  async addTo(catalog: Catalog, names: readonly (readonly string[])[], signal?: AbortSignal): Promise<Catalog> {
    // Queries share the reading of the database, so none of them may cancel it.
    const stored = await this.database?.refresh((sql) => this.engines.askDuckDb(sql));
    const known = stored ? catalog.merge(stored) : catalog;
    if (this.textTables.length === 0) return known;

    const ask: Ask = async (sql) => {
      this.engines.requireDuckDb('Reading a CSV or JSON table');
      return this.engines.askDuckDb(sql, signal);
    };
    const reachable = reachableNames(known, names);
    const relations: (Table | View)[] = [];
    for (const table of this.textTables) {
      // One that is out of reach still holds its name, so that a name means the same in every query.
      if (!reachable.has(foldCase(table.declared.name))) relations.push(table.declared);
      else relations.push(await table.refresh(ask).catch((error: unknown) => refusedRelation(table.declared, error)));
    }
    return catalogWith({ relations }).merge(known);
  }
}

/** Folded, and without their schemas: which one a name means is left to the binder. */
function reachableNames(catalog: Catalog, names: readonly (readonly string[])[]): Set<string> {
  const { relations, macros, indirectTables } = definitionsIn(catalog);
  const namesView = names.map((name) => relations.find(name)).some((relation) => relation && isView(relation));
  const indirect = namesView || macros.all().length > 0 ? indirectTables : [];
  return new Set([...names, ...indirect].map((parts) => foldCase(at(parts, -1))));
}
