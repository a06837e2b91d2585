/** What Doris and Spark have in common, and the pieces that their mappings are made of. */
import { at as elementAt } from '../../common/collections.js';
import type { Located } from '../../common/errors.js';
import { text } from '../../expr/build.js';
import type { Expr } from '../../expr/expr.js';
import { DATE, INTEGER, TIMESTAMP, VARCHAR } from '../../types/type.js';
import { applyFunction, castTo, compare, constantOf } from '../coerce.js';
import { unsupported } from '../context.js';

export const SAME = Symbol('means what it means in DuckDB');

/** DuckDB SQL in which `_1`, `_2` .. stand for the arguments, or code where their types or values matter. */
export type Mapping = typeof SAME | { readonly renamed: string } | string | Translate;
type Translate = (args: readonly Expr[], at: Located) => Expr;

/** Keys are a name, or a name and a number of arguments. Several may share a key, split by spaces. */
export function mappings(...tables: Record<string, Mapping>[]): ReadonlyMap<string, Mapping> {
  const entries = tables.flatMap((table) => Object.entries(table));
  return new Map(entries.flatMap(([keys, mapping]) => keys.split(/\s+/).map((key) => [key, mapping] as const)));
}

/** These systems read text as a timestamp wherever they need one. */
export function asDatelike(value: Expr): Expr {
  return value.type.kind === 'VARCHAR' ? castTo(value, TIMESTAMP) : value;
}

function datePart(name: string): Mapping {
  return (args, at) => applyFunction(name, args.map(asDatelike), at);
}

/** `date_format` with a constant pattern, whose every field has a strftime code. */
export function dateFormat(field: RegExp, codes: Readonly<Record<string, string>>): Mapping {
  return (args, at) => {
    const pattern = constantOf(elementAt(args, 1));
    if (typeof pattern !== 'string') return unsupported(at, 'date_format with a computed pattern');
    const translated = pattern.replace(
      field,
      (match) => codes[match] ?? unsupported(at, `The field ${match} in date_format`),
    );
    return applyFunction('strftime', [asDatelike(elementAt(args, 0)), text(translated)], at);
  };
}

/** Whole days and months keep a DATE a DATE. */
function shifted(operator: '+' | '-'): Translate {
  return (args, at) => {
    const result = applyFunction(operator, args, at);
    const step = args.map(constantOf).find((value) => typeof value === 'object' && value !== null);
    return step?.micros === 0n && args.some((arg) => arg.type.kind === 'DATE') ? castTo(result, DATE) : result;
  };
}

export function shiftDate(operator: '+' | '-', toDate: boolean): Mapping {
  return (args, at) => {
    const [date, amount] = [elementAt(args, 0), elementAt(args, 1)];
    const start = toDate ? castTo(date, DATE) : asDatelike(date);
    if (amount.type.kind === 'INTERVAL') return shifted(operator)([start, amount], at);
    const days = castTo(amount, INTEGER);
    return applyFunction(
      operator,
      [start, start.type.kind === 'DATE' ? days : applyFunction('to_days', [days], at)],
      at,
    );
  };
}

const MAX_CHAINED = 64;

/** From the left, as `a || b || c` is read, but by halves where that would nest deeply. */
function concatenated(parts: readonly Expr[], at: Located): Expr {
  if (parts.length <= 1) return parts[0] ?? text('');
  const cut = parts.length > MAX_CHAINED ? parts.length >> 1 : parts.length - 1;
  return applyFunction('||', [concatenated(parts.slice(0, cut), at), concatenated(parts.slice(cut), at)], at);
}

const DATE_PARTS = 'year quarter month day dayofmonth dayofyear weekofyear hour minute second last_day'.split(' ');

export const COMMON: Record<string, Mapping> = {
  [`* & | << >> abs atan atan2 cbrt cos degrees exp pi pow power radians sign sin tan round
    coalesce if ifnull nullif lower lcase upper ucase concat_ws instr/2 lpad/3 rpad/3 ltrim/1 rtrim/1 trim/1 md5 repeat
    replace/3 reverse ascii char_length character_length split_part translate map_keys map_values array_contains
    now current_date
    count/0 count/1 sum avg min max any_value/1 approx_count_distinct/1 corr covar_pop covar_samp
    stddev_pop stddev_samp var_pop var_samp median grouping grouping_id
    row_number rank dense_rank percent_rank cume_dist ntile lag lead nth_value first_value/1 last_value/1`]: SAME,
  ...Object.fromEntries(DATE_PARTS.map((name) => [`${name}/1`, datePart(name)])),
  '+': shifted('+'),
  '-': shifted('-'),
  '^/2': 'xor(_1, _2)',
  '<=>/2': (args, at) => compare('IS NOT DISTINCT FROM', elementAt(args, 0), elementAt(args, 1), at),
  'ceil/1 ceiling/1': 'ceil(_1)::BIGINT',
  'floor/1': 'floor(_1)::BIGINT',
  // A logarithm is NULL outside its domain.
  'ln/1 log/1': 'ln(if(_1 > 0, _1, NULL))',
  'log2/1': 'log2(if(_1 > 0, _1, NULL))',
  'log10/1': 'log10(if(_1 > 0, _1, NULL))',
  // DuckDB's is NULL for no rows.
  'count_if/1': 'count(if(_1, 1, NULL))',
  'rand/0 random/0': 'random()',
  'nvl/2': 'coalesce(_1, _2)',
  'locate/2': 'instr(_2, _1)',
  'right/2': 'right(_1, greatest(_2, _2 * 0))',
  'left/2': 'left(_1, greatest(_2, _2 * 0))',
  'date/1 to_date/1': '_1::DATE',
  'curdate/0': 'current_date()',
  'current_timestamp/0': 'now()',
  'datediff/2': '_1::DATE - _2::DATE',
  'dayofweek/1': 'dayofweek(_1::DATE) + 1',
  'weekday/1': 'isodow(_1::DATE) - 1',
  'size/1 array_size/1': 'len(_1)',
  'array_join/2': 'array_to_string(_1, _2)',
  'get_json_object/2': 'json_extract_string(TRY_CAST(_1 AS JSON), _2)',
  array: (args, at) => applyFunction('list_value', args, at),
  'element_at/2': '_1[_2]',
  // A NULL makes the whole result NULL, where DuckDB's concat skips it.
  concat: (args, at) =>
    concatenated(
      args.map((arg) => (arg.type.kind === 'LIST' ? arg : castTo(arg, VARCHAR))),
      at,
    ),
  'date_part/2': (args, at) => {
    const part = constantOf(elementAt(args, 0));
    const isShared = typeof part === 'string' && /^(year|quarter|month|week|day|hour|minute)$/i.test(part);
    return isShared
      ? applyFunction(part.toLowerCase(), [asDatelike(elementAt(args, 1))], at)
      : unsupported(at, 'This date part');
  },
};
