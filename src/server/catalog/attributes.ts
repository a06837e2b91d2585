/** A relation's columns. Of all that the catalog tells, only these may take a look at its files. */
import { isView, type View } from '../../catalog/definitions.js';
import type { Table } from '../../catalog/table.js';
import { CoppiceError } from '../../common/errors.js';
import { definitionsIn } from '../../planner/catalog.js';
import type { Listing } from '../../session/front-end.js';
import { describeListed } from '../../session/listed-relations.js';
import { type SqlType, VARCHAR } from '../../types/type.js';
import { asText } from '../../types/value.js';
import { typeNamed } from '../values/results.js';
import type { Relation } from './directory.js';
import { type CatalogType, catalogTypeOf, sqlTypeOf } from './types.js';

export interface Attribute {
  readonly name: string;
  /** Counted from 1. */
  readonly number: number;
  readonly sqlType: SqlType;
  readonly type: CatalogType;
  readonly modifier: number;
  readonly isNotNull: boolean;
}

interface Described {
  readonly name: string;
  readonly type: SqlType;
  readonly nullable?: boolean | undefined;
}

export async function attributesOf({ definition, system }: Relation, listing: Listing): Promise<Attribute[]> {
  if (!system) return attributesFrom(await columnsOf(definition, listing));
  return system.columns.map(({ name, type, fallback }, i) => {
    return { name, number: i + 1, sqlType: sqlTypeOf(type), type, modifier: -1, isNotNull: fallback !== null };
  });
}

export function attributesFrom(columns: readonly Described[]): Attribute[] {
  return columns.map(({ name, type, nullable }, i) => {
    return { name, number: i + 1, sqlType: type, ...catalogTypeOf(type), isNotNull: nullable === false };
  });
}

/** A table that cannot be read has only what is declared of it, so that the others are still listed. A query on it tells why. */
async function columnsOf(definition: Table | View, listing: Listing): Promise<readonly Described[]> {
  const declaration = definitionsIn(listing.tables.declarations).relations.get(definition);
  const declared = declaration && !isView(declaration) ? declaration.columns : [];
  if (declared.length > 0 && !declared.some(({ isUnconstrained }) => isUnconstrained)) return declared;
  try {
    const rows = await describeListed(definition, listing);
    return rows.map(([name, type, nullable]) => ({
      name: asText(name),
      type: typeDescribedAs(asText(type)),
      nullable: isView(definition) || nullable === 'YES',
    }));
  } catch (error) {
    if (error instanceof CoppiceError && error.code !== 'cancelled') return declared;
    throw error;
  }
}

function typeDescribedAs(text: string): SqlType {
  return text === 'UNKNOWN' ? VARCHAR : typeNamed(text);
}
