import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { duckdb, makeLake } from '../support/fixtures.js';
import { open, rowsOf } from '../support/open.js';

const ROWS = String.raw`FROM (VALUES
  (9007199254740993, 0.1::DOUBLE + 0.2, DATE '2023-03-22', true, 'a,"b"' || chr(9) || 'é\' || chr(10)),
  (-1, 1e300, NULL, false, 'NaN'), (-1, 1e300, NULL, false, 'NaN'), (NULL, NULL, DATE '1999-01-01', NULL, '')
) v(id, "x ""y""", day, flag, text)`;

const endings = ['csv', 'tsv', 'json', 'jsonl', 'ndjson'].flatMap((name) => [name, `${name}.gz`, `${name}.zst`]);

async function saved(sql: string, name: string): Promise<string> {
  const path = join(await makeLake(), name);
  await (await open()).save(sql, path);
  return path;
}

const savedText = async (sql: string, name: string) => readFileSync(await saved(sql, name), 'utf8');

test.each(endings)('a .%s file reads back with the same rows', async (ending) => {
  const path = await saved(ROWS, `out.v2.${ending}`);
  const session = await open({ tables: { t: path } });
  expect(await rowsOf(session, 'FROM t ORDER BY ALL')).toEqual(await rowsOf(session, `${ROWS} ORDER BY ALL`));
  const reader = ending.includes('sv') ? `read_csv('${path}', allow_quoted_nulls = false)` : `'${path}'`;
  const { names, rows } = await duckdb(`${ROWS} ORDER BY ALL`);
  expect(await duckdb(`FROM ${reader} ORDER BY ALL`)).toMatchObject({ names, rows });
});

test('the ending decides the form, in any case', async () => {
  const sql = "SELECT range AS n, 'a b' AS s FROM range(2) ORDER BY 1 DESC";
  expect(await savedText(sql, 'a.json')).toBe('[\n{"n":1,"s":"a b"},\n{"n":0,"s":"a b"}\n]\n');
  expect(await savedText(sql, 'a.JSONL')).toBe('{"n":1,"s":"a b"}\n{"n":0,"s":"a b"}\n');
  expect(await savedText(sql, 'a.tsv')).toBe('n\ts\n1\ta b\n0\ta b\n');
  expect(String(gunzipSync(readFileSync(await saved(sql, 'a.CSV.GZ'))))).toBe('n,s\n1,a b\n0,a b\n');
  expect(readFileSync(await saved(sql, 'a.csv.zst')).toString('hex', 0, 4)).toBe('28b52ffd');
});

test('an empty result is still a file of its format', async () => {
  const sql = 'SELECT 1 AS n WHERE false';
  expect(JSON.parse(await savedText(sql, 'a.json'))).toEqual([]);
  expect(await savedText(sql, 'a.ndjson')).toBe('');
  expect(String(gunzipSync(readFileSync(await saved(sql, 'a.ndjson.gz'))))).toBe('');
  expect(String(gunzipSync(readFileSync(await saved(sql, 'a.csv.gz'))))).toBe('n\n');
});

test.each([
  ['170141183460469231731687303715884105727', '170141183460469231731687303715884105727'],
  ['12345678901234567890.123456789012345678', '12345678901234567890.123456789012345678'],
  ['[-0.1234567890123456::DECIMAL(16,16)]', '[-0.1234567890123456]'],
  ['0.5::DECIMAL(38,38)', `".5${'0'.repeat(37)}"`],
  ["'nan'::DOUBLE", '"NaN"'],
  [
    String.raw`{a: ['-inf'::FLOAT, 'inf', 1.5], b: 'say "NaN\'}`,
    String.raw`{"a":["-Infinity","Infinity",1.5],"b":"say \"NaN\\"}`,
  ],
  ["TIMESTAMP_NS '2023-03-22 10:00:00.123456789'", '"2023-03-22 10:00:00.123456789"'],
  ["TIMESTAMPTZ '2023-03-22 10:00:00+02'", '"2023-03-22 08:00:00+00"'],
  ["MAP {1: 'a'}", '{"1":"a"}'],
  [`('{"a":' || chr(10) || '[1]}')::JSON`, '{"a":[1]}'],
  [String.raw`'\xFF'::BLOB`, String.raw`"\\xFF"`],
  ['INTERVAL 1 DAY', '"1 day"'],
  ['NULL', 'null'],
])('%s is saved as the JSON %s', async (value, json) => {
  const text = await savedText(`SELECT ${value} AS line`, 'a.ndjson');
  expect(text).toBe(`{"line":${json}}\n`);
  expect(JSON.parse(text)).toHaveProperty('line');
});

test.each(['', 'ORDER BY -range'])('many rows make one JSON array %s', async (order) => {
  const rows = JSON.parse(await savedText(`SELECT range AS n FROM range(400000) ${order}`, 'a.json'));
  expect(new Set(rows.map(({ n }) => n)).size).toBe(400_000);
  if (order) expect(rows.findIndex(({ n }, index) => n !== 399_999 - index)).toBe(-1);
});

test.each([
  ['a.parquet.gz', 'its name must end in'],
  ['a.gz', 'its name must end in'],
  ['a.csv.bz2', 'its name must end in'],
  ['out', '--partition-by'],
  ['folder.csv', 'not a regular file'],
])('%s is refused', async (name, message) => {
  const root = await makeLake();
  mkdirSync(join(root, 'folder.csv'));
  await expect((await open()).save('SELECT 1', join(root, name))).rejects.toThrow(message);
  expect(readdirSync(root)).toEqual(['folder.csv']);
});
