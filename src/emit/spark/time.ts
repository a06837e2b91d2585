/**
 * Templates for dates and times. Spark's own date_trunc, date_format and casts pass through the session's time zone,
 * so these count microseconds instead, and name the zone where there is one.
 */
import { MICROS_PER_DAY } from '../../types/calendar.js';
import { isZoned, type SqlType } from '../../types/type.js';
import { once, strict, tight } from './template.js';

const EPOCH = "TIMESTAMP_NTZ '1970-01-01'";
const MICROSECOND = "INTERVAL '0.000001' SECOND";
export const UTC = "'UTC'";
export const DAY = `${MICROS_PER_DAY}L`;

/** The time from one timestamp without a zone to another. */
export function microsBetween(start: string, end: string): string {
  return `((${end} - ${tight(start)}) DIV ${MICROSECOND})`;
}

export function plusMicros(timestamp: string, micros: string): string {
  return `${timestamp} + ${tight(micros)} * ${MICROSECOND}`;
}

export function fromMicros(micros: string): string {
  return plusMicros(EPOCH, micros);
}

/** Microseconds since 1970, or since midnight for a TIME. */
export function toMicros(value: string, type?: SqlType): string {
  if (type?.kind === 'TIME') return value;
  if (type?.kind === 'DATE') return `(unix_date(${value}) * ${DAY})`;
  return type && isZoned(type) ? `unix_micros(${value})` : microsBetween(EPOCH, value);
}

/** What a clock in the zone shows at an instant. */
export function wallClock(instant: string, zone: string): string {
  const utc = fromMicros(`unix_micros(${instant})`);
  return zone === UTC ? `(${utc})` : `convert_timezone(${UTC}, ${zone}, ${utc})`;
}

/** The instant at which a clock in the zone shows a time. Of two, Spark would take the earlier and DuckDB the later. */
export function instantOf(local: string, zone: string): string {
  if (zone === UTC) return `timestamp_micros(${toMicros(local)})`;
  const utc = once('wall', local, (wall) =>
    once(
      'later',
      `convert_timezone(${zone}, ${UTC}, ${wall} + INTERVAL '3' HOUR) - INTERVAL '3' HOUR`,
      (later) =>
        `if(convert_timezone(${UTC}, ${zone}, ${later}) = ${wall}, ${later}, convert_timezone(${zone}, ${UTC}, ${wall}))`,
    ),
  );
  return instantOf(utc, UTC);
}

/** A date or timestamp as a timestamp without a zone. */
export function localTime(value: string, type: SqlType, zone: string): string {
  if (type.kind === 'DATE') return `CAST(${value} AS TIMESTAMP_NTZ)`;
  return isZoned(type) ? wallClock(value, zone) : value;
}

export function localDate(value: string, type: SqlType, zone: string): string {
  return type.kind === 'DATE' ? value : `CAST(${localTime(value, type, zone)} AS DATE)`;
}

/** Microseconds since local midnight. */
export function timeOfDay(value: string, type: SqlType, zone: string): string {
  return type.kind === 'TIME' ? value : `pmod(${toMicros(localTime(value, type, zone))}, ${DAY})`;
}

export function floorDiv(dividend: string, divisor: string | bigint): string {
  return once('dividend', dividend, (number) => `((${number} - pmod(${number}, ${divisor})) DIV ${divisor})`);
}

/** An interval that is NULL where one of the inputs is. */
export function interval(inputs: readonly string[], months: string, days: string, micros: string): string {
  const fields = `'months', CAST(${months} AS INT), 'days', CAST(${days} AS INT), 'micros', CAST(${micros} AS BIGINT)`;
  return strict(inputs, `named_struct(${fields})`);
}

/** The microseconds by which intervals are compared, with 30 days to a month. */
export function intervalLength(value: string): string {
  return `((${value}.months * 30L + ${value}.days) * ${DAY} + ${value}.micros)`;
}
