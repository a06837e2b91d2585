import { expect, test } from 'vitest';
import { events, useOwnHome } from '../cli/command.js';
import { makeLake } from '../support/fixtures.js';
import { click, ddl, open, pasted, press } from './page.js';

useOwnHome();

function numbered(length: number): Promise<string[]> {
  const partitions = Array.from({ length }, (_, i) => `PARTITION p${i} VALUES LESS THAN (${i + 1})`);
  return ddl(`CREATE TABLE t (k INT) PARTITION BY RANGE (k) (${partitions.join(', ')})`);
}

test('tells on hover why a Hive folder or a plain file is pruned', async () => {
  const plain = await makeLake({ 'a.parquet': 'SELECT 10 AS n', 'b.parquet': 'SELECT 20 AS n' });
  const sql = 'SELECT n FROM events WHERE k = 2 UNION ALL SELECT n FROM plain WHERE n > 15';
  const { page } = await open([...(await events()), '-t', `plain=${plain}`, sql]);
  expect(await page.locator('summary').allTextContents()).toEqual([
    'events 1 of 2 partitions kept',
    'plain 1 of 2 files kept',
  ]);
  for (const [name, reason] of [
    ['k=1', 'ruled out by k = 2'],
    ['a.parquet', 'ruled out by n > 15'],
  ]) {
    const map = page.locator('.map', { hasText: name });
    await map.locator('.grid').getByText(name).hover();
    await expect.poll(() => map.locator('.readout code').textContent()).toBe(reason);
  }
});

test('shows the one kept partition among 100,000, in a light page', async () => {
  const { page, bytes } = await open([...(await numbered(100_000)), 'FROM t WHERE k = 77777']);
  const readout = () => page.locator('.map .readout > *').allTextContents();
  expect(bytes).toBeLessThan(500_000);
  expect(await page.locator('*').count()).toBeLessThan(1500);
  expect(await page.locator('.grid [data-tone=mixed]').count()).toBe(1);
  expect(await readout()).toEqual(['p77700 to p77799', '1 kept, 99 ruled out by k = 77777']);

  await page.locator('.grid').focus();
  await press(page, 'Enter');
  expect(await readout()).toEqual(['p77777', 'kept']);
  await press(page, 'ArrowRight');
  expect(await readout()).toEqual(['p77778', 'ruled out by k = 77777']);
  await press(page, 'Escape', 'End');
  expect((await readout())[0]).toBe('p99900 to p99999');
  await page.getByLabel('Find by name').fill('p12345');
  expect(await readout()).toEqual(['p12345', 'ruled out by k = 77777']);
});

test('lists the kept partitions, to search and to copy', async () => {
  const { page } = await open([...(await numbered(5000)), 'FROM t WHERE k >= 1990']);
  const [names, caption] = [page.locator('.kept pre'), page.locator('.kept [role=status]')];
  expect(await caption.textContent()).toBe('3,010 kept partitions');
  await click(page, 'Copy the kept partitions');
  await page.getByText('Copied').waitFor();
  expect(await pasted(page)).toBe(Array.from({ length: 3010 }, (_, i) => `p${1990 + i}`).join('\n'));

  await page.getByLabel('Find by name').fill('P1999');
  expect([await caption.textContent(), await names.textContent()]).toEqual(['1 of 3,010 kept partitions', 'p1999']);
  await page.getByLabel('Find by name').fill('999');
  await names.focus();
  await press(page, 'ControlOrMeta+a', 'ControlOrMeta+c');
  expect(await pasted(page)).toBe('p1999\np2999\np3999\np4999');
  await page.getByLabel('Find by name').fill('p1989');
  expect(await caption.textContent()).toBe('0 of 3,010 kept partitions');
});

test('says why an OR pruned no folder of a Hive lake', async () => {
  const lake = await makeLake({
    'dt=2023-04-01/a.parquet': 'SELECT range AS user_id FROM range(10)',
    'dt=2023-04-02/a.parquet': 'SELECT range AS user_id FROM range(10)',
  });
  const { page } = await open(['-t', `t=${lake}`, "FROM t WHERE dt = '2023-04-01' OR user_id = 7"]);
  expect(await page.locator('.hint').allTextContents()).toEqual([
    'A filter on dt prunes no partition of "t", as a branch of its OR does not test the key.',
  ]);
});
