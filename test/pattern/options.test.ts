import { expect, test } from 'vitest';
import * as c from '../../src/index.js';
import { connect } from '../../src/node/index.js';
import { testRule } from '../../src/testing/index.js';
import { errorOf } from '../support/oracle.js';
import { DATA, once } from './support.js';

const catalog = c.Catalog.fromDdl(DATA.ddl);
const matcher = c.logicalScan().thenApply(({ root }) => c.limit(1, root));
const rule = matcher.toRule('Cap');

test.each([
  [/no order "undefined"/, [{ ...once(rule), order: undefined }]],
  [/no order "bottomUp". Choose from top-down, bottom-up/, [{ ...once(rule), order: 'bottomUp' }]],
  [/no repeat "one". Choose from once, fixed-point/, [{ ...once(rule), repeat: 'one' }]],
  [/no promise "rewite"/, [matcher.toRule('Cap', { promise: 'rewite' })]],
  [/toRule/, [matcher]],
  [/toRule/, [once(matcher)]],
  [/flat list/, [[once(rule)]]],
  [/flat list/, [once(once(rule))]],
  [/flat list/, [{ ...once(), rules: rule }]],
  [/flat list/, [undefined]],
  [/flat list/, rule],
])('rules that would not run are refused: %s', async (message, rules) => {
  const refusal = { code: 'bind', message: expect.stringMatching(message) };
  expect(errorOf(() => new c.Planner(catalog, { rules }))).toMatchObject(refusal);
  await expect(connect({ rules })).rejects.toMatchObject(refusal);
});

test('a rule that matches its own result is told of batches', () => {
  expect(() => new c.Planner(catalog, { rules: [rule] }).plan('FROM emp')).toThrow("repeat: 'once'");
});

test.each([[Promise.resolve(catalog)], [catalog.tables()], [undefined]])('a planner needs a catalog', (given) => {
  expect(() => new c.Planner(given)).toThrow('needs a Catalog');
});

test('testRule takes rows as objects', async () => {
  const run = (member) => testRule(once(), { ddl: DATA.ddl, rows: { member }, sql: 'FROM member' });
  expect((await run([{ team: 1, login: 'a' }, { login: 'b' }])).rows).toEqual([
    ['a', 1],
    ['b', null],
  ]);
  await expect(run([{ teem: 1 }])).rejects.toThrow('Did you mean "team"');
});
