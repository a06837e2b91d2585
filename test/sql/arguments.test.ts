import { afterAll, expect, test } from 'vitest';
import { isWithheld } from '../../src/functions/registry.js';
import { errorOf, openOracle } from '../support/oracle.js';

const oracle = await openOracle(`
  CREATE TABLE t (i INTEGER, j INTEGER, name VARCHAR);
  INSERT INTO t VALUES (1, 5, 'one'), (2, NULL, 'two'), (3, 7, NULL), (3, 7, NULL);`);
afterAll(oracle.close);

test.each([
  'SELECT round(i / 3, "precision" := 2), round("precision" => 1, X => i / 3) FROM t',
  `SELECT lpad(character := '-', count := 5, string := name), name.lpad(5, character := '*') FROM t`,
  'SELECT make_date(day := i, month := 2, year := 2024), make_date(days := i) FROM t',
  "SELECT date_part(ts := DATE '2024-01-01', part := 'year')",
  "SELECT split_part(name, position := 1, delimiter := 'n'), list_append(e := i, l := [j]) FROM t",
  'SELECT arg_max(val := -i, arg := name), quantile_cont(i, quantile := 0.5) FROM t',
  'SELECT lead("default" := 0, col := i) OVER (ORDER BY i), lag(i, "offset" := 2) OVER (ORDER BY i) FROM t',
  'SELECT list_transform(list := [i], "lambda" := lambda x: x + 1) FROM t',
  "SELECT switch(i, MAP {1: 'a', 2: 'b'}), switch(i, MAP {1: 'a'}, 'z') FROM t",
  'SELECT constant_or_null(1, j), constant_or_null(1, j, name), 1.5::DECIMAL() FROM t',
  "SELECT * SIMILAR TO 'i|na.*' FROM t",
  "SELECT * NOT SIMILAR TO 'n|j' FROM t",
  "SELECT COLUMNS([c FOR c IN (* EXCLUDE (j)) IF c <> 'i']) FROM t",
  "SELECT COLUMNS(lambda c: regexp_matches(c, 'm|j')) FROM t",
  "SELECT [UNPACK(COLUMNS(*)::VARCHAR)], 7 IN (*COLUMNS(['i', 'j'])) FROM t",
  "FROM t UNION FROM t ORDER BY COLUMNS('i|j') DESC",
  'SELECT i FROM t ORDER BY i LIMIT (SELECT 50) % OFFSET 1',
  'PIVOT t USING sum(i) GROUP BY name',
  'PIVOT t USING sum(i), max(j) AS top',
])('%s', async (sql) => {
  await oracle.expectSame(sql);
});

test('every function of several parameters takes them by name in any order', async () => {
  const samples = {
    VARCHAR: ["'abcab'", "'b'", "'c'"],
    BIGINT: [7, 2, 3],
    INTEGER: [7, 2, 3],
    DOUBLE: [7.5, 2.5, 0.5],
  };
  const { rows } = await oracle.run(`SELECT DISTINCT function_name, parameters, parameter_types FROM duckdb_functions()
    WHERE function_type IN ('scalar', 'aggregate') AND stability = 'CONSISTENT' AND function_name SIMILAR TO '[a-z]\\w*'
      AND len(parameters) IN (2, 3) AND list_has_all(['${Object.keys(samples).join("', '")}'], parameter_types)`);
  let compared = 0;
  for (const [name, names, types] of rows) {
    const args = names.map((parameter, i) => `"${parameter}" := ${samples[types[i]][i]}::${types[i]}`);
    const sql = `SELECT "${name}"(${args.toReversed().join(', ')})`;
    const isAnswered = await oracle.run(sql).then(
      () => true,
      () => false,
    );
    if (!isAnswered || names[0] === 'col0' || isWithheld(name)) continue;
    await oracle.expectSame(sql);
    compared++;
  }
  expect(compared).toBeGreaterThan(80);
});

test.each([
  ['SELECT round(1.5, digits := 1)', 'round takes (x, precision)'],
  ['SELECT round(1.5, x := 1)', 'round takes (x, precision)'],
  ['SELECT round(x := 1.5, x := 1)', 'round takes (x, precision)'],
  ['SELECT round("precision" := 1)', 'round takes (x, precision)'],
  ['SELECT round(x := 1.5, 1)', 'cannot follow'],
  ['SELECT switch(1, 2)', 'MAP'],
  ["SELECT switch(1, MAP([1, 2], ['a']))", 'MAP'],
  ['PIVOT t ON name', 'Outside a session'],
])('%s is refused', (sql, message) => {
  expect(errorOf(() => oracle.plan(sql)).message).toContain(message);
});
