// Large queries of the kinds that programs write. Each shape has its full size and makes its SQL for any size.
export const list = (count, item, separator = ', ') => Array.from({ length: count }, (_, i) => item(i)).join(separator);
const day = (i) => new Date(Date.UTC(2000, 0, 1 + i)).toISOString().slice(0, 10);

export const EVENT_COLUMNS = 'id INTEGER, k INTEGER, v INTEGER, s VARCHAR, day DATE';

/** `events` has 1,000 partitions. */
export const SCHEMA = `
CREATE TABLE t (${EVENT_COLUMNS});
CREATE TABLE events (${EVENT_COLUMNS}) PARTITION BY RANGE (k, day) (
  ${list(1000, (i) => `PARTITION p${i} VALUES LESS THAN (${(i + 1) * 300}, '${day(i)}')`)});`;

export const wideTable = (count) => `CREATE TABLE wide (${list(count, (i) => `c${i} INTEGER`)});`;

const where = (size, predicate) => ({ size, sql: (n) => `SELECT id FROM events WHERE ${predicate(n)}` });
const select = (size, item) => ({ size, sql: (n) => `SELECT ${item(n)} AS x FROM t` });
const wide = (sql) => ({ size: 5000, ddl: wideTable, sql });
const columns = (n, item = (name) => name, separator) => list(n, (i) => item(`c${i}`, i), separator);
const branches = (operator, branch) => ({ size: 1000, sql: (n) => list(n, branch, ` ${operator} `) });
const joins = (clause) => ({
  size: 100,
  sql: (n) =>
    `SELECT t0.id, t${n - 1}.v FROM events t0 ${list(n - 1, (i) => clause(`t${i + 1}`, `t${i}`, i + 1), ' ')} WHERE t0.k < 900`,
});
const ctes = (body) => ({
  size: 200,
  sql: (n) =>
    `WITH c0 AS (SELECT id, k, v FROM events), ${list(n - 1, (i) => `c${i + 1} AS (${body(`c${i}`, i)})`)}
     SELECT * FROM c${n - 1} WHERE k < 900`,
});

