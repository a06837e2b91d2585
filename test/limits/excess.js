// Texts past each limit, by the limit's name. Each gives DDL, a query over the table `t`, or both.
import { list, wideTable } from './shapes.js';

const N = 20_000;
const nest = (open, inner, close, count) => open.repeat(count) + inner + close.repeat(count);
const select = (item) => ({ sql: `SELECT ${item} FROM t` });
const from = (source) => ({ sql: `SELECT 1 FROM ${source}` });
const levels = (count, first, next, separator = '; ') =>
  first + separator + list(count, (i) => next(i + 1, i), separator);
const views = (count, body) => ({
  ddl: levels(count, 'CREATE VIEW v0 AS FROM t', (i, j) => `CREATE VIEW v${i} AS ${body(`v${j}`)}`),
  sql: `FROM v${count}`,
});
const macros = (count, body) => ({
  ddl: levels(count, 'CREATE MACRO m0(x) AS x', (i, j) => `CREATE MACRO m${i}(x) AS ${body(`m${j}`)}`),
  ...select(`m${count}(v)`),
});
const types = (count, body) => ({
  ddl: levels(count, 'CREATE TYPE y0 AS INT', (i, j) => `CREATE TYPE y${i} AS ${body(`y${j}`)}`),
  ...select(`NULL::y${count} IS NULL OR [NULL::y${count}, NULL] IS NULL`),
});
const ctes = (count, first, body) =>
  `WITH ${levels(count, `c0 AS (${first})`, (i, j) => `c${i} AS (${body(`c${j}`)})`, ', ')} FROM c${count}`;
const parameter = (count, wrap) => ({ sql: 'SELECT ?', params: [Array.from({ length: count }).reduce(wrap, 1)] });
const series = (name) => `CREATE TABLE ${name} (n INT) PARTITION BY RANGE (n) (FROM (0) TO (2000000000) INTERVAL 1);`;
const keys = (count) => list(count, (i) => `v + ${i}`);

/** Every way to nest, at some depth. */
export function nested(depth) {
  const deep = (open, inner, close) => nest(open, inner, close, depth);
  return {
    parentheses: () => select(deep('(', '1', ')')),
    calls: () => select(deep('abs(', '1', ')')),
    NOT: () => select(deep('NOT ', 'true', '')),
    signs: () => select(deep('- ', 'v', '')),
    casts: () => select(deep('', 'v', '::INT')),
    fields: () => select(deep('', 'v', '.a')),
    'IS NULL': () => select(deep('', 'v', ' IS NULL')),
    comparisons: () => select(deep('', 'v', ' = v')),
    lists: () => select(deep('[', '1', ']')),
    structs: () => select(deep('{a: ', '1', '}')),
    CASE: () => select(deep('CASE WHEN true THEN ', '1', ' END')),
    intervals: () => select(deep('INTERVAL (', '1', ') DAY')),
    windows: () => select(deep('sum(v) OVER (ORDER BY ', '1', ')')),
    'scalar subqueries': () => select(deep('(SELECT ', '1', ')')),
    'subqueries in FROM': () => from(deep('(FROM ', 't', ')')),
    'queries in parentheses': () => ({ sql: deep('(', 'SELECT 1', ')') }),
    'tables in parentheses': () => from(deep('(', 't', ')')),
    'CTEs in CTEs': () => ({ sql: deep('WITH c AS (', 'SELECT 1', ') FROM c') }),
    joins: () => from(deep('', 't', ' CROSS JOIN t')),
    commas: () => from(deep('', 't', ', t')),
    pivots: () => from(deep('(PIVOT ', 't', ' ON v IN (1))')),
    'lateral views': () => from(deep('', 't', ' LATERAL VIEW explode([1]) e AS x')),
    'set operations': () => ({ sql: deep('', 'SELECT 1', ' EXCEPT SELECT 1') }),
    'grouping sets': () => from(`t GROUP BY ${deep('GROUPING SETS (', 'v', ')')}`),
    'named windows': () => ({
      sql: `SELECT sum(v) OVER w${depth} FROM t WINDOW ${levels(depth, 'w0 AS ()', (i, j) => `w${i} AS (w${j})`, ', ')}`,
    }),
    aliases: () => select(levels(Math.min(depth, 1000), 'v AS a0', (i, j) => `a${j} + 1 AS a${i}`, ', ')),
    'array types': () => select(deep('', 'NULL::INT', '[]')),
    'struct types': () => ({ ddl: `CREATE TABLE u (a ${deep('STRUCT(a ', 'INT', ')')})` }),
    'named types': () => types(depth, (last) => `${last}[]`),
    'a JSON structure': () => select(`from_json(s, '${deep('[', '"INT"', ']')}')`),
    'a partition key': () => ({ ddl: `CREATE TABLE u (a INT) PARTITION BY RANGE (${deep('(', 'a', ')')})` }),
    views: () => views(depth, (last) => `FROM ${last}`),
    macros: () => macros(depth, (last) => `${last}(x)`),
    'a parameter': () => parameter(depth, (inner) => [inner]),
  };
}

