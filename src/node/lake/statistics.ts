/** What a footer's statistics prove about a column, under the rules of the Parquet specification. */
import { Buffer, isUtf8 } from 'node:buffer';
import type { ParquetParsers, SchemaElement, Statistics } from 'hyparquet';
import { abs, pow10 } from '../../types/bigint.js';
import { castValue } from '../../types/cast.js';
import { domainOf, inDomain, isOrdered, TEXT_END } from '../../types/domain.js';
import * as t from '../../types/type.js';
import { allValues, between, only, ONLY_NULL, union, type ValueSet, withNull } from '../../types/value-set.js';
import { compareValues, isScalar, type Scalar } from '../../types/value.js';

/** One column of one row group, in the type that the file gives it. A bound that is absent is unknown. */
export interface ColumnSummary {
  readonly nulls: 'none' | 'some' | 'all' | 'unknown';
  /** How many, where it has `some`. */
  readonly nullCount?: number;
  readonly low?: Scalar;
  readonly high?: Scalar;
}

/** A column that is neither nested nor repeated. */
interface FlatColumn {
  readonly element: SchemaElement;
  readonly type: t.SqlType;
  /** The program that wrote the file. */
  readonly writer: string;
}

export const NOTHING_KNOWN: ColumnSummary = { nulls: 'unknown' };

const unchanged = <T>(value: T): T => value;

/** Stops hyparquet from turning bounds into `Date`s and lossily decoded strings. */
export const RAW_BOUNDS: Partial<ParquetParsers> = {
  dateFromDays: unchanged,
  timestampFromMilliseconds: unchanged,
  timestampFromMicroseconds: unchanged,
  timestampFromNanoseconds: unchanged,
  stringFromBytes: unchanged,
  uuidFromBytes: unchanged,
};

export function summarize(column: FlatColumn, rowCount: bigint, statistics: Statistics = {}): ColumnSummary {
  const { element, type } = column;
  const nullCount = element.repetition_type === 'REQUIRED' ? 0n : (statistics.null_count ?? -1n);
  if (type.kind === 'NULL' || nullCount === rowCount) return { nulls: 'all' };
  const counted: ColumnSummary =
    nullCount > 0n ? { nulls: 'some', nullCount: Number(nullCount) } : { nulls: nullCount === 0n ? 'none' : 'unknown' };
  if (!hasUsableBounds(column)) return counted;

  const older = hasSignedOrder(column) ? statistics : {};
  const low = decodeBound(statistics.min_value ?? older.min, column, -1n);
  const high = decodeBound(statistics.max_value ?? older.max, column, 1n);
  if (!areSane(low, high, type)) return counted;
  const isPrefix = typeof high === 'string' && statistics.is_max_value_exact === false;
  return { ...counted, low, high: isPrefix ? high + TEXT_END : high };
}

function hasUsableBounds({ element, type, writer }: FlatColumn): boolean {
  // The specification gives INT96 no order.
  if (!isOrdered(type) || element.type === 'INT96') return false;
  if (t.isFloating(type)) return element.type === type.kind;
  // Arrow's writer before version 4, which went by this name, ordered the bytes of decimals wrongly.
  return !(type.kind === 'DECIMAL' && isBytes(element) && writer.startsWith('parquet-cpp version'));
}

/** The deprecated `min` and `max` come from signed comparison, which misorders bytes and unsigned numbers. */
function hasSignedOrder({ element, type }: FlatColumn): boolean {
  return !isBytes(element) && !(t.isInteger(type) && type.min === 0n);
}

function isBytes({ type }: SchemaElement): boolean {
  return type === 'BYTE_ARRAY' || type === 'FIXED_LEN_BYTE_ARRAY';
}

/** A NaN, a value that the type cannot hold, or a reversed pair shows that the writer compared wrongly. */
function areSane(low: Scalar | undefined, high: Scalar | undefined, type: t.SqlType): boolean {
  if ([low, high].some((bound) => bound !== undefined && (Number.isNaN(bound) || !inDomain(bound, type)))) return false;
  return low === undefined || high === undefined || compareValues(low, high) <= 0;
}

/** `outwards` is the direction in which the bound may be moved: -1 for a minimum and 1 for a maximum. */
function decodeBound(raw: unknown, { element, type }: FlatColumn, outwards: bigint): Scalar | undefined {
  if (type.kind === 'BOOLEAN') return typeof raw === 'boolean' ? raw : undefined;
  // Truncation may cut a character in two.
  if (type.kind === 'VARCHAR')
    return raw instanceof Uint8Array && isUtf8(raw) ? Buffer.from(raw).toString() : undefined;
  if (t.isFloating(type)) return typeof raw === 'number' ? raw : undefined;
  if (type.kind === 'DECIMAL') return decimalDigits(raw, type, outwards);
  if (typeof raw !== 'number' && typeof raw !== 'bigint') return undefined;
  return countsMilliseconds(element) ? BigInt(raw) * 1000n : BigInt(raw);
}

function countsMilliseconds({ logical_type: logical, converted_type: converted }: SchemaElement): boolean {
  return logical && 'unit' in logical ? logical.unit === 'MILLIS' : (converted?.endsWith('_MILLIS') ?? false);
}

/**
 * hyparquet hands most decimals over as doubles. Up to 14 digits those are exact after rounding,
 * and a longer bound is moved outwards by more than the few roundings can have moved it.
 */
function decimalDigits(raw: unknown, { width, scale }: t.DecimalType, outwards: bigint): bigint | undefined {
  if (raw instanceof Uint8Array && raw.length > 0) {
    return BigInt.asIntN(raw.length * 8, BigInt(`0x${Buffer.from(raw).toString('hex')}`));
  }
  if (typeof raw !== 'number' || !Number.isFinite(raw)) return undefined;
  const digits = BigInt(Math.round(raw * 10 ** scale));
  const moved = digits + outwards * (abs(digits) >> 47n);
  // Moving may pass the end of the type, and then this side has no bound.
  return abs(moved) < pow10(width) ? moved : undefined;
}

/** The values that a column may have once it is cast from the file's type to the table's. */
export function valuesOf(summary: ColumnSummary, from: t.SqlType, to: t.SqlType, timeZone: string): ValueSet {
  if (summary.nulls === 'all') return ONLY_NULL;
  if (!castKeepsOrder(from, to)) return allValues(to);
  const nullable = summary.nulls !== 'none';
  if (!isOrdered(to)) return allValues(to, nullable);

  const convert = (bound: Scalar | undefined): Scalar | undefined => {
    const outcome = bound === undefined ? undefined : castValue(bound, from, to, timeZone);
    return isScalar(outcome) ? outcome : undefined;
  };
  const domain = domainOf(to);
  const bounded = between(convert(summary.low) ?? domain.low, convert(summary.high) ?? domain.high);
  // Bounds leave NaN out, and nothing says whether there is one.
  return withNull(t.isFloating(from) ? union(bounded, only(NaN)) : bounded, nullable);
}

function castKeepsOrder(from: t.SqlType, to: t.SqlType): boolean {
  if (t.sameType(from, to)) return true;
  if (t.isFloating(from)) return t.isFloating(to);
  return (t.isExact(from) && t.isNumeric(to)) || (t.isDatelike(from) && t.isDatelike(to));
}
