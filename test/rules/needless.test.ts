// A DISTINCT stays where the operator above can tell apart the rows that it merges.
import { afterAll, expect, test } from 'vitest';
import { openOracle } from '../support/oracle.js';

const oracle = await openOracle(`CREATE TABLE t (k INT, span INTERVAL);
  INSERT INTO t VALUES (1, '1 month'), (1, '30 days'), (NULL, NULL), (NULL, NULL);`);
afterAll(oracle.close);

test.each([
  'SELECT count(DISTINCT uuid()) FROM (SELECT DISTINCT k FROM t)',
  'SELECT count(DISTINCT span::VARCHAR) FROM (SELECT DISTINCT span FROM t)',
  'SELECT count(*) FROM range(2) r(i) SEMI JOIN (SELECT DISTINCT span FROM t) ON month(span) = i',
])('%s', async (sql) => {
  await oracle.expectSame(sql);
});

test('it goes where only the values themselves are compared', async () => {
  const query = await oracle.expectSame('SELECT count(DISTINCT span) FROM (SELECT DISTINCT span FROM t)');
  expect(query.toSql()).not.toContain('GROUP BY');
});