export const EXCESS = {
  queryLength: { 'a long string': () => select(`'${'a'.repeat(16_000_000)}'`) },
  ddlLength: { blanks: () => ({ ddl: ' '.repeat(128_000_001) }) },
  syntaxSize: {
    'an IN list': () => select(`v IN (${'1,'.repeat(1_100_000)}1)`),
    'a wide ROLLUP': () => from(`t GROUP BY ROLLUP (${keys(4000)})`),
    'a CUBE beside many keys': () => from(`t GROUP BY CUBE (${keys(12)}), ${keys(5000)}`),
  },
  nesting: {
    ...nested(N),
    'an endless sum': () => select(nest('', 'v', ' + v', 200_000)),
    'sums in sums': () => select(nest('(', 'v', `${' + v'.repeat(200)})`, 200)),
  },
  expansion: {
    'macros that double': () => macros(40, (last) => `${last}(x) + ${last}(x + 1)`),
    'list_reduce in list_reduce': () => select(nest('list_reduce([1], lambda a, b: ', '1', ')', 40)),
    'a long pattern on long names': () => ({
      ddl: `CREATE TABLE u (${list(50, (i) => `${'a'.repeat(2000)}${i} INT`)})`,
      sql: `SELECT COLUMNS('(a*){900}b') FROM u`,
    }),
  },
  parameters: {
    'a list that doubles': () => parameter(40, (inner) => [inner, inner]),
    'a long text, many times': () => ({ sql: `SELECT ${list(1000, () => '$1')}`, params: ['a'.repeat(1_000_000)] }),
  },
  expressionSize: {
    'an operand that only some rows evaluate': () => ({
      ddl: 'CREATE MACRO m(x) AS CASE WHEN v > 0 THEN x ELSE -x END',
      ...select(nest('m(', 'v', ')', 40)),
    }),
    'a long text, many times': () => select(`'${'a'.repeat(1_000_000)}' AS a, ${list(5000, () => 'a')}`),
    'a large alias, many times': () => select(`v IN (${list(50_000, (i) => i)}) AS a, ${list(5000, () => 'a')}`),
  },
  nameLength: {
    'an alias': () => select(`1 AS ${'a'.repeat(5_000_000)}`),
    "a PIVOT's column": () => ({ sql: `PIVOT t ON s IN ('${'a'.repeat(100_000)}'), v IN (${list(10_000, (i) => i)})` }),
  },
  typeLength: {
    'types that double': () => types(40, (last) => `STRUCT(a ${last}, b ${last})`),
    'structs that double': () => ({
      sql: ctes(40, 'SELECT v AS x FROM t', (last) => `SELECT {a: x, b: x} AS x FROM ${last}`),
    }),
  },
  planSize: {
    'views that double': () => views(40, (last) => `FROM ${last} UNION ALL FROM ${last}`),
    'UNION ALL': () => ({ sql: nest('', 'SELECT 1', ' UNION ALL SELECT 1', 100_000) }),
    'GROUP BY ALL in GROUP BY ALL': () => select(nest('(SELECT max(v) + ', '1', ' FROM t GROUP BY ALL)', 40)),
    'full joins on subqueries': () =>
      from(`t t0 ${list(40, (i) => `FULL JOIN t t${i + 1} ON (SELECT t${i}.v = t${i + 1}.v)`, ' ')}`),
  },
  planDepth: {
    CTEs: () => ({ sql: ctes(5000, 'FROM t', (last) => `FROM ${last}`) }),
    subqueries: () => select(list(5000, (i) => `(SELECT ${i})`)),
  },
  width: {
    'a table': () => ({ ddl: wideTable(N + 1) }),
    'stars that double': () => ({ sql: ctes(40, 'FROM t', (last) => `SELECT *, * FROM ${last}`) }),
    'a PIVOT': () => ({ sql: `PIVOT t ON ${list(30, (i) => `v + ${i} IN (1, 2, 3)`)}` }),
  },
  columns: {
    'a join of wide tables': () => ({ ddl: wideTable(5000), ...from(list(100, (i) => `wide w${i}`)) }),
    'a union of wide tables': () => ({
      ddl: wideTable(5000),
      sql: list(1000, () => 'SELECT c0 FROM wide', ' UNION ALL '),
    }),
  },
  groupingSets: {
    CUBE: () => from(`t GROUP BY CUBE (${keys(30)})`),
    'many CUBEs': () => from(`t GROUP BY GROUPING SETS (${list(100, () => `CUBE (${keys(10)})`)})`),
  },
  subqueryLength: {
    'correlated row-valued INs': () => {
      const test = (inner, _, i) =>
        `(u${i + 1}.k, u${i + 1}.v) IN (SELECT k, v FROM t u${i} WHERE id = u${i + 1}.id AND (${inner}) IS NOT NULL)`;
      return { sql: `SELECT ${Array.from({ length: 30 }).reduce(test, 'true')} AS x FROM t u30` };
    },
  },
  partitions: { 'a series': () => ({ ddl: series('u') }) },
};

