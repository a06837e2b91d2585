import { expect, test } from 'vitest';
import { events, useOwnHome } from '../cli/command.js';
import { PHONE } from '../support/browser.js';
import { makeLake } from '../support/fixtures.js';
import { click, figuresIn, isWithin, largePlan, open, press, SELF_JOIN } from './page.js';

useOwnHome();

test('can be worked by keyboard alone', async () => {
  const { page } = await open([...(await events()), SELF_JOIN]);
  const tabTo = async (selector: string) => {
    for (let i = 0; i < 30 && (await page.locator(`${selector}:focus`).count()) === 0; i++) await press(page, 'Tab');
    expect(await page.locator(`${selector}:focus`).count()).toBe(1);
  };
  await tabTo('.operator');
  await press(page, 'ArrowDown', 'ArrowDown', 'ArrowRight');
  expect(await page.locator('#plan .readout').textContent()).toMatch(/^Scan a.*files 1\/2/);
  await press(page, 'ArrowUp');
  expect(await page.locator('#plan .readout .name').textContent()).toBe('Join');

  await tabTo('.grid');
  await press(page, 'ArrowRight');
  expect(await page.locator('.map .readout b').first().textContent()).toBe('k=2');

  await tabTo('select');
  expect(await page.locator('.caption').textContent()).toMatch(/^FoldConstants · step 1 of/);
  expect(await page.locator('.diff ins mark').allTextContents()).toEqual(['2']);
  await press(page, 'ArrowDown');
  expect(await page.locator('.caption').textContent()).toContain('step 2 of');
  await press(page, 'Shift+Tab', 'Enter');
  expect(await page.locator('.caption').textContent()).toContain('step 3 of');
});

test.each([
  ['light', true],
  ['dark', false],
] as const)('follows a %s system, until the reader switches', async (colorScheme, isBright) => {
  const { page } = await open(['SELECT 1'], { colorScheme });
  const brightness = async () =>
    Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).backgroundColor')));
  expect((await brightness()) > 128).toBe(isBright);
  await page.getByText('Light or dark').click();
  expect((await brightness()) > 128).toBe(!isBright);
});

test.each([
  ['a large plan', largePlan],
  ['an analyzed plan', async () => [...(await events()), '--analyze', SELF_JOIN]],
])('%s fits a phone', async (_, args) => {
  const { page } = await open(await args(), { viewport: PHONE });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(PHONE.width);
  const parts = page.locator('button:not(.operator), input, select, pre, .figures, .outline .cell, .viewport, .diff');
  const cutOff = await parts.evaluateAll((all) =>
    all.filter((part) => part.getBoundingClientRect().right > 390).map((part) => part.outerHTML),
  );
  expect(cutOff).toEqual([]);
  await click(page, /^Costliest/);
  expect(await isWithin(page.locator('.operator[aria-current=true]'), page.locator('.viewport'))).toBe(true);
});

test('each size in bytes says what it counts', async () => {
  const { page } = await open([...(await events()), '--analyze', 'SELECT n + 1 FROM events WHERE k = 2']);
  const size = [expect.stringMatching(/^\d+ B of \d+ B/), 'all their columns, out of all files'];
  expect(await figuresIn(page.locator('.masthead'))).toMatchObject({
    'Kept after pruning': ['1 of 2 files'],
    'Size of the kept files': size,
    'Read by DuckDB': [expect.stringMatching(/^[\d.]+ k?B$/), 'without skipped columns and row groups'],
  });
  await page.locator('.outline [data-operator=Scan]').click();
  expect(await figuresIn(page.locator('#plan .readout'))).toMatchObject({ 'Size of the kept files': size });
});

test('finds one rule among hundreds of steps', async () => {
  const { page } = await open(await largePlan());
  const [options, caption] = [page.locator('#steps option'), page.locator('.caption')];
  const all = await options.allTextContents();
  expect(all.length).toBeGreaterThan(200);
  const search = page.getByLabel('Find a rule');
  await search.fill('totopn');
  expect(await options.allTextContents()).toEqual(all.filter((text) => text.endsWith(' LimitToTopN')));
  expect(await caption.textContent()).toMatch(/^LimitToTopN · step \d+ of \d+ · match 1 of 1$/);
  expect(await page.locator('.diff ins').first().textContent()).toMatch(/^TopN 1/);

  await search.fill('FoldConstants');
  await press(page, 'Enter', 'Enter', 'Shift+Enter');
  expect(await caption.textContent()).toContain('match 2 of');
  await search.fill('no such rule');
  expect([await caption.textContent(), await page.locator('.diff').textContent()]).toEqual(['No rule matches.', '']);
  await search.fill('');
  expect(await options.count()).toBe(all.length);
});

test.each([true, false])(
  'markup in names and values stays text, with scripts enabled: %s',
  async (javaScriptEnabled) => {
    const markup = '<img><!-- &amp; $&';
    const closing = '</script></noscript></pre></style><img>';
    const root = await makeLake({
      [`k=${markup}/a.parquet`]: `SELECT 1 AS "${closing}"`,
      'k=b/a.parquet': `SELECT 2 AS "${closing}"`,
    });
    const sql = `FROM t WHERE k <> '${markup}' AND "${closing}" > 1 - 1 AND k <> '\x1b\u202e'`;
    const { page } = await open(['-t', `t=${root}`, sql], { javaScriptEnabled });
    expect(await page.locator('img').count()).toBe(0);
    const text = await page.locator('body').innerText();
    if (javaScriptEnabled) {
      expect(await page.locator('#query pre').textContent()).toBe(sql);
      const spelt = await page.locator('#query .control').evaluateAll((all) => all.map(({ dataset }) => dataset.label));
      expect(spelt).toEqual(['\\x1b', '\\u202e']);
    } else expect(text).toContain(sql.replace('\x1b\u202e', '\\x1b\\u202e'));
    expect(text).toContain(javaScriptEnabled ? `ruled out by k <> '${markup}'` : `Result ["${closing}", k]`);
  },
);
