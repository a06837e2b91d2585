/** The entry point `coppice/catalog`: catalogs from plain objects, and back. */
import { bindObjects, checkParents } from '../bind/ddl/objects.js';
import { Definitions } from '../catalog/definitions.js';
import { describeContents } from '../catalog/describe.js';
import type { CatalogContents, TableDefinition, ViewDefinition } from '../catalog/description.js';
import { missingNames } from '../catalog/missing-names.js';
import { withinStack } from '../common/limits.js';
import type { Dialect } from '../syntax/ast.js';
import { parseStatement } from '../syntax/statement.js';
import { type Catalog, catalogOf, definitionsIn } from './catalog.js';
import { ask, asAnswerTo, bindAnswers } from './look-up.js';
import { checkDialect } from './options.js';

export type * from '../catalog/description.js';

/** How `defineCatalog` reads its objects. */
export interface DefineOptions {
  /** The SQL that views are written in. The default is `duckdb`. */
  readonly dialect?: Dialect | undefined;
}

/** How `resolveCatalog` reads a query, and what it starts from. */
export interface ResolveOptions {
  /** The SQL that the query and the views are written in. The default is `duckdb`. */
  readonly dialect?: Dialect | undefined;
  /** What is known already, and is not asked for. The result has it too. */
  readonly catalog?: Catalog | undefined;
  /** Further names to look up: those that row filters, guards and rules need. */
  readonly tables?: readonly string[] | undefined;
}

/** Gives the table or view called `name` or `schema.name`, which is in lower case, or nothing if there is none. */
export type DefinitionLookUp = (
  name: string,
) =>
  | TableDefinition
  | ViewDefinition
  | null
  | undefined
  | PromiseLike<TableDefinition | ViewDefinition | null | undefined>;

/** A catalog of tables and views that are given as plain objects. It plans as the one from their DDL does. */
export function defineCatalog(
  objects: readonly (TableDefinition | ViewDefinition)[],
  { dialect }: DefineOptions = {},
): Catalog {
  const definitions = withinStack(() => bindObjects(objects, checkDialect(dialect)));
  checkParents(objects);
  return catalogOf(definitions);
}

/** A catalog with what a query names, itself or through views and macros. It asks for each name once. */
export async function resolveCatalog(
  sql: string,
  lookUp: DefinitionLookUp,
  { dialect: written, catalog, tables = [] }: ResolveOptions = {},
): Promise<Catalog> {
  const dialect = checkDialect(written);
  const known = catalog ? definitionsIn(catalog) : new Definitions();
  const { query } = withinStack(() => parseStatement(sql, dialect));
  const guarded = tables.map((name) => name.split('.'));
  const needs = { syntax: [query], names: guarded };
  const absent = new Set<string>();
  const answers: (TableDefinition | ViewDefinition)[] = [];
  // Each turn asks for all that the views of the last one have named.
  for (;;) {
    const definitions = new Definitions(known, bindAnswers(answers, dialect, known));
    const missing = missingNames(needs, { definitions, absent, guarded });
    if (missing.length === 0) return catalogOf(definitions);
    const found = missing.map(async (name) => {
      const answer = await ask(name, () => lookUp(name));
      if (!answer) absent.add(name);
      return answer ? [asAnswerTo(name, answer)] : [];
    });
    answers.push(...(await Promise.all(found)).flat());
  }
}

/** A catalog's tables, views, macros and types as plain objects. */
export function describeCatalog(catalog: Catalog): CatalogContents {
  return describeContents(catalog.tables(), definitionsIn(catalog));
}
