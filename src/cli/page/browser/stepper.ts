/** The rules that fired, one at a time, each with what it changed. */
import { runsOf } from '../../../common/collections.js';
import { counted } from '../../../common/counts.js';
import type { DiffLine, StepDiff } from '../../steps.js';
import { button, card, element, fill, onKeys, searchBox } from './dom.js';

const LINE_TAGS = { same: 'span', removed: 'del', added: 'ins' } as const;

/** A step keeps its number when a search hides the others. */
type Numbered = StepDiff & { readonly number: number };

export function stepsCard(steps: readonly StepDiff[]): HTMLElement {
  if (steps.length === 0)
    return card('steps', 'Rules', [], [element('p', { class: 'readout' }, 'No rule changed the plan.')]);
  const all = steps.map((step, index): Numbered => ({ ...step, number: index + 1 }));
  const list = element('select', { size: 10, 'aria-label': 'Rules that fired' });
  const caption = element('p', { class: 'caption', role: 'status' });
  const diff = element('div', { class: 'diff', tabindex: 0, role: 'group', 'aria-label': 'What the rule changed' });

  let listed: readonly Numbered[] = [];
  function offer(found: readonly Numbered[]): void {
    listed = found;
    fill(list, runsOf(found, ({ batch }) => batch).map(batchOf));
    fill(caption, 'No rule matches.');
    fill(diff, []);
    show(0);
  }
  function show(index: number): void {
    const step = listed[index];
    if (!step) return;
    list.selectedIndex = index;
    const notes = [
      `step ${step.number} of ${all.length}`,
      listed.length < all.length && `match ${index + 1} of ${listed.length}`,
      step.offers !== undefined && `offers the search ${counted(step.offers, 'alternative')}`,
    ];
    fill(caption, [element('b', {}, step.rule), ...notes.map((note) => note && ` · ${note}`)]);
    fill(diff, step.lines.map(lineOf));
    requestAnimationFrame(() => {
      diff.scrollTop = (diff.querySelector<HTMLElement>('del, ins')?.offsetTop ?? 0) - diff.clientHeight / 3;
    });
  }
  const moveBy = (distance: number) => (): void => {
    show(list.selectedIndex + distance);
  };
  list.addEventListener('change', moveBy(0));
  offer(all);

  const search = searchBox('Find a rule', (matches) => {
    offer(matches ? all.filter(({ rule, batch }) => matches(rule) || matches(batch)) : all);
  });
  onKeys(search, { Enter: moveBy(1), 'Shift+Enter': moveBy(-1) });
  const tools = [search, button('Previous', moveBy(-1)), button('Next', moveBy(1))];
  return card('steps', 'Rules', tools, [
    element('div', { class: 'stepper' }, [list, element('div', {}, [caption, diff])]),
  ]);
}

function batchOf(steps: readonly Numbered[]): HTMLElement {
  const options = steps.map(({ number, rule }) => element('option', {}, `${number}. ${rule}`));
  return element('optgroup', { label: steps[0]?.batch }, options);
}

function lineOf({ change, depth, parts }: DiffLine): HTMLElement {
  const line = element(
    LINE_TAGS[change],
    {},
    parts.map(({ text, marked }) => (marked ? element('mark', {}, text) : text)),
  );
  line.style.setProperty('--depth', String(depth));
  return line;
}
