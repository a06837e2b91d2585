/**
 * DuckDB prints a zone's offset without its seconds, so that the text names another instant: Monrovia was at -00:44:30
 * until 1972, and most zones had such an offset before 1900.
 */
import { quoteName } from '../../common/names.js';
import { mapScalars } from '../../types/scalars.js';
import * as t from '../../types/type.js';

/** Monrovia's was the last. Later instants are spared the look-up. */
const WHOLE_MINUTES_SINCE = "TIMESTAMPTZ '1973-01-01 00:00:00+00'";

/**
 * `value` with each scalar cast to `printed` of its type, and its instants printed exactly. Those in a struct or a map
 * stay instants, which `printedValue` gives in UTC.
 */
export function withExactOffsets(value: string, type: t.SqlType, printed: (scalar: t.SqlType) => t.SqlType): string {
  if (t.isZoned(type)) return instantSql(value);
  if (type.kind === 'LIST' && t.isZoned(type.element)) {
    const item = quoteName('argument:instant');
    return `list_transform(${value}, lambda ${item}: ${instantSql(item)})`;
  }
  const target = mapScalars(type, (scalar) => (t.isZoned(scalar) ? scalar : printed(scalar)));
  return t.sameType(type, target) ? value : `CAST(${value} AS ${target.name})`;
}

function instantSql(instant: string): string {
  const [micros, text] = [`CAST(${instant} AS TIMESTAMPTZ)`, `CAST(${instant} AS VARCHAR)`];
  const offset = `timezone(${micros})`;
  const sign = `CASE WHEN ${offset} < 0 THEN '-' ELSE '+' END`;
  const exact = `regexp_replace(${text}, '[-+][0-9:]+$', '') || ${sign} || CAST(to_seconds(abs(${offset})) AS VARCHAR)`;
  return `CASE WHEN ${micros} >= ${WHOLE_MINUTES_SINCE} THEN ${text} WHEN ${offset} % 60 <> 0 THEN ${exact} ELSE ${text} END`;
}