export const SHAPES = {
  'IN list': where(100_000, (n) => `k IN (${list(n, (i) => i * 3)})`),
  'IN list of text': where(100_000, (n) => `s IN (${list(n, (i) => `'s${(i * 7919) % n}'`)})`),
  'IN list of dates': where(100_000, (n) => `day IN (${list(n, (i) => `DATE '${day(i * 2)}'`)})`),
  'IN list on an expression': where(100_000, (n) => `k + 1 IN (${list(n, (i) => i * 3)})`),
  'NOT IN list': where(100_000, (n) => `k NOT IN (${list(n, (i) => i * 3)})`),
  'IN list of rows': where(20_000, (n) => `(k, v) IN (${list(n, (i) => `(${i * 3}, ${i % 7})`)})`),
  'IN list across a join': {
    size: 100_000,
    sql: (n) => `SELECT t.id FROM t JOIN events e ON t.k = e.k WHERE t.k IN (${list(n, (i) => i * 3)})`,
  },
  parameters: {
    ...where(100_000, (n) => `k IN (${list(n, () => '?')})`),
    params: (n) => Array.from({ length: n }, (_, i) => i * 3),
  },
  'named parameters': {
    ...where(20_000, (n) => `k IN (${list(n, (i) => `$p${i}`)})`),
    params: (n) => Object.fromEntries(Array.from({ length: n }, (_, i) => [`p${i}`, i * 3])),
  },
  'a list parameter': {
    ...where(100_000, () => 'k = ANY (?)'),
    params: (n) => [Array.from({ length: n }, (_, i) => i * 3)],
  },
  'list literal': where(100_000, (n) => `list_contains([${list(n, (i) => i * 3)}], k)`),
  VALUES: {
    size: 50_000,
    sql: (n) => `SELECT id, x FROM events JOIN (VALUES ${list(n, (i) => `(${i}, 'x${i}')`)}) u(k, x) USING (k)`,
  },
  'ORed pairs': where(5000, (n) => list(n, (i) => `(k = ${i * 3} AND v = ${i % 7})`, ' OR ')),
  'ORed pairs of keys': where(5000, (n) => list(n, (i) => `(k = ${i * 60} AND day = '${day(i % 900)}')`, ' OR ')),
  'ORed ranges': where(5000, (n) => list(n, (i) => `k BETWEEN ${i * 9} AND ${i * 9 + 3}`, ' OR ')),
  'ORed patterns': where(5000, (n) => list(n, (i) => `s LIKE 's${i}%x'`, ' OR ')),
  'ORed pairs across a join': {
    size: 5000,
    sql: (n) =>
      `SELECT t.id FROM t, events e WHERE ${list(n, (i) => `(t.id = e.id AND e.k = ${i * 3} AND t.v = ${i % 7})`, ' OR ')}`,
  },
  ANDs: where(5000, (n) => list(n, (i) => `k <> ${i * 2 + 1}`, ' AND ')),
  'ANDed alternatives': where(5000, (n) => list(n, (i) => `(k <> ${i * 3} OR v > ${i % 7})`, ' AND ')),
  'CASE branches': where(5000, (n) => `CASE k ${list(n, (i) => `WHEN ${i} THEN ${i % 7}`, ' ')} END = 3`),
  'nested CASE': where(
    300,
    (n) => `${list(n, (i) => `CASE WHEN k = ${i} THEN ${i % 7} ELSE`, ' ')} 0 ${'END '.repeat(n)} = 3`,
  ),
  '|| chain': select(5000, (n) => list(n, (i) => (i % 2 ? 's' : `'${i}'`), ' || ')),
  '+ chain': where(5000, (n) => `${list(n, (i) => (i % 2 ? 'k' : i), ' + ')} > 7000000`),
  '+ and - chain': select(5000, (n) => `0.5e0 ${list(n, (i) => `${i % 3 ? '+' : '-'} ${i} * v`, ' ')}`),
  aggregates: { size: 5000, sql: (n) => `SELECT k, ${list(n, (i) => `sum(v + ${i}) AS a${i}`)} FROM t GROUP BY k` },
  'scalar subqueries': { size: 200, sql: (n) => `SELECT ${list(n, (i) => `(SELECT max(v) + ${i} FROM t) AS a${i}`)}` },
  'correlated subqueries': where(100, (n) =>
    list(n, (i) => `EXISTS (SELECT 1 FROM t WHERE t.k = events.k AND t.v <> ${i + 7})`, ' AND '),
  ),
  'nested subqueries': {
    size: 200,
    sql: (n) => `${'SELECT id, v + 1 AS v FROM ('.repeat(n)}FROM events${list(n, (i) => `) WHERE id <> ${i + 9}`, '')}`,
  },
  'UNION ALL': branches('UNION ALL', (i) => `SELECT id, ${i} AS n FROM events WHERE k = ${i * 3}`),
  UNION: branches('UNION', (i) => `SELECT id, v FROM events WHERE k = ${i * 3}`),
  'UNION ALL BY NAME': branches('UNION ALL BY NAME', (i) => `SELECT ${i} AS n${i % 20}, 1 AS one`),
  'UNION ALL under a filter': {
    size: 1000,
    sql: (n) =>
      `FROM (${list(n, (i) => `SELECT id, k, ${i} AS n FROM events`, ' UNION ALL ')}) WHERE k = n ORDER BY ALL LIMIT 9`,
  },
  EXCEPT: { ...branches('EXCEPT', (i) => `SELECT id FROM t WHERE id ${i ? '=' : '>'} ${i * 2}`), size: 200 },
  'chain join': joins((own, last) => `JOIN events ${own} ON ${own}.id = ${last}.id AND ${own}.k = ${last}.k`),
  'chain join on two columns': joins((own, last) => `JOIN t ${own} ON ${own}.id = ${last}.v`),
  'star join': joins((own, _, i) => `JOIN t ${own} ON ${own}.id = t0.${['id', 'k', 'v'][i % 3]}`),
  'clique join': joins((own, _, i) => `JOIN t ${own} ON ${list(i, (j) => `${own}.id = t${j}.id`, ' AND ')}`),
  'clique of inequalities': joins(
    (own, last, i) => `JOIN t ${own} ON ${own}.id = ${last}.id AND ${list(i, (j) => `${own}.v >= t${j}.v`, ' AND ')}`,
  ),
  'left join': joins((own, last) => `LEFT JOIN events ${own} ON ${own}.id = ${last}.id`),
  'full join': joins((own) => `FULL JOIN t ${own} USING (id)`),
  'cross join': joins((own) => `, (FROM t WHERE id = 1) ${own}`),
  'CTE chain': ctes((last) => `SELECT id, k, v + 1 AS v FROM ${last}`),
  'CTE chain of filters': ctes(
    (last, i) => `SELECT id, k, v + 1 AS v FROM ${last} WHERE v <> ${-i - 1} AND k <> ${i + 50}`,
  ),
  'CTE chain of joins': ctes((last) => `SELECT c.id, c.k, t.v FROM ${last} c JOIN t ON c.id = t.id`),
  'CTE chain of aggregates': ctes((last) => `SELECT id, k, max(v) + 1 AS v FROM ${last} GROUP BY id, k`),
  'CTE chain of windows': ctes((last) => `SELECT id, k, max(v) OVER (PARTITION BY k) AS v FROM ${last}`),
  'CTE chain of subqueries': ctes((last) => `SELECT id, k, v FROM t WHERE id IN (SELECT id FROM ${last})`),
  'CTE chain of everything': ctes(
    (last, i) =>
      `SELECT DISTINCT c.id, c.k, max(c.v) AS v FROM ${last} c LEFT JOIN t ON c.id = t.id WHERE c.v > ${-i - 1}
       GROUP BY ALL HAVING count(t.v) < 9 ORDER BY 1 LIMIT 1000`,
  ),
  'CTE chain that adds columns': ctes((last, i) => `SELECT *, v + ${i} AS v${i} FROM ${last}`),
  'wide SELECT *': wide(() => 'SELECT * FROM wide WHERE c1 > 0'),
  'wide select list': wide((n) => `SELECT ${columns(n, (name, i) => `w.${name} + 1 AS a${i}`)} FROM wide w`),
  'wide GROUP BY ALL': wide(() => 'SELECT *, count(*) FROM wide GROUP BY ALL'),
  'wide GROUP BY': wide((n) => `SELECT ${columns(n)} FROM wide GROUP BY ${columns(n)} ORDER BY ${columns(n)}`),
  'wide DISTINCT': wide(() => 'SELECT DISTINCT * FROM wide ORDER BY ALL'),
  'wide aggregates': wide(() => 'SELECT max(COLUMNS(*)) FROM wide'),
  'wide filter': wide((n) => `SELECT c0 FROM wide WHERE ${columns(n, (name) => `${name} > 0`, ' AND ')}`),
  'wide join': wide(() => 'SELECT DISTINCT * FROM wide a JOIN wide b ON a.c0 = b.c0'),
  'wide NATURAL join': wide(() => 'SELECT * FROM wide a NATURAL JOIN wide b'),
  'wide UNION': wide(() => 'FROM wide UNION BY NAME FROM wide'),
  'wide CTE': wide(() => 'WITH w AS (SELECT DISTINCT * FROM wide) FROM w EXCEPT FROM w WHERE c0 = 1'),
  'wide EXCLUDE': wide((n) => `SELECT * EXCLUDE (${columns(n - 1)}) FROM wide`),
  'wide UNPIVOT': wide(() => 'UNPIVOT wide ON COLUMNS(* EXCLUDE c0)'),
};

