import { readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { duckdb, letFilesSettle, makeLake, writeFile, writeParquet } from '../support/fixtures.js';
import { open as openSession, rowsOf } from '../support/open.js';
import { openS3 } from '../support/s3.js';

const open = (options = {}) => openSession({ allowPaths: true, ...options });

const filesRead = async (session, sql) => (await session.query(sql)).scans.flatMap(({ files }) => files).length;

/** The same names, types and rows, in the same order. `local` is the query for DuckDB, where that differs. */
async function expectAsDuckDb(session, sql, local = sql) {
  const described = (await duckdb(`DESCRIBE ${local}`)).rows.map(([name]) => name);
  const { columns } = await session.plan(sql);
  expect(
    columns.map(({ name }) => name),
    sql,
  ).toEqual(described);
  expect(
    columns.map(({ type }) => type),
    sql,
  ).toEqual(
    (await duckdb(`FROM (${local}) LIMIT 0`)).types.map((type, i) =>
      columns[i].type === 'JSON' && type === 'VARCHAR' ? 'JSON' : type,
    ),
  );
  const asText = (query) => `SELECT COLUMNS(*)::VARCHAR FROM (${query})`;
  // Without OFFSET, DuckDB would give the raw text of a CSV file.
  expect(await rowsOf(session, asText(sql)), sql).toEqual((await duckdb(asText(`FROM (${local}) OFFSET 0`))).rows);
}

const day = (n) => `SELECT ${n * 100} + i AS id, nullif(i % 3, 0) AS kind FROM range(5) t(i)`;

const lake = () =>
  makeLake({
    'h/z=1/dt=2023-04-01/a.parquet': day(1),
    'h/z=1/dt=2023-04-02/a.parquet': day(2),
    'h/z=10/dt=__HIVE_DEFAULT_PARTITION__/a.parquet': day(3),
    'h/z=2/dt=2023-04-02/empty.parquet': `${day(4)} LIMIT 0`,
    'drift/1.parquet': "SELECT 1 AS a, 'x' AS b, {'p': 1} AS s",
    'drift/2.parquet': "SELECT 'y' AS b, 2.6::DOUBLE AS a, 5 AS c, {'p': 2, 'q': 3} AS s",
    'drift/3.parquet': "SELECT 3 AS A, 'five' AS c",
    'uneven/k=1/a.parquet': 'SELECT 1 AS a',
    'uneven/j=2/a.parquet': 'SELECT 2 AS a',
    'texts/k=NULL/a.parquet': "SELECT 'stored' AS k, 1 AS a",
    'texts/k=a%20b/a.parquet': "SELECT 'stored' AS k, 2 AS a",
    'texts/k=/a.parquet': "SELECT 'stored' AS k, 3 AS a",
    'times/t=2020-01-01 10%3A00%3A00/m=03/n=NULL/a.parquet': 'SELECT 1 AS a',
    'hidden/.a.parquet': 'SELECT 1 AS a',
    'hidden/z.parquet': 'SELECT 2 AS a',
    'hidden/_temporary/b.parquet': 'SELECT 3 AS a',
    "it's {a,b}/a.parquet": 'SELECT 1 AS a',
  });

describe.each([false, true])('read_parquet (lazy: %s)', (lazy) => {
  test.each([
    "FROM read_parquet('@/h/*/*/*.parquet')",
    "FROM parquet_scan('@/h/**/*.parquet', hive_partitioning = false)",
    "FROM READ_PARQUET('@/h', filename := true, file_row_number => 1)",
    "FROM read_parquet('@/h/z=1/dt=2023-04-02/a.parquet', filename = 'source')",
    "FROM read_parquet('@/h/z=1/*/*', hive_types = {'z': TINYINT, dt: 'TIMESTAMP'})",
    "FROM read_parquet('@/h/**', hive_types_autocast = 0) WHERE z = '10'",
    "FROM read_parquet(['@/h/z=10/*/*', '@/h/z=1/*/*', '@/h/z=10/*/*']) WHERE kind = 1",
    "SELECT filename, id FROM read_parquet('@/h/**') t WHERE t.filename LIKE '%z=10%'",
    "SELECT min(filename), max(filename), count(*) FROM read_parquet('@/h/**', filename = true)",
    "SELECT read_parquet.id, ordinality FROM read_parquet('@/h/' || '**') WITH ORDINALITY WHERE z = 10",
    "SELECT id FROM read_parquet('@/h/**', file_row_number = true) WHERE file_row_number = 3",
    "SELECT max(file_row_number), count(file_row_number) FROM read_parquet('@/h/**', file_row_number = true)",
    "SELECT file_row_number, filename, * FROM read_parquet('@/h/**') t WHERE t.FILE_ROW_NUMBER > 2",
    "SELECT min(file_row_number), max(file_row_number) FROM read_parquet('@/h/**', filename = true)",
    "SELECT file_row_number, a FROM read_parquet('@/drift/*.parquet', union_by_name = true)",
    "SELECT count(*), min(id), max(dt) FROM read_parquet('@/h/**')",
    "FROM read_parquet('@/h/**') ORDER BY id DESC LIMIT 2",
    "FROM read_parquet('@/h/**') LIMIT 7",
    "SELECT a, b FROM read_parquet('@/drift/[12].parquet')",
    "SELECT a FROM read_parquet('@/drift/*.parquet') WHERE a = 3",
    "FROM read_parquet('@/drift/*.parquet', union_by_name = true, file_row_number = true)",
    "SELECT a FROM read_parquet('@/drift/*.parquet', union_by_name = true) WHERE c < '6'",
    "FROM read_parquet('@/uneven/*/*')",
    "FROM read_parquet('@/texts/*/*')",
    "FROM read_parquet('@/times/**')",
    "FROM read_parquet('@/hidden/**/*.parquet')",
    "FROM read_parquet('@/it''s {a,b}/*')",
    "SELECT count(*) FROM read_parquet('@/h/**') a JOIN read_parquet('@/h/z=1/**') b USING (id) WHERE b.dt > '2023-04-01'",
  ])('%s', async (sql) => {
    const [root, session] = [await lake(), await open({ lazy })];
    for (const path of [root, relative('.', root)]) await expectAsDuckDb(session, sql.replaceAll('@', path));
  });

  test('is pruned, guarded, and sees each change', async () => {
    const [root, session] = [await lake(), await open({ lazy, cache: await makeLake() })];
    const from = `FROM read_parquet('${root}/h/**')`;
    await letFilesSettle();
    expect(await filesRead(session, `${from} WHERE dt = '2023-04-01'`)).toBe(1);
    expect(await filesRead(session, `${from} WHERE id = 302`)).toBe(1);
    await writeParquet(join(root, 'h/z=x/dt=2023-04-01/a.parquet'), day(5));
    await expectAsDuckDb(session, `${from} WHERE dt = '2023-04-01'`);
    rmSync(join(root, 'h/z=1'), { recursive: true });
    await expectAsDuckDb(session, from);

    const guarded = await open({ lazy, requirePartitionFilter: true });
    await expect(guarded.query(from)).rejects.toMatchObject({ code: 'guard' });
    expect(await filesRead(guarded, `${from} WHERE z = 'x'`)).toBe(1);
    await expect((await open({ lazy, maxScanBytes: 10 })).query(from)).rejects.toMatchObject({ code: 'guard' });
  });

  test.each([
    ["read_parquet('@/drift/*.parquet') WHERE b = 'x'", /3.parquet" lacks the column .*union_by_name/],
    ["read_parquet('@/uneven/*/*', hive_partitioning = true)", /has other Hive keys/],
    ["read_parquet('@/h/**', hive_types = {'q': INT})", /hive_types names "q"/],
    ["read_parquet('@/h/**', hive_types = {'z': DATE})", /'1'.*DATE/],
    ["read_parquet('@/h/**', filename = 'id')", /a column already/],
    ["read_parquet('@/h/**', binary_as_string = true)", /The option binary_as_string of read_parquet is not supported/],
    ["read_parquet('@/h/**', union_by_nam = true)", /Did you mean "union_by_name"/],
    ["read_parquet('@/h/**', union_by_name = 'maybe')", /true or false/],
    ["read_parquet('@/h/**', filename = true, filename = false)", /given twice/],
    ["read_parquet('@/h/**', '@/drift/1.parquet')", /several paths as a list/],
    ["read_parquet(['@/h/**', '@/h/*.csv'])", /No file matches/],
    ["read_parquet('@/nothing.parquet')", /No such file/],
    ['read_parquet([])', /takes a path/],
    ['read_parquet(NULL)', /cannot be NULL/],
    ['read_parquet(random()::VARCHAR)', /but a plain constant/],
    ["read_csv('@/a.csv', store_rejects = true)", /The option store_rejects of read_csv is not supported.$/],
  ])('refuses %s', async (call, message) => {
    const sql = `FROM ${call.replaceAll('@', await lake())}`;
    await expect((await open({ lazy })).query(sql)).rejects.toThrow(message);
  });
});

async function texts() {
  const root = await makeLake();
  writeFile(join(root, 'a.csv'), 'id,name,day\n1,NA,2023-03-22\n2,na,\n2,"x,y",2023-03-23\n');
  writeFile(join(root, 'odd.txt'), "title\n1|'a|b'|22.03.2023\nbad\n2|c|23.03.2023\n");
  writeFile(join(root, 'latin.csv'), Buffer.from('name\nÉva\n', 'latin1'));
  writeFile(join(root, 'header.csv'), 'a,b\n');
  writeFile(join(root, 'z.csv.gz'), gzipSync('a\tb\n1\t2\n'));
  writeFile(join(root, 'h/k=1/a.csv'), 'a,b\n1,2\n');
  writeFile(join(root, 'h/k=2/a.csv'), 'a,c\n3,x\n');
  writeFile(join(root, 'a.json'), '[{"a": 1, "s": {"t": [1, 2]}}, {"a": null, "b": "2023-03-22"}]');
  writeFile(join(root, 'a.log'), '{"a": 1}\n{"a": 2, "b": "x"}\n');
  return root;
}

const TEXT_QUERIES = [
  "FROM read_csv('@/a.csv')",
  "FROM read_csv_auto('@/a.csv', all_varchar = true, header = false, names = ['p', 'q', 'r'])",
  "FROM read_csv('@/a.csv', types = {'id': DOUBLE}, sample_size = -1)",
  "FROM read_csv('@/a.csv', nullstr = 'NA') UNION ALL FROM read_csv('@/a.csv', nullstr = 'na')",
  `FROM read_csv('@/odd.txt', sep = '|', quote = '''', skip = 1, auto_detect = false, ignore_errors = true,
     dateformat = '%d.%m.%Y', columns = {'n': 'DECIMAL(4,1)', 'text': 'VARCHAR', 'day': 'DATE'})`,
  "FROM read_csv('@/latin.csv', encoding = 'latin-1')",
  "FROM read_csv('@/header.csv')",
  "FROM read_csv('@/z.csv.gz', delim = '\\t')",
  "FROM read_csv('@/h/*/*.csv', union_by_name = true) WHERE k = 2",
  "FROM read_csv('@/h', union_by_name = true, hive_types = {'k': 'INT'})",
  `FROM read_csv('@/a.csv', "null" = 'NA') UNION ALL BY NAME FROM read_json('@/a.json', "array" = true)`,
  "FROM read_json('@/a.json')",
  "FROM read_json_auto('@/a.json', maximum_depth = 1, format = 'array', field_appearance_threshold = 0.5)",
  "FROM read_ndjson('@/a.log', columns = {b: 'VARCHAR', a: 'UTINYINT'})",
  "FROM read_json(['@/a.log', '@/a.log'], records = false)",
];

describe('read_csv and read_json', () => {
  test.each([...TEXT_QUERIES, "FROM read_csv('@/h/**', filename = true, union_by_name = true)"])('%s', async (sql) => {
    await expectAsDuckDb(await open(), sql.replaceAll('@', relative('.', await texts())));
  });

  test('follow a file that changes, and name one that cannot be read', async () => {
    const [root, session] = [await texts(), await open()];
    await letFilesSettle();
    await expectAsDuckDb(session, `FROM read_csv('${root}/a.csv')`);
    writeFile(join(root, 'a.csv'), 'other\n1.5\n');
    await expectAsDuckDb(session, `FROM read_csv('${root}/a.csv')`);
    await expect(session.query(`FROM read_json('${root}/a.csv')`)).rejects.toThrow(/Cannot read ".*a.csv": Malformed/);
  });
});

describe('on S3', () => {
  test('text is read as it is here', async () => {
    const [root, s3] = [await texts(), await openS3()];
    const [url, session] = [s3.upload(root, 'texts'), await open({ s3: s3.options })];
    for (const sql of TEXT_QUERIES) await expectAsDuckDb(session, sql.replaceAll('@', url), sql.replaceAll('@', root));
    const sql = `SELECT filename, k FROM read_csv('${url}/h/**', filename = true, union_by_name = true) WHERE a = 3`;
    expect(await rowsOf(session, sql)).toEqual([[`${url}/h/k=2/a.csv`, '2']]);
    expect((await session.verify(sql)).isSame).toBe(true);
  });

  test('only the first footer and those of the kept folders are read', async () => {
    const [root, s3] = [await lake(), await openS3()];
    await writeParquet(join(root, 'big.parquet'), 'SELECT i FROM range(20000) t(i)', ', ROW_GROUP_SIZE 2048');
    const footers = [];
    const [url, session] = [
      s3.upload(root, 'p'),
      await open({ s3: s3.options, onProgress: (one) => footers.push(one) }),
    ];
    const sql = "FROM read_parquet('@/h/**') WHERE z = 10";
    await expectAsDuckDb(session, sql.replace('@', url), sql.replace('@', root));
    expect(footers).toHaveLength(2);
    await session.execute(`CREATE VIEW v AS ${sql.replace('@', url)}`);
    expect((await session.verify('FROM v')).isSame).toBe(true);
    const numbered = `FROM read_parquet('${url}/big.parquet', file_row_number = true) WHERE i = 15000`;
    expect(await rowsOf(session, numbered)).toEqual([['15000', '15000']]);
    expect(await rowsOf(session, `${numbered} LIMIT 1`)).toEqual([['15000', '15000']]);
    const virtual = `SELECT file_row_number FROM read_parquet('${url}/big.parquet') WHERE i = 15000`;
    expect(await rowsOf(session, virtual)).toEqual([['15000']]);
  });
});

test('a path may be a parameter, or come through a view or a macro', async () => {
  const root = await lake();
  const ddl = `CREATE VIEW v AS FROM read_parquet('${root}/h/**');
               CREATE MACRO files(folder) AS TABLE FROM read_parquet('${root}/' || folder || '/**')`;
  const session = await open({ ddl });
  const counts = 'SELECT (SELECT count(*) FROM read_parquet(?)), (SELECT count(*) FROM read_parquet(?))';
  const params = [`${root}/h/**`, [`${root}/drift/1.parquet`, `${root}/drift/2.parquet`]];
  expect((await session.query(counts, { params })).rows).toEqual([[15n, 2n]]);
  expect(await filesRead(session, 'FROM v WHERE z = 10')).toBe(1);
  expect((await session.verify("FROM v, files('hidden') WHERE z = 10")).isSame).toBe(true);
  expect((await session.describe()).map(({ name }) => name)).toEqual(['v']);
});

test('a materialized view over a reader is never stale', async () => {
  const root = await lake();
  const sql = `SELECT z, sum(id) AS total FROM read_parquet('${root}/h/**') GROUP BY z`;
  await letFilesSettle();
  const session = await open({ ddl: `CREATE MATERIALIZED VIEW m AS ${sql}`, store: await makeLake() });
  expect((await session.materialize()).map(({ error }) => error)).toEqual([undefined]);
  await writeParquet(join(root, 'h/z=1/dt=2023-04-01/late.parquet'), day(9));
  await expectAsDuckDb(session, 'FROM m ORDER BY z', `${sql} ORDER BY z`);
});

test('without allowPaths no reader runs, not even in a view', async () => {
  const call = `read_csv('${await texts()}/a.csv')`;
  const session = await openSession({ ddl: `CREATE VIEW v AS FROM ${call}` });
  for (const sql of [`FROM ${call}`, 'FROM v']) await expect(session.query(sql)).rejects.toThrow(/Without allowPaths/);
  await expect(session.execute(`CREATE TEMP TABLE t AS FROM ${call}`)).rejects.toThrow(/Without allowPaths/);
});

test("saving spares a reader's files", async () => {
  const [root, session] = [await texts(), await open()];
  writeFile(join(root, 'h/k=1/_b.csv'), 'a,b\n5,6\n');
  const sql = `FROM read_csv(['${root}/header.csv', '${root}/h'], union_by_name = true)`;
  for (const name of ['header.csv', 'h/k=2/a.csv', 'h/k=1/_b.csv', 'h/new.csv'])
    await expect(session.save(sql, join(root, name))).rejects.toThrow(/would overwrite or add/);
  expect(readFileSync(join(root, 'header.csv'), 'utf8')).toBe('a,b\n');
  expect((await session.save(sql, join(root, 'out.csv'))).rowCount).toBe(3);
});

test('a guard takes a reader as it takes a quoted path', async () => {
  const root = `${await lake()}/h`;
  const [named, all] = [
    await open({ tables: { h: root }, requirePartitionFilter: ['h'] }),
    await open({ requirePartitionFilter: true }),
  ];
  await expect(named.query("FROM 'h'")).rejects.toMatchObject({ code: 'guard' });
  for (const sql of [`FROM '${root}/*/*/*'`, `FROM read_parquet('${root}/*/*/*')`]) {
    expect((await named.query(sql)).rows).toHaveLength(15);
    await expect(all.query(sql)).rejects.toMatchObject({ code: 'guard' });
  }
  expect((await all.query(`FROM read_parquet('${root}', hive_partitioning = false)`)).rows).toHaveLength(15);
});

test('a quoted path that only a reader can read says so', async () => {
  const [root, session] = [await texts(), await open()];
  await expect(session.query(`FROM '${root}/odd.txt'`)).rejects.toThrow(/If it is text, read it with read_csv/);
  await expect(session.query(`FROM '${root}/latin.csv'`)).rejects.toThrow(/read_csv\(.., encoding = 'latin-1'\)/);
});

test('Spark refuses what only DuckDB can read', async () => {
  const [root, session] = [await lake(), await open({ engine: 'sc://127.0.0.1:1' })];
  expect((await session.plan(`FROM read_parquet('${root}/h') WHERE z = 10`)).scans[0].files).toHaveLength(1);
  for (const call of [`read_csv('${root}')`, `read_parquet('${root}/h', file_row_number = true)`])
    await expect(session.plan(`FROM ${call}`)).rejects.toThrow(/not supported on Spark/);
  await expect(session.plan(`SELECT file_row_number FROM read_parquet('${root}/h')`)).rejects.toThrow(/on Spark/);
});
