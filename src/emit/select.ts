import { Binding, BREAK, Has, operand, type Sql } from './sql.js';

/** The clauses of a SELECT, in the order in which they act. */
export const Clause = { From: 0, Where: 1, GroupBy: 2, Window: 3, OrderBy: 4, Limit: 5 } as const;

/** A SELECT that is still open. Its select list is written last, when it is known what is needed above. */
export interface Select {
  /** The last clause that is filled. An operator that acts earlier needs a new SELECT around this one. */
  readonly clause: number;
  readonly ctes: readonly { readonly text: string; readonly isRecursive: boolean }[];
  readonly from?: string;
  /** The name of the FROM item. A join has none. */
  readonly alias?: string;
  readonly hints: readonly string[];
  readonly where: readonly Sql[];
  /** Whether a Project or a subquery's column was folded into it. */
  readonly isProjected?: boolean;
  /** Empty text for an aggregate without keys. */
  readonly groupBy?: string;
  readonly having: readonly Sql[];
  readonly orderBy?: string;
  readonly limit?: string;
}

export interface Item {
  readonly sql: Sql;
  /** Quoted where it needs to be. */
  readonly name?: string;
}

/** It has every field, as V8 is slow to add one in a copy. */
export function selectFrom(from?: string, alias?: string): Select {
  return {
    clause: Clause.From,
    ctes: [],
    from,
    alias,
    hints: [],
    where: [],
    isProjected: undefined,
    groupBy: undefined,
    having: [],
    orderBy: undefined,
    limit: undefined,
  };
}

export function conjunction(conjuncts: readonly Sql[], separator = ' AND '): string {
  return conjuncts.map((conjunct) => operand(conjunct, conjuncts.length > 1 ? Binding.And : 0)).join(separator);
}

function itemText({ sql, name }: Item): string {
  return name === undefined || (sql.has === Has.Column && sql.text.endsWith(`.${name}`))
    ? sql.text
    : `${sql.text} AS ${name}`;
}

export function render(select: Select, items: readonly Item[], oneGroup: string): string {
  const { ctes, hints, from, where, groupBy, having, orderBy, limit } = select;
  // Without a key or an aggregate in sight, nothing else says that the rows collapse into one.
  const grouping =
    groupBy === '' && !items.some(({ sql }) => sql.has & Has.Aggregate) ? oneGroup : groupBy && `GROUP BY ${groupBy}`;
  const lines = [
    ctes.length > 0 &&
      `WITH ${ctes.some((cte) => cte.isRecursive) ? 'RECURSIVE ' : ''}${ctes.map((cte) => cte.text).join(', ')}`,
    `SELECT ${hints.length > 0 ? `/*+ ${hints.join(', ')} */ ` : ''}${items.length > 0 ? items.map(itemText).join(', ') : '1'}`,
    from && `FROM ${from}`,
    where.length > 0 && `WHERE ${conjunction(where, `${BREAK}  AND `)}`,
    grouping,
    having.length > 0 && `HAVING ${conjunction(having, `${BREAK}  AND `)}`,
    orderBy && `ORDER BY ${orderBy}`,
    limit,
  ];
  return lines.filter(Boolean).join(BREAK);
}
