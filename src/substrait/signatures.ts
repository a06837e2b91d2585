/**
 * Substrait's standard function signatures, with the options that give each DuckDB's meaning.
 * An operator exports exactly if it resolves against one of them.
 */
import { at } from '../common/collections.js';
import * as t from '../types/type.js';

type Result = t.SqlType | ((types: readonly t.SqlType[]) => t.SqlType);

export interface Signature {
  readonly extension: string;
  readonly name: string;
  /** Short type names. `req` is a keyword, and every `any` stands for the same type. */
  readonly parameters: readonly string[];
  /** The last parameter may repeat. */
  readonly isVariadic: boolean;
  readonly result: Result;
  /** Whether the result may be NULL. Where this is absent, it may if an argument may. */
  readonly nullable?: boolean;
  readonly options: Readonly<Record<string, string>>;
}

const FAMILIES: Readonly<Record<string, string>> = {
  int: 'i8 i16 i32 i64',
  fp: 'fp32 fp64',
  num: 'i8 i16 i32 i64 fp32 fp64',
  time: 'date pt pts ptstz',
  local: 'date pts',
};

/** A signature for each of the names, and for each type of a family such as `int`. */
function define(
  names: string,
  parameters: string,
  result: Result,
  { nullable, options = {} }: Partial<Pick<Signature, 'nullable' | 'options'>> = {},
): Omit<Signature, 'extension'>[] {
  const listed = parameters.match(/\w+/g) ?? [];
  const family = listed.find((parameter) => parameter in FAMILIES) ?? '';
  const isVariadic = parameters.endsWith('...');
  return names.split(' ').flatMap((name) =>
    (FAMILIES[family] ?? '').split(' ').map((type) => {
      const parameters = listed.map((parameter) => (parameter === family ? type : parameter));
      return { name, parameters, isVariadic, result, nullable, options };
    }),
  );
}

const SAME: Result = (types) => at(types, 0);
const NULLABLE = { nullable: true };
const REQUIRED = { nullable: false };
const CHECKED = { options: { overflow: 'ERROR' } };
const NAN_OUTSIDE = { options: { on_domain_error: 'NAN' } };
const CASE_SENSITIVE = { options: { case_sensitivity: 'CASE_SENSITIVE' } };
const HALF_AWAY = { nullable: true, options: { rounding: 'TIE_AWAY_FROM_ZERO' } };

const whole = (type: t.SqlType): number => t.widthOf(type) - t.scaleOf(type);

/** A decimal result that needs more than 38 digits gives up places, down to six. */
function decimal(digits: (types: readonly t.SqlType[]) => [whole: number, scale: number]): Result {
  return (types) => {
    const [integral, scale] = digits(types);
    const kept = Math.min(scale, Math.max(t.MAX_DECIMAL_WIDTH - integral, 6));
    return t.decimalType(Math.min(integral + scale, t.MAX_DECIMAL_WIDTH), kept);
  };
}

const maxScale = (types: readonly t.SqlType[]): number => Math.max(...types.map(t.scaleOf));
const SUM = decimal((types) => [Math.max(...types.map(whole)) + 1, maxScale(types)]);
const REMAINDER = decimal((types) => [Math.min(...types.map(whole)), maxScale(types)]);
const PRODUCT = decimal(([a = t.NULL, b = t.NULL]) => [whole(a) + whole(b) + 1, t.scaleOf(a) + t.scaleOf(b)]);
const WHOLE = decimal(([type = t.NULL]) => [whole(type) + 1, 0]);
const CARRIED: Result = ([type = t.NULL]) =>
  t.decimalType(Math.min(t.widthOf(type) + 1, t.MAX_DECIMAL_WIDTH), t.scaleOf(type));
const TOTAL: Result = (types) => t.decimalType(t.MAX_DECIMAL_WIDTH, maxScale(types));

