import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hashOf } from '../../../src/sources/iceberg/bucket.js';
import * as t from '../../../src/types/type.js';
import { Random, SCALE } from '../../prune/random.js';
import { duckdb } from '../../support/fixtures.js';
import { field, icebergTable, struct } from '../../support/iceberg.js';
import { idsOf, rowsOf } from '../../support/open.js';
import { read } from './support.js';

test.each([
  [34n, t.INTEGER, 2017239379],
  [34n, t.BIGINT, 2017239379],
  [1420n, t.decimalType(4, 2), -500754589],
  [17486n, t.DATE, -653330422],
  [81068000000n, t.TIME, -662762989],
  [1510871468000001n, t.TIMESTAMPTZ, -1207196810],
  [1510871468000001001n, t.TIMESTAMP_NS, -1207196810],
  ['iceberg', t.VARCHAR, 1210000089],
])("the hash of %s is the specification's", (value, type, hash) => {
  expect(hashOf(value, type) | 0).toBe(hash);
});

describe('without any bounds on its columns', () => {
  /** A commit for each of 4 days, with 4 rows. */
  async function byDay(spec) {
    const table = await icebergTable({ id: 'int', ts: 'timestamptz', name: 'string' }, { spec });
    for (let day = 0; day < 4; day++) {
      await table.append(
        `SELECT range::INT AS id, TIMESTAMPTZ '2023-12-30 00:00:00+00' + to_hours(6 * range) AS ts, chr(97 + id) || 'x' AS name
         FROM range(${4 * day}, ${4 * day + 4})`,
        { hasMetrics: false },
      );
    }
    return table;
  }

  test.each([
    ['year(ts)', 'year(ts) = 2024', 2, 2],
    ['month(ts)', "strftime(ts, '%Y-%m') = '2023-12'", 2, 2],
    ['day(ts)', "date(ts) = '2024-01-01'", 1, 1],
    ['day(ts)', 'ts IS NULL', 0, 0],
    ['hour(ts)', "ts = '2024-01-01 06:00:00+00'", 1, 1],
    ['truncate[2](id)', 'id + 1 = 8', 1, 1],
    ['truncate[1](name)', "name LIKE 'c%'", 1, 1],
    ['identity(name)', "upper(name) IN ('AX', 'PX')", 2, 2],
  ])('%s prunes by %s', async (term, filter, manifests, files) => {
    const [scan] = (await (await (await byDay([term])).open()).plan(`FROM t WHERE ${filter}`)).scans;
    expect([scan?.manifests.kept ?? 0, scan?.files.length ?? 0]).toEqual([manifests, files]);
  });

  test.each([
    ['id = 5', 1],
    ['id IN (5, 6)', 2],
    ['id + 1 = 6', 1],
    ['id BETWEEN 5 AND 7', 3],
    ['id = (SELECT max(range) FROM range(6))', 1],
    ['id IN (SELECT id FROM t WHERE id = 5)', 1],
  ])('a bucket prunes by %s', async (filter, count) => {
    const { rows, scans } = await (await (await byDay(['bucket[1000](id)'])).open()).query(`FROM t WHERE ${filter}`);
    expect([rows.length, Math.max(...scans.map(({ files }) => files.length))]).toEqual([count, count]);
  });

  test('a manifest that is skipped is not read, and explain counts it', async () => {
    const table = await byDay(['day(ts)']);
    const [newest, ...others] = table.manifests;
    for (const { manifest_path: path } of others) rmSync(path);
    const session = await table.open();
    const sql = "SELECT id FROM t WHERE ts >= '2024-01-02'";
    expect(await idsOf(session, sql)).toEqual([12, 13, 14, 15]);
    expect((await session.plan(sql)).explain()).toMatch(/manifests 1\/4.*files 1\/4/s);
    rmSync(newest.manifest_path);
    expect(await idsOf(session, sql)).toEqual([12, 13, 14, 15]);
  });

  test("a day is UTC's, whatever the session's zone", async () => {
    const session = await (await byDay(['day(ts)'])).open({ timeZone: 'Pacific/Auckland' });
    expect(await idsOf(session, "FROM t WHERE date(ts) = '2024-01-01'")).toEqual([6, 7, 8, 9]);
  });

  test('the top rows are read from one file', async () => {
    const session = await (await byDay(['day(ts)'])).open();
    const { rows, scans } = await session.query('SELECT id FROM t ORDER BY ts DESC LIMIT 2');
    expect([rows, scans[0].files.length]).toEqual([[[15], [14]], 1]);
  });

  test('a guard names the column of a transform, and needs values of one that is hashed', async () => {
    const table = await byDay(['day(ts)', 'bucket[4](id)']);
    const session = await table.open({ requirePartitionFilter: { t: ['ts', 'id'] } });
    expect(await idsOf(session, "FROM t WHERE ts >= '2024-01-02' AND id IN (1, 13)")).toEqual([13]);
    await expect(idsOf(session, 'FROM t WHERE id = 1')).rejects.toThrow('needs a filter on ts.');
    await expect(idsOf(session, "FROM t WHERE ts >= '2024-01-02' AND id > 1")).rejects.toThrow('needs a filter on id.');
  });

  test('guards, row filters and analyze see the partitions', async () => {
    const table = await byDay(['day(ts)']);
    const guarded = await table.open({ requirePartitionFilter: true });
    await expect(idsOf(guarded, 'FROM t WHERE id = 1')).rejects.toThrow(/ts/);
    expect(await idsOf(guarded, "FROM t WHERE date(ts) = '2023-12-30'")).toEqual([0, 1, 2, 3]);
    const filtered = await table.open({ rowFilters: { t: 'year(ts) = 2024' } });
    const old = table.metadata.snapshots[2]['snapshot-id'];
    expect(await idsOf(filtered, 'SELECT count(*) FROM t')).toEqual([8]);
    expect(await idsOf(filtered, `FROM t AT (VERSION => ${old})`)).toEqual([8, 9, 10, 11]);
    expect((await (await table.open()).analyze()).t.rowCount).toBe(16);
  });
});

