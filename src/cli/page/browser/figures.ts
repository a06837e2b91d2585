import type { Figure } from '../data.js';
import { element } from './dom.js';

export function figureList(figures: readonly Figure[]): HTMLElement {
  const entries = figures.map(({ label, value, note }) =>
    element('div', {}, [
      element('dt', {}, label),
      element('dd', {}, [element('b', {}, value), note && element('small', {}, note)]),
    ]),
  );
  return element('dl', { class: 'figures' }, entries);
}
