import { expect, test } from 'vitest';
import { bytesOf } from '../../src/engines/result-size.js';
import { UNSUPPORTED } from '../support/fixtures.js';
import { open } from '../support/open.js';

const LIMIT = { code: 'limit', message: expect.stringContaining('maxResultBytes') };

test.each<[string, number]>([
  ['1, NULL', 24],
  ["'é', 'a text too long to be inlined'", 55],
  ["DATE '2023-03-22'", 26],
  ["['ab', NULL], []::INT[], NULL::TEXT[]", 50],
  ["{a: 'x', b: array_value(1, 2)}", 49],
  ["MAP {'k': 1}", 41],
  ["union_value(u := 'abc')::UNION(u TEXT, v INT, w INT)", 36],
  ["'abc'::VARIANT", 19],
])('the row %s takes %i bytes', async (values, bytes) => {
  const sql = `SELECT ${values}`;
  const expected = (await (await open()).query(sql)).rows;
  expect((await (await open({ maxResultBytes: bytes })).query(sql)).rows).toEqual(expected);
  const tight = await open({ maxResultBytes: bytes - 1 });
  await expect(tight.query(sql)).rejects.toMatchObject(LIMIT);
  await expect(tight.stream(sql)[Symbol.asyncIterator]().next()).rejects.toMatchObject(LIMIT);
});

test.each([false, true])('with isolate %s, a result fails before it is all there', async (isolate) => {
  const session = await open({ maxResultBytes: 100_000, fallback: true, isolate });
  await expect(session.query('FROM range(1000000000000)')).rejects.toMatchObject(LIMIT);
  await expect(session.query('SELECT range(100000)')).rejects.toMatchObject(LIMIT);
  await expect(session.query(`SELECT repeat('a', 200000) ${UNSUPPORTED}`)).rejects.toMatchObject(LIMIT);
  await expect((await session.prepare('FROM range(10000)')).query()).rejects.toMatchObject(LIMIT);
  expect((await session.query('SELECT count(*) FROM range(1000000)')).rows).toEqual([[1000000n]]);
});

test('a stream gives all its rows, in batches that fit', async () => {
  const sql = `SELECT range, repeat('é', range % 90), CASE WHEN range % 3 > 0 THEN [range::TEXT] END FROM range(5000)`;
  const batches = [];
  for await (const batch of (await open({ maxResultBytes: 1000 })).stream(sql)) batches.push(batch);
  expect(batches.flat()).toEqual((await (await open()).query(sql)).rows);
  expect(Math.max(...batches.map((batch) => batch.reduce((bytes, row) => bytes + bytesOf(row), 0)))).toBeLessThan(1001);
});

test('the limit must be a count', async () => {
  await expect(open({ maxResultBytes: 0 })).rejects.toThrow('maxResultBytes must be a whole number above 0');
});
