import { expect, test } from 'vitest';
import { Random, randomQuery, randomTables } from '../fuzz/generator.js';
import { openOracle, sorted } from '../support/oracle.js';

const FILTERS = { keyed: 'a + c > 1', unique_b: 'a IS DISTINCT FROM 1', plain: 'b <> 2 OR a IN (1, 3)', wide: 'c < 3' };

test.each([0, 1, 2])('random queries under row filters equal those on the visible rows, seed %i', async (seed) => {
  const random = new Random(seed);
  const { ddl, inserts } = randomTables(random);
  const [whole, visible] = [await openOracle(`${ddl}\n${inserts}`), await openOracle(`${ddl}\n${inserts}`)];
  for (const [table, filter] of Object.entries(FILTERS))
    await visible.run(`DELETE FROM ${table} WHERE (${filter}) IS NOT TRUE`);
  // DuckDB's optimizer is wrong about one of these queries as written.
  await visible.run('PRAGMA disable_optimizer');
  let compared = 0;
  for (let i = 0; i < 50; i++) {
    const sql = randomQuery(random);
    const expected = await visible.run(sql).catch(() => undefined);
    if (!expected) continue;
    const actual = await whole.run(whole.plan(sql, { rowFilters: FILTERS }).toSql());
    expect(sorted(actual.rows), sql).toEqual(sorted(expected.rows));
    compared++;
  }
  expect(compared).toBeGreaterThan(40);
  whole.close();
  visible.close();
});
