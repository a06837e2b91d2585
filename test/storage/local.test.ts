import { rmSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { checkFromEnd } from '../../src/storage/check-thread.js';
import { LocalStorage } from '../../src/storage/local.js';
import { makeLake } from '../support/fixtures.js';

test('two threads find every change in a long list of files', async () => {
  const root = await makeLake();
  for (let i = 0; i < 2000; i++) writeFileSync(`${root}/${i}`, 'a');
  const storage = new LocalStorage();
  const entries = await storage.list(`${root}/`);
  const changed = [0, 1000, 1998, 1999].map((index) => entries[index]);
  for (const { path } of changed.slice(1)) writeFileSync(path, 'longer');
  rmSync(changed[0].path);

  const marks = checkFromEnd(entries);
  await vi.waitFor(() => expect(entries.filter((_, index) => marks[index] === 0)).toEqual(changed), 20_000);
  expect([...(await storage.findChanged(entries))]).toEqual(changed);
});
