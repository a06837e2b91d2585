import { afterAll, describe, expect, test } from 'vitest';
import { findFunction, functionNames, overloadsOf } from '../../src/functions/registry.js';
import { LOCALES } from '../../src/functions/listing.js';
import { errorOf, openOracle, sorted } from '../support/oracle.js';

const ROWS = `(1, 'Ana'), (2, 'ana'), (3, 'ÁNA'), (4, 'Éva'), (5, 'eva'), (6, NULL), (7, ''), (8, 'Zoe'), (9, 'åsa'), (10, 'aa'),
  (11, 'Straße'), (12, 'STRASSE'), (13, 'b%'), (14, 'E' || chr(769) || 'va'), (15, 'Ana'), (16, 'İz'), (17, 'ch')`;

const oracle = await openOracle(`
  CREATE TABLE t (id INTEGER, s VARCHAR);
  CREATE TABLE n (id INTEGER, s VARCHAR COLLATE NOCASE);
  CREATE TABLE none (id INTEGER, s VARCHAR COLLATE NOCASE);
  CREATE VIEW v AS SELECT id, s COLLATE NOACCENT AS s FROM t;
  INSERT INTO t VALUES ${ROWS};
  INSERT INTO n VALUES ${ROWS};`);
afterAll(oracle.close);

const QUERIES = [
  "SELECT id FROM $ WHERE s = 'ANA'",
  "SELECT id FROM $ WHERE 'eva' <> s",
  "SELECT id FROM $ WHERE s >= 'b' AND s < 'Z'",
  "SELECT id FROM $ WHERE s IS NOT DISTINCT FROM 'eva'",
  "SELECT id, s NOT IN ('ANA', 'Eva'), s IN ('zoe', NULL) FROM $",
  "SELECT id FROM $ WHERE s BETWEEN 'ANA' AND 'eva'",
  "SELECT id FROM $ WHERE 'ANA' BETWEEN s AND 'ana' OR 'Éva' BETWEEN 'eva' AND s",
  "SELECT id, s LIKE 'a%', s NOT LIKE '_VA', s ILIKE 'e%', s GLOB 'A*', s LIKE 'B!%' ESCAPE '!' FROM $",
  "SELECT id, CASE s WHEN 'ANA' THEN 1 END, nullif(s, 'ANA') FROM $",
  "SELECT id, s || 'x' = 'ANAX', upper(s) = 'ana', s[1] = 'A', s[1:2] = 'AN', s::VARCHAR = 'ANA' FROM $",
  "SELECT id, coalesce(s, '') = 'ANA', coalesce(NULL, 'ana', s) = 'ANA', try(s) = 'ANA' FROM $",
  "SELECT id, if(id > 1, s, 'ana') = 'ANA', if(id > 1, 'ana', s) = 'ANA' FROM $",
  "SELECT id, if(s = 'ANA', 'x', 'y') = 'X', length(s)::VARCHAR || 'a' = '3A', decode(encode(s)) = 'ANA' FROM $",
  "SELECT id, s COLLATE C = 'ana', s COLLATE NOACCENT = 'Eva' FROM $",
  "SELECT id, list_transform([1], lambda x: s = 'ANA') FROM $",
  'SELECT a.id, b.id FROM $ a JOIN t b ON a.s = b.s',
  'SELECT b.id, a.id FROM t b FULL JOIN $ a USING (s)',
  "SELECT a.id, b.id FROM $ a JOIN t b ON a.s = b.s WHERE b.s = 'ana'",
  'SELECT id, s IN (SELECT s FROM t WHERE id IN (2, 5)) FROM $',
  'SELECT id FROM t WHERE s IN (SELECT s FROM $ WHERE id IN (2, 5))',
  'SELECT id, (SELECT count(*) FROM $ b WHERE b.s = t.s) FROM t',
  "SELECT id FROM t WHERE (SELECT s FROM $ b WHERE b.id = t.id) = 'ANA'",
  'SELECT count(*), sum(id) FROM $ GROUP BY s',
  "SELECT id % 2, count(*), s = 'ANA' FROM $ GROUP BY s, id % 2 HAVING s <> 'EVA'",
  'SELECT count(*) FROM (SELECT DISTINCT s FROM $)',
  'SELECT count(DISTINCT s), count(s) FROM $',
  'SELECT id FROM (SELECT DISTINCT ON (s) * FROM $ ORDER BY s, id)',
  "SELECT count(*), count(*) FILTER (s = 'ANA') FROM (SELECT s FROM $ UNION SELECT s FROM t)",
  "SELECT count(*), count(*) FILTER (s = 'ANA') FROM (SELECT s FROM t UNION ALL SELECT s FROM $)",
  'SELECT id FROM $ ORDER BY s DESC NULLS FIRST, id',
  'SELECT id FROM $ ORDER BY s, id LIMIT 5',
  'SELECT min(s), max(s), arg_max(id, s), arg_min(s, id) FROM $ WHERE id IN (2, 4, 8, 9, 10)',
  "SELECT min(s) = 'ANA', first(s ORDER BY id) = 'ANA', arg_min(s, id) = 'ANA', string_agg(s ORDER BY id) LIKE 'ANA%' FROM $ WHERE id < 3",
  'SELECT list(id ORDER BY s, id), list(s ORDER BY id) FROM $',
  'SELECT id, count(*) OVER (PARTITION BY s), rank() OVER (ORDER BY s) FROM $',
  "SELECT id, lag(s) OVER (ORDER BY id) = 'ANA', first_value(s) OVER (ORDER BY id) = 'ANA' FROM $",
  'SELECT id, max(s) OVER (ORDER BY id), count(DISTINCT s) OVER () FROM $ WHERE id IN (2, 4, 8, 9, 10)',
  "WITH c AS (FROM $) SELECT a.id, b.id FROM c a, c b WHERE a.s = b.s AND a.s = 'ANA'",
  "FROM (SELECT s, id FROM $) PIVOT (sum(id) FOR s IN ('ANA', 'eva'))",
];

