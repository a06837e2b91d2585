import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Catalog, Planner } from '../../../src/index.js';
import { startPostgres } from '../../../scripts/postgres-server.js';
import { type Server, startMariaDb } from './servers.js';

const schemaOf = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8');

const columnsOf = (catalog: Catalog, table: string): string | undefined =>
  catalog
    .table(table)
    ?.columns.map(({ name }) => name)
    .join();

const partitionsOf = (catalog: Catalog, sql: string): string[] =>
  new Planner(catalog).plan(sql).scans.flatMap(({ partitions }) => partitions);

/** Each line has a table and its columns, as the server itself lists them. */
function expectColumns(catalog: Catalog, listing: string): void {
  const tables = listing.split('\n').filter(Boolean);
  expect(tables.length).toBeGreaterThan(10);
  for (const [table = '', columns] of tables.map((line) => line.split('\t')))
    expect(columnsOf(catalog, table), table).toBe(columns);
}

function expectReadable(catalog: Catalog, readable: string[], refused: Record<string, string>): void {
  const planner = new Planner(catalog);
  for (const sql of readable) expect(planner.plan(sql).toSql('duckdb'), sql).toContain('SELECT');
  for (const [sql, cause] of Object.entries(refused)) expect(() => planner.plan(sql), sql).toThrow(cause);
}

describe('PostgreSQL', () => {
  let server: Server;
  beforeAll(async () => {
    server = await startPostgres();
    server.sql(schemaOf('postgres.sql'));
    server.sql('CREATE DATABASE other;\n\\connect other\nCREATE TABLE elsewhere (n integer PRIMARY KEY)');
  });
  afterAll(() => server.stop());

  it.each([
    'pg_dump',
    'pg_dump --schema-only --no-owner --no-privileges',
    'pg_dump --clean',
    'pg_dump --clean --if-exists --create',
    'pg_dump --inserts --on-conflict-do-nothing',
    'pg_dump --column-inserts --rows-per-insert=2 --disable-dollar-quoting',
    'pg_dump --quote-all-identifiers',
    'pg_dump --use-set-session-authorization --load-via-partition-root --verbose',
    'pg_dump --schema=sales --schema=archive',
    'pg_dumpall',
    'pg_dumpall --clean',
  ])('%s', (command) => {
    const [program = '', ...args] = command.split(' ');
    const catalog = Catalog.fromDdl(server.client(program, args));
    const listing = server.sql(`
      SELECT 'sales.' || relname, string_agg(attname, ',' ORDER BY attnum) FROM pg_class JOIN pg_attribute ON attrelid = oid
      WHERE relnamespace = 'sales'::regnamespace AND relkind IN ('r', 'p', 'f') AND attnum > 0 AND relname !~* '^twin'
      GROUP BY relname`);
    expectColumns(catalog, listing);
    expect(partitionsOf(catalog, "FROM orders WHERE day = '2024-02-03'")).toEqual(['orders_2024']);
    expect(partitionsOf(catalog, "FROM orders_2024 WHERE region = 'a\\'")).toEqual(['orders_2024_eu']);
    expect(catalog.table('person')?.keys).toEqual([]);
    expect(catalog.warnings()).toEqual([expect.stringContaining('"sales.orders"')]);
    expectReadable(
      catalog,
      [
        'SELECT rate, days, feeling, feelings, old_feeling.level, home.zip, born + 1, country, twice FROM every_type',
        'SELECT count(*) FROM only_unknown',
        'SELECT n FROM visits',
        ...['names', 'numbers', 'daily', 'by_function'].map((name) => `FROM ${name}`),
      ],
      {
        'SELECT sum(wide) FROM every_type': '"wide" cannot be read',
        'SELECT own_ip FROM every_type': '"own_ip" cannot be read',
        'FROM only_unknown': 'There is no type "inet"',
        'FROM formatted': 'to_char',
        'FROM on_exotic': '"exotic" cannot be read',
        'FROM twin': 'differs only in case',
        'FROM twin_columns': 'two columns',
      },
    );
  });

  it('loads a dump of data alone, and one of a table without its parent', () => {
    expect(Catalog.fromDdl(server.client('pg_dump', ['--data-only', '--disable-triggers'])).tables()).toEqual([]);
    const catalog = Catalog.fromDdl(server.client('pg_dump', ['-t', 'sales.intern', '-t', 'sales.orders_2023']));
    expectReadable(catalog, ['FROM orders_2023'], { 'FROM intern': '"sales.employee" are not known' });
  });
});

describe('MariaDB', () => {
  let server: Server;
  beforeAll(async () => {
    server = await startMariaDb();
    server.sql(schemaOf('mariadb.sql'));
  });
  afterAll(() => server.stop());

  it.each([
    'sales',
    '--no-data sales',
    '--routines --events sales',
    '--compact --routines sales',
    '--skip-comments --skip-add-drop-table --skip-add-locks sales',
    '--complete-insert --skip-extended-insert --hex-blob --replace --single-transaction --no-autocommit sales',
    '--routines --events --add-drop-database --add-drop-trigger --databases sales archive',
    '--all-databases --routines --flush-privileges',
  ])('mysqldump %s', (options) => {
    const catalog = Catalog.fromDdl(server.client('mysqldump', options.split(' ')));
    const schema = options.includes('databases') ? 'sales.' : '';
    const listing = server.sql(`
      SELECT concat('${schema}', table_name), group_concat(column_name ORDER BY ordinal_position)
      FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
      WHERE table_schema = 'sales' AND table_type NOT IN ('VIEW', 'SEQUENCE') GROUP BY table_name`);
    expectColumns(catalog, listing);
    expect(partitionsOf(catalog, `FROM ${schema}orders WHERE day = '2024-02-03'`)).toEqual(['orders_2024']);
    expect(partitionsOf(catalog, 'FROM named_parts WHERE n = 1')).toEqual(['a']);
    expect(partitionsOf(catalog, 'FROM by_year WHERE y = 2000')).toEqual([]);
    expect(new Planner(catalog).plan('FROM names').scans).toHaveLength(1);
    expect(columnsOf(catalog, 'archive.orders')).toBe(schema ? 'old_id' : undefined);
    expectReadable(catalog, ['SELECT * EXCLUDE (wide, spot, area, ip) FROM every_type'], {
      'FROM every_type': '"wide" cannot be read',
      'FROM exotic': '"exotic" cannot be read',
      'FROM formatted': 'date_format',
    });
  });
});
