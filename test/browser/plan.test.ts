import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { coppice, events, useOwnHome } from '../cli/command.js';
import { makeLake } from '../support/fixtures.js';
import { click, figuresIn, isWithin, largePlan, open, press, SELF_JOIN } from './page.js';

useOwnHome();

const selectedBox = (page: Page) => page.locator('.operator[aria-current=true]');
const selectedRow = (page: Page) => page.locator('.outline [aria-current=true]');
const isBoxInView = (page: Page) => isWithin(selectedBox(page), page.locator('.viewport'));

/** Every row passes its filter, which no statistics can tell. */
async function skewed(): Promise<string[]> {
  const lake = await makeLake({ 'a.parquet': 'SELECT range AS id, range % 7 AS kind FROM range(50000)' });
  return ['-t', `t=${lake}`, 'SELECT kind, count(*) FROM t WHERE length(md5(id::VARCHAR)) = 32 GROUP BY kind'];
}

test('draws each operator with its rows, below its reader and clear of the others', async () => {
  const args = [...(await events()), SELF_JOIN];
  const { page } = await open(args);
  expect(await page.locator('.operator b').allTextContents()).toEqual(['Result', 'Join', 'Scan', 'Scan']);
  expect(await page.locator('.operator .rows').last().textContent()).toBe('≈ 1 row');
  expect(await page.locator('#plan svg path').count()).toBe(3);
  const [result, join, left, right] = await Promise.all(
    (await page.locator('.operator').all()).map((box) => box.boundingBox()),
  );
  expect(result!.y + result!.height).toBeLessThan(join!.y);
  expect(join!.y + join!.height).toBeLessThan(left!.y);
  expect(left!.x + left!.width).toBeLessThan(right!.x);
  expect(await page.locator('#emitted pre').textContent()).toBe(
    coppice(['explain', '--sql', ...args]).stdout.trimEnd(),
  );
  expect(await page.getAttribute('meta[http-equiv]', 'content')).toMatch(/^default-src 'none'; script-src 'sha256-/);
});

test('tells the scans of a self-join apart by their aliases', async () => {
  const { page } = await open([...(await events()), SELF_JOIN]);
  for (const view of ['.outline', '.canvas']) {
    const names = await page.locator(`${view} [data-operator=Scan] .name`).allTextContents();
    expect(names.toSorted()).toEqual(['Scan a', 'Scan b']);
    expect(await page.locator(view).textContent()).not.toContain(' AS ');
  }
  expect((await page.locator('#partitions summary').allTextContents()).toSorted()).toEqual([
    'events AS a 1 of 2 partitions kept',
    'events AS b 2 of 2 partitions kept',
  ]);
});

test("shows each operator's own share of the cost, and leads to the costliest", async () => {
  const args = await skewed();
  const { page } = await open(args);
  const operatorsOf = (operator) => [operator, ...operator.inputs.flatMap(operatorsOf)];
  const operators = operatorsOf(JSON.parse(coppice(['explain', '--format', 'json', ...args]).stdout).plan);
  const shares = operators.map(({ estimate }) => Math.round(estimate.ownShare * 100));
  for (const cells of ['[role=treeitem] .share', '.operator .share']) {
    const texts = await page.locator(cells).allTextContents();
    expect(texts.map((text) => parseInt(text) || 0)).toEqual(shares);
  }

  expect((await figuresIn(page.locator('#plan .readout')))['Estimated own cost'][1]).toBe('100% with its inputs');

  const highest = Math.max(...shares);
  await click(page, /^Costliest/);
  expect(await selectedBox(page).locator('.name').textContent()).toBe(operators[shares.indexOf(highest)].operator);
  expect(await selectedBox(page).locator('.badge').textContent()).toBe('costliest');
  expect((await figuresIn(page.locator('#plan .readout')))['Estimated own cost'][0]).toBe(`${highest}% of the plan`);
  expect(await page.locator('.outline .actual').count()).toBe(0);
});

describe('a large plan', () => {
  test('opens legible, with every operator in the outline', async () => {
    const { page } = await open(await largePlan());
    expect(await page.getByRole('treeitem').count()).toBeGreaterThan(100);
    const sizes = await page.locator('.operator code, .outline code').evaluateAll((all) =>
      all.map((text) => {
        const scale = text.getBoundingClientRect().width / text.offsetWidth;
        return { font: parseFloat(getComputedStyle(text).fontSize) * scale, width: text.parentElement.offsetWidth };
      }),
    );
    expect(Math.min(...sizes.map(({ font }) => font))).toBeGreaterThan(11.5);
    expect(Math.min(...sizes.map(({ width }) => width))).toBeGreaterThan(200);
    await expect.poll(() => isBoxInView(page)).toBe(true);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(1280);
  });

  test('opens on its costliest operator, among its neighbours', async () => {
    const { page } = await open(await largePlan());
    expect(await selectedBox(page).locator('.badge').textContent()).toBe('costliest');
    await expect.poll(() => isBoxInView(page)).toBe(true);
    expect(await isWithin(selectedRow(page), page.locator('.outline'))).toBe(true);
    const boxes = await page.locator('.operator').all();
    const inView = await Promise.all(boxes.map((box) => isWithin(box, page.locator('.viewport'))));
    expect(inView.filter(Boolean).length).toBeGreaterThan(2);
  });

  test('keeps the selected operator in view at any zoom', async () => {
    const { page } = await open(await largePlan());
    await page.getByRole('treeitem').last().click();
    const widths = new Set<number>();
    for (const name of ['Zoom in', 'Zoom in', 'Fit the whole plan', 'Zoom in', 'Actual size', 'Zoom out']) {
      await click(page, name);
      expect(await isBoxInView(page), name).toBe(true);
      widths.add((await selectedBox(page).boundingBox())!.width);
    }
    expect(widths.size).toBe(6);
    await click(page, 'Fit the whole plan');
    expect(await isWithin(page.locator('.stage'), page.locator('.viewport'))).toBe(true);
    await selectedBox(page).press('0');
    expect([(await selectedBox(page).boundingBox())!.width, await isBoxInView(page)]).toEqual([248, true]);
  });

  test('is dragged with the mouse', async () => {
    const { page } = await open(await largePlan());
    await page.getByRole('treeitem').first().click();
    await page.locator('.viewport').hover();
    const before = (await selectedBox(page).boundingBox())!;
    await page.mouse.move(before.x - 20, before.y + 200);
    await page.mouse.down();
    await page.mouse.move(before.x - 20, before.y + 100, { steps: 5 });
    await page.mouse.up();
    expect((await selectedBox(page).boundingBox())!.y).toBeCloseTo(before.y - 100, -1);
  });

  test('is searched, also where it is folded', async () => {
    const { page } = await open(await largePlan());
    const [search, status] = [page.getByLabel('Find an operator'), page.locator('.search [role=status]')];
    await click(page, 'Fold others');
    await search.fill('DIMENSION17');
    expect(await status.textContent()).toBe('1 of 2');
    const names: string[] = [];
    for (const key of ['Enter', 'Enter', 'Shift+Enter']) {
      await press(page, key);
      names.push((await selectedBox(page).locator('.name').textContent())!);
      expect([await isBoxInView(page), await isWithin(selectedRow(page), page.locator('.outline'))]).toEqual([
        true,
        true,
      ]);
    }
    expect(names).toEqual(['Scan late17', 'Scan early17', 'Scan late17']);
    await search.fill('early17');
    expect(await page.locator('.operator.found .name').allTextContents()).toEqual(['Scan early17']);
    await search.fill('nowhere');
    expect(await status.textContent()).toBe('0 found');
  });

  test('folds in the outline and the diagram alike, by pointer and by keys', async () => {
    const { page } = await open(await largePlan());
    const shown = async () => {
      const boxes = await page.locator('.operator:visible').count();
      expect([await page.getByRole('treeitem').count(), await page.locator('#plan path').count()]).toEqual([
        boxes,
        boxes - 1,
      ]);
      return boxes;
    };
    const all = await shown();
    await page.locator('.outline [data-operator=SetOperation] .fold').click();
    const above = await shown();
    expect(await selectedBox(page).locator('.fold').getAttribute('data-count')).toBe(String(all - above));
    expect(above).toBeLessThan(5);
    await selectedBox(page).locator('.fold').click();
    expect(await shown()).toBe(all);
    await press(page, 'Enter');
    expect(await shown()).toBe(above);

    await selectedRow(page).focus();
    await press(page, 'ArrowRight');
    expect(await shown()).toBe(all);
    await press(page, 'Home', 'ArrowLeft');
    expect(await shown()).toBe(1);
    await press(page, 'Enter', 'End');
    expect(await page.locator('.outline :focus').getAttribute('data-operator')).toBe('Scan');
    await click(page, 'Fold others');
    expect(await shown()).toBeLessThan(all / 2);
    await click(page, 'Unfold all');
    expect(await shown()).toBe(all);
  });
});

describe('with --analyze', () => {
  test('shows actual rows and time beside the estimates, and marks two operators', async () => {
    const { page } = await open(['--analyze', ...(await skewed())]);
    const cell = (operator: string, name: string) =>
      page.locator(`.outline [data-operator=${operator}] .${name}`).textContent();
    expect([await cell('Aggregate', 'actual'), await cell('Filter', 'actual')]).toEqual(['7', '50K']);
    expect(await cell('Aggregate', 'time')).toMatch(/\d m?s$/);

    await click(page, /^Worst misestimate: Filter, estimated [\d.]+K?× too low$/);
    expect(await selectedBox(page).locator('.rows').textContent()).toBe(
      `50K rows · est. ${await cell('Filter', 'estimate')}`,
    );
    expect(await selectedBox(page).locator('.badge').allTextContents()).toContain('misestimate');
    expect(await figuresIn(page.locator('#plan .readout'))).toMatchObject({ Actual: ['50,000 rows'] });
    expect(await page.locator('.outline [data-mark=costliest]').count()).toBe(1);
  });

  test('says where an operator was not measured, and why', async () => {
    const sql = 'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) FROM r';
    const { page } = await open(['--analyze', sql]);
    expect(await page.locator('#plan .summary').textContent()).toMatch(/\d not measured/);
    await page.locator('.outline [data-operator=Filter]').click();
    expect(await selectedRow(page).locator('.actual').textContent()).toBe('–');
    expect(await selectedBox(page).locator('.rows').textContent()).toMatch(/^not measured · est\./);
    expect(await figuresIn(page.locator('#plan .readout'))).toMatchObject({
      Actual: ['not measured', expect.stringContaining('recursive CTE')],
    });
  });
});
