import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { newPage, PHONE, type Settings } from '../support/browser.js';

const EARLY = "FROM visits WHERE day < '2023-06-01'";

async function openExample(settings?: Settings) {
  const server = spawn(process.execPath, ['examples/browser/serve.js'], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void server.kill());
  const url = String(await once(server.stdout, 'data')).trim();
  const page = await newPage(settings);
  await page.goto(url);
  await page.waitForSelector('#plan:not(:empty)');
  return page;
}

test('the example page plans a query', async () => {
  const page = await openExample();
  expect(await page.textContent('#plan')).toMatch(/p2023: ruled out by .*\n.*p2024: kept/);
  await page.fill('#sql', EARLY);
  expect(await page.textContent('#plan')).toMatch(/p2023: kept\n.*p2024: ruled out/);
  await page.fill('#sql', 'FROM visit');
  expect(await page.textContent('#plan')).toContain('Did you mean "visits"?');
});

test('after Back, it shows the plan of the text that it shows', async () => {
  const page = await openExample();
  await page.fill('#sql', EARLY);
  await page.goto(new URL('serve.js', page.url()).href);
  await page.goBack();
  await expect.poll(() => page.inputValue('#sql')).toBe(EARLY);
  await expect.poll(() => page.textContent('#plan')).toMatch(/p2023: kept\n.*p2024: ruled out/);
});

test('it fits a phone', async () => {
  const page = await openExample({ viewport: PHONE });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(PHONE.width);
});
