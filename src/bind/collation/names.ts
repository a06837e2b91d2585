/** What a collation's name means: a function of text, whose results compare by their bytes as the texts do under it. */
import type { Located } from '../../common/errors.js';
import { didYouMean } from '../../common/names.js';
import { call, text } from '../../expr/build.js';
import type { Expr } from '../../expr/expr.js';
import { LOCALES } from '../../functions/listing.js';
import { fail, unsupported } from '../context.js';

/** These map text to text, so they can be combined. */
const FOLDINGS: ReadonlyMap<string, string> = new Map([
  ['nocase', 'lower'],
  ['noaccent', 'strip_accents'],
  ['nfc', 'nfc_normalize'],
]);

/** These are the order of bytes, and undo a column's own collation. */
const BINARY = ['binary', 'c', 'posix'];

export function isFolding(name: string): boolean {
  return FOLDINGS.has(name);
}

export function isLocale(name: string): boolean {
  return LOCALES.has(name);
}

export function checkCollation(collation: string, at: Located): void {
  if (BINARY.includes(collation)) return;
  if (collation === 'icu_noaccent') unsupported(at, `The collation ${collation}`);
  const parts = collation.split('.');
  const locales = parts.filter((part) => !isFolding(part));
  for (const name of locales.filter((locale) => !isLocale(locale)))
    fail(at, `There is no collation "${name}".${didYouMean(name, [...FOLDINGS.keys()])}`);
  if (locales.length > 1 || new Set(parts).size < parts.length)
    fail(at, `The parts of ${collation} cannot be combined`);
}

/** What LIKE searches in. As in DuckDB, neither a language nor `nfc` has a part in it. */
export function searchKey(value: Expr, collation: string): Expr {
  return folded(
    value,
    collation.split('.').filter((part) => part !== 'nfc'),
  );
}

function folded(value: Expr, parts: readonly string[]): Expr {
  const foldings = parts.flatMap((part) => FOLDINGS.get(part) ?? []);
  return foldings.reduceRight((inner, name) => call(name, inner), value);
}

export function sortKey(value: Expr, collation: string): Expr {
  const parts = collation.split('.');
  const locale = parts.find(isLocale);
  const key = folded(value, parts);
  return locale === undefined ? key : call('icu_sort_key', key, text(locale));
}
