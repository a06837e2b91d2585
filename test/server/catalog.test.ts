import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hashedOid } from '../../src/server/catalog/oids.js';
import { SYSTEM_RELATIONS } from '../../src/server/catalog/relations.js';
import { openCatalog } from '../support/catalog.js';
import { makeLake, writeFile } from '../support/fixtures.js';
import { icebergTable } from '../support/iceberg.js';
import { served } from './served.js';
import { writeShop } from './shop.js';
import { openAsClient } from './sql-support.js';

const DDL = `
  CREATE TABLE stores (id INT PRIMARY KEY, region VARCHAR UNIQUE);
  CREATE TABLE sales (id BIGINT, store_id INT NOT NULL REFERENCES stores (id), price DECIMAL(9,2), dt DATE);
  CREATE TABLE hr."Staff" (dept INT, "No" INT, tags VARCHAR[], PRIMARY KEY ("No", dept));
  CREATE VIEW dear AS SELECT id, price FROM sales WHERE price > 10;
  CREATE MATERIALIZED VIEW daily AS SELECT dt, count(*) AS n FROM sales GROUP BY dt`;

const USER_CLASSES = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  AND nspname NOT IN ('pg_catalog', 'information_schema')`;

const columnsOf = (table) => `SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
  WHERE attrelid = '${table}'::regclass ORDER BY attnum`;

async function shop(client = {}, options = {}) {
  return openAsClient({ ddl: DDL, tables: (await writeShop()).tables, ...options }, client);
}

describe('relations', () => {
  test('are listed with their kinds, and whether the search path finds them', async () => {
    const { rows } = await shop();
    expect(
      await rows(`SELECT c.oid::regclass, relkind, pg_table_is_visible(c.oid) FROM ${USER_CLASSES} ORDER BY 1`),
    ).toEqual([
      ['daily', 'm', true],
      ['dear', 'v', true],
      ['hr."Staff"', 'r', false],
      ['hr."Staff_pkey"', 'i', false],
      ['sales', 'r', true],
      ['stores', 'r', true],
      ['stores_pkey', 'i', true],
      ['stores_region_key', 'i', true],
    ]);
  });

  test('are named by the search path', async () => {
    const { rows } = await shop({ settings: { search_path: 'hr' } });
    expect(await rows(`SELECT 'hr.staff'::regclass, 'public.sales'::regclass, to_regclass('sales')`)).toEqual([
      ['"Staff"', 'public.sales', null],
    ]);
  });

  test('have the columns that are declared, or else those of their files or their query', async () => {
    const root = await makeLake({ 'k=1/a.parquet': "SELECT 1::UBIGINT AS u, [1.5] AS l, {'a': 1} AS s, now() AS ts" });
    const { rows } = openAsClient({ ddl: DDL, tables: { lake: root } });
    expect(await rows(columnsOf('sales'))).toEqual([
      ['id', 'bigint', false],
      ['store_id', 'integer', true],
      ['price', 'numeric(9,2)', false],
      ['dt', 'date', false],
    ]);
    expect((await rows(columnsOf('dear'))).map(([, type]) => type)).toEqual(['bigint', 'numeric(9,2)']);
    expect((await rows(columnsOf('lake'))).map(([, type]) => type)).toEqual([
      'numeric',
      'numeric(2,1)[]',
      'json',
      'timestamp with time zone',
      'bigint',
    ]);
  });

  test('have keys, with indexes and definitions', async () => {
    const { rows } = await shop();
    expect(
      await rows('SELECT conname, pg_get_constraintdef(oid), conindid::regclass FROM pg_constraint ORDER BY 1'),
    ).toEqual([
      ['Staff_pkey', 'PRIMARY KEY ("No", dept)', 'hr."Staff_pkey"'],
      ['sales_store_id_fkey', 'FOREIGN KEY (store_id) REFERENCES stores(id)', 'stores_pkey'],
      ['stores_pkey', 'PRIMARY KEY (id)', 'stores_pkey'],
      ['stores_region_key', 'UNIQUE (region)', 'stores_region_key'],
    ]);
  });

  test('that cannot be read have no columns, and spoil no listing', async () => {
    const root = await makeLake({ 'good.parquet': 'SELECT 1 AS a' });
    writeFile(join(root, 'bad.parquet'), 'not Parquet');
    const tables = Object.fromEntries(['good', 'bad', 'gone'].map((name) => [name, join(root, `${name}.parquet`)]));
    const { rows } = openAsClient({ tables, ddl: 'CREATE VIEW over_bad AS FROM bad' });
    expect(
      await rows(`SELECT relname, attname FROM ${USER_CLASSES} LEFT JOIN pg_attribute ON attrelid = c.oid ORDER BY 1`),
    ).toEqual([
      ['bad', null],
      ['gone', null],
      ['good', 'a'],
      ['over_bad', null],
    ]);
  });

  test('keep any name, also where there are many', async () => {
    const names = [
      "it's",
      'a"b',
      '\u0001',
      '\u0002',
      'NULL',
      'É',
      'é',
      ' ',
      ...Array.from({ length: 30 }, (_, i) => `t${i}`),
    ];
    const ddl = names.map((name) => `CREATE TABLE "${name.replaceAll('"', '""')}" (a INT, b VARCHAR);`).join('');
    const { rows } = openAsClient({ ddl });
    const found = await rows(
      `SELECT table_name, numeric_precision FROM information_schema.columns WHERE table_schema = 'public'`,
    );
    expect(found).toEqual(
      names.toSorted().flatMap((name) => [
        [name, 32],
        [name, null],
      ]),
    );
    expect(await rows(`SELECT bool_and(format('%I', relname)::regclass = c.oid) FROM ${USER_CLASSES}`)).toEqual([
      [true],
    ]);
  });

  test('are shown by SHOW', async () => {
    const { rows } = await shop();
    expect(await rows('SHOW TABLES')).toEqual([['daily'], ['dear'], ['sales'], ['stores']]);
    expect(await rows('SHOW TABLES FROM hr')).toEqual([['Staff']]);
    expect(await rows('SHOW DATABASES')).toEqual([['lake']]);
    expect((await rows('SHOW ALL TABLES'))[0]).toEqual([
      'lake',
      'hr',
      'Staff',
      ['dept', 'No', 'tags'],
      ['INTEGER', 'INTEGER', 'VARCHAR[]'],
      false,
    ]);
  });
});

