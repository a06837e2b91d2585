import { at as elementAt } from '../../common/collections.js';
import { caseWhen, isNull, literal, or } from '../../expr/build.js';
import { DATE } from '../../types/type.js';
import { applyFunction, castTo } from '../coerce.js';
import { asDatelike, COMMON, dateFormat, type Mapping, mappings, SAME, shiftDate } from './mapping.js';

/** DuckDB skips a NULL argument, where Doris gives NULL. */
function strictly(name: string): Mapping {
  return (args, at) => {
    const result = applyFunction(name, args, at);
    return caseWhen([{ when: or(args.map(isNull)), result: literal(null, result.type) }], result);
  };
}

/** The unit may come first or last, and a DATE stays a DATE. */
const dateTrunc: Mapping = (args, at) => {
  const last = elementAt(args, 1);
  const isUnit = last.kind === 'literal' && typeof last.value === 'string' && !/\d/.test(last.value);
  const [unit, value] = isUnit ? [last, elementAt(args, 0)] : [elementAt(args, 0), last];
  const result = applyFunction('date_trunc', [unit, asDatelike(value)], at);
  return value.type.kind === 'DATE' ? castTo(result, DATE) : result;
};

const UNITS = ['year', 'month', 'week', 'day', 'hour', 'minute', 'second'];

export const DORIS = mappings(COMMON, {
  '[] starts_with ends_with dayname monthname group_concat/1 max_by/2 min_by/2': SAME,
  // Division by zero gives NULL.
  '//2': '_1 / nullif(_2, 0)',
  '%/2 mod/2': '_1 % nullif(_2, 0)',
  'div/2': 'trunc(_1 // nullif(_2, 0))::BIGINT',
  // So does an argument outside a function's domain.
  'sqrt/1': 'sqrt(if(_1 < 0, NULL, _1))',
  'asin/1': 'asin(if(_1 < -1 OR _1 > 1, NULL, _1))',
  'acos/1': 'acos(if(_1 < -1 OR _1 > 1, NULL, _1))',
  'log/2': 'if(_1 > 0 AND _1 <> 1 AND _2 > 0, log(_1, _2), NULL)',
  greatest: strictly('greatest'),
  least: strictly('least'),
  'length/1': 'strlen(_1)',
  'substring/2 substr/2': "if(_2 = 0 OR _2 < -length(_1), '', substring(_1, _2))",
  'substring/3 substr/3': "if(_2 = 0 OR _2 < -length(_1) OR _3 < 0, '', substring(_1, _2, _3))",
  'split_by_string/2': "if(_1 = '', [], string_split(_1, _2))",
  'split_part/3': 'string_split(_1, _2)[_3]',
  'stddev/1': 'stddev_pop(_1)',
  'variance/1': 'var_pop(_1)',
  'ndv/1': 'approx_count_distinct(_1)',
  'array_agg/1': 'list(_1)',
  'collect_list/1': 'list(_1) FILTER (_1 IS NOT NULL)',
  'collect_set/1': 'list(DISTINCT _1) FILTER (_1 IS NOT NULL)',
  'group_concat/2': 'string_agg(_1, _2)',
  'date_add/2 adddate/2': shiftDate('+', false),
  'date_sub/2 subdate/2': shiftDate('-', false),
  ...Object.fromEntries(UNITS.map((unit) => [`${unit}s_add/2`, `_1 + INTERVAL (_2) ${unit}`])),
  ...Object.fromEntries(UNITS.map((unit) => [`${unit}s_sub/2`, `_1 - INTERVAL (_2) ${unit}`])),
  'date_trunc/2': dateTrunc,
  'to_days/1': "_1::DATE - DATE '1970-01-01' + 719528",
  'to_seconds/1': 'floor(epoch(_1::TIMESTAMP))::BIGINT + 62167219200',
  'unix_timestamp/1': 'floor(epoch(_1::TIMESTAMPTZ))::BIGINT',
  'date_format/2': dateFormat(/%./g, {
    '%Y': '%Y',
    '%y': '%y',
    '%m': '%m',
    '%c': '%-m',
    '%M': '%B',
    '%b': '%b',
    '%d': '%d',
    '%e': '%-d',
    '%j': '%j',
    '%W': '%A',
    '%a': '%a',
    '%H': '%H',
    '%h': '%I',
    '%p': '%p',
    '%i': '%M',
    '%s': '%S',
    '%S': '%S',
    '%f': '%f',
    '%T': '%H:%M:%S',
    '%%': '%%',
  }),
});
