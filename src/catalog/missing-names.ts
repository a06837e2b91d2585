/** Finds the tables that a query needs and a catalog lacks. */
import { getOrCreate } from '../common/collections.js';
import { withinStack } from '../common/limits.js';
import { foldCase } from '../common/names.js';
import type * as ast from '../syntax/ast.js';
import { DEFAULT_SCHEMA, type Definitions, entryName, isView, qualifiedName } from './definitions.js';

type Parts = readonly string[];

/**
 * One spelling for each table, in lower case: `events` for `main.Events`. A name that could pass for another table's or
 * for a path, as `"sales.events"` and `"events/"` could, has none, since that table's row filter would miss it. Nor has
 * `"Été"`, which SQL tells from `été` and `toLowerCase` does not.
 */
export function lookUpName(parts: Parts): string | undefined {
  const folded = parts.map(foldCase);
  if (!folded.every((part) => /^[\p{L}\p{N}_$ -]+$/u.test(part) && part === part.toLowerCase())) return undefined;
  const { schema, name } = entryName(folded);
  // `a.b.t` may be in an external catalog's nested namespace, and is not `b.t`.
  if (schema === 'information_schema' || (parts.length > 2 && schema !== DEFAULT_SCHEMA)) return undefined;
  return qualifiedName({ schema: schema === 'memory' ? DEFAULT_SCHEMA : schema, name });
}

/** A metastore may ignore case, accents and padding. It would then give `tasks` for `"tásks "`, without its row filter. */
function lookalikeTest(guarded: readonly Parts[]): (name: string) => boolean {
  const skeletonOf = (name: string): string =>
    name
      .toUpperCase()
      .normalize('NFKD')
      .replace(/[\p{M} ]/gu, '');
  const names = new Set(guarded.flatMap((parts) => lookUpName(parts) ?? []));
  const skeletons = new Set(Array.from(names, skeletonOf));
  return (name) => !names.has(name) && skeletons.has(skeletonOf(name));
}

export interface Needs {
  readonly syntax: readonly (ast.Query | ast.Expr)[];
  /** Names that stand in no query. */
  readonly names: readonly Parts[];
}

export interface Search {
  readonly definitions: Definitions;
  /** The names that have been asked for, and have no table. */
  readonly absent: ReadonlySet<string>;
  /** The tables that row filters and guards name. No name that merely resembles one of them is asked for. */
  readonly guarded: readonly Parts[];
}

/**
 * The names to ask for: those that are neither CTEs nor defined, also in the views and macros that are reached. In a view
 * of `sales`, `orders` gives `sales.orders`, and `orders` only once that is absent.
 */
export function missingNames({ syntax, names }: Needs, { definitions, absent, guarded }: Search): string[] {
  const { relations, macros } = definitions;
  const isLookalike = lookalikeTest(guarded);
  const missing = new Set<string>();
  const seenBySchema = new Map<string, Set<unknown>>();
  /** Only the last branch of a recursive CTE's UNION can read the CTE. */
  const cteOfStep = new Map<unknown, string>();

  function visit(node: unknown, outer: readonly string[], schema: string): void {
    if (typeof node !== 'object' || !node) return;
    const seen = getOrCreate(seenBySchema, schema, () => new Set());
    if (seen.has(node)) return;
    seen.add(node);
    let ctes = outer;
    if (isNode(node, 'query')) {
      ctes = ctes.concat(cteOfStep.get(node) ?? []);
      for (const { name, recursive, query } of node.ctes ?? []) {
        const { body } = query;
        if (recursive && body.kind === 'setOperation' && body.operator === 'union')
          cteOfStep.set(body.inputs.at(-1), foldCase(name));
        visit(query, ctes, schema);
        ctes = [...ctes, foldCase(name)];
      }
    } else if (isNode(node, 'call')) {
      // As in DuckDB, a macro's names are its caller's. One that was refused has no text, and fails when it is opened.
      for (const macro of macros.allNamed(node.name)) visit(macro.text && macro.overloads, [], schema);
    } else if (isNode(node, 'table') && !ctes.includes(foldCase(node.parts.join('.')))) {
      visitName(node.parts, schema);
    }
    for (const child of Object.values(node)) visit(child, ctes, schema);
  }

  function visitName(parts: Parts, schema: string): void {
    const name = lookUpName(parts);
    const beside = parts.length === 1 ? lookUpName([schema, ...parts]) : name;
    if (beside !== name && !relations.get(entryName([schema, ...parts])) && askFor(beside)) return;
    // Where `orders` means `hr.orders`, finding `main.orders` would change that.
    const relation = definitions.relationNamed(parts, schema) ?? (name && relations.find(name.split('.')));
    if (!relation) askFor(name);
    // A view that was refused has no names.
    else if (isView(relation)) visit((relation.text ?? relation.tableNames) && relation.query, [], relation.schema);
  }

  /** Tells whether the name may have a table. */
  function askFor(name: string | undefined): boolean {
    if (name === undefined || absent.has(name) || isLookalike(name)) return false;
    missing.add(name);
    return true;
  }

  withinStack(() => {
    visit(syntax, [], DEFAULT_SCHEMA);
    for (const parts of names) visitName(parts, DEFAULT_SCHEMA);
  });
  return [...missing];
}

type Nodes = ast.Query | ast.Call | ast.TableName;

function isNode<Kind extends Nodes['kind']>(node: object, kind: Kind): node is Extract<Nodes, { kind: Kind }> {
  return 'kind' in node && node.kind === kind;
}
