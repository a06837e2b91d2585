import { describe, expect, test, vi } from 'vitest';
import { Catalog, Planner } from '../../src/index.js';
import { defineCatalog, describeCatalog, resolveCatalog } from '../../src/planner/catalog-objects.js';
import { errorOf } from '../support/oracle.js';

const columns = (types) => Object.entries(types).map(([name, type]) => ({ name, type }));
const table = (name, more = {}) => ({ name, columns: columns({ id: 'INT', k: 'VARCHAR' }), ...more });
const outcome = (catalog, sql) => {
  const query = new Planner(catalog).plan(sql);
  return [query.explain(), query.toSql('duckdb'), query.scans];
};
const throughJson = (catalog) => {
  const { tables, views } = JSON.parse(JSON.stringify(describeCatalog(catalog)));
  return defineCatalog([...tables, ...views]);
};

describe('a catalog from objects', () => {
  const statistics = { rowCount: 5000, columns: { id: { distinct: 5000 } } };
  const fromDdl = Catalog.fromDdl(
    `
    CREATE TABLE c (code VARCHAR PRIMARY KEY, mail VARCHAR NOT NULL UNIQUE, name VARCHAR COLLATE nocase);
    CREATE TABLE s.o (id BIGINT, code VARCHAR REFERENCES main.c, day DATE, tags STRUCT(a DECIMAL(9,2))[])
      PARTITION BY RANGE COLUMNS (day) (
        PARTITION a VALUES LESS THAN ('2023-01-01'), PARTITION b VALUES LESS THAN ('2024-01-01'),
        PARTITION z VALUES LESS THAN (MAXVALUE));
    CREATE TABLE l (k VARCHAR, n INT) PARTITION BY LIST (k, n) (
      PARTITION p VALUES IN (('it''s', 1), (NULL, 2)), PARTITION q VALUES IN (('b', 1)), PARTITION rest DEFAULT);
    CREATE TABLE r (n INT, at_ TIMESTAMP) PARTITION BY RANGE (n, at_);
    CREATE TABLE r1 PARTITION OF r FOR VALUES FROM (1, MINVALUE) TO (5, '2024-01-01 12:00:00');
    CREATE TABLE r2 PARTITION OF r DEFAULT;
    CREATE TABLE h (id INT) PARTITIONED BY (dt DATE);
    CREATE VIEW v (x) AS SELECT id FROM s.o WHERE day >= '2024-02-01'`,
  ).withStatistics({ 's.o': statistics });
  const fromObjects = defineCatalog([
    {
      name: 'c',
      columns: [
        { name: 'code', type: 'VARCHAR' },
        { name: 'mail', type: 'text', nullable: false },
        { name: 'name', type: 'VARCHAR', collation: 'nocase', nullable: undefined },
      ],
      primaryKey: ['code'],
      uniqueKeys: [['mail']],
      partitioning: undefined,
    },
    {
      name: 'o',
      schema: 's',
      columns: columns({ id: 'BIGINT', code: 'VARCHAR', day: 'DATE', tags: 'STRUCT(a DECIMAL(9,2))[]' }),
      foreignKeys: [{ columns: ['code'], parent: 'main.c' }],
      partitioning: {
        method: 'range',
        keys: ['day'],
        partitions: [{ name: 'a', to: new Date('2023-01-01') }, { name: 'b', to: '2024-01-01' }, { name: 'z' }],
      },
      statistics,
    },
    {
      name: 'l',
      columns: columns({ k: 'VARCHAR', n: 'INT' }),
      partitioning: {
        method: 'list',
        keys: ['k', 'n'],
        partitions: [
          {
            name: 'p',
            values: [
              ["it's", 1],
              [null, 2n],
            ],
          },
          { name: 'q', values: [['b', 1]] },
          { name: 'rest', isDefault: true },
        ],
      },
    },
    {
      name: 'r',
      columns: columns({ n: 'INT', at_: 'TIMESTAMP' }),
      partitioning: {
        method: 'range',
        keys: ['n', 'at_'],
        partitions: [
          { name: 'r1', from: [1, -Infinity], to: [5, new Date('2024-01-01T12:00Z')] },
          { name: 'r2', isDefault: true },
        ],
      },
    },
    { name: 'h', columns: columns({ id: 'INT', dt: 'DATE' }), partitioning: { method: 'hive', keys: ['dt'] } },
    { name: 'v', columnNames: ['x'], sql: "SELECT id FROM s.o WHERE day >= '2024-02-01'" },
  ]);

  test.each([
    ['FROM v', ['z']],
    ['FROM o WHERE day IS NULL', ['a']],
    ["SELECT id FROM o LEFT JOIN c USING (code) WHERE day = '2023-01-01'", ['b']],
    ["SELECT DISTINCT mail FROM c WHERE mail IS NOT NULL AND name = 'A'", []],
    ["FROM l WHERE k = 'it''s' AND n = 1", ['p']],
    ['FROM l WHERE k IS NULL', ['p', 'rest']],
    ["FROM r WHERE n = 5 AND at_ = '2024-01-01 11:59:59'", ['r1']],
    ["FROM r WHERE n = 5 AND at_ = '2024-01-01 12:00:00'", ['r2']],
    ['FROM r WHERE n IS NULL', ['r2']],
    ["FROM h WHERE dt = '2024-01-01'", []],
  ])('plans as one from DDL, and as its own listing: %s', (sql, partitions) => {
    expect(new Planner(fromObjects).plan(sql).scans[0].partitions).toEqual(partitions);
    expect(outcome(fromObjects, sql)).toEqual(outcome(fromDdl, sql));
    expect(outcome(throughJson(fromDdl), sql)).toEqual(outcome(fromDdl, sql));
  });

  test('is listed as one from DDL', () => {
    expect(describeCatalog(fromObjects)).toEqual(describeCatalog(fromDdl));
    expect(describeCatalog(fromObjects).tables[1]).toMatchObject({
      foreignKeys: [{ columns: ['code'], parent: 'main.c', parentColumns: ['code'] }],
      partitioning: { partitions: [{ to: ['2023-01-01'] }, { from: ['2023-01-01'] }, { from: ['2024-01-01'] }] },
      statistics,
    });
  });

  test('keeps a name as a name', () => {
    const catalog = defineCatalog([{ name: 'a"; DROP', columns: columns({ 'x.y INT, z': 'INT' }) }]);
    expect(new Planner(catalog).plan('FROM "a""; DROP"').columns.map(({ name }) => name)).toEqual(['x.y INT, z']);
  });

  const listed = (partitions, method = 'list') => ({ partitioning: { method, keys: ['id'], partitions } });
  test.each([
    [{ columns: columns({ id: 'BIGNIT' }) }, 'There is no type "bignit". Did you mean "bigint"?'],
    [{ columns: columns({ id: 'INT, b INT' }) }, 'the end of the type'],
    [{ columns: columns({ id: 'INT', ID: 'INT' }) }, 'two columns named "ID"'],
    [{ columns: [{ name: 'id' }] }, 'table.columns[0].type must be a string'],
    [{ columns: [{ name: 'id', type: 'INT', nulable: false }] }, 'no field "nulable". Did you mean "nullable"?'],
    [{ columns: [{ name: 'k', type: 'TEXT', collation: 'nocas' }] }, 'Did you mean "nocase"?'],
    [{ columns: [] }, 'needs a column'],
    [{ primarykey: ['id'] }, 'Did you mean "primaryKey"?'],
    [{ primaryKey: 'id' }, 'table.primaryKey must be an array'],
    [{ primaryKey: ['idd'] }, 'There is no column "idd". Did you mean "id"?'],
    [{ foreignKeys: [{ columns: ['id'], parent: 'tt' }] }, 'no table "tt" to refer to. Did you mean "t"?'],
    [{ foreignKeys: [{ columns: ['id'], parent: 't' }] }, 'needs 1 parentColumns'],
    [{ statistics: { columns: { idd: {} } } }, 'Did you mean "id"?'],
    [{ statistics: { columns: { id: { distnct: 1 } } } }, 'Did you mean "distinct"?'],
    [{ partitioning: { method: 'hive', keys: ['kk'] } }, 'Did you mean "k"?'],
    [listed([{ name: 'p' }], 'rnage'), 'Did you mean "range"?'],
    [listed([{ name: 'p', values: [1.5] }]), 'not a value of type INTEGER'],
    [
      { columns: columns({ id: 'DATE' }), ...listed([{ name: 'p', to: new Date('2024-01-01T23:00Z') }], 'range') },
      'not a midnight in UTC',
    ],
    ...[
      ['DATE', '2024-01-01T23:00:00', 'not a midnight in UTC'],
      ['DATE', '2024-01-01 00:00:00+09', 'not a'],
      ['DATE', '2024010112', 'not a midnight in UTC'],
      ['TIMESTAMP_S', new Date('2024-01-01T00:00:00.400Z'), 'not a value of type TIMESTAMP_S'],
      ['TIMESTAMP', '2024-01-01 00:00:00+09', 'not a value of type TIMESTAMP'],
    ].map(([id, to, message]) => [{ columns: columns({ id }), ...listed([{ name: 'p', to }], 'range') }, message]),
    [listed([{ name: 'p', values: [undefined] }]), "A partition's value must be"],
    [listed([{ name: 'p', values: [] }]), 'needs either some values'],
    [listed([{ name: 'p', to: 3 }]), 'is not a list partition'],
    [
      listed([
        { name: 'p', values: [1] },
        { name: 'q', values: [1] },
      ]),
      'overlap',
    ],
  ])('refuses %j', (more, message) => {
    const error = errorOf(() => defineCatalog([table('t', more)]));
    expect(error.message).toMatch(/^In "t": /);
    expect(error.message).toContain(message);
    expect(error.message).not.toMatch(/LINE 1: \n/);
  });

  test('refuses a name that is given twice', () => {
    expect(() => defineCatalog([table('t'), { name: 'T', sql: 'SELECT 1' }])).toThrow('defined twice');
  });
});

