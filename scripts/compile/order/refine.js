// Moves one statement at a time next to another with the same word, if that would save bits and is allowed.

/** Beyond this many characters, gzip does not see an earlier use. */
const WINDOW = 30_000;
/** Below this distance, being nearer saves little. */
const NEAR = 300;
const PASSES = 6;
/** A word with more uses has little to gain from one more neighbour, and a very common one has nothing. */
const MAX_USES_TO_JOIN = 30;
const MAX_USES = 150;
/** Offsets are counted anew after so many moves. */
const MOVES_PER_COUNT = 40;

/** The order that is given must already have each statement after its prerequisites. */
export function refined(statements, prerequisites) {
  const places = placesOf(statements, prerequisites);
  const byOffset = (a, b) => a.offset - b.offset;
  for (let pass = 0; pass < PASSES; pass++) {
    for (const [i, place] of places.toSorted(byOffset).entries()) {
      if (i % MOVES_PER_COUNT === 0) countOffsets(places.sort(byOffset));
      place.offset = bestOffset(place);
    }
  }
  return places.sort(byOffset).map(({ statement }) => statement);
}

function placesOf(statements, prerequisites) {
  const places = new Map(
    statements.map((statement, offset) => [statement, { statement, offset, after: [], before: [] }]),
  );
  const users = new Map();
  for (const [statement, place] of places) {
    for (const earlier of prerequisites.get(statement).map((other) => places.get(other))) {
      place.after.push(earlier);
      earlier.before.push(place);
    }
    for (const word of statement.words.keys()) users.set(word, [...(users.get(word) ?? []), place]);
  }
  for (const [statement, place] of places) {
    const words = [...statement.words].map(([word, length]) => ({
      bitsToSpell: 3 + Math.min(length, 12),
      others: users.get(word).filter((other) => other !== place),
    }));
    place.words = words.filter(({ others }) => others.length > 0 && others.length < MAX_USES);
  }
  return [...places.values()];
}

function countOffsets(places) {
  let start = 0;
  for (const place of places) {
    place.offset = start + place.statement.size / 2;
    start += place.statement.size;
  }
}

function bestOffset({ offset, after, before, words }) {
  const lowest = Math.max(...after.map((other) => other.offset));
  const highest = Math.min(...before.map((other) => other.offset));
  const uses = words.map(({ bitsToSpell, others }) => ({
    bitsToSpell,
    offsets: others.map((other) => other.offset).sort((a, b) => a - b),
  }));
  const candidates = uses
    .flatMap(({ offsets }) => (offsets.length < MAX_USES_TO_JOIN ? offsets : []))
    .flatMap((neighbour) => [neighbour + 0.1, neighbour - 0.1])
    .filter((candidate) => lowest < candidate && candidate < highest);

  let best = { offset, bits: Infinity };
  for (const candidate of new Set([offset, ...candidates])) {
    const bits = uses.reduce((sum, use) => sum + addedBits(candidate, use), 0);
    if (bits < best.bits) best = { offset: candidate, bits };
  }
  return best.offset;
}

/** For one more use of a word, between those at some ascending offsets. */
function addedBits(offset, { offsets, bitsToSpell }) {
  const later = offsets.findIndex((other) => other >= offset);
  const previous = (later < 0 ? offsets.at(-1) : offsets[later - 1]) ?? -Infinity;
  const next = offsets[later] ?? Infinity;
  const bitsAfter = (distance) => (distance < WINDOW ? Math.log2((distance + NEAR) / WINDOW) : bitsToSpell);
  return bitsAfter(offset - previous) + bitsAfter(next - offset) - bitsAfter(next - previous);
}
