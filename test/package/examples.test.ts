import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { inspect } from 'node:util';
import ts from 'typescript';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/node/index.js';
import { makeLake, writeFile } from '../support/fixtures.js';
import { open } from '../support/open.js';

const EXAMPLE_IMPORTS = {
  coppice: resolve('dist/index.js'),
  'coppice/node': resolve('dist/node/index.js'),
  './lake.js': resolve('examples/lake.js'),
};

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

test('a measure keeps its FILTER, and fails where it is no aggregate', async () => {
  const program = readFileSync('examples/metrics.js', 'utf8').split('const sql =')[0];
  const queries = [
    "SELECT measure(orders) FILTER (country = 'JP') = count(*) FILTER (country = 'JP') FROM sales",
    'SELECT any_value(orders) = 42 FROM (VALUES (42::BIGINT)) t(orders)',
    'SELECT measure(orders) OVER () FROM sales',
    'SELECT orders FROM sales',
  ];
  const script = `${program.replace(/from '(.*)'/g, (_, name) => `from '${EXAMPLE_IMPORTS[name]}'`)}
    for (const sql of ${JSON.stringify(queries)})
      console.log(await session.query(sql, { context: {} }).then(({ rows }) => rows[0][0], (error) => error.message));
    await session.close();`;
  const options = { cwd: await makeLake(), encoding: 'utf8' } as const;
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', script], options);
  const refusal = expect.stringContaining('Use orders as measure(orders)');
  expect(printed.trim().split('\n')).toEqual(['true', 'true', refusal, refusal]);
});

test('the generated types hold the rows that a session gives, and refuse a wrong parameter', async () => {
  const queries = resolve('examples/queries');
  const root = await makeLake({
    'customers/a.parquet': "FROM (VALUES (1, 'Ana', ['new', NULL]), (2, 'Bo', NULL)) t(id, name, tags)",
    'orders/a.parquet': "SELECT 1 AS customer_id, DATE '2024-01-02' AS day, 'paid' AS status, 9.99 AS price",
  });
  const read = (name) => readFileSync(join(queries, `${name}.sql`), 'utf8');
  const tables = { customers: join(root, 'customers'), orders: join(root, 'orders') };
  const session = await open({ tables, ddl: read('schema') });
  const declared = async (type, file, params) => {
    const rows = (await session.query(read(file), { params })).objects();
    expect(rows).not.toEqual([]);
    return `export const of${type}: [${type}Params, ${type}Row[]] = ${inspect([params, rows], { depth: null })};`;
  };
  const program = [
    await run('sql-types.js', queries),
    await declared('TopCustomers', 'top-customers', { since: '2024-01-01', status: 'paid', count: 5n }),
    await declared('LastOrders', 'last-orders', [[1n, 2n]]),
    "export const wrong: TopCustomersParams['status'] = 'lost';",
  ];
  writeFile(join(root, 'program.ts'), program.join('\n'));
  const compiled = ts.createProgram([join(root, 'program.ts')], {
    strict: true,
    types: [],
    target: ts.ScriptTarget.ES2023,
  });
  expect(ts.getPreEmitDiagnostics(compiled).map(({ messageText }) => messageText)).toEqual([
    expect.stringContaining('"lost"'),
  ]);
});

test('the generator names the file and the line of a wrong query', async () => {
  const root = await makeLake();
  writeFile(join(root, 'schema.sql'), 'CREATE TABLE t (price INTEGER)');
  writeFile(join(root, 'twice.sql'), 'SELECT a.price, b.price FROM t a, t b');
  writeFile(join(root, 'wrong.sql'), 'SELECT 1,\n  prize FROM t');
  await expect(run('sql-types.js', root)).rejects.toThrow(
    /twice.sql:1: Two columns[^]*wrong.sql:2: There is no column "prize". Did you mean "price"/,
  );
});
