/** Finds operators by their kind, alias, table, columns or expressions. */
import { button, element, fill, onKeys, searchBox } from '../dom.js';
import type { PlanState } from './state.js';

export function searchOf(state: PlanState): HTMLElement {
  const box = searchBox('Find an operator', (matches) => {
    state.setFound(
      state.all.filter(({ data: { operator, details, alias = '' } }) => matches?.(`${operator} ${details} ${alias}`)),
    );
  });
  const position = (): number => [...state.found].indexOf(state.selected);
  const next = state.moveTo(() => [...state.found][(position() + 1) % state.found.size]);
  const previous = state.moveTo(() => [...state.found].at(Math.max(0, position()) - 1));
  onKeys(box, { Enter: next, 'Shift+Enter': previous });

  const status = element('span', { role: 'status' });
  const buttons = [
    button('↑', previous, { 'aria-label': 'Previous match' }),
    button('↓', next, { 'aria-label': 'Next match' }),
  ];
  state.watch(() => {
    const { size } = state.found;
    const tally = position() < 0 ? `${size} found` : `${position() + 1} of ${size}`;
    fill(status, box.value.trim() && tally);
    for (const each of buttons) each.disabled = size === 0;
  });
  return element('div', { class: 'search', role: 'search' }, [status, box, ...buttons]);
}
