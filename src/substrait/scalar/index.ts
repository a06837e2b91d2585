/** Calls of scalar functions. One without a translation is resolved as it stands, which most do not survive. */
import { at } from '../../common/collections.js';
import { fieldNamed } from '../../types/coercion.js';
import * as t from '../../types/type.js';
import { allOf, comparable, standard, standardWith } from '../functions.js';
import { convert, ifThen, member, type Term } from '../terms.js';
import { carrierOf, typeOf } from '../types.js';
import { DATES, shift } from './dates.js';
import { arithmetic, negate, NUMBERS } from './numbers.js';
import { TEXT } from './text.js';
import type { Site, Translation } from './translation.js';

const STANDARD_NAMES = {
  '/': 'divide',
  '//': 'divide',
  '&': 'bitwise_and',
  '|': 'bitwise_or',
  '~': 'bitwise_not',
  xor: 'bitwise_xor',
  pow: 'power',
  isnan: 'is_nan',
  isinf: 'is_infinite',
  isfinite: 'is_finite',
  instr: 'strpos',
  suffix: 'ends_with',
  strlen: 'octet_length',
};

const plusOrMinus: Translation = (args, site) => {
  const [left, right, isPlus] = [at(args, 0), args[1], site.name === '+'];
  if (!right) return isPlus ? left : negate(left);
  const [moment, amount] = t.isDatelike(left.type) ? [left, right] : [right, left];
  return t.isDatelike(moment.type) && (amount.type.kind === 'INTERVAL' || amount.type.kind === 'INTEGER')
    ? shift(moment, amount, isPlus ? 1 : -1, site)
    : arithmetic(isPlus ? 'add' : 'subtract', args);
};

/** The standard functions need two arguments. Those that skip NULLs are recent, so legacy form spells them out. */
const extreme: Translation = (args, { name, legacy }) => {
  if (args.length > 1 && !legacy) return standardWith(`${name}_skip_null`, args.map(comparable), {});
  const beats = (term: Term, other: Term): Term =>
    standard('is_not_false', standard(name === 'least' ? 'lte' : 'gte', comparable(term), other));
  const branches = args.slice(0, -1).map((term, i) => {
    const wins = args.slice(i + 1).map((other) => beats(term, other));
    return [allOf([standard('is_not_null', term), ...wins]), term] as const;
  });
  return ifThen(branches, at(args, -1));
};

const struct: Translation = (args, { type }) => {
  const fields = args.map((arg) => arg.expression);
  return { expression: { nested: { struct: { fields } } }, type, nullable: false };
};

const list: Translation = (args, { type }) => {
  const values = args.map((arg) => arg.expression);
  const expression =
    values.length > 0 ? { nested: { list: { values } } } : { literal: { emptyList: typeOf(type, false).list } };
  return { expression, type, nullable: false };
};

const field: Translation = (args, { name, type }) => {
  const [{ type: record, expression }, { constant: key }] = [at(args, 0), at(args, 1)];
  if (!t.isStruct(record)) return standard(name, ...args);
  const named = typeof key === 'string' ? fieldNamed(record, key) : undefined;
  const index = named ? record.fields.indexOf(named) : Number(key) - 1;
  return member(index, { expression }, { type: carrierOf(type), nullable: true });
};

const TRANSLATIONS = new Map<string, Translation>([
  ...Object.entries(STANDARD_NAMES).map(([ours, theirs]): [string, Translation] => [
    ours,
    (args) => standard(theirs, ...args),
  ]),
  ...Object.entries({
    ...NUMBERS,
    ...TEXT,
    ...DATES,
    '+': plusOrMinus,
    '-': plusOrMinus,
    coalesce: (args: readonly Term[]) => (args.length > 1 ? standardWith('coalesce', args, {}) : at(args, 0)),
    least: extreme,
    greatest: extreme,
    row: struct,
    struct_pack: struct,
    list_value: list,
    struct_extract: field,
    struct_extract_at: field,
    array_extract: field,
  }),
]);

export function translateCall(args: readonly Term[], site: Site): Term {
  return convert(TRANSLATIONS.get(site.name)?.(args, site) ?? standard(site.name, ...args), site.type);
}
