/** Places a plan's operators as a tidy tree, with the result on top and each operator's inputs in their order. */
import { hierarchy, tree } from 'd3-hierarchy';
import { clip } from '../../explain/clip.js';
import type { OperatorDescription } from '../../explain/json.js';
import type { Box, Diagram } from './data.js';

const BOX = { width: 232, height: 68 };
const GAP = { width: 20, height: 26 };
const MAX_DETAILS_LENGTH = 4000;

export function layOut(plan: OperatorDescription): Diagram {
  const nodes = tree<OperatorDescription>()
    .nodeSize([BOX.width + GAP.width, BOX.height + GAP.height])
    .separation(() => 1)(hierarchy(plan, ({ inputs }) => inputs))
    .descendants();
  const indexes = new Map(nodes.map((node, index) => [node, index]));
  const left = nodes.reduce((least, { x }) => Math.min(least, x), 0);
  const boxes = nodes.map(({ data: { operator, details, keeps, estimate }, x, y, parent }): Box => ({
    operator,
    details: clip(keeps === undefined ? details : `${details} keeps ${keeps}`, MAX_DETAILS_LENGTH),
    rows: estimate?.rows ?? 0,
    cost: estimate?.cost ?? 0,
    x: x - left,
    y,
    parent: parent ? indexes.get(parent) : undefined,
  }));
  const size = {
    width: boxes.reduce((most, { x }) => Math.max(most, x), 0) + BOX.width,
    height: boxes.reduce((most, { y }) => Math.max(most, y), 0) + BOX.height,
  };
  return { size, boxSize: BOX, boxes };
}