const EXTENSIONS = {
  boolean: [
    define('and or', 'bool...', t.BOOLEAN),
    define('not', 'bool', t.BOOLEAN),
    define('bool_and bool_or', 'bool', t.BOOLEAN, NULLABLE),
  ],
  comparison: [
    define('equal not_equal lt lte gt gte', 'any any', t.BOOLEAN),
    define('is_distinct_from is_not_distinct_from', 'any any', t.BOOLEAN, REQUIRED),
    define('is_null is_not_null', 'any', t.BOOLEAN, REQUIRED),
    define('is_true is_not_false', 'bool', t.BOOLEAN, REQUIRED),
    define('is_nan is_finite is_infinite', 'fp', t.BOOLEAN),
    define('coalesce least_skip_null greatest_skip_null', 'any...', SAME),
  ],
  arithmetic: [
    define('add subtract multiply', 'int int', SAME, CHECKED),
    define('add subtract multiply power', 'fp fp', SAME),
    define('divide', 'int int', SAME, { options: { overflow: 'ERROR', on_division_by_zero: 'ERROR' } }),
    define('divide', 'fp fp', SAME, { options: { on_domain_error: 'NAN', on_division_by_zero: 'IEEE' } }),
    define('modulus', 'int int', SAME, {
      options: { division_type: 'TRUNCATE', overflow: 'ERROR', on_domain_error: 'ERROR' },
    }),
    define('negate abs', 'int', SAME, CHECKED),
    define('negate abs exp sin cos tan sinh cosh tanh atan asinh radians degrees', 'fp', SAME),
    define('sqrt asin acos acosh', 'fp', SAME, NAN_OUTSIDE),
    define('atan2', 'fp fp', SAME),
    define('sign bitwise_not', 'int', SAME),
    define('bitwise_and bitwise_or bitwise_xor', 'int int', SAME),
    define('min max', 'num', SAME, NULLABLE),
    define('sum avg std_dev variance', 'fp64', t.DOUBLE, NULLABLE),
    define('std_dev variance median', 'req fp64', t.DOUBLE, NULLABLE),
    define('corr', 'fp64 fp64', t.DOUBLE, NULLABLE),
    define('row_number rank dense_rank', '', t.BIGINT, NULLABLE),
    define('percent_rank cume_dist', '', t.DOUBLE, NULLABLE),
    define('ntile', 'i64', t.BIGINT, NULLABLE),
    define('first_value last_value lead lag', 'any', SAME, NULLABLE),
    define('nth_value lead lag', 'any i32', SAME, NULLABLE),
    define('lead lag', 'any i32 any', SAME, NULLABLE),
  ],
  arithmetic_decimal: [
    define('add subtract', 'dec dec', SUM, CHECKED),
    define('multiply', 'dec dec', PRODUCT, CHECKED),
    define('modulus', 'dec dec', REMAINDER, CHECKED),
    define('abs', 'dec', SAME),
    define('sum', 'dec', TOTAL, { ...NULLABLE, ...CHECKED }),
    define('min max', 'dec', SAME, NULLABLE),
  ],
  logarithmic: [
    define('ln log2 log10', 'fp', SAME, { options: { on_domain_error: 'NAN', on_log_zero: 'MINUS_INFINITY' } }),
  ],
  rounding: [define('ceil floor', 'fp', SAME), define('round', 'num i32', SAME, HALF_AWAY)],
  rounding_decimal: [define('ceil floor', 'dec', WHOLE), define('round', 'dec i32', CARRIED, HALF_AWAY)],
  string: [
    define('concat', 'str...', t.VARCHAR, { options: { null_handling: 'IGNORE_NULLS' } }),
    define('like starts_with ends_with contains', 'str str', t.BOOLEAN, CASE_SENSITIVE),
    define('strpos', 'str str', t.BIGINT, CASE_SENSITIVE),
    define('replace', 'str str str', t.VARCHAR, CASE_SENSITIVE),
    define('substring left right', 'str i32', t.VARCHAR),
    define('substring', 'str i32 i32', t.VARCHAR),
    define('lower upper', 'str', t.VARCHAR, { options: { char_set: 'UTF8' } }),
    define('char_length bit_length octet_length', 'str', t.BIGINT),
    define('trim ltrim rtrim', 'str str', t.VARCHAR),
    define('lpad rpad', 'str i32 str', t.VARCHAR),
    define('repeat', 'str i64', t.VARCHAR),
  ],
  datetime: [
    define('extract', 'req local', t.BIGINT),
    define('extract', 'req pt', t.BIGINT),
    define('extract', 'req req local', t.BIGINT),
    define('add', 'pts iyear', SAME),
    define('add', 'pts iday', SAME),
    define('multiply', 'i32 iday', t.INTERVAL),
    define('round_temporal', 'pts req req i64 pts', SAME),
    define('local_timestamp', 'ptstz str', t.TIMESTAMP),
    define('assume_timezone', 'pts str', t.TIMESTAMPTZ),
    define('min max', 'time', SAME, NULLABLE),
  ],
  list: [define('cardinality', 'list', t.BIGINT)],
  aggregate_generic: [
    define('count', '', t.BIGINT, REQUIRED),
    define('count', 'any', t.BIGINT, REQUIRED),
    define('any_value', 'any', SAME, { ...NULLABLE, options: { ignore_nulls: 'TRUE' } }),
  ],
  aggregate_approx: [define('approx_count_distinct', 'any', t.BIGINT, REQUIRED)],
};

export const SIGNATURES: readonly Signature[] = Object.entries(EXTENSIONS).flatMap(([extension, signatures]) =>
  signatures.flat().map((signature) => ({ ...signature, extension: `functions_${extension}` })),
);
