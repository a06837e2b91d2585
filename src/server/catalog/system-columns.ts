/** The columns that every table of `pg_catalog` has, and that `*` leaves out. */
import type { Environment, Source } from '../../bind/context.js';
import { Scope } from '../../bind/scope.js';
import { tableColumn } from '../../catalog/table.js';
import { at } from '../../common/collections.js';
import { SYSTEM_RELATIONS } from './relations.js';
import { sqlTypeOf } from './types.js';

/** They are read by the scan, and so are NULL where an outer join adds a row. */
export function withSystemColumns(source: Source, env: Environment): Source {
  const { plan, scope } = source;
  const system = plan.kind === 'Scan' && SYSTEM_RELATIONS.get(plan.table);
  if (!system) return source;
  const added = system.hiddenColumns.map(({ name, type }, i) => ({
    column: env.columns.fresh(name, sqlTypeOf(type)),
    source: tableColumn(system.columns.length + i, name, sqlTypeOf(type), true),
  }));
  const virtualFields = added.map(({ column, source: { name } }) => ({ name, expr: column }));
  return {
    plan: { ...plan, columns: [...plan.columns, ...added] },
    scope: Scope.of({ ...at(scope.tables, 0), virtualFields }),
  };
}
