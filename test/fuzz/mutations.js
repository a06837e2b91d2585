// Mutates valid queries and DDL. Whatever comes out must give a plan, or a CoppiceError other than `internal`.
import { readdirSync, readFileSync } from 'node:fs';
import { QUERIES, SETUP } from '../sql/valid-queries.js';
import { Random } from './generator.js';

const PARTITIONED = [
  `CREATE TABLE log (day DATE NOT NULL, n INT, s VARCHAR(9), ts DATETIME) ENGINE=OLAP DUPLICATE KEY(day) PARTITION BY RANGE (day)
   (PARTITION a VALUES LESS THAN ('2024-01-01'), PARTITION b VALUES [('2024-01-01'), ('2024-02-01')),
    FROM ('2024-03-01') TO ('2024-04-01') INTERVAL 1 WEEK) PROPERTIES ("a" = "b")`,
  `CREATE TABLE \`log\` (day DATE, n TINYINT UNSIGNED, s CHAR(2) COLLATE utf8mb4_bin, ts TIMESTAMP(3), KEY by_n (n))
   /*!50100 PARTITION BY RANGE (year(day) * 100 + n % 7) (PARTITION a VALUES LESS THAN (202401), PARTITION z VALUES LESS THAN MAXVALUE) */`,
  `CREATE TABLE log (day DATE, n BIGINT, s TEXT, ts TIMESTAMP) PARTITION BY LIST COLUMNS (s, n)
   (PARTITION a VALUES IN (('x', 1), ('y', NULL)), PARTITION b VALUES IN (('z', -2)), PARTITION c VALUES IN (DEFAULT))`,
  `CREATE TABLE log (day date, n numeric(9,2), s text COLLATE "C", ts timestamp with time zone) PARTITION BY RANGE (n, s);
   CREATE TABLE a PARTITION OF log FOR VALUES FROM (MINVALUE, MINVALUE) TO (1.5, 'm'); CREATE TABLE d PARTITION OF log DEFAULT;
   ALTER TABLE ONLY log ATTACH PARTITION b FOR VALUES FROM (2, 'a') TO (1 + 2, MAXVALUE); ALTER TABLE log ADD PRIMARY KEY (n, s)`,
  `CREATE TABLE log (day DATE, n DOUBLE, s STRING, ts TIMESTAMP) PARTITION BY RANGE (date_trunc('month', ts))
   (START ('2024-01-01') END ('2024-06-01') EVERY (INTERVAL 1 MONTH))`,
  `CREATE TYPE mood AS ENUM ('a', 'b'); CREATE TABLE base (n INT UNIQUE, m mood, x ARRAY<STRUCT<a: INT, b: MAP<STRING, INT>>>, g AS (n + 1))
   PARTITIONED BY (day DATE, ts TIMESTAMP); CREATE OR REPLACE MACRO f(a, b INT := 2) AS a || b, (a, b, c) AS sum(a);
   CREATE MACRO src(k) AS TABLE FROM base WHERE n > k; CREATE VIEW log (s) AS SELECT f(m), n, day, ts FROM src(1);
   CREATE TABLE IF NOT EXISTS copy AS FROM log WITH NO DATA`,
];

const ON_PARTITIONS = [
  "SELECT s FROM log WHERE day BETWEEN '2024-01-05' AND DATE '2024-03-09' + 1 AND n IN (1, 2) OR s LIKE 'x%'",
  "SELECT count(*) FROM log WHERE strftime(ts, '%Y-%m') = '2024-02' AND (s, n) <> ('x', 1) AND round(n * 1.5, 1) < 9",
  "FROM log a JOIN log b USING (n) WHERE CASE WHEN a.n > 1 THEN year(a.day) END = 2024 AND substring(b.s, 1, 2) >= 'm'",
  "SELECT ?, $2, $name FROM log WHERE n = ANY (?) AND date_trunc('week', ts) > now() - INTERVAL 3 DAY LIMIT $1",
  'SELECT `s`, date_format(day, \'yyyy-MM\'), transform(array(n), x -> x DIV 2)[0] FROM log LATERAL VIEW OUTER explode(array(1)) e AS c WHERE s RLIKE "a" GROUP BY 1, 2, 3 WITH ROLLUP LIMIT 1, 2',
];

