import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { HOST } from '../../scripts/server-process.js';

const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** The command with its defaults, in a process of its own. Its log is read and dropped. */
export async function startCoppice(tables) {
  const flags = Object.entries(tables).flatMap((table) => ['--table', table.join('=')]);
  const env = { ...process.env, COPPICE_PASSWORD: undefined };
  const child = spawn(process.execPath, [COMMAND, 'serve', '--port', '0', '--no-cache', ...flags], { env });
  process.on('exit', () => child.kill('SIGKILL'));
  const [greeting] = await once(child.stderr, 'data');
  const port = Number(/port (\d+)/.exec(greeting)?.[1]);
  if (!port) throw new Error(String(greeting));
  child.stderr.resume();
  return {
    port,
    async logIn() {
      const client = new pg.Client({ host: HOST, port, user: 'bench', database: 'bench' });
      await client.connect();
      return client;
    },
    /** Of the server and its children together, in kB. */
    residentMemory() {
      const sizes = execFileSync('ps', ['-o', 'rss=', '--pid', String(child.pid), '--ppid', String(child.pid)]);
      return String(sizes)
        .trim()
        .split(/\s+/)
        .reduce((total, size) => total + Number(size), 0);
    },
    stop: () => child.kill() && once(child, 'close'),
  };
}
