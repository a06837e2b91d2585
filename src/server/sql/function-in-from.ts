import { type Environment, type Source, unsupported } from '../../bind/context.js';
import { bindTableRef } from '../../bind/from.js';
import { bindQuery } from '../../bind/query.js';
import { sourceOf } from '../../bind/scope.js';
import { words } from '../../common/collections.js';
import type * as ast from '../../syntax/ast.js';
import { name, queryOf } from '../../syntax/nodes.js';

const TABLE_FUNCTIONS = words('unnest range generate_series json_each json_tree');
const READS_FILES = /^(read_|parquet_|glob$)|_scan$/;

/** Any function may stand in FROM, for a table of its values. */
export function bindFunctionInFrom(table: ast.TableFunction, env: Environment): Source {
  const { call, at } = table;
  if (READS_FILES.test(call.name)) unsupported(at, `On a server, ${call.name}`);
  if (TABLE_FUNCTIONS.has(call.name) || table.withOrdinality) return bindTableRef(table, env);
  const values = queryOf({ kind: 'select', at, items: [{ expr: call, alias: call.name }] });
  if (call.name !== '_pg_expandarray') return sourceOf(bindQuery(values, env), call.name);
  const items = ['x', 'n'].map((field) => ({ expr: name(at, call.name, field), alias: field }));
  const fields = queryOf({ kind: 'select', at, items, from: { kind: 'derived', at, query: values } });
  return sourceOf(bindQuery(fields, env), call.name);
}
