import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as c from '../../src/index.js';
import { testRule } from '../../src/testing/index.js';
import { makeLake } from '../support/fixtures.js';
import { DATA, once, onScanOf } from './support.js';

const dropSort = c.logicalSort().thenApply(({ root }) => root.input);
const keep = onScanOf('emp', ({ root, context, parseExpression }) => c.filter([parseExpression(context, root)], root));

test('a rule that keeps the rows passes, and one that changes them shows which', async () => {
  const setting = { ...DATA, sql: 'SELECT team FROM emp WHERE id < ?', params: [4] };
  const same = await testRule(keep, { ...setting, context: 'team IS NOT NULL' });
  expect(same).toMatchObject({ isSame: true, fired: ['UnderTest'], added: [], removed: [], mayVary: false });
  expect(same.plan).toContain('Scan emp');
  expect(same.steps.length).toBeGreaterThan(1);
  expect(await testRule(keep, { ...setting, context: 'id > 1' })).toMatchObject({ isSame: false, removed: [[10]] });
});

test('a rule that loses the order fails, and one that does not match has not fired', async () => {
  const rule = dropSort.toRule('DropSort');
  expect(await testRule(rule, { ...DATA, sql: 'SELECT id FROM emp ORDER BY id DESC' })).toMatchObject({
    isSame: false,
    removed: [],
  });
  expect(await testRule(rule, { ...DATA, sql: 'FROM nothing' })).toMatchObject({ isSame: true, fired: [], rows: [] });
});

test('tables may be files, beside declared ones', async () => {
  const root = await makeLake({ 'emp.parquet': 'FROM range(3) r(id)' });
  const setting = {
    tables: { emp: join(root, 'emp.parquet') },
    ddl: 'CREATE TABLE s.u (id INT)',
    rows: { 's.u': [[0], [2]] },
  };
  const { rows, rowsWithout } = await testRule(keep, {
    ...setting,
    context: 'id > 0',
    sql: 'SELECT u.id FROM emp JOIN s.u USING (id) ORDER BY 1',
  });
  expect([rows, rowsWithout]).toEqual([[[2]], [[0], [2]]]);
});

test.each([
  ['HUGEINT', 2n ** 100n + 1n],
  ['UBIGINT', 2n ** 64n - 1n],
  ['DECIMAL(38,10)', '1.0000000001'],
  ['DOUBLE', NaN],
  ['TIMESTAMPTZ', new Date(1)],
  ['TIMESTAMP_NS', '2024-01-01 00:00:00.123456789'],
  ['TIMESTAMP_S', '2024-01-01 00:00:01'],
  ['INTERVAL', '1 month 2 days'],
  ['UUID', '00000000-0000-0000-0000-00000000000a'],
  ['BLOB', new Uint8Array([0, 255])],
  ['JSON', '{"a":1}'],
  ["ENUM('b', 'a')", 'a'],
  ['STRUCT(a INT[])', { a: [1] }],
])('rows keep a value of type %s', async (type, value) => {
  const { rows } = await testRule(once(), {
    ddl: `CREATE TABLE t (x ${type})`,
    rows: { t: [[value], [null]] },
    sql: `SELECT x = ?::${type} AND typeof(x) = typeof(NULL::${type}) FROM t`,
    params: [value],
  });
  expect(rows).toEqual([[true], [null]]);
});

test.each([
  [{ rows: { emps: [] } }, /no such table. Did you mean "emp"/],
  [{ rows: { nothing: [[1, 2]] } }, /has 1 columns, but one of its rows has 2/],
  [{ tables: { emp: 'emp.parquet' } }, /both rows and a path/],
  [{ context: 'teem = 1' }, /The rule UnderTest failed/],
])('it rejects %o', async (options, message) => {
  await expect(testRule(keep, { ...DATA, sql: 'FROM emp', ...options })).rejects.toThrow(message);
});
