// Recursive graph bisection, after Dhulipala et al., "Compressing Graphs and Indexes with Recursive Graph
// Bisection": cut the list in two, swap the statements that fit the other half better, and do the same within each half.

const MIN_STATEMENTS = 20;
const MAX_ROUNDS = 40;
/** A word that is used this often is near in any order. */
const MAX_USES = 400;

export function bisected(statements) {
  const entries = statements.map((statement, position) => ({
    statement,
    position,
    words: [...statement.words.keys()],
  }));
  const uses = countWords(entries);
  for (const entry of entries)
    entry.words = entry.words.filter((word) => uses.get(word) > 1 && uses.get(word) < MAX_USES);
  return inHalves(entries).map(({ statement }) => statement);
}

function inHalves(entries) {
  if (entries.length < MIN_STATEMENTS) return entries;
  const middle = entries.length >> 1;
  let halves = [entries.slice(0, middle), entries.slice(middle)];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const counts = halves.map(countWords);
    const [left, right] = halves.map((half, side) => byGain(half, counts[side], counts[1 - side]));
    // Ever fewer are swapped at once, or two that belong together would pass each other in every round.
    const limit = Math.ceil(middle / (4 + 2 * round));
    const swaps = left.slice(0, limit).filter(({ gain }, i) => gain + right[i].gain > 0).length;
    if (swaps === 0) break;
    const swapped = (from, to) => [...to.slice(swaps), ...from.slice(0, swaps)].map(({ entry }) => entry);
    halves = [swapped(right, left), swapped(left, right)];
  }
  return halves.flatMap((half) => inHalves(half.toSorted((a, b) => a.position - b.position)));
}

function countWords(entries) {
  const counts = new Map();
  for (const { words } of entries) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

/** With the bits that each would save in the other half, most first. */
function byGain(half, here, there) {
  const saving = (count) => count * Math.log2(count + 1);
  const gainOf = (word) => {
    const [near, far] = [here.get(word), there.get(word) ?? 0];
    return saving(near - 1) + saving(far + 1) - saving(near) - saving(far);
  };
  return half
    .map((entry) => ({ entry, gain: entry.words.reduce((sum, word) => sum + gainOf(word), 0) }))
    .sort((a, b) => b.gain - a.gain);
}
