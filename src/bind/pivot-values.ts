/**
 * The columns of a PIVOT that lists no values depend on the data. The planner reads none, so it asks the session.
 *
 * `PIVOT t ON a, b` is bound three times. The first ends at `a`, and gives the query for its values. The second takes
 * those, and ends at `b`. The third takes both. Binding always goes in one order, so each answer finds its place.
 */
import { at as elementAt } from '../common/collections.js';
import type { Located } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { aggregateCall, isNotNull } from '../expr/build.js';
import type { Column, Expr } from '../expr/expr.js';
import { distinct, filter, limit, project, sort, withRowCounter } from '../plan/build.js';
import type { Plan } from '../plan/operators.js';
import type * as ast from '../syntax/ast.js';
import { VARCHAR } from '../types/type.js';
import { castTo } from './coerce.js';
import { type Environment, fail, type Relation, relationOf, unsupported } from './context.js';
import { bindQuery } from './query.js';

/** Ends the binding with the query that gives the values. A session runs it, and binds the statement again. */
export class PivotValuesNeeded extends Error {
  constructor(readonly query: Relation) {
    super();
  }
}

/** The texts that `subject` has in `input`, in order, or else those that the query after IN gives. */
export function findPivotValues(
  subject: Expr,
  input: Plan,
  listing: ast.Query | undefined,
  at: Located,
  env: Environment,
): readonly string[] {
  if (!env.nextPivotValues)
    unsupported(
      at,
      `${env.standIns ? 'In a prepared query' : 'Outside a session'}, PIVOT without a list of values after IN`,
    );
  // It is bound each time, as it may hold a PIVOT too, which then takes its values first.
  const listed = listing && bindQuery(listing, env);
  const found = env.nextPivotValues();
  if (found) return found;
  if (listed && listed.fields.length !== 1) fail(at, "The query after PIVOT's IN must give one column");
  const column = env.columns.fresh('value', VARCHAR);
  const expr = listed ? castTo(elementAt(listed.fields, 0).column, VARCHAR) : subject;
  const texts = filter([isNotNull(column)], project([{ column, expr }], listed?.plan ?? input));
  const plan = listed ? inOrderOfArrival(column, texts, env) : ascending(column, distinct([column], texts));
  // One more than a query can have columns is enough to refuse it.
  throw new PivotValuesNeeded(relationOf(limit(BigInt(LIMITS.width.max + 1), plan), [column]));
}

function inOrderOfArrival(value: Column, rows: Plan, { columns }: Environment): Plan {
  const [number, numbered] = withRowCounter('row_number', { partitionBy: [], orderBy: [] }, rows, columns);
  const first = columns.fresh('first_row', number.type);
  return ascending(first, {
    ...distinct([value], numbered),
    aggregates: [{ column: first, call: aggregateCall('min', number) }],
  });
}

function ascending(key: Column, input: Plan): Plan {
  return sort([{ expr: key, descending: false, nullsFirst: false }], input);
}
