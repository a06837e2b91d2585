import { expect, test } from 'vitest';
import { coppice, events, useOwnHome } from '../cli/command.js';
import { click, open, pasted, press } from './page.js';

useOwnHome();

const LONG = `FROM events WHERE hash(k) IN (${Array.from({ length: 20 }, (_, i) => 1000 + i).join(',\n')}) AND n > 1`;

test('folds a long list until the reader opens it, and shows hints', async () => {
  const { page } = await open([...(await events()), LONG]);
  expect(await page.locator('.hint').textContent()).toContain('hash');
  const height = () => page.locator('#query pre').evaluate((listing) => listing.scrollHeight);
  const folded = await height();
  await click(page.locator('#query'), '18 more');
  expect(await height()).toBeGreaterThan(3 * folded);
  expect(await page.locator('#query pre').textContent()).toBe(LONG);
});

test('dragging over the SQL and copying gives the whole statement, with what is folded', async () => {
  const { page } = await open([...(await events()), LONG]);
  const { x, y, width, height } = (await page.locator('#query pre').boundingBox())!;
  await page.mouse.move(x + 4, y + 14);
  await page.mouse.down();
  await page.mouse.move(x + width - 30, y + height - 14, { steps: 4 });
  await page.mouse.up();
  await press(page, 'ControlOrMeta+c');
  expect(await pasted(page)).toBe(LONG);
});

test("so does Select All, in the engine's SQL or in the whole page", async () => {
  const args = [...(await events()), LONG];
  const { page } = await open(args);
  expect(await page.locator('#emitted pre button').count()).toBe(1);
  await page.locator('#emitted pre').focus();
  await press(page, 'ControlOrMeta+a', 'ControlOrMeta+c');
  expect(await pasted(page)).toBe(coppice(['explain', '--sql', ...args]).stdout.trimEnd());

  await page.locator('h1').click();
  await press(page, 'ControlOrMeta+a', 'ControlOrMeta+c');
  expect(await pasted(page)).toContain(LONG);
});

test.each(['selecting', 'the button'])('%s copies tabs, no-break spaces and controls as they are', async (way) => {
  const sql = "SELECT\t'a\u00a0b\x1b\u202e' AS text";
  const { page } = await open([sql]);
  if (way === 'selecting') {
    await page.locator('#query pre').focus();
    await press(page, 'ControlOrMeta+a', 'ControlOrMeta+c');
  } else {
    await click(page, 'Copy the Query');
    await page.getByText('Copied').waitFor();
  }
  expect(await pasted(page)).toBe(sql);
});
