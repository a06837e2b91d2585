import { at, getOrCreate } from '../common/collections.js';
import type { Located } from '../common/errors.js';
import { allNamed } from '../common/names.js';
import type { Expr } from '../expr/expr.js';
import { readAll } from '../expr/placeholder.js';
import { isVolatile, keyOf } from '../expr/properties.js';
import type * as ast from '../syntax/ast.js';
import { collate } from './collation/collate.js';
import type { Context } from './context.js';
import { type Item, positionOf } from './select-list.js';
import { bindRepeated } from './star.js';

/** An expression that the SELECT computes: an item of its list, or a key that only ORDER BY or DISTINCT ON needs. */
export interface Output {
  readonly name: string;
  readonly expr: Expr;
  readonly at: Located;
  readonly item?: Item;
}

/** Finds the outputs that ORDER BY and DISTINCT ON mean. One that the select list lacks is added. */
export class OutputFinder {
  private readonly selected: readonly { name: string; isAliased: boolean; index: number }[];
  private byKey: Map<string, number> | undefined;

  constructor(private readonly outputs: Output[]) {
    this.selected = outputs.map(({ name, item }, index) => ({ name, isAliased: item?.isAliased === true, index }));
  }

  find(expr: ast.Expr, context: Context): number[] {
    const { outputs } = this;
    const index = this.indexNamedBy(expr.kind === 'collate' ? expr.input : expr);
    if (index !== undefined && expr.kind !== 'collate') return [index];
    const keys =
      index !== undefined && expr.kind === 'collate'
        ? [collate(at(outputs, index).expr, expr, context.env)]
        : bindRepeated(expr, context);
    const byKey = (this.byKey ??= new Map(
      outputs.map(({ expr }, index) => [matchingKey(expr), index] as const).reverse(),
    ));
    return keys.map((bound) =>
      getOrCreate(byKey, matchingKey(bound), () => outputs.push({ name: 'sort_key', expr: bound, at: expr.at }) - 1),
    );
  }

  private indexNamedBy(expr: ast.Expr): number | undefined {
    const { selected } = this;
    const position = positionOf(expr.kind === 'position' ? { ...expr, kind: 'number' } : expr, selected.length);
    const namesakes = expr.kind === 'name' && expr.parts.length === 1 ? allNamed(selected, expr.parts.join()) : [];
    return position ?? (namesakes.findLast(({ isAliased }) => isAliased) ?? namesakes[0])?.index;
  }
}

/** A second `random() * $2` would be another draw, so there a prepared query's values matter too. */
function matchingKey(expr: Expr): string {
  return keyOf(isVolatile(expr) ? readAll(expr) : expr);
}