test('a listing has macros and types, and no bounds that would mean other rows', () => {
  const contents = describeCatalog(
    Catalog.fromDdl(`
      CREATE TYPE mood AS ENUM ('ok'); CREATE MACRO twice(x) AS x * 2;
      CREATE TABLE e (d DATE, m mood, a inet) PARTITION BY RANGE (year(d)) (PARTITION p VALUES LESS THAN (2000));
      CREATE TABLE m (k VARCHAR(9)) PARTITION BY LIST COLUMNS (k) (PARTITION p VALUES IN ('a'))`),
  );
  expect(contents.types).toEqual([{ schema: 'main', name: 'mood', type: "ENUM('ok')" }]);
  expect(contents.macros).toEqual([{ schema: 'main', name: 'twice', sql: 'CREATE MACRO twice(x) AS x * 2' }]);
  expect(contents.tables[0].columns.map(({ type }) => type)).toEqual(['DATE', "ENUM('ok')", 'UNKNOWN']);
  expect(contents.tables.map(({ partitioning }) => partitioning)).toEqual(
    ['d', 'k'].map((key) => ({ method: 'hash', keys: [key], partitions: [{ name: 'p' }] })),
  );
});

test('statistics for a misspelt column are a warning', () => {
  const catalog = defineCatalog([table('t')]).withStatistics({ t: { columns: { ID: {}, idd: { distinct: 1 } } } });
  expect(catalog.warnings()).toEqual(['There is no column "idd" in "t" to give statistics to. Did you mean "id"?']);
  expect(catalog.withStatistics({ t: {} }).warnings()).toEqual([]);
});

