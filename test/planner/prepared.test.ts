import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Catalog, defaultCostModel, logicalScan, Planner } from '../../src/index.js';
import { Random, randomQuery, randomTables } from '../fuzz/generator.js';
import { nearby, parameterize } from '../fuzz/prepared.js';
import { errorOf } from '../support/oracle.js';

const catalog = Catalog.fromDdl(
  `
  CREATE TABLE o (id INTEGER NOT NULL, tiny TINYINT, day DATE, ts TIMESTAMP, tz TIMESTAMPTZ, price DECIMAL(9,2),
    tag VARCHAR, f DOUBLE, l INTEGER[], j JSON, u UUID, b BLOB, m MAP(VARCHAR, INTEGER))
  PARTITION BY RANGE (day) (
    PARTITION p2022 VALUES LESS THAN ('2023-01-01'),
    PARTITION p2023 VALUES LESS THAN ('2024-01-01'),
    PARTITION p2024 VALUES LESS THAN ('2025-01-01'));
  CREATE TABLE c (id INTEGER, name VARCHAR COLLATE nocase);
  CREATE MACRO next(x) AS x + 1`,
).withStatistics({
  o: { rowCount: 1_000_000, columns: { id: { distinct: 1_000_000, histogram: [0, 1_000_000] } } },
  c: { rowCount: 10_000 },
});

