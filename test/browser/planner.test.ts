import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../support/browser.js';

test('the example page plans a query in Chromium', async () => {
  const server = spawn(process.execPath, ['examples/browser/serve.js'], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void server.kill());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(String(await once(server.stdout, 'data')).trim());

  expect(await page.textContent('#plan')).toMatch(/p2023: ruled out by .*\n.*p2024: kept/);
  await page.fill('#sql', "FROM visits WHERE day < '2023-06-01'");
  expect(await page.textContent('#plan')).toMatch(/p2023: kept\n.*p2024: ruled out/);
  await page.fill('#sql', 'FROM visit');
  expect(await page.textContent('#plan')).toContain('Did you mean "visits"?');
});
