/** What a session's queries can name. */
import { isView, qualifiedName } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { CoppiceError } from '../common/errors.js';
import { quoteQualified } from '../common/names.js';
import { definitionsIn } from '../planner/catalog.js';
import type { ColumnDescription, Query } from '../planner/query.js';
import { attempt } from './attempts.js';
import type { Tables } from './tables.js';

export interface RelationDescription {
  readonly name: string;
  readonly kind: 'table' | 'view';
  readonly columns: readonly ColumnDescription[];
  /** Why it cannot be read, in which case it has no columns. */
  readonly error?: string;
}

/** The session's dialect, rules and guards are left out, as these queries are Coppice's own. */
interface OwnOptions {
  readonly timeZone: string;
  readonly signal: AbortSignal;
}

export async function describeRelations(tables: Tables, options: OwnOptions): Promise<RelationDescription[]> {
  const catalog = await tables.external.addTo(tables.lakes.catalogWith([]), [], options.signal);
  const descriptions: RelationDescription[] = [];
  for (const relation of definitionsIn(catalog).relations.all()) {
    if (!isView(relation) && relation.alias !== undefined) continue;
    const entry = { name: qualifiedName(relation), kind: isView(relation) ? 'view' : 'table' } as const;
    try {
      descriptions.push({ ...entry, columns: (await planWhole(relation, tables, options)).columns });
    } catch (error) {
      if (!(error instanceof CoppiceError) || error.code === 'cancelled') throw error;
      descriptions.push({ ...entry, columns: [], error: error.message });
    }
  }
  return descriptions.sort((left, right) => left.name.localeCompare(right.name, 'en'));
}

/** All the rows and columns of a table or view, as it is now. */
export function planWhole(
  { schema, name }: Pick<Table, 'schema' | 'name'>,
  tables: Tables,
  options: OwnOptions,
): Promise<Query> {
  return attempt(`FROM ${quoteQualified(schema, name)}`, tables, options, ({ planned }) => Promise.resolve(planned));
}
