/** The page's title, the query's totals, and the switch between themes. */
import type { Figure } from '../data.js';
import { button, element } from './dom.js';
import { figureList } from './figures.js';

export function masthead(totals: readonly Figure[]): HTMLElement {
  const title = element('h1', {}, ['Coppice ', element('span', {}, 'query plan')]);
  return element('header', { class: 'masthead' }, [title, figureList(totals), button('Light or dark', switchTheme)]);
}

function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}
