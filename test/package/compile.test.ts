// The build rewrites the core. Most tests import the source, so these check that the two mean the same.
import { runInNewContext } from 'node:vm';
import ts from 'typescript';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as built from '../../dist/index.js';
import { withTablesInlined } from '../../scripts/compile/inline.js';
import { compressibleOrder } from '../../scripts/compile/order/index.js';
import { prerequisitesOf } from '../../scripts/compile/order/prerequisites.js';
import { statementsOf } from '../../scripts/compile/statements.js';
import { functionNames } from '../../src/functions/registry.js';
import * as source from '../../src/index.js';
import { fuzzMutations } from '../fuzz/mutations.js';

const parsed = (code: string) => ts.createSourceFile('bundle.js', code, ts.ScriptTarget.Latest, true);

/** All that the planner says of some mutated queries and dumps, its errors included. */
function transcriptOf(coppice: typeof source): string[] {
  const lines: string[] = [];
  function record<T>(attempt: () => T): T {
    try {
      return attempt();
    } catch (error) {
      lines.push(String(error));
      throw error;
    }
  }
  class Planner extends coppice.Planner {
    override plan(...args: Parameters<source.Planner['plan']>) {
      const query = record(() => super.plan(...args));
      lines.push(query.toSql(), query.explain({ partitions: true }));
      lines.push(record(() => query.toSql('spark')));
      return query;
    }
  }
  const { planned } = fuzzMutations({ ...coppice, Planner }, functionNames(), 0, 2000);
  expect(planned).toBeGreaterThan(100);
  return lines;
}

test('the built core gives the SQL, the plans and the errors that its source does', () => {
  // A plan holds the value of `now()`.
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  expect(transcriptOf(built)).toEqual(transcriptOf(source));
});

test('a statement needs what it uses while loading, also through a call, and nothing that it uses later', () => {
  const statements = statementsOf(parsed('var a = 1, b = 2, sum = () => a + 1, later = () => b, c = sum();'));
  const needs = [...prerequisitesOf(statements)].map(([, needed]) => needed.flatMap(({ declares }) => declares));
  expect(needs).toEqual([[], [], [], [], ['sum', 'a']]);
});

test('statements that change a collection or a counter keep their order', () => {
  const calls = Array.from({ length: 200 }, (_, i) => `var v${i} = ${i % 2 ? 'add' : 'count'}('word${(i * 7) % 13}');`);
  const code = `var list = [], last = 0, add = (word) => list.push(word), count = (word) => word + last++;
    ${calls.join('\n')}`;
  const result = `JSON.stringify([list, ${calls.map((_, i) => `v${i}`).join()}])`;
  const statements = statementsOf(parsed(code));
  const reordered = compressibleOrder(statements);
  expect(reordered).not.toEqual(statements);
  expect(runInNewContext(reordered.map(({ text }) => text).join('') + result)).toBe(runInNewContext(code + result));
});

test('a use of what has not loaded yet stops the build', () => {
  expect(() => prerequisitesOf(statementsOf(parsed('var a = f(), f = () => 1;')))).toThrow(/f is used before/);
});

test('only what one table mentions, and what calls nothing, is written in its place', () => {
  const code = withTablesInlined(
    parsed(`var once = () => 1, inner = { once }, twice = [2], called = Array(3), shared = {}, exported = 4;
      var table = { ...inner, a: twice, b: twice, called, get: () => shared, exported };
      export { table, exported };`),
  );
  const names = statementsOf(parsed(code)).flatMap(({ declares }) => declares);
  expect(names).toEqual(['twice', 'called', 'shared', 'exported', 'table']);
  expect(runInNewContext(code.replace(/export \{.*/, 'table.once()'))).toBe(1);
});