const chain = (n, item, separator = ', ') => list(n, (i) => item(i + 1, i), separator);
const wrapped = (n, inner, wrap) => Array.from({ length: n }).reduce(wrap, inner);
const doublingCtes = (body, options) => ({
  size: 60,
  options,
  sql: (n) =>
    `WITH c0 AS (SELECT id, v FROM t), ${chain(n, (i, j) => `c${i} AS (${body(`c${j}`)})`)} FROM c${n} WHERE id < 3`,
});
const aliases = (n) => `SELECT v::HUGEINT AS a0, ${chain(n, (i, j) => `a${j} + a${j} AS a${i}`)} FROM t`;
const selfJoin = (last) => `SELECT a.id, b.v FROM ${last} a JOIN ${last} b ON a.id = b.id`;

/** Small queries that double at each level if they are spelled out. */
export const DOUBLING = {
  'CTEs that join': doublingCtes(selfJoin),
  'CTEs that join, all to be inlined': doublingCtes(selfJoin, { cteThreshold: Infinity }),
  'CTEs that unite, all to be inlined': doublingCtes((last) => `FROM ${last} UNION FROM ${last}`, {
    cteThreshold: Infinity,
  }),
  'CTEs that filter': doublingCtes((last) => `FROM ${last} WHERE v > 0 UNION FROM ${last} WHERE id > 1`),
  'CTEs that compute': {
    size: 60,
    sql: (n) => `WITH c0 AS (SELECT k::DOUBLE AS a FROM events WHERE id = 1),
      ${chain(n, (i, j) => `c${i} AS (SELECT a + 1 AS a FROM c${j} UNION ALL SELECT a * 2 FROM c${j})`)} FROM c${n} WHERE a < 99`,
  },
  'projections under IN': where(
    60,
    (n) =>
      `k IN (${wrapped(n, 'SELECT v::DOUBLE AS a FROM t WHERE t.id = events.id', (inner) => `SELECT a + a AS a FROM (${inner})`)})`,
  ),
  'projections of two columns': {
    size: 60,
    sql: (n) =>
      `SELECT a FROM t, (${wrapped(n, 'SELECT k::DOUBLE AS a, v::DOUBLE AS b FROM events', (inner) => `SELECT a + b AS a, a - b AS b FROM (${inner})`)}) WHERE a = v`,
  },
  labels: {
    size: 60,
    sql: (n) => `SELECT ${wrapped(n, 'k', (inner) => `CASE ${inner} WHEN 1 THEN 2 WHEN 2 THEN 1 END`)} FROM t`,
  },
  'correlated CTEs': {
    size: 40,
    sql: (n) =>
      `SELECT (WITH c0 AS (SELECT t.v), ${chain(n, (i, j) => `c${i} AS (FROM c${j} UNION FROM c${j})`)} FROM c${n}) FROM t`,
  },
  projections: {
    size: 60,
    sql: (n) =>
      `FROM (${wrapped(n, 'SELECT k::HUGEINT AS a FROM events', (inner) => `SELECT a + a AS a FROM (${inner})`)}) WHERE a > 0`,
  },
  'projections of a constant': {
    size: 60,
    sql: (n) =>
      `SELECT 1 FROM t, (${wrapped(n, 'SELECT 1::HUGEINT AS a', (inner) => `SELECT a + a AS a FROM (${inner})`)}) WHERE a > 0`,
  },
  aliases: { size: 60, sql: aliases },
  'aliases in WHERE': { size: 60, sql: (n) => `${aliases(n)} WHERE a${n} > 0` },
  'aliases in GROUP BY': { size: 60, sql: (n) => `${aliases(n)} GROUP BY ALL` },
  BETWEEN: where(60, (n) => wrapped(n, 'k > 1', (inner) => `(${inner}) BETWEEN (v > 1) AND true`)),
  NULLIF: where(60, (n) => `${wrapped(n, 'k', (inner, _, i) => `nullif(${inner}, ${i + 9})`)} > 1`),
  COALESCE: where(60, (n) => `${wrapped(n, 'k', (inner) => `coalesce(${inner} + 1, v)`)} > 1`),
  CASE: where(60, (n) => `${wrapped(n, 'k', (inner) => `CASE ${inner} WHEN 1 THEN 2 WHEN 2 THEN 1 END`)} = 1`),
  'CASE in WHEN': where(60, (n) => wrapped(n, 'k > 1', (inner) => `CASE WHEN ${inner} THEN v > 1 ELSE k > 5 END`)),
  'IS NULL': where(60, (n) => wrapped(n, 'k > 1', (inner) => `((${inner}) = (v > 1)) IS DISTINCT FROM (k > 2)`)),
  'macro arguments': {
    ...select(60, (n) => wrapped(n, 'v::HUGEINT', (inner) => `twice(${inner})`)),
    ddl: () => 'CREATE MACRO twice(x) AS x + x;',
  },
  'IN subqueries': select(30, (n) =>
    wrapped(n, 'SELECT v > 1 FROM t', (inner) => `SELECT (true IN (${inner})) FROM t`).replace(/.*/s, '($& LIMIT 1)'),
  ),
  'correlated aggregates': select(20, (n) =>
    wrapped(n, 't.v', (inner, _, i) => `(SELECT count(*) + ${inner} FROM t u${i} WHERE u${i}.v < t.v)`),
  ),
  texts: select(
    60,
    (n) => `length(${wrapped(n, "'ab'", (inner) => `left(replace(${inner}, 'a', 'aaaaaaaaaa'), 100000)`)})`,
  ),
};
