/** A column of an unknown type fails only the queries that read it. */
import type { TableColumn } from '../catalog/table.js';
import { checkReadable, isUnknownType } from '../catalog/unknown-type.js';
import type { Plan, Result } from '../plan/operators.js';
import { findAll } from '../plan/traverse.js';
import { withoutUnreadColumns } from '../rules/columns.js';

/**
 * The binder refuses such a column by its name, but `*` may bring it in, and `EXISTS (SELECT * ..)` reads nothing.
 * This must come before any rewrite, which would take the column for text.
 */
export function withoutUnknownColumns(written: Result): Result {
  const unknownIn = (plan: Plan): TableColumn[] =>
    findAll(plan, 'Scan').flatMap(({ columns }) =>
      columns.filter(({ source }) => isUnknownType(source.type)).map(({ source }) => source),
    );
  if (unknownIn(written).length === 0) return written;
  const narrowed = withoutUnreadColumns(written);
  for (const column of unknownIn(narrowed)) checkReadable(column);
  return narrowed.kind === 'Result' ? narrowed : written;
}