test.each([
  ['DATE', '2024-01-01T00:00:00', '2024-01-01'],
  ['DATE', 'infinity', 'infinity'],
  ['TIMESTAMP_NS', '2024-01-01 00:00:00.000000001', '2024-01-01 00:00:00.000000001'],
  ['TIMESTAMPTZ', '2024-01-01 09:00:00+09', '2024-01-01 00:00:00+00'],
])('a bound of type %s may be %s', (id, to, listed) => {
  const partitioning = { method: 'range', keys: ['id'], partitions: [{ name: 'p', to }] };
  const { tables } = describeCatalog(defineCatalog([{ name: 't', columns: columns({ id }), partitioning }]));
  expect(tables[0].partitioning.partitions[0].to).toEqual([listed]);
});

test('a name has a dot only beside a schema', () => {
  expect(() => defineCatalog([table('web.t')])).toThrow("Write { schema: 'web', name: 't' }");
  expect(throughJson(Catalog.fromDdl('CREATE TABLE "web.t" (id INT)')).tables()[0].name).toBe('web.t');
});

test('with several range keys, NULL sorts lowest in each', () => {
  const partitions = [{ name: 'low', to: [3, 'a'] }, { name: 'high' }];
  const planner = new Planner(
    defineCatalog([table('t', { partitioning: { method: 'range', keys: ['id', 'k'], partitions } })]),
  );
  const kept = (where) => planner.plan(`FROM t WHERE ${where}`).scans[0].partitions;
  expect(['id IS NULL', 'id = 3 AND k IS NULL', 'id = 5 AND k IS NULL'].map(kept)).toEqual([
    ['low'],
    ['low'],
    ['high'],
  ]);
});