describe('an OID', () => {
  const oids = (names) =>
    openAsClient({ ddl: names.map((name) => `CREATE TABLE ${name} (a INT);`).join('') }).rows(
      `SELECT relname, c.oid FROM ${USER_CLASSES} ORDER BY 1`,
    );

  test('does not depend on the other tables', async () => {
    expect((await oids(['c', 'b', 'a']))[1]).toEqual((await oids(['b']))[0]);
  });

  test('differs for two names with one hash, in whichever order they are declared', async () => {
    const seen = new Map();
    let number = 0;
    for (; !seen.has(hashedOid('public', `t${number}`)); number++)
      seen.set(hashedOid('public', `t${number}`), `t${number}`);
    const names = [seen.get(hashedOid('public', `t${number}`)), `t${number}`];
    const found = await oids(names);
    expect(found[0][1]).not.toBe(found[1][1]);
    expect(await oids(names.toReversed())).toEqual(found);
  });
});

describe('a user who sees some tables', () => {
  const access = { tables: ['sales', 'dear'] };

  test('finds no trace of the others in any system table', async () => {
    const { rows } = await shop({ access });
    const hidden = ['stores', 'Staff', 'daily', '"hr"', '_fkey', String(hashedOid('public', 'stores'))];
    for (const { schema, name } of SYSTEM_RELATIONS.keys()) {
      const all = JSON.stringify(await rows(`SELECT * FROM ${schema}.${name}`));
      expect([name, hidden.filter((word) => all.includes(word))]).toEqual([name, []]);
    }
    expect(await rows(`SELECT relname, relhastriggers FROM ${USER_CLASSES} ORDER BY 1`)).toEqual([
      ['dear', false],
      ['sales', false],
    ]);
  });

  test('gets the same answers for one of them as for none', async () => {
    const { rows } = await shop({ access });
    const oid = hashedOid('public', 'stores');
    expect(
      await rows(
        `SELECT to_regclass('stores'), to_regtype('stores'), ${oid}::regclass, has_table_privilege(${oid}, 'select')`,
      ),
    ).toEqual([[null, null, String(oid), null]]);
    for (const name of ['stores', 'nothing'])
      await expect(rows(`SELECT '${name}'::regclass`)).rejects.toMatchObject({
        sqlState: '42P01',
        message: `relation "${name}" does not exist`,
      });
  });

  test("gets no view's text, and nobody gets one with a path", async () => {
    const sql = "SELECT pg_get_viewdef('dear'::regclass), definition FROM pg_views WHERE viewname = 'dear'";
    expect(await (await shop({ access })).rows(sql)).toEqual([[null, null]]);
    expect(await (await shop()).rows(sql)).toEqual([Array(2).fill(' SELECT id, price FROM sales WHERE price > 10;')]);
    const sources = [
      "read_parquet('data')",
      "'data/a'",
      "table_macro('/data/a')",
      "table_macro('a.csv')",
      "sales WHERE filename LIKE 's3://data%'",
      '/* a copy of ../data/a */ sales',
    ];
    for (const source of sources)
      expect(await openAsClient({ ddl: `CREATE VIEW dear AS FROM ${source}` }).rows(sql)).toEqual([[null, null]]);
  });
});

