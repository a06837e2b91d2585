import type { Definitions } from '../catalog/definitions.js';
import { getOrCreate } from '../common/collections.js';
import { type Catalog, catalogOf } from '../planner/catalog.js';

/** Queries may name tables in any number of combinations. After this many, the cache starts over. */
const MAX_CATALOGS = 1000;

interface Node {
  readonly next: WeakMap<Definitions, Node>;
  catalog?: Catalog;
}

/** Gives the same catalog for the same parts, as plans are reused by its identity. It keeps no old snapshot alive. */
export class CatalogCache {
  private root = emptyNode();
  private size = 0;

  get(parts: readonly Definitions[], assemble: () => Definitions): Catalog {
    if (this.size > MAX_CATALOGS) [this.root, this.size] = [emptyNode(), 0];
    const node = parts.reduce(({ next }, part) => getOrCreate(next, part, emptyNode), this.root);
    if (!node.catalog) {
      node.catalog = catalogOf(assemble());
      this.size++;
    }
    return node.catalog;
  }
}

function emptyNode(): Node {
  return { next: new WeakMap() };
}
