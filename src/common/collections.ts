import { bug } from './errors.js';

/** The element at an index that the caller knows to exist. */
export function at<T>(items: readonly T[], index: number): T {
  const item = items[index < 0 ? items.length + index : index];
  return item === undefined ? bug(`no element ${index} among ${items.length}`) : item;
}

/** Splits items into those that pass the test and those that do not. */
export function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  const passed: T[] = [];
  const failed: T[] = [];
  for (const item of items) (test(item) ? passed : failed).push(item);
  return [passed, failed];
}

/** Like `map`, but returns the same array when no element changed, so that callers can test for change with `===`. */
export function mapSame<T>(items: readonly T[], transform: (item: T, index: number) => T): readonly T[] {
  let changed: T[] | undefined;
  let index = 0;
  for (const item of items) {
    const next = transform(item, index);
    if (next !== item) changed ??= items.slice(0, index);
    changed?.push(next);
    index++;
  }
  return changed ?? items;
}

/** Keeps the first item of each key. */
export function uniqueBy<T>(items: readonly T[], key: (item: T) => unknown): T[] {
  const seen = new Set<unknown>();
  return items.filter((item) => {
    const id = key(item);
    if (seen.has(id)) return false;
    seen.add(id);
    return true;
  });
}

export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) getOrCreate(groups, key(item), () => []).push(item);
  return groups;
}

export function zip<A, B>(left: readonly A[], right: readonly B[]): [A, B][] {
  return left.map((item, index) => [item, at(right, index)]);
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Every way to pick one item from each list. */
export function crossProduct<T>(lists: readonly (readonly T[])[]): T[][] {
  const count = lists.reduce((product, list) => product * list.length, 1);
  return Array.from({ length: count }, (_, index) => {
    let period = count;
    return lists.map((list) => at(list, Math.floor(index / (period /= list.length)) % list.length));
  });
}

/** The first index at which the test holds, given that it fails before that index and holds from there on. */
export function firstIndexWhere<T>(items: readonly T[], test: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(at(items, middle))) high = middle;
    else low = middle + 1;
  }
  return low;
}

interface Cache<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

export function getOrCreate<K, V>(cache: Cache<K, V>, key: K, create: () => NoInfer<V>): V {
  let value = cache.get(key);
  if (value === undefined) cache.set(key, (value = create()));
  return value;
}

/** Derives a value once for each immutable object. */
export function memoize<K extends object, V>(derive: (key: K) => V): (key: K) => V {
  const cache = new WeakMap<K, V>();
  return (key) => {
    let value = cache.get(key);
    if (value === undefined) cache.set(key, (value = derive(key)));
    return value;
  };
}

const MAX_BRIEF_ENTRIES = 50_000;

/**
 * For properties of plans and expressions, which are many and soon dead. A weak map of those slows planning by a
 * tenth, so this holds them strongly, and lets go once the running task ends or there are too many.
 */
export class BriefMap<K, V> extends Map<K, V> {
  override set(key: K, value: V): this {
    if (this.size === 0) void Promise.resolve().then(this.clear.bind(this));
    else if (this.size >= MAX_BRIEF_ENTRIES) this.clear();
    return super.set(key, value);
  }
}

export function memoizeBriefly<K extends object, V>(derive: (key: K) => V): (key: K) => V {
  const cache = new BriefMap<K, V>();
  return (key) => {
    let value = cache.get(key);
    if (value !== undefined) return value;
    value = derive(key);
    cache.set(key, value);
    return value;
  };
}

/** A set of the words in a text, which keeps long lists of names compact. */
export function words(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

/** Parts a list wherever the key changes. */
export function runsOf<T>(items: readonly T[], key: (item: T) => unknown): T[][] {
  const runs: T[][] = [];
  let lastKey: unknown;
  for (const item of items) {
    const itemKey = key(item);
    if (runs.length === 0 || itemKey !== lastKey) runs.push([]);
    at(runs, -1).push(item);
    lastKey = itemKey;
  }
  return runs;
}

export function chunksOf<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

export function sameItems<T>(left: readonly T[], right: readonly T[]): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

/** The first of the items with the highest measure, if that is above zero. */
export function maxBy<T>(items: readonly T[], measure: (item: T) => number): T | undefined {
  const highest = items.reduce((most, item) => Math.max(most, measure(item)), 0);
  return highest > 0 ? items.find((item) => measure(item) === highest) : undefined;
}
