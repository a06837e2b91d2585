/** The plan, as an outline beside a diagram. */
import type { PageData } from '../../data.js';
import { button, card, element } from '../dom.js';
import { diagramOf } from './diagram.js';
import { outlineOf } from './outline.js';
import { readoutOf } from './readout.js';
import { searchOf } from './search.js';
import { PlanState } from './state.js';
import { otherTimeOf, summaryOf } from './summary.js';

export function planCard({ plan, run }: PageData): HTMLElement {
  const state = new PlanState(plan);
  const tools = [
    searchOf(state),
    button('Fold others', () => {
      state.foldOthers();
    }),
    button('Unfold all', () => {
      state.unfoldAll();
    }),
  ];
  const views = element('div', { class: 'views' }, [
    outlineOf(state, run !== undefined),
    diagramOf(state),
    readoutOf(state),
  ]);
  return card('plan', 'Plan', tools, [summaryOf(state), views, run && otherTimeOf(run)]);
}
