import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeLake, writeFile } from '../../support/fixtures.js';

export const ENDLESS = 'SELECT sum(hash(range)) FROM range(10000000000000)';
export const UNINTERRUPTIBLE = `SELECT levenshtein(repeat('a', 900000 + range), repeat('b', 900000)) FROM range(1)`;
export const DEEP_JSON = `SELECT json_contains(x, x) FROM (SELECT repeat('[', 300000) || repeat(']', 300000) AS x)`;

export const distUrl = (path: string) => pathToFileURL(resolve('dist', path)).href;

export async function moduleOf(code: string): Promise<string> {
  const path = join(await makeLake(), 'code.mjs');
  writeFile(path, code);
  return path;
}

/** Functions that tell of their process, or do it harm. With a constant they run while the query is planned. */
export const mischief = () =>
  moduleOf(`
    const fn = (name, evaluate) => ({ name, parameters: ['INTEGER'], returns: 'INTEGER', evaluate });
    export default { functions: [
      fn('pid', () => process.pid),
      fn('crash', () => { process.kill(process.pid, 'SIGSEGV'); for (;;); }),
      fn('spin', () => { console.log('spinning'); for (;;); }),
      fn('swell', () => { for (const all = []; ; ) all.push(new Array(1e6).fill(1)); }),
    ] };`);

export const pidOf = async (session): Promise<number> => (await session.query('SELECT pid(0)')).rows[0][0];

/** A zombie has ended, though nobody may have reaped it yet. */
export function isAlive(pid: number): boolean {
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}

export async function collect<T>(batches: AsyncIterable<T[]>): Promise<T[]> {
  const rows: T[] = [];
  for await (const batch of batches) rows.push(...batch);
  return rows;
}