describe('resolveCatalog', () => {
  const known = new Map<string, object>([
    ...['a', 'b', 'c'].map((name) => [name, table(name)] as const),
    ['s.a', table('a')],
    ['s.v', { name: 'v', sql: 'SELECT a.id FROM a, b' }],
    ['v', { name: 'v', sql: 'WITH c AS (FROM b) FROM c, w' }],
    ['w', { name: 'w', sql: 'SELECT 1 AS one FROM A' }],
  ]);
  const catalog = Catalog.fromDdl(
    'CREATE TABLE own (id INT); CREATE MACRO m() AS TABLE FROM b; CREATE MACRO n() AS TABLE FROM c',
  );

  test.each([
    ['FROM a, main.A x, memory.main.a y, own', ['a']],
    ['FROM v', ['v', 'b', 'w', 'a']],
    ['FROM S.a', ['s.a']],
    ['WITH a AS (FROM a), x AS (FROM a) FROM x', ['a']],
    ['FROM (WITH b AS (SELECT 1) FROM b) x, b', ['b']],
    ['WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) FROM r WHERE n IN (SELECT id FROM c)', ['c']],
    ['FROM m()', ['b']],
    ['FROM s.v', ['s.v', 's.a', 's.b', 'b']],
    ['WITH RECURSIVE a AS (SELECT id FROM a UNION ALL FROM a) FROM a', ['a']],
    ['WITH RECURSIVE a AS (SELECT 1 EXCEPT SELECT id FROM a) FROM a', ['a']],
  ])('asks only for what %s needs', async (sql, names) => {
    const lookUp = vi.fn(async (name) => known.get(name));
    const resolved = await resolveCatalog(sql, lookUp, { catalog });
    expect(lookUp.mock.calls.flat()).toEqual(names);
    expect(new Planner(resolved).plan(sql).columns).not.toEqual([]);
  });

  test("lets a view read its own schema's table first", async () => {
    const resolved = await resolveCatalog('FROM s.v, a', (name) => known.get(name) ?? null);
    const { scans } = new Planner(resolved).plan('FROM s.v');
    expect(scans.map((scan) => scan.table).sort()).toEqual(['b', 's.a']);
  });

  test('binds a foreign key to the parent in its own schema, wherever that is from', async () => {
    const child = table('c', { foreignKeys: [{ columns: ['id'], parent: 'p' }] });
    const lookUp = (name) => (name === 's.c' ? child : table('p', { primaryKey: ['id'] }));
    const parents = async (sql, options) =>
      describeCatalog(await resolveCatalog(sql, lookUp, options)).tables.flatMap(({ foreignKeys }) =>
        foreignKeys.map(({ parent }) => parent),
      );
    expect(await parents('FROM s.c, p')).toEqual([]);
    expect(await parents('FROM s.c, p, s.p')).toEqual(['s.p']);
    const declared = Catalog.fromDdl(
      'CREATE TABLE s.p (id INT PRIMARY KEY, e ENUM(\'a\'), g point, s STRUCT("a b" INT))',
    );
    expect(await parents('FROM s.c', { catalog: declared })).toEqual(['s.p']);
  });

  test('finds the tables of row filters when it is told of them', async () => {
    const resolved = await resolveCatalog('FROM a', (name) => known.get(name), { tables: ['b'] });
    expect(new Planner(resolved, { rowFilters: { b: 'false' } }).plan('FROM a').scans).toHaveLength(1);
  });

  test('does not let a bare name mean a table of another schema', async () => {
    const resolved = await resolveCatalog('FROM s.t, t', (name) => (name === 's.t' ? table('t') : undefined));
    expect(() => new Planner(resolved).plan('FROM t')).toThrow('There is no table "t"');
  });

  test('fails with the cause, and for an answer of another name', async () => {
    const cause = new Error('down');
    await expect(resolveCatalog('FROM a', () => Promise.reject(cause))).rejects.toMatchObject({
      code: 'data',
      message: 'Cannot look up "a": down',
      cause,
    });
    await expect(resolveCatalog('FROM a', () => table('b'))).rejects.toThrow('The look-up of "a" gave "main.b"');
    await expect(resolveCatalog('FROM web.t', () => table('web.t'))).rejects.toThrow("{ schema: 'web', name: 't' }");
  });
});
