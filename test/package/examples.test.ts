import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/node/index.js';
import { makeLake } from '../support/fixtures.js';

async function run(example, folder?) {
  return execFileSync(process.execPath, [resolve('examples', example)], {
    cwd: folder ?? (await makeLake()),
    encoding: 'utf8',
  });
}

test('the custom rule filters the table that marks deleted rows', async () => {
  expect(await run('custom-rule.js')).toContain('WHERE users.deleted_at IS NULL');
});

test('the gateway shows each tenant its own rows, and refuses a full scan', async () => {
  const answers = (await run('tenant-gateway.js')).split('\n').filter((line) => line.startsWith('  '));
  expect(answers).toEqual([
    expect.stringMatching(/^ {2}200 \[\["BR","\d+"\]\]$/),
    '  200 [["JP"]]',
    expect.stringMatching(/^ {2}400 requirePartitionFilter: .* 365 of 365 files/),
  ]);
});

test('masks hold for aggregates, partition keys and file names', async () => {
  const answers = (await run('masks.js')).split('\n').filter((line) => line.startsWith('  '));
  const of = (role) => answers.flatMap((line) => line.split(`  ${role}: `).slice(1));
  expect(of('admin')).toEqual(['2023-12-31, 525599', '5', 'true', 'true']);
  expect(of('analyst')).toEqual(['2023-12-01, null', '5', 'false', 'false']);
  expect(of('manager')).toEqual(['2023-12-31, 525599', '1', 'true', 'true']);
});

test('measures give what their SQL gives, at each rate, from one file', async () => {
  const cwd = await makeLake();
  const printed = await run('metrics.js', cwd);
  const session = await connect({ tables: { events: join(cwd, 'example-lake/events') }, cache: false });
  onTestFinished(() => session.close());
  const sql = `
    SELECT concat('  ', coalesce(country, 'All'), ': ', count(*), ', ', (sum(cents) / 100 * $1)::DECIMAL(18,2), ', ',
                  (sum(cents) / 100 * $1 / count(*))::DECIMAL(18,2))
    FROM events WHERE dt = '2023-03-22' GROUP BY ROLLUP (country) ORDER BY country`;
  const at = async (rate) => (await session.query(sql, { params: [rate] })).rows.join('\n');
  expect(printed).toBe(`In USD, from 1 file:\n${await at(1)}\nIn EUR, from 1 file:\n${await at(0.5)}\n`);
});