const VALUES =
  String.raw`0 1 -1 2 64 2147483648 -9223372036854775808 170141183460469231731687303715884105728 0.0 1.5 .1e-400 1e999999999
  0x7fffffffffffffff 0b1 1_0 99999999999999999999999999999999999999.9 '' 'a' '%' '\' '%Y%z' '$[*]' 'year' 'sum' 'nan' '2024-02-30' '2024-01-01'
  '{"a":"INT"}' 'America/Lima' NULL true [] [1] ['a',NULL] [[1.5]] {a:1} (1,'a') MAP{1:2} 'infinity'::DATE '5877642-06-25'::DATE now()
  '1s'::INTERVAL to_years(2147483647) '12:00'::TIME 'a'::BLOB 'nan'::DOUBLE 1::UHUGEINT 1::FLOAT NULL::INT NULL::JSON NULL::DATE
  NULL::TIMESTAMP_NS NULL::INT[2] NULL::DECIMAL(38,38) ? $1 $name * COLUMNS(*) *COLUMNS('a') #1 random() count(*) (SELECT(1))`.split(
    /\s+/,
  );
const ODDITIES = [
  '\0',
  "'\0'",
  '\ud800',
  '"\udc00"',
  "'\ud800'",
  "E'\\ud800'",
  '\ufeff',
  '""',
  '/*',
  '--',
  '$$',
  '`',
  "'",
  '😀',
  'İ',
];
const OPERATORS =
  '[] + - * // % || -> ~~ <=> array row try unnest grouping nullif if date_add date_format concat'.split(' ');
const INHERITED = ['__proto__', 'constructor', 'toString', 'valueOf', 'hasOwnProperty', 'length'];

const cyclic = [];
cyclic.push(cyclic);
const PARAMETERS = [
  ...[
    1,
    -0,
    NaN,
    1e308,
    2n ** 200n,
    'a',
    '\0',
    '\ud800',
    true,
    null,
    undefined,
    new Date(0),
    new Date(8.64e15),
    new Date(NaN),
  ],
  ...[
    [],
    [1, 'a'],
    [[1], [null]],
    new Array(2),
    cyclic,
    {},
    { a: 1, A: 2 },
    { '': 1 },
    { 'a\0': 1 },
    JSON.parse('{"__proto__": 1}'),
  ],
  ...[Object.create(null), Symbol('s'), Math.max, new Map(), new Uint8Array(1), /a/, Object(1)],
];

