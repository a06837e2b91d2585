/** Finds the tables that a query needs and a catalog lacks. */
import { withinStack } from '../common/limits.js';
import { foldCase } from '../common/names.js';
import type * as ast from '../syntax/ast.js';
import { DEFAULT_SCHEMA, type Definitions, entryName, isView, qualifiedName } from './definitions.js';

/**
 * One spelling for each table, in lower case: `events` for `main.Events`. A name that could pass for another table's or
 * for a path, as `"sales.events"` and `"events/"` could, has none, since that table's row filter would miss it.
 */
export function lookUpName(parts: readonly string[]): string | undefined {
  if (!parts.every((part) => /^[\p{L}\p{N}_$ -]+$/u.test(part))) return undefined;
  const { schema, name } = entryName(parts.map(foldCase));
  // `a.b.t` may be in an external catalog's nested namespace, and is not `b.t`.
  if (schema === 'information_schema' || (parts.length > 2 && schema !== DEFAULT_SCHEMA)) return undefined;
  return qualifiedName({ schema: schema === 'memory' ? DEFAULT_SCHEMA : schema, name });
}

export interface Needs {
  readonly syntax: readonly (ast.Query | ast.Expr)[];
  /** Names that stand in no query. */
  readonly names: readonly (readonly string[])[];
}

/** Adds the names that are neither CTEs nor defined, also those in the views and macros that are reached. */
export function addMissingNames(
  { syntax, names }: Needs,
  { relations, macros }: Definitions,
  missing: Set<string>,
): void {
  const seen = new Set<unknown>();

  function visit(node: unknown, outer: readonly string[], schema?: string): void {
    if (typeof node !== 'object' || !node || seen.has(node)) return;
    seen.add(node);
    let ctes = outer;
    if (isNode(node, 'query')) {
      for (const { name, recursive, query } of node.ctes ?? []) {
        const withOwn = [...ctes, foldCase(name)];
        visit(query, recursive && query.body.kind === 'setOperation' ? withOwn : ctes, schema);
        ctes = withOwn;
      }
    } else if (isNode(node, 'call')) {
      // One that was refused has no text, and fails when it is opened. The same goes for a view.
      for (const macro of macros.allNamed(node.name)) visit(macro.text && macro.overloads, [], macro.schema);
    } else if (isNode(node, 'table') && !ctes.includes(foldCase(node.parts.join('.')))) {
      visitName(node.parts, schema);
    }
    for (const child of Object.values(node)) visit(child, ctes, schema);
  }

  function visitName(parts: readonly string[], schema?: string): void {
    const name = lookUpName(parts);
    // Where `orders` means `sales.orders`, finding `main.orders` would change that.
    const relation = relations.find(parts, schema) ?? (name && relations.find(name.split('.')));
    if (name && !relation) missing.add(name);
    if (relation && isView(relation)) visit(relation.text && relation.query, [], relation.schema);
  }

  withinStack(() => {
    visit(syntax, []);
    for (const parts of names) visitName(parts);
  });
}

type Nodes = ast.Query | ast.Call | ast.TableName;

function isNode<Kind extends Nodes['kind']>(node: object, kind: Kind): node is Extract<Nodes, { kind: Kind }> {
  return 'kind' in node && node.kind === kind;
}
