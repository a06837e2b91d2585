/** What a collation's name means: a function of text, whose results compare by their bytes as the texts do under it. */
import type { Located } from '../../common/errors.js';
import { didYouMean } from '../../common/names.js';
import { call, text } from '../../expr/build.js';
import type { Expr } from '../../expr/expr.js';
import { LOCALES } from '../../functions/signatures.generated.js';
import { fail } from '../context.js';

/** These map text to text, so they can be combined, and also serve LIKE. */
const FOLDINGS: ReadonlyMap<string, string> = new Map([
  ['nocase', 'lower'],
  ['noaccent', 'strip_accents'],
  ['nfc', 'nfc_normalize'],
]);

/** These are the order of bytes, and undo a column's own collation. */
const BINARY = ['binary', 'c', 'posix'];

export function checkCollation(collation: string, at: Located): void {
  if (BINARY.includes(collation)) return;
  const parts = collation.split('.');
  const locales = parts.filter((part) => !FOLDINGS.has(part));
  for (const name of locales.filter((locale) => !LOCALES.has(locale)))
    fail(at, `There is no collation "${name}".${didYouMean(name, [...FOLDINGS.keys()])}`);
  if (locales.length > 1) fail(at, `The collations ${locales.join(' and ')} cannot be combined`);
}

/** The text without what the collation ignores. A locale changes only the order, and has no part in this. */
export function folded(value: Expr, collation: string): Expr {
  const foldings = collation.split('.').flatMap((part) => FOLDINGS.get(part) ?? []);
  return foldings.reduceRight((inner, name) => call(name, inner), value);
}

export function sortKey(value: Expr, collation: string): Expr {
  const locale = collation.split('.').find((part) => LOCALES.has(part));
  const key = folded(value, collation);
  return locale === undefined ? key : call('icu_sort_key', key, text(locale));
}
