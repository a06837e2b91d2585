import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { logIn, PASSWORD } from '../server/served.js';
import { makeLake, writeFile } from '../support/fixtures.js';
import { coppice, ENDLESS, events, hasTerminal, MAIN, onTerminal, useOwnHome } from './command.js';

useOwnHome();

async function start(args: string[], env = {}) {
  const child = spawn(process.execPath, [MAIN, 'serve', '--port', '0', ...args], { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  const logged = (pattern) =>
    vi.waitFor(() => pattern.exec(log) ?? Promise.reject(new Error(log)), { timeout: 30_000 });
  const port = Number((await logged(/^Listening on 127\.0\.0\.1, port (\d+)/))[1]);
  const children = () =>
    String(execFileSync('pgrep', ['-P', String(child.pid)]))
      .trim()
      .split('\n')
      .map(Number);
  return {
    child,
    logged,
    children,
    ended: once(child, 'exit'),
    logIn: (user = 'ada', login = {}) => logIn({ port, user, ...login }),
  };
}

async function fileOf(name: string, content: string | Uint8Array): Promise<string> {
  const path = join(await makeLake(), name);
  writeFile(path, content);
  return path;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('checks COPPICE_PASSWORD, outlives a crash, and logs one line for each query', async () => {
  const server = await start(await events(), { COPPICE_PASSWORD: PASSWORD });
  await expect(server.logIn('eve\nforged', { password: 'guess' })).rejects.toMatchObject({ code: '28P01' });
  const { rows, failure } = await server.logIn();
  const crash = "SELECT json_contains(x, x) FROM (SELECT repeat('[', 300000) || repeat(']', 300000) AS x)";
  expect(await failure(crash)).toMatchObject({ code: 'XX000' });
  expect(await rows('SELECT n\nFROM events WHERE k = $1', [2])).toEqual([[20]]);
  await server.logged(/^\S+ refusal address=127.0.0.1 user="eve\\nforged" sqlState=28P01 /m);
  await server.logged(
    /^\S+ query user=ada .* sql="SELECT n\\nFROM .*" milliseconds=\d+ rows=1 files=1 bytes=\d+ outcome=ok$/m,
  );
});

test('on SIGTERM a running query finishes, a second signal cancels one that does not, and no child is left', async () => {
  const server = await start(['--drain-timeout', '600']);
  const [slow, endless] = [await server.logIn(), await server.logIn()];
  const slowSql = 'SELECT count(*) FROM range(20000000) WHERE md5(range::VARCHAR) > $$$$';
  const [finished, cancelled] = [slow.rows(slowSql), endless.failure(ENDLESS)];
  await setTimeout(300);
  const children = server.children();
  server.child.kill('SIGTERM');
  await server.logged(/^Stopping/m);
  await expect(server.logIn()).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  expect(await finished).toEqual([['20000000']]);
  server.child.kill('SIGTERM');
  expect(await cancelled).toMatchObject({ code: '57P01' });
  expect(await server.ended).toEqual([0, null]);
  expect(children.filter(isRunning)).toEqual([]);
});

test('a file of users, as Windows saves it, keeps every digit of an id, and a module brings functions', async () => {
  const verifier = coppice(['verifier'], `${PASSWORD}\r\n`).stdout.trim();
  const text = `{\r\n"ada": { "verifier": "${verifier}", "filterParams": { "id": 9007199254740993 } }\r\n}`;
  const users = await fileOf('users.json', Buffer.from(`\uFEFF${text}`, 'utf16le'));
  const lake = await makeLake({ 'a.parquet': 'SELECT 9007199254740992 + range AS id, range::INT AS n FROM range(2)' });
  const twice = "{ name: 'twice', parameters: ['INTEGER'], returns: 'INTEGER', evaluate: (n) => 2 * n }";
  const module = await fileOf('code.mjs', `export default { functions: [${twice}] }`);
  const server = await start([
    '--table',
    `t=${lake}`,
    '--users',
    users,
    '--row-filter',
    't=id = $id',
    '--module',
    module,
  ]);
  expect(await (await server.logIn()).rows('SELECT twice(n) FROM t')).toEqual([[2]]);
});

test.each([
  ['{ "ada": { "verifier": "a" }, "ada": { "verifier": "b" } }', /Cannot read the users in .*Duplicate key 'ada'/],
  ['{ "ada": { "password": "a" } }', /users.ada has no field "password"/],
  ['ada:secret', /Cannot read the users in /],
])('refuses the users %s', async (text, message) => {
  const { status, stderr } = coppice(['serve', '--port', '0', '--users', await fileOf('users.json', text)]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test.each([
  ['--fallback', /unknown option/],
  ['--tls-key a.pem', /Give both --tls-cert and --tls-key/],
  ['--limit conections=5', /no limit "conections". Did you mean "connections"/],
  ['--port 65536', /at most 65535/],
  ['--param tenant=1', /no row filter/],
])('refuses %s', (flags, message) => {
  const { status, stderr } = coppice(['serve', '--port', '0', ...flags.split(' ')]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test.runIf(hasTerminal)('a password that is typed is not shown', async () => {
  const terminal = onTerminal(['verifier']);
  await terminal.see('Password: ');
  terminal.type('hunter2\r');
  await terminal.see('SCRAM-SHA-256$4096:');
  expect((await terminal.ended).raw).not.toContain('hunter2');
});
