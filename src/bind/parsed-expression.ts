/**
 * Binds the SQL text of a rule over the columns of a plan.
 *
 * A subquery is an operator, and the rule asks for an expression. So it gets the column that stands for the subquery,
 * and the join that fills the column waits until the rule's result shows which operator reads it.
 */
import { collatedColumnsOf } from '../catalog/table.js';
import { at, getOrCreate } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { sameName } from '../common/names.js';
import type { Column, ColumnFactory, Expr } from '../expr/expr.js';
import { columnsOfAll } from '../expr/properties.js';
import { operandsOfCall } from '../expr/traverse.js';
import { project } from '../plan/build.js';
import type { Aggregate, DependentJoin, Plan } from '../plan/operators.js';
import { outerColumnsOf, outputOf } from '../plan/properties.js';
import { expressionsOf, findAll, transformPlan } from '../plan/traverse.js';
import type * as ast from '../syntax/ast.js';
import { isNested } from '../types/type.js';
import { withoutCollations } from './collation/lower.js';
import type { Context, Environment } from './context.js';
import { bindExpr, clauseContext } from './expression.js';
import { type Field, Scope, type ScopeTable, UNNAMED } from './scope.js';

/** An expression with its aggregates taken out. */
export interface ParsedAggregate {
  /** What an `Aggregate` over the input must compute. */
  readonly aggregates: Aggregate['aggregates'];
  /** The rest, for an operator above that one. It reads the aggregates' columns. */
  readonly expr: Expr;
}

/** For each query, known by its columns, the joins that wait. */
const waitingJoins = new WeakMap<ColumnFactory, Map<Column, DependentJoin>>();

export function bindOverPlan(
  written: ast.Expr,
  input: Plan,
  env: Environment,
  allows: Context['allows'],
): ParsedAggregate {
  const collations = { isUsed: findAll(input, 'Scan').some(({ table }) => collatedColumnsOf(table).length > 0) };
  const ownEnv = { ...env, hasHygienicMacros: true, collations };
  const context = clauseContext(ownEnv, 'this expression', scopeOf(input), ...allows);
  const expr = bindExpr(written, context);

  // Collations are taken out of whole plans, so the parts are stacked as in a SELECT, and then read back.
  const { collected } = context;
  const { aggregates, subqueries } = collected;
  const operands = aggregates.flatMap(({ call }) => operandsOfCall(call));
  const grouped: Plan = { kind: 'Aggregate', keys: [], aggregates, input: collected.joinSubqueries(input, operands) };
  const result = { column: env.columns.fresh('expr', expr.type), expr };
  const stacked = project([result], collected.joinSubqueries(grouped, [expr]));
  const top = collations.isUsed ? withoutCollations(stacked, env.columns).plan : stacked;

  const waiting = getOrCreate(waitingJoins, env.columns, () => new Map<Column, DependentJoin>());
  for (const { column } of subqueries) {
    const join = findAll(top, 'DependentJoin').find(
      ({ mark, right }) => mark === column || outputOf(right).has(column),
    );
    if (join) waiting.set(column, join);
  }
  return { aggregates: at(findAll(top, 'Aggregate'), 0).aggregates, expr: at(expressionsOf(top), 0) };
}

/**
 * A scan's columns answer to its alias, and to its table's name, since the query's author chooses the alias.
 * For the same reason an alias yields to a struct: `FROM docs AS owner` must not capture `owner.id`.
 */
function scopeOf(input: Plan): Scope {
  const fields = new Map([...outputOf(input)].map((expr) => [expr, { name: expr.name, expr }]));
  const unclaimed = new Set<Field>(fields.values());
  const structs = [...fields.keys()].filter(({ type }) => isNested(type));
  const scans = findAll(input, 'Scan');
  const tables: ScopeTable[] = [];
  for (const { alias, table, columns } of scans) {
    const own = columns.flatMap(({ column }) => fields.get(column) ?? []);
    if (own.length === 0) continue;
    for (const field of own) unclaimed.delete(field);
    const names = scans.some((scan) => sameName(scan.alias, table.name)) ? [alias] : [alias, table.name];
    for (const name of names)
      if (sameName(name, table.name) || !structs.some((struct) => sameName(struct.name, name)))
        tables.push({ name, schema: table.schema, fields: own });
  }
  for (const field of unclaimed) tables.push({ name: UNNAMED, fields: [field] });
  return new Scope(tables, [...fields.values()]);
}

/** Joins each waiting subquery to the input of the lowest operator that reads its column. */
export function joinParsedSubqueries(root: Plan, columns: ColumnFactory): Plan {
  const waiting = waitingJoins.get(columns);
  if (!waiting?.size) return root;
  const joinTo = (input: Plan, read: Iterable<Column>): Plan => {
    let plan = input;
    for (const column of read) {
      const join = waiting.get(column);
      waiting.delete(column);
      if (join) plan = { ...join, left: joinTo(plan, outerColumnsOf({ ...join, left: plan })) };
    }
    return plan;
  };
  return transformPlan(root, (plan) => {
    const read = [...columnsOfAll(expressionsOf(plan))].filter((column) => waiting.has(column));
    if (read.length === 0) return plan;
    if ('input' in plan) return { ...plan, input: joinTo(plan.input, read) };
    throw new CoppiceError('bind', `A rule's subquery needs an operator with one input, not a ${plan.kind}`);
  });
}