describe('the type of a parameter', () => {
  test.each([
    ['SELECT $1', 'VARCHAR'],
    [
      'FROM o WHERE day >= $1 AND price < $2 AND tag = ANY ($3) LIMIT $4 OFFSET $5',
      'DATE DECIMAL(9,2) VARCHAR[] BIGINT BIGINT',
    ],
    ['FROM o WHERE id IN (?, ?) AND day BETWEEN ? AND ? AND NOT ?', 'INTEGER INTEGER DATE DATE BOOLEAN'],
    ['FROM o WHERE id IN $1 AND id > ALL ($2) AND tag LIKE $3', 'INTEGER[] INTEGER[] VARCHAR'],
    ['FROM o WHERE $1 IS NULL OR u = $1', 'UUID'],
    ['FROM o WHERE price * $1 > $2', 'DECIMAL(9,2) DECIMAL(18,4)'],
    ['FROM o WHERE (id, day) = ($1, $2) AND b = $3', 'INTEGER DATE BLOB'],
    ['FROM o WHERE tz > now() - $1', 'INTERVAL'],
    ['FROM o WHERE id = $3', 'VARCHAR VARCHAR INTEGER'],
    ['FROM o WHERE $1 IN (SELECT day FROM o) AND id = (SELECT $2)', 'DATE INTEGER'],
    ['FROM c WHERE name = $1', 'VARCHAR'],
    ['FROM range($1)', 'BIGINT'],
    ['SELECT day + $1, f / $2, next($3) FROM o', 'INTEGER DOUBLE INTEGER'],
    ['SELECT md5($1), length($2), year($3), $4::DATE, TRY_CAST($5 AS TINYINT)', 'VARCHAR VARCHAR DATE DATE TINYINT'],
    ['SELECT l[$1], m[$2], j ->> $3, list_contains($4, id) FROM o', 'BIGINT VARCHAR VARCHAR INTEGER[]'],
    ['SELECT coalesce(price, $1), CASE WHEN id > 0 THEN $2 ELSE ts END FROM o', 'DECIMAL(9,2) TIMESTAMP'],
    ['SELECT quantile_cont(f, $1) FROM o HAVING count(*) > $2', 'DOUBLE BIGINT'],
    ['SELECT lag(day, $1, $2) OVER (), sum(id) OVER (ROWS $3 PRECEDING) FROM o', 'BIGINT DATE BIGINT'],
    ['SELECT id FROM o UNION ALL SELECT $1', 'INTEGER'],
    ['FROM o WHERE id IN (SELECT unnest($1)) AND day IN (FROM unnest($2))', 'INTEGER[] DATE[]'],
    ['SELECT unnest($1)', 'VARCHAR[]'],
    ['SELECT id % $N FROM o GROUP BY id % $n', 'INTEGER'],
    ['FROM o WHERE id = $01', 'INTEGER'],
    ['WITH p AS (SELECT $1 AS since) FROM o, p WHERE day >= since', 'DATE'],
  ])('in %s', (sql, types) => {
    const { parameters } = new Planner(catalog).prepare(sql);
    expect(parameters.map(({ type }) => type).join(' ')).toBe(types);
  });

  test('is listed once by its name, in any case', () => {
    const { parameters, columns } = new Planner(catalog).prepare(
      'SELECT id, price * $Factor AS gross FROM o WHERE day = $day AND price > $factor',
    );
    expect(parameters).toEqual([
      { name: 'Factor', type: 'DECIMAL(9,2)' },
      { name: 'day', type: 'DATE' },
    ]);
    expect(columns).toEqual([
      { name: 'id', type: 'INTEGER', nullable: false },
      { name: 'gross', type: 'DECIMAL(18,4)', nullable: true },
    ]);
  });

  test.each([
    ['SELECT round(price, $1) FROM o', 'bind', /\$1 was taken for VARCHAR. A cast tells/],
    ['FROM o WHERE day >= $1 - 7', 'bind', /A cast tells/],
    ['SELECT $1.a', 'bind', /A cast tells/],
    ['SELECT nope FROM o WHERE id = $1', 'bind', /no column "nope"(?![^]*A cast)/],
    ['PIVOT o ON tag USING count(*)', 'unsupported', /PIVOT/],
    ['SELECT $999999999', 'limit', /parameters/],
  ])('is refused in %s', (sql, code, message) => {
    expect(errorOf(() => new Planner(catalog).prepare(sql))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });
});

/** Plans each run both ways, and gives for each whether the prepared one had to search. */
function searches(sql, runs, options = {}) {
  const join = vi.fn(defaultCostModel.join);
  const planner = new Planner(catalog, { ...options, costModel: { ...defaultCostModel, join } });
  const prepared = planner.prepare(sql);
  const outcomeOf = (plan) => {
    try {
      const query = plan();
      return [query.toSql(), query.columns, query.scans, query.hints, query.lineage()];
    } catch (error) {
      return [error.code, error.message];
    }
  };
  return runs.map((run) => {
    const ofRun = Array.isArray(run) ? { params: run } : run;
    const expected = outcomeOf(() => planner.plan(sql, ofRun));
    join.mockClear();
    expect(outcomeOf(() => prepared.plan(ofRun))).toEqual(expected);
    return join.mock.calls.length > 0;
  });
}

describe('a prepared plan is that of the literals', () => {
  const joined = (condition) => `SELECT count(*) FROM o JOIN c USING (id) WHERE ${condition}`;

  test.each([
    ['other partitions', 'day = $1', ['2022-05-01', '2023-05-01', '2024-05-01'], [true, false, false]],
    ['a constant folded from it', 'day = $1::DATE + 200', ['2022-05-01', '2022-09-01'], [true, false]],
    ['a constant that only the engine knows', 'tag = md5($1)', ['a', 'b'], [true, false]],
    ['a fraction for an integer', 'o.id = $1', [1, 1.5, 2, 2.5], [true, true, false, false]],
    ['more digits than the column has', 'price < $1', [5.555, 5.554], [true, false]],
    ['a number that the column cannot hold', 'tiny = $1', [100, 300, 101, -1], [true, true, false, true]],
    ['a text that is no date', 'day = $1', ['2023-05-01', 'never', '2023-05-02'], [true, true, false]],
    ['NULL', '$1 IS NULL OR tag = $1', ['a', null, 'b', null], [true, true, false, false]],
    ['a switch', "$1 = 'all' OR tag = $1", ['a', 'all', 'b', 'all'], [true, true, false, false]],
    ['a Boolean', "$1 OR tag = 'a'", [true, false, true], [true, true, false]],
    ['lists', 'tag = ANY ($1)', [['a', 'b'], ['c', 'd'], ['e'], ['f', null]], [true, false, true, true]],
    ['a struct', 'tag = ($1::STRUCT(a VARCHAR)).a', [{ a: 'x' }, { a: 'y' }], [true, false]],
    ['bytes', 'b = $1', [Uint8Array.of(1), Uint8Array.of(2)], [true, false]],
    ['instants', 'tz = $1', [new Date(0), new Date(1e12)], [true, false]],
    ['a unit', 'date_part($1, ts) = 3', ['month', 'day', 'month', 'epoch'], [true, true, false, true]],
    ['a divisor', 'o.id // $1 = 3', [2, 0, 2], [true, true, false]],
    ['far more rows', 'o.id < $1', [70_000, 90_000, 900_000, 80_000], [true, false, true, false]],
    ['a missing value', 'tag = $1', ['a', undefined, 'b'], [true, false, false]],
  ])('for %s', (_, condition, values, expected) => {
    const runs = values.map((value) => [value]);
    expect(searches(joined(condition), runs)).toEqual(expected);
  });

  test('where a bound is that of a partition in one run, and within one in the next', () => {
    const runs = [['2023-01-01'], ['2023-02-01'], ['2023-01-01'], ['2023-03-01']];
    expect(searches(joined('day >= $1'), runs)).toEqual([true, true, false, false]);
  });

  test('for each LIMIT', () => {
    const runs = [
      [5, 0],
      [5, 5],
      [0, 0],
      [5, 0],
      [-1, 0],
    ];
    expect(searches('FROM o JOIN c USING (id) ORDER BY id LIMIT $1 OFFSET $2', runs)).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
  });

  test('where an expression is a key of grouping sets for one value', () => {
    const sql = 'SELECT id, coalesce(id, $1) FROM o JOIN c USING (id) GROUP BY CUBE (id, coalesce(id, 0))';
    expect(searches(sql, [[1], [0], [1]])).toEqual([true, true, false]);
  });

  test('also once its values have kept changing the plan, and again when they settle', () => {
    const limits = [...Array(40).keys(), ...Array(40).fill(5)];
    const found = searches(
      'FROM o JOIN c USING (id) LIMIT $1',
      limits.map((limit) => [limit + 1]),
    );
    expect([found.slice(0, 40).includes(false), found.slice(-10).includes(true)]).toEqual([false, false]);
  });

  test('where the order is that of a random column for some values', () => {
    expect(
      searches('SELECT random() * ? FROM o JOIN c USING (id) ORDER BY random() * ?', [
        [2, 3],
        [2, 2],
      ]),
    ).toEqual([true, true]);
  });

  test('at each time', () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const prepared = new Planner(catalog).prepare('FROM o WHERE day = current_date - 1');
    const partitionsAt = (time) => {
      vi.setSystemTime(new Date(time));
      return prepared.plan().scans[0].partitions;
    };
    expect(['2023-01-01', '2023-01-02', '2024-06-01'].map(partitionsAt)).toEqual([['p2022'], ['p2023'], ['p2024']]);
  });

  test("under a row filter, with each run's own values for it", () => {
    const runs = [
      { params: { tag: 'a', day: '2023-05-01' } },
      { params: { tag: 'a', day: '2023-05-01' }, filterParams: { tag: 'b' } },
      { params: { tag: 'c', day: '2024-05-01' }, filterParams: { tag: 'd' } },
      { params: { tag: 'c', day: '2024-05-01' }, filterParams: {} },
    ];
    const found = searches(joined('day = $day AND name <> $tag'), runs, { rowFilters: { o: 'tag = $tag' } });
    expect(found).toEqual([true, false, false, false]);
  });

  test('under a guard, which judges each run', () => {
    const runs = [['2023-05-01'], [null], ['2024-05-01']];
    const found = searches(joined('$1 IS NULL OR day = $1'), runs, { requirePartitionFilter: true });
    expect(found).toEqual([true, true, false]);
  });

  test('with rules, which run each time', () => {
    const seen = [];
    const spy = logicalScan()
      .thenApply(({ context }) => void seen.push(context))
      .toRule('Spy');
    const prepared = new Planner(catalog, { rules: [spy] }).prepare('SELECT id FROM o WHERE tag = $1');
    for (const context of ['a', 'b', 'a']) prepared.plan({ params: ['x'], context });
    expect(seen).toEqual(['a', 'b', 'a']);
    expect(prepared.columns).toEqual([{ name: 'id', type: 'INTEGER', nullable: true }]);
  });

  test('in random queries, and has the columns that were announced', () => {
    const planner = new Planner(Catalog.fromDdl(randomTables(new Random(1)).ddl), { checkInvariants: true });
    const typesOf = ({ columns }) => columns.map(({ name, type }) => [name, type]);
    for (let seed = 0; seed < 100; seed++) {
      const random = new Random(seed);
      const { sql, params } = parameterize(randomQuery(random), ({ conditions }) => conditions);
      const prepared = planner.prepare(sql);
      for (const run of [params, nearby(params, random)]) {
        const query = prepared.plan({ params: run });
        expect(query.toSql()).not.toContain('$');
        expect([typesOf(query), typesOf(prepared)]).toEqual([
          typesOf(planner.plan(sql, { params: run })),
          typesOf(query),
        ]);
      }
    }
  });
});
