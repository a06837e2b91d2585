import type { Expr } from '../../expr/expr.js';
import type * as op from '../../plan/operators.js';
import { dependsOn, outerColumnsOf } from '../../plan/properties.js';
import { matchingRows, oriented, SUBQUERY, subquery, writeAsTwoExists } from '../joins.js';
import { Binding, operand, type Sql } from '../sql.js';
import type { Writer } from '../writer.js';

/** IN and ANY run as one hash join in DuckDB. What they cannot express is asked as two EXISTS. */
export function writeQuantified(join: op.Join | op.DependentJoin, tests: readonly Expr[], w: Writer): Sql {
  const comparisons = tests.flatMap((test) => oriented(test, join.right) ?? []);
  const [first] = comparisons;
  const isCorrelated =
    join.conjuncts.length > 0 || dependsOn(join.right, join.left) || outerColumnsOf(join.right).size > 0;
  const isRowIn = !isCorrelated && comparisons.every(({ operator }) => operator === '=');
  if (
    first &&
    comparisons.length === tests.length &&
    (tests.length === 1 || isRowIn) &&
    comparisons.every(({ left }) => !('fields' in left.type))
  ) {
    const rows = matchingRows(
      join,
      w,
      comparisons.some(({ right }) => right.kind !== 'column'),
    );
    const lefts = comparisons.map(({ left }) => w.exprs.write(left));
    const list = subquery(
      rows,
      comparisons.map(({ right }) => ({ sql: w.exprs.write(right) })),
      w,
    );
    const text = `${lefts.length > 1 ? `(${lefts.map((left) => left.text).join(', ')})` : lefts.map((left) => operand(left, Binding.Sum)).join()} ${first.operator === '=' ? 'IN' : `${first.operator} ANY`} ${list.text}`;
    return { text, binding: Binding.Test, has: lefts.reduce((has, left) => has | left.has, SUBQUERY) };
  }
  return writeAsTwoExists(join, tests, w);
}
