/**
 * DuckDB's functions, as generated. A line has those that are alike, and three parts:
 *
 *     lower,lcase upper,ucase:scalar|immutable|#0>#0:string
 *
 * First come the functions, each with its aliases. Then comes `kind|volatility|overload|..`, where an overload is
 * `parameter;parameter;...rest>result`, and `#0` is the first of the types. A macro has none. Last come the names of each
 * overload's parameters.
 */
import { at, words } from '../common/collections.js';
import { FUNCTIONS, LOCALE_NAMES, TYPES, WITHHELD_NAMES } from './signatures.generated.js';

const signatures = new Map<string, string>();
const aliases = new Map<string, string>();
const parameterNames = new Map<string, string>();

for (const line of FUNCTIONS.split('\n')) {
  const [functions = '', signature, names] = line.split(':');
  for (const [name = '', ...others] of functions.split(' ').map((listed) => listed.split(','))) {
    if (signature) signatures.set(name, signature);
    if (names) parameterNames.set(name, names);
    for (const alias of others) aliases.set(alias, name);
  }
}

export const SIGNATURES: ReadonlyMap<string, string> = signatures;
export const ALIASES: ReadonlyMap<string, string> = aliases;
export const PARAMETER_NAMES: ReadonlyMap<string, string> = parameterNames;

/** The collations that order text as a language does. */
export const LOCALES = words(LOCALE_NAMES);

/** Functions that reach outside the query, or that are DuckDB's own machinery. */
export const WITHHELD = words(WITHHELD_NAMES);

const TYPE_NAMES = TYPES.split(',');

export function withTypeNames(overload: string): string {
  return overload.replace(/#(\d+)/g, (_, number: string) => at(TYPE_NAMES, Number(number)));
}
