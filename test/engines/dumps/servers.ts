/** Debian's MariaDB, in a folder of its own and reachable only through a socket in that folder. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';

export interface Server {
  /** Runs one of the server's client programs, and returns what it prints. */
  client(program: string, args: string[], input?: string): string;
  /** Runs a script, and returns its rows with tabs between the values. */
  sql(script: string): string;
  stop(): Promise<void>;
}

/** It does not run as root. */
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

function ownFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'coppice-server-'));
  if (NOBODY) chownSync(folder, NOBODY.uid, NOBODY.gid);
  return folder;
}

function run(program: string, args: string[], input = ''): string {
  return execFileSync(program, args, { input, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity });
}

async function serve(program: string, args: string[], folder: string, clients: Omit<Server, 'stop'>): Promise<Server> {
  const child = spawn(program, args, { ...NOBODY, cwd: folder, stdio: 'ignore' });
  const closed = once(child, 'close');
  const stop = async (): Promise<void> => {
    child.kill();
    await closed;
    rmSync(folder, { recursive: true });
  };
  try {
    await vi.waitFor(() => clients.sql('SELECT 1'), { timeout: 60_000, interval: 200 });
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...clients, stop };
}

export function startMariaDb(): Promise<Server> {
  const folder = ownFolder();
  const socket = `--socket=${folder}/socket`;
  const own = ['--no-defaults', `--datadir=${folder}/data`, '--innodb-log-file-size=4M'];
  execFileSync('mariadb-install-db', [...own, '--auth-root-authentication-method=normal'], { ...NOBODY, cwd: folder });
  const client: Server['client'] = (program, args, input) =>
    run(program, ['--no-defaults', socket, '--user=root', '--default-character-set=utf8mb4', ...args], input);
  const sql: Server['sql'] = (script) => client('mariadb', ['--batch', '--skip-column-names', '--comments'], script);
  const args = [...own, socket, '--skip-networking', '--character-set-server=utf8mb4', '--default-time-zone=+00:00'];
  return serve('/usr/sbin/mariadbd', args, folder, { client, sql });
}
