import type { Context, Environment, Source } from '../../bind/context.js';
import type { Expr } from '../../expr/expr.js';
import type { Result } from '../../plan/operators.js';
import type { Catalog } from '../../planner/catalog.js';
import type { Listing, SystemTables } from '../../session/front-end.js';
import type { TableNames } from '../../sources/source.js';
import type * as ast from '../../syntax/ast.js';
import type { Client } from '../client.js';

export const SYSTEM_SCHEMAS: readonly string[] = ['pg_catalog', 'information_schema'];

/** `pg_catalog` and `information_schema`, as one client sees them. */
export class SystemCatalog implements SystemTables {
  readonly schemas = SYSTEM_SCHEMAS;

  constructor(readonly client: Client) {}

  static has(_bareName: string): boolean {
    return false;
  }

  tablesNeededBy(_words: ReadonlySet<string>): string[][] {
    return [];
  }

  bindExpr(_expr: ast.Expr, _context: Context): Expr | undefined {
    return undefined;
  }

  bindFrom(_table: ast.TableFunction, _env: Environment): Source | undefined {
    return undefined;
  }

  catalogFor(_names: TableNames, listing: Listing): Catalog {
    return listing.catalog;
  }

  fill(plan: Result, _listing: Listing): Promise<Result> {
    return Promise.resolve(plan);
  }
}
