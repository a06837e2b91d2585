/**
 * A user's rule may look up any table, and a query has snapshots only of those that it names. Rules are synchronous, so
 * such a look-up throws, and the query loads the table and goes round again. The miss is recorded too, as a rule may
 * catch the error.
 */
import { Definitions } from '../catalog/definitions.js';
import { memoize } from '../common/collections.js';
import { type Catalog, catalogOf, definitionsIn } from '../planner/catalog.js';
import type { Tables } from './tables.js';

type Extent = Parameters<NonNullable<Definitions['requireLoaded']>>[1];

export interface Miss {
  readonly parts: readonly string[];
  readonly extent: Extent;
}

export class TableNotLoaded extends Error {
  constructor(readonly misses: readonly Miss[]) {
    super(`The table "${misses[0]?.parts.join('.') ?? ''}" is not loaded yet. The query is planned again once it is.`);
  }
}

export class RuleCatalog {
  readonly catalog: Catalog;
  /** Those of all the queries that were given this catalog. */
  readonly misses: Miss[] = [];

  /** `loaded` are the earlier misses that `plain` has made good. */
  constructor(plain: Catalog, loaded: readonly Miss[], tables: Tables) {
    const definitions = new Definitions(definitionsIn(plain));
    const settled = new Set(loaded.map(keyOf));
    const isMissing = (miss: Miss): boolean => {
      if (settled.has(keyOf(miss))) return false;
      const relation = definitions.relations.find(miss.parts);
      if (!relation) return tables.mayDiscover(miss.parts);
      // Even a table that the query names may have changed in the folders that it does not reach.
      return miss.extent === 'whole' ? tables.hasSource(relation) : tables.isUnread(relation);
    };
    definitions.requireLoaded = (names, extent): void => {
      const misses = names.map((parts) => ({ parts, extent })).filter(isMissing);
      if (misses.length === 0) return;
      for (const miss of misses) this.misses.push(miss);
      throw new TableNotLoaded(misses);
    };
    this.catalog = catalogOf(definitions);
  }
}

const ruleCatalogsOf = memoize<Catalog, Map<string, RuleCatalog>>(() => new Map());

/** The same object each time, until it has had a miss: a plan that was made on it then must never be reused. */
export function sharedRuleCatalog(plain: Catalog, loaded: readonly Miss[], tables: Tables): RuleCatalog {
  const [known, key] = [ruleCatalogsOf(plain), loaded.map(keyOf).join()];
  const earlier = known.get(key);
  if (earlier?.misses.length === 0) return earlier;
  const fresh = new RuleCatalog(plain, loaded, tables);
  known.set(key, fresh);
  return fresh;
}

function keyOf({ parts, extent }: Miss): string {
  return JSON.stringify([extent, parts]);
}
