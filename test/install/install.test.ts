import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { makeLake } from '../support/fixtures.js';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

/** The source as a clone has it, with the changes that are not yet committed. */
async function checkOut() {
  const folder = await makeLake();
  const listed = (...options) => run('.', 'git', 'ls-files', '-z', ...options).split('\0');
  const deleted = listed('--deleted');
  for (const file of listed('--cached', '--others', '--exclude-standard'))
    if (file && !deleted.includes(file)) cpSync(file, join(folder, file));
  return folder;
}

const SOURCES = {
  async 'npm pack'() {
    const folder = await checkOut();
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
    return join(folder, run(folder, 'npm', 'pack', '--silent').trim().split('\n').at(-1));
  },
  async 'a git URL'() {
    const folder = await checkOut();
    run(folder, 'git', 'init');
    run(folder, 'git', 'add', '.');
    run(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Test');
    return `git+file://${folder}`;
  },
};

const PROGRAM = `
  import { Catalog, limit, logicalResult, Planner, type Query } from 'coppice';
  import { connect, type Row } from 'coppice/node';
  import { toSubstrait } from 'coppice/substrait';
  import { testRule } from 'coppice/testing';

  const query: Query = new Planner(Catalog.fromDdl('CREATE TABLE t (x INT)')).plan('SELECT x FROM t');
  const session = await connect({ tables: { t: 't.parquet' } });
  const rows: Row[] = (await session.query('SELECT x + 1 FROM t')).rows;
  await session.close();
  const cap = logicalResult().thenApply<number>(({ root, context }) => ({ ...root, input: limit(context, root.input) }));
  const { removed } = await testRule(
    { name: 'Caps', rules: [cap.toRule('Cap')], order: 'top-down', repeat: 'once' },
    { sql: 'FROM t', tables: { t: 't.parquet' }, context: 0 },
  );
  console.log(JSON.stringify([query.columns[0]?.type, rows, toSubstrait(query.plan, ['x']).ok, removed]));

  // @ts-expect-error The types are real ones.
  export const wrong: number = query.explain();`;

test.each(Object.keys(SOURCES))(
  'from %s, the command and the entry points work',
  { timeout: 900_000 },
  async (name) => {
    const project = await makeLake({ 't.parquet': 'SELECT 41 AS x' });
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(project, 'main.ts'), PROGRAM);
    run(project, 'npm', 'install', '--no-audit', await SOURCES[name]());

    run(project, resolve('node_modules/.bin/tsc'), '--strict', '--module', 'nodenext', '--target', 'es2023', 'main.ts');
    expect(JSON.parse(run(project, 'node', 'main.js'))).toEqual(['INTEGER', [[42]], true, [[41]]]);

    const coppice = (...args) => run(project, 'npx', '--no', '--', 'coppice', ...args);
    expect(coppice('--version').trim()).toBe(version);
    expect(coppice('query', '--format', 'csv', "FROM './t.parquet'")).toBe('x\n41\n');
    expect(coppice('explain', '--format', 'html', "FROM './t.parquet'")).toMatch(
      /<script[^]*t\.parquet|t\.parquet[^]*<script/,
    );
  },
);