describe("an Iceberg catalog's tables", () => {
  async function catalog() {
    const [server, table] = [await openCatalog(), await icebergTable({ id: 'int' })];
    const loaded = [];
    const add = (name) =>
      server.add(['shop'], name, () => {
        loaded.push(name);
        return { metadata: table.metadata };
      });
    ['a', 'b', 'c'].forEach(add);
    return { url: server.url, loaded, add };
  }

  test('are listed without being loaded', async () => {
    const { url, loaded } = await catalog();
    expect(await openAsClient({ icebergCatalog: url }).rows(`SELECT c.oid::regclass FROM ${USER_CLASSES}`)).toEqual([
      ['shop.a'],
      ['shop.b'],
      ['shop.c'],
    ]);
    expect(loaded).toEqual([]);
  });

  test.each([
    "SELECT column_name FROM information_schema.columns WHERE table_schema = 'shop' AND table_name LIKE 'b'",
    "SELECT column_name FROM information_schema.columns WHERE quote_ident(table_name) = 'b'",
    "SELECT attname FROM pg_attribute WHERE attrelid = 'shop.b'::regclass",
    "SELECT attname FROM pg_attribute WHERE attrelid = (SELECT oid FROM pg_class WHERE relname = 'b')",
    "SELECT attname FROM pg_attribute WHERE attrelid IN (SELECT oid FROM pg_class WHERE relname ~ '^(b)$')",
    `SELECT attname FROM ${USER_CLASSES} LEFT JOIN pg_attribute ON attrelid = c.oid WHERE relname = 'b'`,
    `SELECT attname FROM (SELECT relname, attname, row_number() OVER (PARTITION BY attrelid ORDER BY attnum) AS n
      FROM ${USER_CLASSES} JOIN pg_attribute ON attrelid = c.oid WHERE relname LIKE 'b') WHERE n = 1`,
  ])('are loaded only where their columns matter: %s', async (sql) => {
    const { url, loaded } = await catalog();
    expect(await openAsClient({ icebergCatalog: url }).rows(sql)).toEqual([['id']]);
    expect([...new Set(loaded)]).toEqual(['b']);
  });

  test('appear to a statement that was prepared before they were made', async () => {
    const { url, add } = await catalog();
    const { client } = await (await served({ icebergCatalog: url })).logIn();
    const text = "SELECT to_regclass('shop.d') AS d, count(*)::INT AS n FROM pg_tables WHERE schemaname = $1";
    const run = async () => (await client.query({ name: 'tables', text, values: ['shop'] })).rows;
    expect([await run(), await run()]).toEqual(Array(2).fill([{ d: null, n: 3 }]));
    add('d');
    expect(await run()).toEqual([{ d: 'shop.d', n: 4 }]);
  });
});