test('text beyond ASCII is pruned through lower(), unless it becomes ASCII', async () => {
  const table = await icebergTable({ id: 'int', name: 'string' }, { spec: ['identity(name)'] });
  await table.append("FROM (VALUES (1, 'KM'), (2, '\u212aM'), (3, 'ÉM')) v(id, name)");
  const { rows, scans } = await (await table.open()).query("SELECT id FROM t WHERE lower(name) = 'km' ORDER BY id");
  expect([rows, scans[0].files.length]).toEqual([[[1], [2]], 2]);
});

test('a time before 1970 is found where old writers put it, a day late', async () => {
  const table = await icebergTable({ id: 'int', ts: 'timestamp' }, { spec: ['day(ts)'] });
  const [file] = await table.files("SELECT 1 AS id, TIMESTAMP '1969-12-31 12:00:00' AS ts");
  file.tuple[0].value++;
  table.commit([file]);
  expect(await read(table, "FROM t WHERE ts < '1970-01-01'")).toEqual([1]);
});

test('a spec may be on a member of a struct, or on a column that is gone', async () => {
  const table = await icebergTable({ id: 'int', s: struct(field(3, 'id', 'int')) }, { spec: ['identity(s.id)'] });
  await table.append('SELECT range::INT AS id, {id: 1 - range::INT} AS s FROM range(2)');
  expect(await rowsOf(await table.open(), 'FROM t WHERE id = 0')).toEqual([[0, { id: 1 }]]);
  table.setSchema({ id: 'int' });
  expect(await read(table, 'FROM t WHERE id = 1')).toEqual([1]);
});

