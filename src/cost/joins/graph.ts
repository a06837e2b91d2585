/**
 * A tree of joins as a hypergraph. Inner joins dissolve into their conjuncts. A left, semi or anti join conflicts with
 * some orders, and these rules keep it right:
 *
 * - Its right side is one relation. Nothing moves into or out of it, and it is joined by that join alone.
 * - Its left side may be any set that has the relations which its condition reads. It commutes with the other joins
 *   on that side, as each of them keeps, drops or repeats a left row by that row's own values.
 * - A condition that may fail needs the whole original left side, so that it meets no new rows.
 *
 * Full, mark and single joins are relations themselves.
 */
import { at } from '../../common/collections.js';
import { isEquality } from '../../expr/build.js';
import type { Column, Expr } from '../../expr/expr.js';
import { columnsOf, isSafeToMove, isVolatile } from '../../expr/properties.js';
import type { Join, Plan } from '../../plan/operators.js';
import { outputOf } from '../../plan/properties.js';
import { expressionsOf } from '../../plan/traverse.js';
import { equalMeansIdentical } from '../../types/type.js';
import { swapSides } from '../rules.js';

/** A set of relations, with a bit for each. */
export type Mask = bigint;

export function isSubset(part: Mask, whole: Mask): boolean {
  return (part & whole) === part;
}

export function isSingle(mask: Mask): boolean {
  return (mask & (mask - 1n)) === 0n;
}

export interface Relation {
  readonly plan: Plan;
  readonly mask: Mask;
  /** For the right side of a left, semi or anti join: that join, and what its left side must have. */
  readonly attachment?: { readonly join: Join; readonly needs: Mask };
}

export interface Predicate {
  readonly expr: Expr;
  readonly mask: Mask;
  /** The relations of its two operands, where it can connect them. */
  readonly sides?: readonly [Mask, Mask];
  /** Whether a join of its sides can hash on it. */
  readonly isKey: boolean;
}

/** Columns that inner joins make equal. Any two of them can be joined on, whichever were written. */
export interface EqualColumns {
  readonly members: readonly { readonly column: Column; readonly mask: Mask }[];
  readonly mask: Mask;
}

export interface JoinGraph {
  readonly relations: readonly Relation[];
  readonly predicates: readonly Predicate[];
  readonly classes: readonly EqualColumns[];
}

export function isReorderable(plan: Plan): plan is Join {
  return (
    plan.kind === 'Join' && !['full', 'mark', 'single'].includes(plan.type) && !expressionsOf(plan).some(isVolatile)
  );
}

/** `prepare` gives the plan to use for each relation. */
export function joinGraphOf(root: Join, prepare: (relation: Plan) => Plan): JoinGraph {
  const relations: Relation[] = [];
  const conjuncts: Expr[] = [];
  const owners = new Map<Column, Relation>();
  const maskOf = (exprs: readonly Expr[]): Mask =>
    exprs.flatMap((expr) => [...columnsOf(expr)]).reduce((mask, column) => mask | (owners.get(column)?.mask ?? 0n), 0n);

  const add = (plan: Plan, attachment?: Relation['attachment']): Mask => {
    const relation = { plan: prepare(plan), mask: 1n << BigInt(relations.length), attachment };
    for (const column of outputOf(plan)) owners.set(column, relation);
    relations.push(relation);
    return relation.mask;
  };
  const visit = (plan: Plan): Mask => {
    if (!isReorderable(plan)) return add(plan);
    const join = (plan.type === 'right' ? swapSides(plan) : undefined) ?? plan;
    const left = visit(join.left);
    if (join.type === 'inner') {
      const right = visit(join.right);
      for (const conjunct of join.conjuncts) conjuncts.push(conjunct);
      return left | right;
    }
    const tests = expressionsOf(join);
    const read = tests.every(isSafeToMove) ? maskOf(tests) : 0n;
    return left | add(join.right, { join, needs: read === 0n ? left : read });
  };
  visit(root);

  const isFree = (expr: Expr): expr is Column =>
    expr.kind === 'column' && owners.has(expr) && !owners.get(expr)?.attachment && equalMeansIdentical(expr.type);
  const pairs: [Column, Column][] = [];
  const predicates: Predicate[] = [];
  for (const expr of conjuncts) {
    const { left, right, operator } = expr.kind === 'comparison' ? expr : {};
    if (operator === '=' && left && right && isFree(left) && isFree(right) && owners.get(left) !== owners.get(right))
      pairs.push([left, right]);
    else predicates.push(predicateOf(expr, maskOf, relations));
  }
  return { relations, predicates, classes: classesOf(pairs, (column) => maskOf([column])) };
}

function predicateOf(expr: Expr, maskOf: (exprs: readonly Expr[]) => Mask, relations: readonly Relation[]): Predicate {
  const read = maskOf([expr]) || at(relations, 0).mask;
  const [left, right] = expr.kind === 'comparison' ? [maskOf([expr.left]), maskOf([expr.right])] : [0n, 0n];
  const isSided = left !== 0n && right !== 0n && (left & right) === 0n;
  const [lowest, rest] = [read & -read, read & (read - 1n)];
  const sides = isSided
    ? ([left, right] as const)
    : rest !== 0n && isSingle(rest)
      ? ([lowest, rest] as const)
      : undefined;
  const isKey = isSided && expr.kind === 'comparison' && isEquality(expr.operator);
  // On the padded side of a left join alone, it must still wait for that join.
  const waitsFor = relations.find(({ mask }) => mask === read)?.attachment?.needs ?? 0n;
  return { expr, mask: read | waitsFor, sides, isKey };
}

function classesOf(pairs: readonly [Column, Column][], maskOf: (column: Column) => Mask): EqualColumns[] {
  const classes = new Set<Column[]>();
  const classOf = new Map<Column, Column[]>();
  for (const [a, b] of pairs) {
    if (classOf.has(a) && classOf.get(a) === classOf.get(b)) continue;
    const touched = [classOf.get(a) ?? [], classOf.get(b) ?? []];
    const merged = [...new Set([...touched.flat(), a, b])];
    for (const columns of touched) classes.delete(columns);
    for (const column of merged) classOf.set(column, merged);
    classes.add(merged);
  }
  return [...classes].map((columns) => {
    const members = columns.map((column) => ({ column, mask: maskOf(column) }));
    return { members, mask: members.reduce((mask, member) => mask | member.mask, 0n) };
  });
}
