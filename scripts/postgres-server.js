// Debian's PostgreSQL on loopback, with a folder of its own.
import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts, HOST, startServer } from './server-process.js';

/** It does not run as root. */
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** `client` runs one of its programs as `postgres`, and `sql` gives a script's rows with tabs between the values. */
export async function startPostgres() {
  const bin = `/usr/lib/postgresql/${Math.max(...readdirSync('/usr/lib/postgresql').map(Number))}/bin`;
  const home = mkdtempSync(join(tmpdir(), 'coppice-postgres-'));
  if (NOBODY) chownSync(home, NOBODY.uid, NOBODY.gid);
  const setup = ['-D', 'data', '-U', 'postgres', '-A', 'trust', '--no-sync', '--locale=C.UTF-8'];
  execFileSync(`${bin}/initdb`, setup, { ...NOBODY, cwd: home });

  const [port] = await freePorts([0]);
  const args = ['-D', 'data', '-F', '-h', HOST, '-p', port, '-k', '', '-c', 'timezone=UTC'];
  const { whenReady, stop } = startServer(`${bin}/postgres`, args, {
    home,
    user: NOBODY,
    stderr: 'ignore',
    stopSignal: 'SIGQUIT',
  });
  const client = (program, flags, input = '') =>
    execFileSync(`${bin}/${program}`, ['-h', HOST, '-p', port, '-U', 'postgres', ...flags], {
      input,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: Infinity,
    });
  const sql = (script) => client('psql', ['-qAtX', '-F', '\t', '-v', 'ON_ERROR_STOP=1'], script);
  await whenReady(() => sql('SELECT 1'));
  return { port, client, sql, stop };
}
