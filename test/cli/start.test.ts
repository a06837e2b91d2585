import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { coppice, useOwnHome } from './command.js';

useOwnHome();

const folder = () => join(process.env.XDG_CACHE_HOME, 'coppice', 'code');
const answer = (...flags) => coppice(['query', '--format', 'csv', ...flags, 'SELECT 42 AS n']).stdout;

test('compiled code is kept once, and made anew where it is damaged', () => {
  expect(answer()).toBe('n\n42\n');
  const path = join(folder(), readdirSync(folder())[0]);
  const { ino } = statSync(path);
  expect(answer()).toBe('n\n42\n');
  expect(statSync(path).ino).toBe(ino);

  for (const damaged of [readFileSync(path).fill(7, 5000, 9000), Buffer.alloc(0)]) {
    writeFileSync(path, damaged);
    expect(answer()).toBe('n\n42\n');
    expect(readFileSync(path).equals(damaged)).toBe(false);
  }
});

test('--no-cache, help and a failure keep none', () => {
  expect(answer('--no-cache')).toBe('n\n42\n');
  expect(coppice(['query', '--help']).status).toBe(0);
  expect(coppice(['query', 'SELECT nothing']).status).toBe(1);
  expect(existsSync(folder())).toBe(false);
});

test('a cache folder that cannot be written changes nothing', () => {
  const file = join(process.env.HOME, 'file');
  writeFileSync(file, '');
  vi.stubEnv('XDG_CACHE_HOME', file);
  expect(coppice(['query', '--format', 'csv', 'SELECT 42 AS n'])).toMatchObject({ status: 0, stdout: 'n\n42\n' });
});
