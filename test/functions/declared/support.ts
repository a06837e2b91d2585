import type { ScalarFunction } from '../../../src/functions/declared.js';
import { makeLake } from '../../support/fixtures.js';

export function fn(name: string, parameters: string[], returns: string, evaluate?, more = {}): ScalarFunction {
  return { name, parameters, returns, evaluate, ...more };
}

export const hundreds = fn('hundreds', ['BIGINT'], 'BIGINT', (id: bigint) => id / 100n);

/** Four days of 21 rows, with the ids 100 to 119, 200 to 219 and so on, and a NULL. */
export function makeDays(): Promise<string> {
  const day = (n: number) => [
    `dt=2023-04-0${n}/a.parquet`,
    `SELECT ${n * 100} + nullif(i, 20) AS id, i % 4 AS kind, (id - 210) / 2 AS x, repeat('n', 300 * (${n} % 2)) || id AS s
     FROM range(21) t(i)`,
  ];
  return makeLake(Object.fromEntries([1, 2, 3, 4].map(day)));
}