/** Small queries that would take for ever or fill the memory if the planner worked them out. Each must plan. */
export const COSTLY = [
  "repeat('ab', 2000000000)",
  "repeat(repeat(repeat('a', 9999), 9999), 9999)",
  "lpad('a', 2000000000, 'b') || rpad('a', 2000000000, 'b')",
  nest('replace(', "'a'", ", 'a', 'aaaaaaaaaa')", 30),
  `s IN (${list(1000, (i) => `lpad('${i}', 9999, 'b')`)})`,
  `(${list(5000, () => 'k')}) < (${list(5000, (i) => i)})`,
  "format('{:2000000000d}', 1) || printf('%2000000000d', 1)",
  'factorial(2000000000) + (1 << 2000000000) + (1::HUGEINT >> 2000000000)',
  'pow(10, 2000000000) + 9 ** 9 ** 9 ** 9 + 1e999999999 + 1e-999999999',
  "'1e999999999'::DECIMAL(38, 0) + '1e999999999'::HUGEINT",
  'round(1.5, 2000000000) + round(1.5, -2000000000) + trunc(15, -2000000000)',
  '9'.repeat(1_000_000),
  'len(range(9000000000000)) + len(list_resize([1], 9000000000000))',
  "DATE '2024-01-01' + INTERVAL 2000000000 MONTH",
  nest("strftime(TIMESTAMP '2024-01-01', ", "'%Y%Y'", ')', 5),
  `'${'a'.repeat(100_000)}' LIKE '${'%a'.repeat(1000)}%b'`,
  `'${'a'.repeat(60)}' ILIKE '${'%a'.repeat(30)}%b'`,
  `s ILIKE '${'k'.repeat(100_000)}%'`,
  `'${'a'.repeat(60)}' GLOB '${'*a'.repeat(30)}*b'`,
  `'${'a'.repeat(60)}' SIMILAR TO '(a+)+b'`,
  `regexp_matches('${'a'.repeat(60)}', '^(a|a)*b') OR regexp_replace('${'a'.repeat(60)}', '(a*)*b', '') = s`,
  `regexp_matches(s, '${'[a-z]'.repeat(36)}((')`,
  `regexp_matches(s, '[${'0-9a-z'.repeat(30)}((')`,
  `regexp_matches(s, '${'a?'.repeat(90)}\\')`,
  `'${' '.repeat(200_000)}x'::INT + '${'1'.repeat(200_000)}-'::INT + '${'1'.repeat(200_000)}-'::DOUBLE`,
  `'${'1 day '.repeat(50_000)}!'::INTERVAL`,
  `json_extract(s, '$${'.a'.repeat(100_000)}') || json_extract(s, '$${'"'.repeat(100_001)}')`,
  `${'/* /* '.repeat(100_000)}${'*/ */ '.repeat(100_000)}${'--\n'.repeat(2_000_000)} 1`,
];
