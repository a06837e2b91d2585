import { type Definitions, isView, type View } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import type { Tables } from './tables.js';

/**
 * The session's tables and views, and then the external catalog's tables, which have `needsSchema` and no columns yet.
 * A path that a query has named is no table to list.
 */
export async function listRelations(
  tables: Tables,
  { relations }: Definitions,
  signal: AbortSignal | undefined,
): Promise<(Table | View)[]> {
  const isPath = (relation: Table | View): boolean => !isView(relation) && relation.alias !== undefined;
  const listed = relations.all().filter((relation) => !isPath(relation) && !relation.needsSchema);
  for (const name of (await tables.external?.tableNames(signal)) ?? []) {
    const namesake = relations.get(name);
    if (!namesake || namesake.needsSchema) listed.push({ ...name, needsSchema: true, columns: [], keys: [] });
  }
  return listed;
}
