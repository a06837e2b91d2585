// Orders top-level statements so that those with the same words lie together, as gzip finds repeats only within 32 KB.
import { bisected } from './bisect.js';
import { prerequisitesOf } from './prerequisites.js';
import { refined } from './refine.js';

/** What this many statements need goes to the front, where it keeps none of them from its best place. */
const MANY = 8;

export function compressibleOrder(statements) {
  const prerequisites = prerequisitesOf(statements);
  const dependents = new Map();
  for (const needed of [...prerequisites.values()].flat()) dependents.set(needed, (dependents.get(needed) ?? 0) + 1);

  const alikeTogether = bisected(statements);
  const placed = new Set();
  function place(statement) {
    if (placed.has(statement)) return;
    prerequisites.get(statement).forEach(place);
    placed.add(statement);
  }
  alikeTogether.filter((statement) => dependents.get(statement) >= MANY).forEach(place);

  // Any other waits until its prerequisites have come.
  let waiting = [];
  for (const statement of alikeTogether) {
    waiting.push(statement);
    for (let count = 0; count !== waiting.length;) {
      count = waiting.length;
      waiting.filter((next) => prerequisites.get(next).every((needed) => placed.has(needed))).forEach(place);
      waiting = waiting.filter((next) => !placed.has(next));
    }
  }

  const order = refined([...placed], prerequisites);
  checkOrder(order, prerequisites);
  return order;
}

function checkOrder(order, prerequisites) {
  if (order.length !== prerequisites.size) throw new Error('Some statements wait for each other');
  const earlier = new Set();
  for (const statement of order) {
    if (!prerequisites.get(statement).every((needed) => earlier.has(needed)))
      throw new Error(`This would run too early: ${statement.text}`);
    earlier.add(statement);
  }
}
