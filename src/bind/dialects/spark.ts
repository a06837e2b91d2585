import { at as elementAt } from '../../common/collections.js';
import { integer } from '../../expr/build.js';
import { applyFunction } from '../coerce.js';
import { COMMON, dateFormat, type Mapping, mappings, SAME, shiftDate } from './mapping.js';

/** Brackets count from 0, where `element_at` counts from 1. */
const subscript: Mapping = (args, at) => {
  const [input, key] = [elementAt(args, 0), elementAt(args, 1)];
  if (input.type.kind === 'LIST')
    return applyFunction('array_extract', [input, applyFunction('+', [key, integer(1)], at)], at);
  return applyFunction(input.type.kind === 'MAP' ? 'map_extract_value' : 'struct_extract', args, at);
};

export const SPARK = mappings(COMMON, {
  '|| / % mod greatest least length len contains make_date stddev variance mean bool_and bool_or first/1 last/1 mode/1':
    SAME,
  'sqrt asin acos': SAME,
  '[]/2': subscript,
  transform: { renamed: 'list_transform' },
  filter: { renamed: 'list_filter' },
  'div/2': 'trunc(_1 // _2)::BIGINT',
  'pmod/2': 'if(_1 % _2 < 0, (_1 % _2 + _2) % _2, _1 % _2)',
  'log/2': 'if(_1 > 0 AND _2 > 0, log(_1, _2), NULL)',
  'nvl2/3': 'if(_1 IS NULL, _3, _2)',
  'isnull/1': '_1 IS NULL',
  'isnotnull/1': '_1 IS NOT NULL',
  'startswith/2': 'starts_with(_1, _2)',
  'endswith/2': 'ends_with(_1, _2)',
  'substring/2 substr/2': 'substring(_1, if(_2 = 0, 1, _2))',
  'substring/3 substr/3': 'substring(_1, if(_2 = 0, 1, _2), if(_3 < 0, 0, _3))',
  'split/2': 'string_split_regex(_1, _2)',
  'regexp_extract/2': 'regexp_extract(_1, _2, 1)',
  'regexp_extract/3': SAME,
  'array_contains/2': '_2 = ANY (_1)',
  'explode/1': 'unnest(_1)',
  'collect_list/1 array_agg/1': 'coalesce(list(_1) FILTER (_1 IS NOT NULL), [])',
  'collect_set/1': 'coalesce(list(DISTINCT _1) FILTER (_1 IS NOT NULL), [])',
  // DuckDB's pass over a row whose value is NULL.
  'max_by/2': 'arg_max_null(_1, _2)',
  'min_by/2': 'arg_min_null(_1, _2)',
  'percentile/2': 'quantile_cont(_1::DOUBLE, _2)',
  'percentile_cont percentile_disc': SAME,
  'date_add/2': shiftDate('+', true),
  'date_sub/2': shiftDate('-', true),
  'add_months/2': '(_1::DATE + to_months(_2))::DATE',
  'date_trunc/2': 'date_trunc(_1, _2::TIMESTAMP)',
  'to_timestamp/1': '_1::TIMESTAMP',
  'unix_timestamp/1': 'floor(epoch(_1::TIMESTAMPTZ))::BIGINT',
  'date_format/2': dateFormat(/([a-z])\1*|['%[\]]/gi, {
    yyyy: '%Y',
    yy: '%y',
    MMMM: '%B',
    MMM: '%b',
    MM: '%m',
    M: '%-m',
    dd: '%d',
    d: '%-d',
    EEEE: '%A',
    EEE: '%a',
    E: '%a',
    HH: '%H',
    hh: '%I',
    a: '%p',
    mm: '%M',
    ss: '%S',
    SSS: '%g',
    SSSSSS: '%f',
    '%': '%%',
  }),
});