const tokensOf = (text) => text.match(/E?(?:'[^']*')+|(?:"[^"]*")+|\$\$.*?\$\$|[\w$.]+|[<>=:|/!~*^@&-]+|\S/g) ?? [];

function fixtureQueries() {
  const folder = new URL('../rules/fixtures/', import.meta.url);
  return readdirSync(folder)
    .sort()
    .flatMap((file) =>
      readFileSync(new URL(file, folder), 'utf8')
        .split(/^=== .*\n/m)
        .slice(1),
    )
    .map((fixture) => fixture.split(/^---$/m)[0].replace(/^\w+: .*\n/gm, ''));
}

const VALID_QUERIES = [...Object.values(QUERIES).flat(), ...fixtureQueries()].map(tokensOf);
const VOCABULARY = [...new Set([...VALID_QUERIES, ...[...PARTITIONED, ...ON_PARTITIONS].map(tokensOf)].flat())];

class Mutator {
  constructor(random, functionNames) {
    Object.assign(this, { random, functionNames });
  }

  call(operand) {
    const { random } = this;
    const args = random.several(random.chance(5) ? 0 : 1, random.pick([1, 2, 2, 4]), () =>
      random.chance(50) ? operand : random.pick(VALUES),
    );
    const name = random.chance(10) ? `\`${random.pick(OPERATORS)}\`` : random.pick(this.functionNames);
    return `${name}(${args.join(', ')})${random.chance(10) ? ' OVER ()' : ''}`;
  }

  /** Most changes put one operand for another, as those get past the parser. */
  mutate(original) {
    const { random } = this;
    const tokens = [...original];
    for (let changes = random.pick([1, 1, 1, 2, 4]); changes > 0; changes--) {
      const place = random.below(tokens.length + 1);
      const operands = [...tokens.keys()].filter(
        (i) => /^[a-z\d']/.test(tokens[i]) && tokens[i + 1] !== '(' && !/^(AS|FROM|JOIN|WITH|::)$/.test(tokens[i - 1]),
      );
      const operand = random.pick([0, ...operands]);
      const stretch = (from) => from.slice(random.below(from.length + 1)).slice(0, 1 + random.below(8));
      random.weighted(
        [5, () => (tokens[operand] = random.pick(VALUES))],
        [6, () => (tokens[operand] = this.call(tokens[operand]))],
        [5, () => (tokens[operand] = tokens[random.pick([0, ...operands])])],
        [2, () => (tokens[operand] = `(${tokens[operand]} ${random.pick(VOCABULARY)} ${random.pick(VALUES)})`)],
        [2, () => (tokens[operand] = `(SELECT ${tokens[operand]})`)],
        [1, () => (tokens[operand] = `(${random.pick(VALID_QUERIES).join(' ')})`)],
        [1, () => (tokens[operand] = random.pick(INHERITED))],
        [1, () => tokens.splice(place, random.below(2), random.pick([...ODDITIES, ...INHERITED]))],
        [2, () => tokens.splice(place, random.below(2), random.pick(VOCABULARY))],
        [2, () => tokens.splice(place, 1 + random.below(4))],
        [2, () => tokens.splice(place, 0, ...stretch(random.chance(50) ? tokens : random.pick(VALID_QUERIES)))],
      );
    }
    const text = tokens.join(' ');
    return random.chance(2) ? text.slice(0, random.below(text.length + 1)) : text;
  }

  params() {
    const value = () => this.random.pick(PARAMETERS);
    return this.random.weighted(
      [6, () => [value(), value()]],
      [3, () => ({ 1: value(), 2: value(), name: value() })],
      [1, value],
    );
  }
}

/** Gives how many mutants were planned, and each that failed in a way that it must not. */
export function fuzzMutations({ Catalog, CoppiceError, Planner }, functionNames, firstSeed, count) {
  const schema = Catalog.fromDdl(SETUP.replace(/^\s*INSERT [^;]*;/gm, ''));
  const partitioned = PARTITIONED.map((ddl) => Catalog.fromDdl(ddl));
  const faults = [];
  let planned = 0;
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const random = new Random(seed);
    random.below(1);
    const mutator = new Mutator(random, functionNames);
    const dialect = random.pick([...Array(6).fill('duckdb'), 'doris', 'spark']);
    const { catalog, ddl, sql } = random.weighted(
      [15, () => ({ catalog: schema, sql: mutator.mutate(random.pick(VALID_QUERIES)) })],
      [2, () => ({ catalog: random.pick(partitioned), sql: mutator.mutate(tokensOf(random.pick(ON_PARTITIONS))) })],
      [
        2,
        () => ({
          ddl: mutator.mutate(tokensOf(random.pick(PARTITIONED))),
          sql: random.pick(ON_PARTITIONS.slice(0, 3)),
        }),
      ],
    );
    try {
      const planner = new Planner(catalog ?? Catalog.fromDdl(ddl, { dialect }), {
        dialect,
        checkInvariants: seed % 4 === 0,
      });
      const query = planner.plan(sql, { params: mutator.params() });
      const texts = [query.toSql(), query.explain({ partitions: true }), JSON.stringify([query.columns, query.scans])];
      if (!texts[0].isWellFormed() || texts[0].includes('\0')) throw new Error('The SQL is no valid text');
      planned++;
      query.toSql('spark');
    } catch (error) {
      const isExpected =
        error instanceof CoppiceError && error.code !== 'internal' && !(error.cause instanceof RangeError);
      if (!isExpected) faults.push({ seed, dialect, ddl, sql, error: error.stack });
    }
  }
  return { planned, faults };
}
