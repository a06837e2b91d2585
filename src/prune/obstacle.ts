/** Finds what keeps a filter on a partition key from pruning. */
import { type Fragment, partitionColumns, type Table } from '../catalog/table.js';
import { and, isNotNull } from '../expr/build.js';
import type { Call, Cast, Expr, Logical } from '../expr/expr.js';
import { type ColumnSet, columnsOf, readsAny } from '../expr/properties.js';
import { operandsOf } from '../expr/traverse.js';
import { Question, type Subject } from './question.js';
import { Sieve } from './sieve.js';
import { weakenedTo } from './weaken.js';

const BUDGET = 256;

/** The function or cast that hides a key, or the OR that lets a row pass whatever its key. */
export function obstacleIn(filter: Expr, table: Table, timeZone: string): Call | Cast | Logical | undefined {
  const keys = partitionColumns(table);
  if (!readsAny(filter, keys)) return undefined;
  const around = appliedTo(keys, filter);
  const isEscapable = filter.kind === 'or' && !weakenedTo(filter, (test) => readsAny(test, keys));
  const suspect = isEscapable ? filter : (around.find(isOpaque) ?? around.find(transforms) ?? around[0]);
  return suspect && decidesNothing(filter, table, timeZone) ? suspect : undefined;
}

/** Innermost first. */
function appliedTo(keys: ColumnSet, expr: Expr): (Call | Cast)[] {
  if (!readsAny(expr, keys)) return [];
  const inner = operandsOf(expr).flatMap((operand) => appliedTo(keys, operand));
  return expr.kind === 'call' || expr.kind === 'cast' ? [...inner, expr] : inner;
}

/** A cast may be the binder's own, and a test such as LIKE does prune on a bare key. */
function transforms(expr: Call | Cast): boolean {
  return expr.kind === 'call' && !expr.fn.passing;
}

function isOpaque(expr: Call | Cast): boolean {
  return expr.kind === 'call' && !expr.fn.evaluate && !expr.fn.image && !expr.fn.imageOfSets && !expr.fn.passing;
}

/** Whether the filter is neither refuted nor proved for any of several partitions. Those for NULL do not count. */
function decidesNothing(filter: Expr, table: Table, timeZone: string): boolean {
  const { partitioning, lake } = table;
  const fragments: readonly Fragment[] = partitioning?.partitions ?? lake?.files ?? [];
  const subject: Subject = { keys: partitioning?.keys, timeZone };
  const sieve = (predicate: Expr, wanted: 'true' | 'not true'): Sieve =>
    new Sieve(new Question(predicate, wanted, subject), BUDGET);
  const hasValues = and([...columnsOf(filter)].map(isNotNull));
  const candidates = sieve(hasValues, 'true').keep({ fragments });
  return (
    (candidates.positions ?? fragments).length > 1 &&
    sieve(filter, 'true').keep(candidates) === candidates &&
    sieve(filter, 'not true').keep(candidates) === candidates
  );
}
