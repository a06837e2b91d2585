const LIST_AGGREGATES = `any_value approx_count_distinct avg bit_and bit_or bit_xor bool_and bool_or count entropy first
  histogram kurtosis kurtosis_pop last mad max median min mode product sem skewness stddev_pop stddev_samp string_agg sum
  var_pop var_samp`.split(/\s+/);

/** DuckDB's functions that are short for others, by name and number of arguments. `_1`, `_2` .. stand for those. */
export const SHORTHANDS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    'if/3': 'CASE WHEN _1 THEN _2 ELSE _3 END',
    'ifnull/2': 'coalesce(_1, _2)',
    'nullif/2': 'CASE WHEN _1 = _2 THEN NULL ELSE _1 END',
    'unlist/1': 'unnest(_1)',
    'assert_true/1': "if(_1, NULL, error('Assertion failed'))",
    'assert_true/2': "if(_1, NULL, error(coalesce('Assertion: ' || _2, 'Assertion failed')))",
    'date/1': '_1::DATE',
    'date_add/2': '_1 + _2',
    'ago/1': 'now() - _1::INTERVAL',
    'days_in_month/1': '_1.last_day().day()',
    'fdiv/2': 'floor(_1 / _2)',
    'fmod/2': '_1 - _2 * fdiv(_1, _2)',
    'json/1': "_1 -> '$'",
    'geomean/1': '_1.ln().avg().exp()',
    'geometric_mean/1': 'geomean(_1)',
    'weighted_avg/2': 'sum(_1 * _2) / sum(if(_1 IS NULL, 0, _2))',
    'wavg/2': 'weighted_avg(_1, _2)',
    'generate_subscripts/2': 'unnest(generate_series(1, array_length(_1, _2)))',
    'regexp_split_to_table/2': '_1.string_split_regex(_2).unnest()',
    'list_append/2': 'list_concat(_1, [_2])',
    'array_append/2': 'list_append(_1, _2)',
    'array_push_back/2': 'list_append(_1, _2)',
    'list_prepend/2': 'list_concat([_1], _2)',
    'array_prepend/2': 'list_prepend(_1, _2)',
    'array_push_front/2': 'list_prepend(_2, _1)',
    'array_pop_front/1': 'list_slice(_1, 2, -1)',
    'array_pop_back/1': 'list_slice(_1, 1, len(_1) - 1)',
    'list_reverse/1': 'list_slice(_1, -1, 1, -1)',
    'array_reverse/1': 'list_reverse(_1)',
    'array_to_string_comma_default/1': "array_to_string(_1, ',')",
    'map_contains_value/2': '_2 IN map_values(_1)',
    'map_contains_entry/3': "{'key': _2, 'value': _3} IN map_entries(_1)",
    'json_group_structure/1': 'json_structure(json_group_array(_1)) -> 0',
    ...Object.fromEntries(LIST_AGGREGATES.map((name) => [`list_${name}/1`, `list_aggregate(_1, '${name}')`])),
  }),
);
