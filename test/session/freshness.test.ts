import { mkdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { logicalScan } from '../../src/index.js';
import type { Session, SessionOptions } from '../../src/node/index.js';
import { LocalStorage } from '../../src/storage/local.js';
import { letFilesSettle, makeLake, writeFile, writeParquet } from '../support/fixtures.js';
import { open } from '../support/open.js';

const THREE_KEYS = {
  'k=1/a.parquet': 'SELECT 1 AS id',
  'k=2/a.parquet': 'SELECT 2 AS id',
  'k=3/a.parquet': 'SELECT 3 AS id',
};

/** A session whose table `t` is already indexed. */
async function indexed(files: Record<string, string> = THREE_KEYS, options: SessionOptions = {}) {
  const root = await makeLake(files);
  await letFilesSettle();
  const session = await open({ ...options, tables: { t: root, ...options.tables } });
  await session.plan('FROM t');
  return { root, session, put: (name: string, sql: string) => writeParquet(join(root, name), sql) };
}

async function values(session: Session, sql: string) {
  return (await session.query(sql)).rows.flat();
}

function ids(session: Session, where: string) {
  return values(session, `SELECT id FROM t WHERE ${where} ORDER BY id`);
}

function spyOnStorage<Method extends 'stat' | 'findChanged' | 'list'>(method: Method) {
  const spy = vi.spyOn(LocalStorage.prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

describe('a query sees', () => {
  test('files that are added, rewritten and removed in the folders that it reaches', async () => {
    const { root, session, put } = await indexed();
    await put('k=2/b.parquet', 'SELECT 4 AS id');
    expect(await ids(session, 'k = 2')).toEqual([2, 4]);
    await letFilesSettle();
    await ids(session, 'k = 2');
    await put('k=2/a.parquet', 'SELECT 9 AS id');
    expect(await ids(session, 'k = 2 AND id > 5')).toEqual([9]);
    rmSync(join(root, 'k=2'), { recursive: true });
    expect(await ids(session, 'k = 2')).toEqual([]);
  });

  test('a new folder that an earlier query could not reach', async () => {
    const { session, put } = await indexed({ 'y=1/m=1/a.parquet': 'SELECT 1 AS id' });
    await put('y=2/m=1/a.parquet', 'SELECT 2 AS id');
    await put('y=2/m=2/a.parquet', 'SELECT 3 AS id');
    await letFilesSettle();
    expect(await ids(session, 'y = 1')).toEqual([1]);
    expect(await ids(session, 'y + m = 4')).toEqual([3]);
    expect(await ids(session, 'm = 1')).toEqual([1, 2]);
  });

  test('a file that was empty, and a link that was broken', async () => {
    const { root, session, put } = await indexed();
    const elsewhere = await makeLake();
    writeFile(join(root, 'k=1/b.parquet'), '');
    symlinkSync(join(elsewhere, 'c.parquet'), join(root, 'k=2/c.parquet'));
    await letFilesSettle();
    expect(await ids(session, 'k < 3')).toEqual([1, 2]);
    await put('k=1/b.parquet', 'SELECT 4 AS id');
    await writeParquet(join(elsewhere, 'c.parquet'), 'SELECT 5 AS id');
    expect(await ids(session, 'k < 3')).toEqual([1, 2, 4, 5]);
  });

  test('a change that only a subquery, a join or a count leads it to', async () => {
    const { session, put } = await indexed(THREE_KEYS, { tables: { u: await makeLake({ 'a.pq': 'SELECT 7 AS n' }) } });
    await put('k=7/a.parquet', 'SELECT 7 AS id');
    expect(await ids(session, 'k = (SELECT n FROM u)')).toEqual([7]);
    await put('k=7/b.parquet', 'SELECT 8 AS id');
    expect(await values(session, 'SELECT id FROM t JOIN u ON k = n ORDER BY id')).toEqual([7, 8]);
    await put('k=8/a.parquet', 'SELECT 9 AS id');
    expect(await values(session, 'SELECT count(*), max(k) FROM t')).toEqual([6n, 8n]);
  });

  test('a folder that changes the type of a key', async () => {
    const { session, put } = await indexed();
    await put('k=04/a.parquet', 'SELECT 4 AS id');
    expect(await values(session, "SELECT k FROM t WHERE k = '1'")).toEqual(['1']);
  });

  test.each(['id > 3000000000', 'k = 4 AND id > 3000000000'])('a wider type, for %s', async (where) => {
    const { session, put } = await indexed();
    await put('k=4/a.parquet', 'SELECT 4000000000 AS id');
    expect(await ids(session, where)).toEqual([4000000000n]);
  });

  test('a lake that is rewritten with another type', async () => {
    const { session, put } = await indexed();
    for (const name of Object.keys(THREE_KEYS)) await put(name, "SELECT ['x'] AS id");
    expect(await ids(session, 'k = 1')).toEqual([['x']]);
  });

  test.each([
    ['SELECT * FROM t WHERE k = 1', [1, null, 1n]],
    ['SELECT added FROM t WHERE k = 1', [null]],
    ['SELECT added FROM v', [null]],
  ])('a column that is new in another folder, for %s', async (sql, expected) => {
    const { session, put } = await indexed(THREE_KEYS, { ddl: 'CREATE VIEW v AS FROM t WHERE k = 1' });
    await put('k=2/b.parquet', 'SELECT 4 AS id, true AS added');
    expect(await values(session, sql)).toEqual(expected);
  });

  test('a table that only a rule brings in', async () => {
    const other = await makeLake({ 'a.parquet': 'SELECT 1 AS id' });
    const redirect = logicalScan()
      .when(({ table }) => table.name === 'old')
      .thenApply(({ root, catalog }) => ({ ...root, table: catalog.table('t') ?? root.table }))
      .toRule('Redirect');
    const ddl = 'CREATE TABLE old (id INT); CREATE TABLE t (id INT)';
    const session = await open({ ddl, tables: { t: other }, rules: [redirect] });
    expect(await values(session, 'SELECT count(*) FROM old')).toEqual([1n]);
    await writeParquet(join(other, 'b.parquet'), 'SELECT 2 AS id');
    expect(await values(session, 'SELECT count(*) FROM old')).toEqual([2n]);
  });

  test('a file that takes the place of a folder', async () => {
    const { root, session, put } = await indexed({ 'a.parquet/part-0': 'SELECT 1 AS id' });
    rmSync(join(root, 'a.parquet'), { recursive: true });
    await put('a.parquet', 'SELECT 2 AS id');
    expect(await ids(session, 'true')).toEqual([2]);
  });

  test('that a folder has become a Delta table', async () => {
    const { root, session } = await indexed();
    mkdirSync(join(root, '_delta_log'));
    await expect(ids(session, 'k = 1')).rejects.toThrow('_delta_log');
  });
});

describe('a query touches', () => {
  test('only the folders that it reaches, and lists none that is unchanged', async () => {
    const { root, session } = await indexed();
    const [findChanged, list] = [spyOnStorage('findChanged'), spyOnStorage('list')];
    await session.plan('SELECT id FROM t WHERE k = 2 AND id > 0');
    const paths = findChanged.mock.calls.flatMap(([entries]) => entries).map(({ path }) => relative(root, path));
    expect(paths).toEqual(['', 'k=2', 'k=2/a.parquet']);
    expect(list).not.toHaveBeenCalled();
  });

  test.each(['k=1/a.parquet', 'k=9/new.parquet'])('no corrupt file out of its reach, such as %s', async (name) => {
    const { root, session } = await indexed();
    writeFile(join(root, name), 'not Parquet');
    expect(await ids(session, 'k = 2')).toEqual([2]);
    expect(await ids(session, 'k = (SELECT max(range) FROM range(4))')).toEqual([3]);
    await expect(ids(session, 'k = 2 OR id = 7')).rejects.toThrow(name);
  });

  test('only the declared partitions that it reaches', async () => {
    const ddl = `CREATE TABLE t (id INT) PARTITION BY RANGE (id) (
      PARTITION small VALUES LESS THAN (10), PARTITION large VALUES LESS THAN (100))`;
    const { root, session, put } = await indexed({ 'large/a.parquet': 'SELECT 50 AS id' }, { ddl });
    writeFile(join(root, 'large/b.parquet'), 'not Parquet');
    await put('small/a.parquet', 'SELECT 1 AS id');
    expect(await ids(session, 'id < 5')).toEqual([1]);
  });

  test('each folder once, so it ends though each listing is followed by a write', async () => {
    const { root, session } = await indexed();
    const list = LocalStorage.prototype.list;
    let written = 0;
    spyOnStorage('list').mockImplementation(async function (this: LocalStorage, folder) {
      const entries = await list.call(this, folder);
      await writeParquet(join(root, `k=2/${written++}.parquet`), 'SELECT 0 AS id');
      return entries;
    });
    await writeParquet(join(root, 'k=2/b.parquet'), 'SELECT 4 AS id');
    expect(await ids(session, 'k = 2')).toEqual([2, 4]);
  });
});

describe('a snapshot', () => {
  test('stays as it is until it is refreshed', async () => {
    const { session, put } = await indexed(THREE_KEYS, { freshness: 'snapshot' });
    await put('k=4/a.parquet', 'SELECT 4 AS id, 0 AS added');
    const stat = spyOnStorage('stat');
    expect((await session.plan('SELECT * FROM t')).scans[0]?.fileCount).toBe(3);
    await expect(session.plan('SELECT added FROM t')).rejects.toMatchObject({ code: 'bind' });
    expect(stat).not.toHaveBeenCalled();
    await session.refresh();
    expect(await ids(session, 'added = 0')).toEqual([4]);
  });

  test('is renewed when a query meets a file that is no longer as it was', async () => {
    const { root, session, put } = await indexed(THREE_KEYS, { freshness: 'snapshot' });
    await put('k=1/a.parquet', 'SELECT 10 AS id');
    expect(await ids(session, 'id < 3')).toEqual([2]);
    rmSync(join(root, 'k=2/a.parquet'));
    expect(await ids(session, 'true')).toEqual([3, 10]);
  });

  test('is the only other freshness', async () => {
    await expect(open(JSON.parse('{ "freshness": "never" }'))).rejects.toThrow('Choose from always, snapshot');
  });
});

test("a file that is rewritten at the same size and time is not read by DuckDB's cached footer", async () => {
  const { root, session, put } = await indexed({ 'a.parquet': 'SELECT 10 AS id' });
  for (const id of [11, 12, 13]) {
    await put('a.parquet', `SELECT ${id} AS id`);
    utimesSync(join(root, 'a.parquet'), 1e9, 1e9);
    await letFilesSettle();
    expect(await ids(session, 'hash(id) > 0')).toEqual([id]);
    expect(await ids(session, `id = ${id} AND hash(id) > 0`)).toEqual([id]);
  }
});
