import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { coppice } from '../cli/command.js';
import { newPage, type Settings } from '../support/browser.js';
import { makeLake, writeFile } from '../support/fixtures.js';

export const SELF_JOIN = 'SELECT a.n FROM events a JOIN events b USING (n) WHERE a.k = 1 + 1';

/** Every page is also checked to raise no error, break no policy and load nothing but itself. */
export async function open(args: string[], settings: Settings = {}) {
  const path = join(await makeLake(), 'plan.html');
  const { status, stderr } = coppice(['explain', '-o', path, ...args]);
  expect(status, stderr).toBe(0);
  const [page, url] = [await newPage(settings), pathToFileURL(path).href];
  const trouble: string[] = [];
  page.on('console', (message) => trouble.push(message.text()));
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on('request', (request) => request.url() === url || trouble.push(request.url()));
  onTestFinished(() => expect(trouble).toEqual([]));
  await page.goto(url);
  if (settings.javaScriptEnabled !== false) await page.waitForSelector('main');
  return { page, bytes: statSync(path).size };
}

export async function ddl(text: string): Promise<string[]> {
  const path = join(await makeLake(), 'schema.sql');
  writeFile(path, text);
  return ['--ddl', path];
}

/** Two stars of 20 dimensions each, as TPC-DS 64 has: over 100 operators, 20 levels, and hundreds of steps. */
export async function largePlan(): Promise<string[]> {
  const numbers = Array.from({ length: 20 }, (_, i) => i);
  const tables = await ddl(`
    CREATE TABLE sales (amount INT, ${numbers.map((i) => `key${i} INT`).join(', ')});
    ${numbers.map((i) => `CREATE TABLE dimension${i} (id INT PRIMARY KEY, size INT);`).join('\n')}`);
  const star = (name: string) => `
    SELECT sum(amount) AS total FROM sales, ${numbers.map((i) => `(FROM dimension${i} ${name}${i} WHERE size > ${i} + 1) d${i}`).join(', ')}
    WHERE ${numbers.map((i) => `key${i} = d${i}.id AND d${i}.size < 100`).join(' AND ')}`;
  return [...tables, `${star('early')} UNION ALL ${star('late')} ORDER BY total LIMIT 1`];
}

export async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

export function click(within: Page | Locator, name: string | RegExp) {
  return within.getByRole('button', { name, exact: true }).click();
}

/** What the clipboard holds, as another program would get it. */
export async function pasted(page: Page): Promise<string> {
  await page.evaluate(`document.body.append(document.createElement('textarea'))`);
  const field = page.locator('textarea').last();
  await field.press('ControlOrMeta+v');
  return field.inputValue();
}

/** The figures within an element, each as its value and its note, by label. */
export async function figuresIn(within: Locator): Promise<Record<string, string[]>> {
  const entries = (await within.locator('.figures > div').all()).map(async (figure) => [
    await figure.locator('dt').textContent(),
    await figure.locator('dd > *').allTextContents(),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

export async function isWithin(inner: Locator, outer: Locator): Promise<boolean> {
  const [a, b] = [(await inner.boundingBox())!, (await outer.boundingBox())!];
  return a.x >= b.x - 1 && a.y >= b.y - 1 && a.x + a.width <= b.x + b.width + 1 && a.y + a.height <= b.y + b.height + 1;
}