test('a scalar subquery with several rows fails, though a filter wants only one of them', async () => {
  const { rows } = await shop();
  await expect(
    rows(`SELECT relname FROM pg_class c WHERE (SELECT attname FROM pg_attribute WHERE attrelid = c.oid) = 'region'`),
  ).rejects.toThrow(/more than one row/i);
});

describe('functions', () => {
  test('grant only reading', async () => {
    const { rows } = await shop();
    const checks = {
      "has_table_privilege('sales', 'SELECT')": true,
      "has_table_privilege('ada', 'sales', 'insert, select')": true,
      "has_table_privilege('sales', 'INSERT')": false,
      "has_table_privilege('sales', 'SELECT WITH GRANT OPTION')": false,
      "has_column_privilege('sales', 'id', 'UPDATE')": false,
      "has_schema_privilege('hr', 'USAGE')": true,
      "has_schema_privilege('hr', 'CREATE')": false,
      "has_database_privilege('lake', 'TEMP')": false,
      "pg_has_role('ada', 'USAGE')": true,
      "pg_has_role('pg_monitor', 'MEMBER')": false,
    };
    expect(await rows(`SELECT ${Object.keys(checks).join(', ')}`)).toEqual([Object.values(checks)]);
  });

  test('tell no size or count', async () => {
    const { rows } = await shop();
    expect(
      await rows(`SELECT reltuples, pg_total_relation_size(oid), n_live_tup
      FROM pg_class JOIN pg_stat_user_tables ON relid = oid WHERE oid = 'sales'::regclass`),
    ).toEqual([[-1, null, null]]);
  });

  test("work beside a user's tables", async () => {
    const { rows } = await shop();
    expect(
      await rows(`SELECT pg_typeof(price), count(*)::INT FROM sales
      WHERE dt = '2023-01-01'::DATE + length(format_type(25, -1))::INT - 3 GROUP BY 1`),
    ).toEqual([['numeric', 100]]);
  });

  test('give NULL for NULL', async () => {
    const { rows } = await shop();
    const calls = 'region::regclass, format_type(length(region)::INT, -1), pg_get_userbyid(length(region)::INT)';
    expect(await rows(`SELECT ${calls} FROM stores WHERE id = 3`)).toEqual([[null, null, null]]);
  });

  test('refuse what they cannot take', async () => {
    const { rows } = await shop();
    await expect(rows("SELECT 'nothing'::regtype")).rejects.toMatchObject({ sqlState: '42704' });
    await expect(rows("SELECT 'nothing'::regnamespace")).rejects.toMatchObject({ sqlState: '3F000' });
    await expect(rows('SELECT format_type(23)')).rejects.toThrow('another number of arguments');
    await expect(rows("SELECT (region || '!')::regclass FROM stores WHERE id = 0")).rejects.toThrow(
      'relation "north!" does not exist',
    );
  });
});

test('an unknown name that is cast to regclass has its position', async () => {
  const { failure } = await (await served()).logIn();
  expect(await failure("SELECT 1, 'nothing'::regclass")).toMatchObject({ code: '42P01', position: '11' });
});

test("a client is told of the catalog's own types, unless it casts them away", async () => {
  const { client } = await (await served()).logIn();
  const text = `SELECT oid, typname, typtype, typname::text, typtype::text, oid::int, [oid], [typname], oid::regtype
    FROM pg_type WHERE oid = ANY ($1::oid[])`;
  const { fields, rows } = await client.query({ text, values: [[23]], rowMode: 'array' });
  expect(fields.map(({ dataTypeID }) => dataTypeID)).toEqual([26, 19, 18, 25, 25, 23, 1028, 1003, 25]);
  expect(rows).toEqual([[23, 'int4', 'b', 'int4', 'b', 23, [23], '{int4}', 'integer']]);
});