describe('pruning loses no row, whatever the specs', () => {
  const OF_ANY = ['identity', 'void', 'zorder'];
  const HASHES = ['bucket[2]', 'bucket[7]'];
  const OF_NUMBERS = [...HASHES, 'truncate[1]', 'truncate[10]'];
  const OF_DATES = [...HASHES, 'year', 'month', 'day'];
  const INSTANTS = [
    '1969-12-31 23:59:59.999999',
    '1970-01-01',
    '1968-12-31 23:00',
    '1969-01-01',
    '2024-02-29 23:59:59.999999',
    '2024-03-01',
    '2024-03-01 00:59:59',
    '2023-12-31 20:00',
  ];
  const BY_TIME = ['date(#)', 'year(#)', 'month(#)', "date_trunc('month', #)", '# + INTERVAL 1 HOUR'];
  const KINDS = [
    ['int', 'INT', OF_NUMBERS, [-11, -10, -1, 0, 1, 9, 10, 34, 2147483647], ['# // 10', 'abs(#)', '# % 2']],
    ['long', 'BIGINT', OF_NUMBERS, [-(2n ** 62n), -1, 0, 19, 20, 2n ** 53n, 2n ** 53n + 1n], ['# - 1', '#::DOUBLE']],
    [
      'decimal(3,2)',
      'DECIMAL(3,2)',
      OF_NUMBERS,
      [-9.99, -1.29, -1.28, -0.01, 0, 0.1, 1.27, 1.28, 9.99],
      ['round(#)', '-#'],
    ],
    ['float', 'FLOAT', [], ['-inf', -1.1, '-0.0', 0, 1.1, 'inf', 'nan'], ['-#', 'isnan(#)', '#::VARCHAR']],
    ['double', 'DOUBLE', [], ['-inf', '-0.0', 0, 0.1, 1e300, 'nan'], ['# * 2', 'signbit(#)']],
    ['boolean', 'BOOLEAN', [], [true, false], ['NOT #']],
    [
      'string',
      'VARCHAR',
      [...HASHES, 'truncate[1]', 'truncate[3]'],
      ['', 'a', 'A', 'abc', 'abcd', 'abcde', 'abce', 'é', '\u212a', 'k', '\uffee', '😀😀😀😀😀'],
      ['lower(#)', 'left(#, 2)', "# LIKE 'abc%'"],
    ],
    ['date', 'DATE', OF_DATES, INSTANTS, BY_TIME],
    ['time', 'TIME', HASHES, ['00:00:00', '12:00:00.000001', '23:59:59.999999'], ['hour(#)']],
    ['timestamp', 'TIMESTAMP', [...OF_DATES, 'hour'], INSTANTS, BY_TIME],
    [
      'timestamptz',
      'TIMESTAMPTZ',
      [...OF_DATES, 'hour'],
      INSTANTS.map((text) => `${text.padEnd(19, text.length > 10 ? ':00' : ' 00:00:00')}+00`),
      BY_TIME,
    ],
    [
      'timestamp_ns',
      'TIMESTAMP_NS',
      [...OF_DATES, 'hour'],
      [...INSTANTS, '1969-12-31 23:59:59.999999999'],
      ['date(#)', 'year(#)'],
    ],
    [
      'uuid',
      'UUID',
      HASHES,
      ['00000000-0000-0000-0000-000000000001', 'ffffffff-0000-0000-0000-000000000000'],
      ['#::VARCHAR'],
    ],
  ];

  test.each(KINDS)('%s', { timeout: 30_000 * SCALE }, async (type, sqlType, transforms, values, functions) => {
    const random = new Random(type);
    const value = () => `CAST(${random.chance(0.1) ? 'NULL' : `'${random.pick(values)}'`} AS ${sqlType})`;
    const comparison = () => {
      const form = `(${random.chance(0.6) ? '#' : random.pick(functions)})`;
      const [subject, other] = [form.replace('#', 'x'), () => form.replace('#', value())];
      return random.pick([
        () => `${subject} = ${other()}`,
        () => `${subject} ${random.pick(['<', '<=', '>', '>=', '<>', 'IS DISTINCT FROM'])} ${other()}`,
        () => `${subject} ${random.pick(['IN', 'NOT IN'])} (${other()}, ${other()})`,
        () => `${subject} BETWEEN ${other()} AND ${other()}`,
        () => `${subject} ${random.pick(['IS NULL', 'IS NOT NULL'])}`,
      ])();
    };

    for (let trial = 0; trial < SCALE; trial++) {
      const table = await icebergTable({ id: 'int', x: type }, { version: 3 });
      const all = [];
      for (const transform of [...OF_ANY, ...transforms]) {
        table.setSpec(
          [transform, ...random.several(0, 1, () => random.pick([...OF_ANY, ...transforms]))].map(
            (name) => `${name}(x)`,
          ),
        );
        for (const hasMetrics of [true, false]) {
          const rows = random.several(1, 4, (index) => `(${all.length + index}, ${value()})`);
          all.push(...rows);
          await table.append(`FROM (VALUES ${rows.join(', ')}) v(id, x)`, { hasMetrics });
        }
      }
      const session = await table.open();
      for (let count = 0; count < 25; count++) {
        const filter = random.several(1, 2, comparison).join(random.pick([' AND ', ' OR ']));
        const sql = random.pick([
          `SELECT id FROM t WHERE ${filter} ORDER BY id`,
          `SELECT id FROM t WHERE ${filter} ORDER BY x ${random.pick(['ASC', 'DESC'])}, id LIMIT 3`,
          `SELECT count(*), count(x), sum(id) FROM t WHERE ${filter}`,
        ]);
        const expected = await duckdb(`WITH t(id, x) AS (VALUES ${all.join(', ')}) ${sql}`);
        expect(await rowsOf(session, sql), sql).toEqual(expected.rows);
      }
    }
  });
});
