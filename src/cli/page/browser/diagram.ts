/** The plan as boxes, joined by lines that thicken with the rows that flow along them. */
import { count, counted } from '../../../common/counts.js';
import type { Box, Diagram } from '../data.js';
import { button, card, element, fill, keyHelp, onKeys, svgElement } from './dom.js';

/** Smaller text cannot be read, so a larger plan scrolls until the reader zooms out. */
const MIN_FITTED_ZOOM = 0.8;
const ZOOM_STEP = 1.25;
const MARGIN = 40;

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

export function diagramCard(diagram: Diagram): HTMLElement {
  const { size, boxes } = diagram;
  const nodes = boxes.map((box) => nodeOf(box, diagram));
  const canvas = element('div', { class: 'canvas' }, [edgesOf(diagram), ...nodes]);
  Object.assign(canvas.style, { width: `${size.width}px`, height: `${size.height}px` });
  const viewport = element('div', { class: 'viewport', role: 'group', 'aria-label': 'Operators' }, canvas);
  const readout = element('p', { class: 'readout' });

  let selected = 0;
  function select(index: number): void {
    const [box, node] = [boxes[index], nodes[index]];
    if (!box || !node) return;
    nodes[selected]?.setAttribute('tabindex', '-1');
    node.setAttribute('tabindex', '0');
    selected = index;
    const figures = ` · about ${counted(box.rows, 'row')} · cost ${count(box.cost)}`;
    fill(readout, [element('b', {}, box.operator), figures, element('code', {}, box.details)]);
  }
  nodes.forEach((node, index) => {
    node.addEventListener('focus', () => {
      select(index);
    });
  });
  // Boxes are listed level by level, so neighbours in the list are neighbours in the picture.
  onKeys(viewport, {
    ArrowUp: () => nodes[boxes[selected]?.parent ?? 0]?.focus(),
    ArrowDown: () => nodes[boxes.findIndex(({ parent }) => parent === selected)]?.focus(),
    ArrowLeft: () => nodes[selected - 1]?.focus(),
    ArrowRight: () => nodes[selected + 1]?.focus(),
    Home: () => nodes[0]?.focus(),
  });
  select(0);

  let zoom = 1;
  function zoomTo(wanted: number): void {
    zoom = Math.min(2, Math.max(0.05, wanted));
    canvas.style.zoom = String(zoom);
    viewport.scrollLeft = ((boxes[selected]?.x ?? 0) + diagram.boxSize.width / 2) * zoom - viewport.clientWidth / 2;
  }
  const fitted = (): number =>
    Math.min(1, (viewport.clientWidth - MARGIN) / size.width, (viewport.clientHeight - MARGIN) / size.height);
  requestAnimationFrame(() => {
    zoomTo(Math.max(MIN_FITTED_ZOOM, fitted()));
  });
  const zoomButton = (label: string, name: string, wanted: () => number): HTMLElement =>
    button(
      label,
      () => {
        zoomTo(wanted());
      },
      { 'aria-label': name },
    );
  const tools = [
    keyHelp('Arrow keys move between operators'),
    zoomButton('−', 'Zoom out', () => zoom / ZOOM_STEP),
    zoomButton('+', 'Zoom in', () => zoom * ZOOM_STEP),
    zoomButton('Fit', 'Fit the whole plan', fitted),
  ];
  return card('plan', 'Plan', tools, [viewport, readout]);
}

function nodeOf({ operator, details, rows, x, y }: Box, { boxSize }: Diagram): HTMLElement {
  const estimate = `≈ ${rows < 1e15 ? compact.format(rows) : rows.toExponential(1)} ${rows === 1 ? 'row' : 'rows'}`;
  const node = element('button', { type: 'button', class: 'operator', 'data-operator': operator, tabindex: -1 }, [
    element('b', {}, operator),
    element('span', {}, estimate),
    element('code', {}, details),
  ]);
  Object.assign(node.style, {
    left: `${x}px`,
    top: `${y}px`,
    width: `${boxSize.width}px`,
    height: `${boxSize.height}px`,
  });
  return node;
}

function edgesOf({ size, boxSize, boxes }: Diagram): SVGElement {
  const svg = svgElement('svg', { ...size, 'aria-hidden': 'true' });
  for (const { x, y, rows, parent } of boxes) {
    const above = boxes[parent ?? -1];
    if (!above) continue;
    const [from, to, top] = [x + boxSize.width / 2, above.x + boxSize.width / 2, above.y + boxSize.height];
    const middle = (y + top) / 2;
    const d = `M${from},${y} C${from},${middle} ${to},${middle} ${to},${top}`;
    svg.append(svgElement('path', { d, 'stroke-width': Math.min(10, 1 + Math.log10(rows + 1)) }));
  }
  return svg;
}
