import { getOrCreate } from '../common/collections.js';
import type { Located } from '../common/errors.js';
import type { Column, Expr } from '../expr/expr.js';
import { columnsOf, isVolatile, keyOf } from '../expr/properties.js';
import { mapAggregateCall, mapOperands, type Rewrite, visitedBy } from '../expr/traverse.js';
import { builtin } from '../functions/registry.js';
import { extend } from '../plan/build.js';
import type { Assignment, Plan } from '../plan/operators.js';
import { outerColumnsOf } from '../plan/properties.js';
import { mapExpressions, transformPlan } from '../plan/traverse.js';
import type * as ast from '../syntax/ast.js';
import { Collected, type PendingSubquery } from './collected.js';
import { type Context, fail, within } from './context.js';
import { bindItem, bindSelectList, type Item, itemReferredTo } from './select-list.js';
import { bindRepeated } from './star.js';

/** The keys of one SELECT, and the translation of its later expressions to read them. */
export class Grouping {
  private readonly keys = new Map<string, Assignment>();
  /** Keys that equal another. Grouping sets tell them apart, as each is NULL in the sets that lack it. */
  private readonly twins: Assignment[] = [];
  private sets: Column[][] = [[]];
  /** The select items that are keys. A constant can be a key only in this way. */
  readonly items = new Map<Item, Column>();

  constructor(private readonly context: Context) {}

  bindClause(groupBy: NonNullable<ast.Select['groupBy']>, items: readonly Item[], selectContext: Context): void {
    const context = within(this.context, 'GROUP BY', 'subquery');
    const hasSets = groupBy !== 'all' && groupBy.length > 1;
    const addItem = (item: Item): Column =>
      getOrCreate(this.items, item, () => {
        const expr = bindItem(item, items, new Map(), context);
        const key = this.addKey(expr, item.name);
        return hasSets && [...this.items.values()].includes(key) ? this.addTwin(expr, item.name) : key;
      });
    const bound = new Map<ast.Expr, Column[]>();
    const addElement = (expr: ast.Expr): Column[] =>
      getOrCreate(bound, expr, () => {
        const item = itemReferredTo(expr, items, context);
        return item ? [addItem(item)] : bindRepeated(expr, context).map((key) => this.addKey(key, 'key'));
      });
    const sets =
      groupBy === 'all'
        ? [itemsWithoutAggregates(items, selectContext).map(addItem)]
        : groupBy.map((set) => set.flatMap(addElement));
    this.sets = sets.map((set) => [...new Set(set)]);
  }

  private addKey(expr: Expr, name: string): Column {
    const { collected, scope, env } = this.context;
    const read = collected.columnsReadBy([expr]);
    for (const subquery of collected.subqueries)
      if (read.has(subquery.column)) collected.groupedSubqueries.add(subquery);
    return getOrCreate(this.keys, keyOf(expr), () => ({
      column: expr.kind === 'column' && scope.owns(expr) ? expr : env.columns.fresh(name, expr.type),
      expr,
    })).column;
  }

  private addTwin(expr: Expr, name: string): Column {
    const column = this.context.env.columns.fresh(name, expr.type);
    this.twins.push({ column, expr });
    return column;
  }

  hasKeys(): boolean {
    return this.keys.size > 0;
  }

  isKey(expr: Expr): boolean {
    return this.keys.has(keyOf(expr));
  }

  /** Under GROUP BY ALL, the columns that HAVING reads are keys too. */
  addColumnsOf(expr: Expr): void {
    for (const column of columnsOf(this.readKeys(expr)))
      if (this.context.scope.owns(column)) this.addKey(column, column.name);
  }

  private readonly readKeys: Rewrite = (expr) =>
    (expr.kind === 'literal' ? undefined : this.keys.get(keyOf(expr))?.column) ?? mapOperands(expr, this.readKeys);

  /** The expression as it is computed above the Aggregate. */
  translate(expr: Expr, at: Located): Expr {
    const translated = this.readKeys(expr);
    this.requireKeys(columnsOf(translated), at);
    return translated;
  }

  translateSubquery(subquery: PendingSubquery): PendingSubquery {
    const right = transformPlan(subquery.right, (plan) => mapExpressions(plan, this.readKeys));
    this.requireKeys(outerColumnsOf(right), subquery.at);
    return { ...subquery, right, nullAware: subquery.nullAware?.map((expr) => this.translate(expr, subquery.at)) };
  }

  private requireKeys(columns: Iterable<Column>, at: Located): void {
    const { scope, collected } = this.context;
    const isFromBelow = (column: Column): boolean =>
      scope.owns(column) || [...collected.groupedSubqueries].some((grouped) => grouped.column === column);
    for (const column of columns) {
      if (isFromBelow(column) && !this.isKey(column))
        fail(at, `"${column.name}" must be in GROUP BY or inside an aggregate`);
    }
  }

  aggregate(input: Plan, at: Located): Plan {
    const { collected } = this.context;
    const assignments = [...this.keys.values(), ...this.twins];
    const keys = assignments.map(({ column }) => column);
    const aggregates = collected.aggregates.map(({ column, call }) => {
      if (call.fn !== builtin('grouping')) return { column, call };
      const args = call.args.length === 0 ? keys : call.args.map(this.readKeys);
      if (!args.every((arg) => arg.kind === 'column' && keys.includes(arg)))
        fail(at, 'The arguments of GROUPING must be grouping keys');
      return { column, call: { ...call, args } };
    });
    const used = [
      ...assignments.map(({ expr }) => expr),
      ...aggregates.flatMap(({ call }) => visitedBy(mapAggregateCall, call)),
    ];
    const groupingSets = this.sets.length > 1 ? this.sets : undefined;
    return {
      kind: 'Aggregate',
      keys,
      groupingSets,
      aggregates,
      input: extend(assignments, collected.joinSubqueries(input, used)),
    };
  }
}

/** The keys of GROUP BY ALL, found by binding the select list on trial. */
function itemsWithoutAggregates(items: readonly Item[], context: Context): Item[] {
  const collected = new Collected();
  return bindSelectList(items, new Map(), { ...context, collected }).flatMap(({ item, expr }) => {
    const columns = collected.columnsReadBy([expr]);
    const isComputedLater = [...collected.aggregates, ...collected.windows].some(({ column }) => columns.has(column));
    return !isComputedLater && ([...columns].some((column) => context.scope.owns(column)) || isVolatile(expr))
      ? [item]
      : [];
  });
}
