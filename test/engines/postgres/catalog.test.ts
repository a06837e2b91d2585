/** The same DDL is given to PostgreSQL and to Coppice. Debian's psql and JDBC driver must then print the same for both. */
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SYSTEM_RELATIONS } from '../../../src/server/catalog/relations.js';
import { type Server as Coppice, serve } from '../../../src/server/index.js';
import { startPostgres } from '../../../scripts/postgres-server.js';

const DDL = `
  CREATE TABLE stores (id INT PRIMARY KEY, region TEXT UNIQUE);
  CREATE TABLE sales (id BIGINT, ts TIMESTAMP, store_id INT NOT NULL REFERENCES stores (id), price DECIMAL(9,2), dt DATE);
  CREATE VIEW dear AS SELECT id, price FROM sales WHERE price > 10;
  CREATE MATERIALIZED VIEW daily AS SELECT dt, count(*) AS n FROM sales GROUP BY dt;
  CREATE SCHEMA hr;
  CREATE TABLE hr."Staff" (dept INT, "No" BIGINT, "select" TEXT, tags TEXT[], pay DECIMAL(12,2)[], ok BOOLEAN,
    born TIMESTAMPTZ, u UUID, b BYTEA, f REAL, d DOUBLE PRECISION, s SMALLINT, t TIME, i INTERVAL, j JSON,
    PRIMARY KEY ("No", dept), UNIQUE ("select", u));
  CREATE TABLE hr.badges (dept INT, no BIGINT, FOREIGN KEY (dept, no) REFERENCES hr."Staff" (dept, "No"));`;

const OURS = "IN ('public', 'hr')";
const STAFF_KEY = `pg_index WHERE indrelid = 'hr."Staff"'::regclass AND indisprimary`;

let postgres;
let coppice: Coppice;

beforeAll(async () => {
  postgres = await startPostgres();
  postgres.sql(DDL);
  coppice = await serve({ ddl: DDL, cache: false, isolate: false, port: 0 });
});

afterAll(async () => {
  await coppice.close();
  await postgres.stop();
});

async function expectSame(command: string): Promise<void> {
  const args = ['-XA', '-c', command];
  const login = ['-h', '127.0.0.1', '-p', String(coppice.port), '-U', 'postgres'];
  const { stdout } = await promisify(execFile)('psql', [...login, ...args]);
  expect(stdout).toBe(postgres.client('psql', args));
}

test.each([
  ...['\\d', '\\d sales', '\\d+ stores', '\\d dear', '\\d daily', '\\d hr.*', '\\d+ hr."Staff"', '\\d+ stores_pkey'],
  ...[
    '\\dt',
    '\\dt hr.*',
    '\\dv',
    '\\dm',
    '\\di',
    '\\dp',
    '\\df+',
    '\\dT+',
    '\\ds',
    '\\dD',
    '\\dE',
    '\\dO',
    '\\ddp',
    '\\dP',
  ],
  ...['\\dF none', '\\dFd none', '\\dFp none', '\\dFt none', '\\dRs', '\\dd', '\\dL none', '\\dl'],
])('psql %s', expectSame);

