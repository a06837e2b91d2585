import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { Catalog, CoppiceError, Planner } from '../../src/index.js';
import { errorOf, openOracle } from '../support/oracle.js';

const oracle = await openOracle(readFileSync(new URL('../support/schema.sql', import.meta.url), 'utf8'));
afterAll(oracle.close);

test('an error shows its line with a caret', () => {
  const error = errorOf(() => oracle.plan('SELECT id,\r\n\tnmae FROM emp\nWHERE true'));
  expect(error).toBeInstanceOf(CoppiceError);
  expect(error.position).toEqual({ offset: 13, line: 2, column: 2 });
  expect(error.message).toBe('There is no column "nmae". Did you mean "name"?\n\nLINE 2:  nmae FROM emp\n         ^');
});

test.each([
  ['SELECT id FROM', 'syntax', 'Expected a name, but the text ends'],
  ["SELECT 'open", 'syntax', 'never closed'],
  ['SELECT 1 2', 'syntax', 'Expected the end of the query, but found 2'],
  ['SELECT count(DISTINCT) FROM emp', 'syntax', 'Expected an argument after DISTINCT'],
  ['FROM epm', 'bind', 'Did you mean "emp"?'],
  ['SELECT e.py FROM emp e', 'bind', '"e" has no column "py". Did you mean "pay"?'],
  ['SELECT uper(name) FROM emp', 'bind', 'Did you mean "upper"?'],
  ['SELECT 1::INTGER', 'bind', 'Did you mean "integer"?'],
  ['SELECT id FROM emp, dept', 'bind', 'Write emp.id or dept.id'],
  ['SELECT name, count(*) FROM emp', 'bind', '"name" must be in GROUP BY'],
  ['SELECT grouping() FROM emp', 'bind', 'must be grouping keys'],
  ['SELECT (SELECT pay) FROM emp GROUP BY dept', 'bind', '"pay" must be in GROUP BY'],
  ['SELECT id FROM emp WHERE sum(pay) > 1', 'bind', 'An aggregate is not allowed in WHERE'],
  ['SELECT sum(sum(pay)) FROM emp', 'bind', "An aggregate is not allowed in an aggregate's arguments"],
  ['SELECT list_transform([1], lambda x: sum(x)) FROM emp', 'bind', 'cannot read the lambda\'s parameter "x"'],
  ['SELECT list_transform([1], lambda x: rank() OVER (ORDER BY x))', 'bind', 'cannot read the lambda\'s parameter "x"'],
  ["FROM emp PIVOT (max(pay) FOR min(name) IN ('Bo'))", 'bind', "An aggregate is not allowed in PIVOT's columns"],
  ['SELECT name + 1 FROM emp', 'bind', 'No overload matches +(VARCHAR, INTEGER)'],
  ['SELECT id FROM emp WHERE name < pay', 'bind', 'Cannot compare VARCHAR with INTEGER'],
  ['SELECT 1 UNION SELECT 1, 2', 'bind', 'give 1 and 2 columns'],
  ['SELECT random() AS r, r + 1', 'bind', '"r" is volatile'],
  ["SELECT COLUMNS('id') + COLUMNS('pay') FROM emp", 'bind', 'must select the same columns'],
  ['SELECT COLUMNS(* EXCLUDE id) = COLUMNS(* EXCLUDE pay) FROM emp', 'bind', 'must select the same columns'],
  ["SELECT date_part('year', day, 1) FROM sale", 'bind', 'date_part takes fewer arguments'],
  ["SELECT E'\\xC3'", 'syntax', 'not valid UTF-8'],
  ['SELECT $x', 'bind', 'No value was given for the parameter $x'],
  ['FROM emp e, post LATERAL VIEW explode_split(name, tags) t AS x', 'bind', '"name" is a column of another table'],
  [
    'FROM emp e JOIN post USING (id) LATERAL VIEW explode_split(name, tags) t AS x',
    'bind',
    'a column of another table',
  ],
  ['FROM post LATERAL VIEW explode(list(id)) t AS x', 'bind', "An aggregate is not allowed in a lateral view's"],
  ['FROM post LATERAL VIEW explode(lag(nums) OVER ()) t AS x', 'bind', 'A window function is not allowed'],
  ['FROM post LATERAL VIEW explode((SELECT [1])) t AS x', 'bind', 'A subquery is not allowed'],
  ["FROM read_csv('secret.csv')", 'unsupported', 'The table function read_csv is not supported'],
  ["SELECT current_setting('home_directory')", 'unsupported', 'The function current_setting'],
  ['DELETE FROM emp', 'unsupported', 'DELETE is not supported'],
  ['SELECT 1; SELECT 2', 'unsupported', 'More than one statement'],
  ['EXPLAIN FROM emp', 'unsupported', 'EXPLAIN'],
  ['PIVOT emp ON dept', 'unsupported', 'PIVOT without a list of values'],
])('%s', (sql, code, message) => {
  const error = errorOf(() => oracle.plan(sql));
  expect([error.code, error.message, error.position.line]).toEqual([code, expect.stringContaining(message), 1]);
});

test.each([
  ['CREATE TABLE t (a INT, A INT)', 'two columns named "A"'],
  ['CREATE TABLE t (a INT, PRIMARY KEY (b))', 'There is no column "b"'],
  ['CREATE TABLE t (a INT); CREATE VIEW t AS SELECT 1', '"t" is defined twice'],
  ['CREATE TABLE t (a INT) CREATE TABLE u (a INT)', 'Expected ";"'],
  ['CREATE TABLE t (a TEXT[] COLLATE nocase)', 'A collation on VARCHAR[] is not supported'],
])('%s', (ddl, message) => {
  expect(errorOf(() => Catalog.fromDdl(ddl)).message).toContain(message);
});

test('views that refer to each other are refused', () => {
  const planner = new Planner(Catalog.fromDdl('CREATE VIEW a AS FROM b; CREATE VIEW b AS FROM a'));
  expect(errorOf(() => planner.plan('FROM a')).message).toContain('The view "a" refers to itself');
});

test('DDL gives types, NOT NULL and keys', () => {
  const table = Catalog.fromDdl(
    `\uFEFF-- a comment\r
    CREATE TABLE t (a INT DEFAULT (1 + 1) CHECK (a IS NOT NULL), b NUMERIC(9, 2) NOT NULL UNIQUE, key VARCHAR(3), c DOUBLE PRECISION[],
      d AS (a * 2), PRIMARY KEY (a, key), UNIQUE (c) NOT ENFORCED, KEY by_b (b));`,
  ).table('T');
  expect(table.columns.map(({ name, type, nullable }) => `${name} ${type.name}${nullable ? '' : '!'}`)).toEqual([
    'a INTEGER!',
    'b DECIMAL(9,2)!',
    'key VARCHAR!',
    'c DOUBLE[]',
    'd INTEGER',
  ]);
  expect(table.keys.map((key) => key.map(({ name }) => name))).toEqual([['b'], ['a', 'key']]);
});
