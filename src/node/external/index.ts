/** Tables that DuckDB reads by itself: CSV and JSON files, and those of a database file. */
import type { View } from '../../catalog/definitions.js';
import type { Table } from '../../catalog/table.js';
import { at } from '../../common/collections.js';
import { foldCase } from '../../common/names.js';
import type { Catalog } from '../../planner/catalog.js';
import { tablesNamedBy } from '../../planner/pipeline.js';
import type { Engines } from '../engines/open.js';
import { Database } from './database.js';
import type { Ask } from './inquiry.js';
import { catalogWith, refusedRelation } from './refusals.js';
import { TextTable } from './text-table.js';

export { isTextLocation } from './text-table.js';

export class ExternalTables {
  private readonly textTables: TextTable[] = [];
  private readonly database: Database | undefined;

  constructor(
    database: string | undefined,
    private readonly engines: Engines,
  ) {
    this.database = database === undefined ? undefined : new Database(database);
  }

  addText(declared: Table, location: string): void {
    this.textTables.push(new TextTable(declared, location));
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
    // Which schema a name is in is left to the binder.
    const reachable = new Set(tablesNamedBy({ tableNames: names }, known).map((parts) => foldCase(at(parts, -1))));
    const relations: (Table | View)[] = [];
    for (const table of this.textTables) {
      // One that is out of reach still holds its name, so that a name means the same in every query.
      if (!reachable.has(foldCase(table.declared.name))) relations.push(table.declared);
      else relations.push(await table.refresh(ask).catch((error: unknown) => refusedRelation(table.declared, error)));
    }
    return catalogWith({ relations }).merge(known);
  }
}
