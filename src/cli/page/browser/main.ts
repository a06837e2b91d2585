/** The script of the page that `explain --format html` writes. */
import type { PageData } from '../data.js';
import { element } from './dom.js';
import { emittedCard, queryCard } from './listing.js';
import { masthead } from './masthead.js';
import { partitionsCard } from './partitions/card.js';
import { planCard } from './plan/card.js';
import { stepsCard } from './stepper.js';

function readData(): Promise<PageData> {
  const bytes = Uint8Array.from(atob(document.getElementById('data')?.textContent ?? ''), (byte) => byte.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

const data = await readData();
document.body.append(
  masthead(data.totals),
  element('main', {}, [
    queryCard(data),
    planCard(data),
    partitionsCard(data.maps),
    stepsCard(data.steps),
    emittedCard(data.emitted),
  ]),
);
