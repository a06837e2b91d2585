import { expect, onTestFinished, test } from 'vitest';
import { Catalog, Planner } from '../../src/index.js';
import { DuckDbEngine } from '../../src/engines/duckdb/engine.js';
import { jobOf } from '../../src/engines/engine.js';

test.each([
  ['Africa/Monrovia', '1970-01-01 00:00:00.5+00', '1969-12-31 23:15:30.5-00:44:30'],
  ['Europe/Paris', '1900-01-01 00:00:00+00', '1900-01-01 00:09:21+00:09:21'],
  ['Europe/Paris', '1970-01-01 00:00:00+00', '1970-01-01 01:00:00+01'],
  ['Europe/Paris', '2020-01-01 00:00:00+00', '2020-01-01 01:00:00+01'],
  ['Europe/Paris', '-infinity', '-infinity'],
])('in %s, %s keeps its instant', async (timeZone, utc, local) => {
  const engine = await DuckDbEngine.open({ timeZone });
  onTestFinished(() => engine.close());
  const sql = `SELECT x, n, [x, NULL], [n]::TIMESTAMPTZ_NS[1], {a: x, b: 1.5}, NULL::TIMESTAMPTZ
    FROM (SELECT '${utc}'::TIMESTAMPTZ AS x, '${utc}'::TIMESTAMPTZ_NS AS n)`;
  const { plan } = new Planner(Catalog.fromDdl(''), { timeZone }).plan(sql);
  expect(await engine.run({ ...jobOf(plan), hasExactOffsets: true })).toEqual([
    [local, local, [local, null], [local], { a: utc, b: '1.5' }, null],
  ]);
});
