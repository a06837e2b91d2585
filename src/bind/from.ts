import { isView, type View } from '../catalog/definitions.js';
import type { Table, TableColumn } from '../catalog/table.js';
import { at as elementAt } from '../common/collections.js';
import type { Located } from '../common/errors.js';
import { didYouMean } from '../common/names.js';
import type { Column } from '../expr/expr.js';
import type { Scan } from '../plan/operators.js';
import type * as ast from '../syntax/ast.js';
import { type Environment, fail, type Relation, type Source } from './context.js';
import { cteNames, readCte } from './cte.js';
import { bindJoin } from './join.js';
import { bindLateralView } from './lateral-view.js';
import { bindPivot, bindUnpivot } from './pivot.js';
import { bindQuery } from './query.js';
import { renamed, Scope, sourceOf, UNNAMED } from './scope.js';
import { bindTableFunction } from './table-function.js';

export function bindFrom(table: ast.TableRef, env: Environment): Source {
  switch (table.kind) {
    case 'table':
      return bindTableName(table, env);
    case 'derived':
      return sourceOf(bindQuery(table.query, env), UNNAMED);
    case 'tableFunction':
      return bindTableFunction(table, env);
    case 'aliased':
      return bindAliased(table, env);
    case 'join':
      return bindJoin(table, env);
    case 'lateralView':
      return bindLateralView(table, env);
    case 'pivot':
      return sourceOf(bindPivot(table, env), 'unnamed_pivot');
    case 'unpivot':
      return sourceOf(bindUnpivot(table, env), 'unnamed_unpivot');
  }
}

function bindTableName({ parts, at }: ast.TableName, env: Environment): Source {
  const name = elementAt(parts, -1);
  const cte = parts.length === 1 ? readCte(name, env) : undefined;
  if (cte) return sourceOf(cte, name);
  const { relations } = env.definitions;
  const relation = relations.find(parts, env.schema);
  if (!relation) {
    const known = [...cteNames(env), ...relations.all().map((entry) => entry.name)];
    const advice = /[./]/.test(name) ? ' A query may name a path only under allowPaths.' : didYouMean(name, known);
    return fail(at, `There is no table "${parts.join('.')}".${advice}`);
  }
  if (isView(relation)) return sourceOf(expandView(relation, at, env), relation.name, relation.schema);
  const scan = scanOf(relation, (source) => env.columns.fresh(source.name, source.type));
  return sourceOf(scan, scan.plan.alias, relation.schema);
}

export function scanOf(table: Table, columnFor: (source: TableColumn) => Column): Relation & { readonly plan: Scan } {
  const columns = table.columns.map((source) => ({ column: columnFor(source), source }));
  const { alias = table.name } = table;
  const plan: Scan = { kind: 'Scan', table, alias, columns, selection: {}, prunedBy: [], implied: [] };
  return { plan, fields: columns.map(({ column, source }) => ({ name: source.name, column })) };
}

/** A view sees nothing of the query that uses it. */
function expandView(view: View, at: Located, env: Environment): Relation {
  if (env.expanding.includes(view)) fail(at, `The view "${view.name}" refers to itself`);
  const expanding = [...env.expanding, view];
  const { plan, fields } = bindQuery(view.query, {
    ...env,
    schema: view.schema,
    ctes: undefined,
    outer: undefined,
    expanding,
  });
  return { plan, fields: renamed(fields, view.columns) };
}

function bindAliased({ input, alias, columns, at }: ast.Aliased, env: Environment): Source {
  const { plan, scope } = bindFrom(input, env);
  const visible = scope.visibleFields();
  if (columns.length > visible.length)
    fail(at, `"${alias}" names ${columns.length} columns, but has ${visible.length}`);
  // As in DuckDB, the one column of a table function takes the alias, and still answers to its own name.
  const namesColumn =
    input.kind === 'tableFunction' &&
    visible.length === 1 &&
    columns.length === 0 &&
    !env.definitions.macros.find([input.call.name]);
  const fields = namesColumn
    ? visible.flatMap((field) => [
        { ...field, name: alias },
        ...(field.name === alias ? [] : [{ ...field, hidden: true }]),
      ])
    : renamed(
        visible.map(({ name, expr }) => ({ name, expr })),
        columns,
      );
  return { plan: plan.kind === 'Scan' ? { ...plan, alias } : plan, scope: Scope.of({ name: alias, fields }) };
}
