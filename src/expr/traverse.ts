import { mapSame } from '../common/collections.js';
import type { FrameBound } from '../syntax/ast.js';
import type { AggregateCall, Column, Expr, SortKey, WindowCall } from './expr.js';

export type Rewrite = (expr: Expr) => Expr;

/** The expressions directly inside one. */
export function operandsOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case 'column':
    case 'literal':
      return [];
    case 'call':
      return expr.args;
    case 'cast':
    case 'not':
    case 'isNull':
      return [expr.input];
    case 'comparison':
      return [expr.left, expr.right];
    case 'and':
    case 'or':
      return expr.operands;
    case 'inList':
      return [expr.input].concat(expr.items);
    case 'case': {
      const operands: Expr[] = [];
      for (const { when, result } of expr.branches) operands.push(when, result);
      operands.push(expr.otherwise);
      return operands;
    }
    case 'lambda':
      return [expr.body];
  }
}

/** Rewrites the direct operands. Returns the same object when none of them changed. */
export function mapOperands(expr: Expr, rewrite: Rewrite): Expr {
  switch (expr.kind) {
    case 'column':
    case 'literal':
      return expr;
    case 'call':
      return updated(expr, { args: mapSame(expr.args, rewrite) });
    case 'cast':
    case 'not':
    case 'isNull':
      return updated(expr, { input: rewrite(expr.input) });
    case 'comparison':
      return updated(expr, { left: rewrite(expr.left), right: rewrite(expr.right) });
    case 'and':
    case 'or':
      return updated(expr, { operands: mapSame(expr.operands, rewrite) });
    case 'inList':
      return updated(expr, { input: rewrite(expr.input), items: mapSame(expr.items, rewrite) });
    case 'case': {
      const branches = mapSame(expr.branches, (b) => updated(b, { when: rewrite(b.when), result: rewrite(b.result) }));
      return updated(expr, { branches, otherwise: rewrite(expr.otherwise) });
    }
    case 'lambda':
      return updated(expr, { body: rewrite(expr.body) });
  }
}

/** A copy of a node with some fields replaced, or the node itself if they already hold those values. */
export function updated<T extends object>(node: T, fields: Partial<T>): T {
  for (const key in fields) if (fields[key] !== node[key]) return { ...node, ...fields };
  return node;
}

/** Rewrites every expression from the leaves up. */
export function transformUp(expr: Expr, rewrite: Rewrite): Expr {
  const visit: Rewrite = (node) => rewrite(mapOperands(node, visit));
  return visit(expr);
}

export function substitute(expr: Expr, replacements: ReadonlyMap<Column, Expr>): Expr {
  const visit: Rewrite = (node) =>
    node.kind === 'column' ? (replacements.get(node) ?? node) : mapOperands(node, visit);
  return visit(expr);
}

export function someExpr(expr: Expr, test: (expr: Expr) => boolean): boolean {
  return test(expr) || operandsOf(expr).some((operand) => someExpr(operand, test));
}

export function mapSortKeys(keys: readonly SortKey[], rewrite: Rewrite): readonly SortKey[] {
  return mapSame(keys, (key) => updated(key, { expr: rewrite(key.expr) }));
}

export function mapAggregateCall(call: AggregateCall, rewrite: Rewrite): AggregateCall {
  return updated(call, aggregateParts(call, rewrite));
}

/** Its arguments, its filter and its sort keys. */
export function operandsOfCall(call: AggregateCall): Expr[] {
  return visitedBy(mapAggregateCall, call);
}

export function mapWindowCall(call: WindowCall, rewrite: Rewrite): WindowCall {
  const { partitionBy, orderBy, frame } = call.over;
  const mapBound = (bound: FrameBound<Expr>): FrameBound<Expr> =>
    'offset' in bound ? updated(bound, { offset: rewrite(bound.offset) }) : bound;
  const over = updated(call.over, {
    partitionBy: mapSame(partitionBy, rewrite),
    orderBy: mapSortKeys(orderBy, rewrite),
    frame: frame && updated(frame, { start: mapBound(frame.start), end: mapBound(frame.end) }),
  });
  return updated(call, { ...aggregateParts(call, rewrite), over });
}

function aggregateParts({ args, filter, orderBy }: AggregateCall, rewrite: Rewrite): Partial<AggregateCall> {
  return { args: mapSame(args, rewrite), filter: filter && rewrite(filter), orderBy: mapSortKeys(orderBy, rewrite) };
}

/** Lists what a mapping function such as `mapWindowCall` visits. */
export function visitedBy<T>(map: (node: T, rewrite: Rewrite) => unknown, node: T): Expr[] {
  const visited: Expr[] = [];
  map(node, (expr) => {
    visited.push(expr);
    return expr;
  });
  return visited;
}
