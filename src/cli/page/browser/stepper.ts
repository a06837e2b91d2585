/** The rules that fired, one at a time, each with what it changed. */
import { counted } from '../../../common/counts.js';
import type { DiffLine, StepDiff } from '../../steps.js';
import { button, card, element, fill, keyHelp } from './dom.js';

const LINE_TAGS = { same: 'span', removed: 'del', added: 'ins' } as const;

export function stepsCard(steps: readonly StepDiff[]): HTMLElement {
  if (steps.length === 0)
    return card('steps', 'Rules', [], [element('p', { class: 'readout' }, 'No rule changed the plan.')]);
  const list = element('select', { size: 10, 'aria-label': 'Rules that fired' });
  steps.forEach(({ batch, rule }, index) => {
    if (batch !== steps[index - 1]?.batch) list.append(element('optgroup', { label: batch }));
    list.lastElementChild?.append(element('option', {}, `${index + 1}. ${rule}`));
  });
  const caption = element('p', { class: 'caption', role: 'status' });
  const diff = element('div', { class: 'diff', tabindex: 0, role: 'group', 'aria-label': 'What the rule changed' });

  function show(index: number): void {
    const step = steps[index];
    if (!step) return;
    list.selectedIndex = index;
    const aside = step.offers === undefined ? '' : ` · offers the search ${counted(step.offers, 'alternative')}`;
    fill(caption, [element('b', {}, step.rule), ` · step ${index + 1} of ${steps.length}${aside}`]);
    fill(diff, step.lines.map(lineOf));
    requestAnimationFrame(() => {
      diff.scrollTop = (diff.querySelector<HTMLElement>('del, ins')?.offsetTop ?? 0) - diff.clientHeight / 3;
    });
  }
  const moveBy = (distance: number) => (): void => {
    show(list.selectedIndex + distance);
  };
  list.addEventListener('change', moveBy(0));
  show(0);

  const tools = [
    keyHelp('Arrow keys step through the list'),
    button('Previous', moveBy(-1)),
    button('Next', moveBy(1)),
  ];
  return card('steps', 'Rules', tools, [
    element('div', { class: 'stepper' }, [list, element('div', {}, [caption, diff])]),
  ]);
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
