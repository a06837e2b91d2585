import type { Definitions } from '../catalog/definitions.js';
import { getOrCreate } from '../common/collections.js';
import { type Catalog, catalogOf } from '../planner/catalog.js';

/** Queries may name tables in any number of combinations. A catalog is dropped once a whole generation has not used it. */
const GENERATION_SIZE = 1000;

interface Node {
  readonly next: WeakMap<Definitions, Node>;
  readonly byVariant: Map<string, Catalog>;
}

/** Gives the same catalog for the same parts, as plans are reused by its identity. It keeps no old snapshot alive. */
export class CatalogCache {
  private current = emptyNode();
  private previous = emptyNode();
  private size = 0;

  /** `variant` tells apart the catalogs that have the same parts. */
  get(parts: readonly Definitions[], assemble: () => Definitions, variant = ''): Catalog {
    if (this.size >= GENERATION_SIZE) [this.previous, this.current, this.size] = [this.current, emptyNode(), 0];
    const { byVariant } = parts.reduce(({ next }, part) => getOrCreate(next, part, emptyNode), this.current);
    return getOrCreate(byVariant, variant, () => {
      this.size++;
      const earlier = parts.reduce<Node | undefined>((node, part) => node?.next.get(part), this.previous);
      return earlier?.byVariant.get(variant) ?? catalogOf(assemble());
    });
  }
}

function emptyNode(): Node {
  return { next: new WeakMap(), byVariant: new Map() };
}
