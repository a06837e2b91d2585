import { Definitions } from '../catalog/definitions.js';
import type { ScalarFunction } from '../functions/declared.js';
import { type Catalog, catalogOf, definitionsIn } from './catalog.js';

/** A catalog in which queries can also call the user's functions. */
export function withFunctions(catalog: Catalog, declared: readonly ScalarFunction[] = []): Catalog {
  if (declared.length === 0) return catalog;
  const definitions = new Definitions(definitionsIn(catalog));
  definitions.functions = new Map(declared.map(({ name }) => [name, { name, kind: 'scalar', volatility: 'volatile' }]));
  return catalogOf(definitions);
}