test.each([
  `SELECT * FROM pg_tables WHERE schemaname ${OURS} ORDER BY 1, 2`,
  `SELECT * FROM pg_indexes WHERE schemaname ${OURS} ORDER BY 1, 3`,
  `SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema ${OURS} ORDER BY 1, 2`,
  `SELECT table_name, ordinal_position, column_name, is_nullable, data_type, udt_name, character_octet_length,
    numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision
    FROM information_schema.columns WHERE table_schema ${OURS} ORDER BY 1, 2`,
  `SELECT * FROM information_schema.table_constraints WHERE table_schema ${OURS} AND constraint_type <> 'CHECK' ORDER BY 3`,
  `SELECT * FROM information_schema.key_column_usage WHERE table_schema ${OURS} ORDER BY 3, 8`,
  `SELECT * FROM information_schema.constraint_column_usage WHERE table_schema ${OURS} ORDER BY 7, 4`,
  'SELECT * FROM information_schema.referential_constraints ORDER BY 3',
  `SELECT conname, contype, conrelid::regclass, confrelid::regclass, conindid::regclass, conkey, confkey, confdeltype
    FROM pg_constraint WHERE connamespace::regnamespace::text ${OURS} ORDER BY 1`,
  `SELECT attname, atttypid::regtype, atttypmod, attlen, attbyval, attalign, attstorage, attndims, attcollation
    FROM pg_attribute WHERE attrelid = ANY ('{sales,hr.\\"Staff\\"}'::regclass[]) AND attnum > 0 ORDER BY 1`,
  `SELECT oid, typname, typlen, typtype, typcategory, typelem, typarray, typinput, typreceive, typalign
    FROM pg_type WHERE typname ~ '^_?(bool|int[248]|float[48]|numeric|text|date|timestamp|timestamptz|uuid|json)$' ORDER BY 1`,
  "SELECT typname FROM pg_type JOIN pg_proc p ON p.oid = typreceive WHERE proname = 'array_recv' AND typelem = 23",
  `SELECT 'character varying(10)'::regtype::oid, 'int[]'::regtype, 'char'::regtype, '"char"'::regtype, 'sales'::regtype,
    to_regtype('absent'), to_regclass('x.y'), 0::regclass, 99::regclass, 'pg_class'::regclass::int, regclass('sales'),
    format_type(1015, 14), format_type(1231, 589830), format_type(5, -1), format_type(NULL, 1), pg_typeof(now()),
    pg_typeof('sales'::regclass), pg_get_userbyid(5)`,
  `SELECT 'hr."Staff"'::regtype, '"public".sales'::regtype, '"sales"'::regtype, pg_typeof(1) IN ('int4', 'int8')`,
  "SELECT relname FROM pg_class WHERE oid::regclass IN ('sales', 'public.stores') ORDER BY 1",
  `SELECT attname FROM (SELECT attname, atttypid::regtype AS type FROM pg_attribute WHERE attrelid = 'sales'::regclass
    AND attnum > 0) a WHERE type NOT IN ('int4', 'int8') ORDER BY 1`,
  "SELECT relname FROM pg_class WHERE oid::regclass::text IN ('sales', 'public.stores', 'nothing')",
  `SELECT relname, c.tableoid::regclass, i.tableoid, c.xmin::text <> '' FROM pg_class c
    LEFT JOIN pg_index i ON indexrelid = c.oid WHERE relname LIKE 'stores%' ORDER BY 1`,
  "SELECT conrelid::regclass, count(*) FROM pg_constraint WHERE conname LIKE 'stores%' GROUP BY conrelid::regclass",
  `SELECT indkey, indkey[0], (indkey::int2[])[1], array_lower(indkey, 1), array_upper(indkey, 1), 2 = ANY (indkey),
    array_position(indkey, 1::int2), array_to_string(indkey, '/'), pg_get_indexdef(indexrelid, 1, true) FROM ${STAFF_KEY}`,
  `SELECT parse_ident('Sales'), parse_ident('hr . "St.a""ff"'), (parse_ident('a.b'))[2], parse_ident(NULL)`,
  `SELECT unnest(indkey), generate_subscripts(indkey, 1) FROM ${STAFF_KEY}`,
  `SELECT k.* FROM (SELECT * FROM ${STAFF_KEY}) i, unnest(indkey, indoption) WITH ORDINALITY k(a, b, n) ORDER BY n`,
])('%s', expectSame);

test('each system relation has the columns that it has in PostgreSQL', () => {
  const listed = [...SYSTEM_RELATIONS.values()].filter(({ isListed }) => isListed);
  const script = listed.map(
    ({ table }) => `SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute
      WHERE attrelid = '${table.schema}.${table.name}'::regclass AND attnum > 0;`,
  );
  const ours = listed.map(({ columns }) => columns.map(({ name }) => name).join(' '));
  expect(ours).toEqual(postgres.sql(script.join('\n')).trim().split('\n'));
});

async function askJdbc(port: number): Promise<string[]> {
  const program = fileURLToPath(new URL('Jdbc.java', import.meta.url));
  const { stdout } = await promisify(execFile)('java', [
    '-cp',
    '/usr/share/java/postgresql.jar',
    program,
    String(port),
  ]);
  return stdout.split('\n\n');
}

test("JDBC's metadata calls and prepared statements", async () => {
  const expected = await askJdbc(postgres.port);
  expect(expected.filter((answer) => answer.includes('FAILED'))).toEqual([]);
  expect(await askJdbc(coppice.port)).toEqual(expected);
});