const SOURCES = ['nocase', 'noaccent', 'nfc', 'noaccent.nocase', 'da', 'nocase.de', 'C'].map(
  (collation) => `(SELECT id, s COLLATE ${collation} AS s FROM t)`,
);

describe.each([...SOURCES, 'n', 'none', 'v'])('over %s', (source) => {
  test.each(QUERIES)('%s', async (sql) => {
    await oracle.expectSame(sql.replaceAll('$', source));
  });
});

test.each([
  'SELECT s AS name, id FROM t ORDER BY name COLLATE NOCASE, 2',
  'SELECT s, id FROM t ORDER BY 1 COLLATE NOCASE DESC, id',
  'SELECT s, id FROM t UNION ALL SELECT s, -id FROM t ORDER BY 1 COLLATE NOACCENT, 2',
  'SELECT id, s COLLATE NOCASE > ALL (SELECT s FROM t WHERE id = 2) FROM t',
  "SELECT id, lag('a', 0, s) OVER () = 'A' FROM n",
  "SELECT id FROM (UNPIVOT n ON s INTO NAME k VALUE v) WHERE v = 'ANA'",
  "SELECT column_name FROM (SUMMARIZE n) WHERE min = '1' ORDER BY max",
  'SELECT count(*) FROM t GROUP BY s COLLATE NOCASE',
  "SELECT id FROM t WHERE s = 'ANA' COLLATE NOCASE",
  "SELECT x = 'A' FROM (VALUES ('a' COLLATE NOCASE), ('b')) v(x)",
  "SELECT x = 'B' FROM (VALUES ('b'), ('a' COLLATE NOCASE)) v(x)",
])('%s', async (sql) => {
  await oracle.expectSame(sql);
});

test('every language orders as in DuckDB', async () => {
  for (const locale of LOCALES) await oracle.expectSame(`SELECT id FROM t ORDER BY s COLLATE "${locale}", id`);
});

/** Calls of each function that takes text, or any type, first. */
function callsOf(kind) {
  const samples = { VARCHAR: "'AN'", ANY: "'AN'", T: "'AN'", BIGINT: '2', INTEGER: '2' };
  return functionNames()
    .map((name) => [name, findFunction(name)])
    .filter(([, fn]) => fn.kind === kind && fn.volatility === 'immutable')
    .flatMap(([name, fn]) =>
      overloadsOf(fn).flatMap(({ parameters, rest }) => {
        const args = [...parameters, ...(rest ? [rest] : [])].map(
          (parameter) => samples[parameter.type?.name ?? { any: 'ANY', variable: 'T' }[parameter.kind]],
        );
        if (args.includes(undefined)) return [];
        const places = [...args.keys()].filter((i) => args[i] === "'AN'");
        return places.map((i) => `"${name}"(${args.with(i, 's').join(', ')})`);
      }),
    );
}

test.each(['scalar', 'aggregate'])(
  'every %s function treats collated text as DuckDB does, or is refused',
  async (kind) => {
    const differing = [];
    let compared = 0;
    for (const call of new Set(callsOf(kind))) {
      const rows = "(SELECT unnest(['Ana', 'ana', 'an', 'Zoe', 'b', 'ban', 'B', 'ANA']) AS s)";
      const from = `(SELECT ${call} AS x FROM (SELECT s COLLATE NOCASE AS s FROM ${rows}))`;
      for (const sql of [
        `SELECT x::VARCHAR FROM ${from}`,
        `SELECT x = upper(x::BLOB::VARCHAR), x = lower(x::BLOB::VARCHAR) FROM ${from}`,
      ]) {
        const expected = await oracle.run(sql).catch(() => undefined);
        const emitted = attempt(sql);
        if (!expected || !emitted) continue;
        compared++;
        if (String(sorted((await oracle.run(emitted)).rows)) !== String(sorted(expected.rows)))
          differing.push(sql.slice(0, 12) + call);
      }
    }
    expect(differing).toEqual([]);
    expect(compared).toBeGreaterThan(20);
  },
);

function attempt(sql) {
  try {
    return oracle.plan(sql).toSql();
  } catch (error) {
    if (error.code === 'unsupported' || error.code === 'bind') return undefined;
    throw error;
  }
}

test.each([
  ['SELECT s COLLATE nocas FROM t', 'bind', 'Did you mean "nocase"'],
  ['SELECT id COLLATE NOCASE FROM t', 'bind', 'needs text'],
  ['SELECT s COLLATE de.da FROM t', 'bind', 'cannot be combined'],
  ['SELECT s COLLATE nocase.nocase FROM t', 'bind', 'cannot be combined'],
  ["SELECT switch(s, MAP {'ANA': 1}) FROM n", 'unsupported', 'switch'],
  ['SELECT n.s = v.s FROM n, v', 'unsupported', 'collations differ'],
  ["SELECT [s] = ['a'] FROM n", 'unsupported', 'in a list'],
  ['SELECT list_sort(list(s)) FROM n', 'unsupported', 'list_sort'],
  ['FROM n EXCEPT FROM t', 'unsupported', 'EXCEPT'],
  ['SELECT count(*) FROM n GROUP BY ROLLUP (s)', 'unsupported', 'several sets'],
])('%s is refused', (sql, code, message) => {
  expect(errorOf(() => oracle.plan(sql))).toMatchObject({ code, message: expect.stringContaining(message) });
});
