/** Has Spark read a Parquet column as DuckDB does. */
import { type DataFile, tableColumn } from '../../../catalog/table.js';
import { at } from '../../../common/collections.js';
import { CoppiceError } from '../../../common/errors.js';
import { foldCase } from '../../../common/names.js';
import { quoteSparkName, sparkType } from '../../../emit/spark/index.js';
import { ticksPerDay, toDays } from '../../../types/calendar.js';
import * as t from '../../../types/type.js';
import { between, covers, withNull } from '../../../types/value-set.js';

/** A column as Spark reads it. `expression` makes that a value of `type`. */
export interface ReadField extends t.Field {
  readonly readAs: string;
  readonly expression: string;
}

export const READER_SETTINGS: Readonly<Record<string, string>> = {
  'spark.sql.files.ignoreCorruptFiles': 'false',
  'spark.sql.files.ignoreMissingFiles': 'false',
  'spark.sql.sources.partitionColumnTypeInference.enabled': 'false',
  'spark.sql.parquet.datetimeRebaseModeInRead': 'CORRECTED',
  'spark.sql.parquet.int96RebaseModeInRead': 'CORRECTED',
  'spark.sql.parquet.int96TimestampConversion': 'false',
  'spark.sql.legacy.parquet.nanosAsLong': 'true',
  // Spark trusts bounds that Coppice does not: of floats, which are hidden below unless nested, and of decimals as bytes.
  'spark.sql.parquet.aggregatePushdown': 'false',
  'spark.sql.optimizer.nestedPredicatePushdown.supportedFileSources': '',
  'spark.sql.parquet.filterPushdown.decimal': 'false',
  // By default, more than 32 paths are checked by a job with a task for each.
  'spark.sql.sources.parallelPartitionDiscovery.threshold': '256',
  'spark.sql.sources.parallelPartitionDiscovery.parallelism': '64',
};

const READABLE: ReadonlySet<t.SqlType['kind']> = new Set([
  'BOOLEAN',
  'VARCHAR',
  'JSON',
  'BLOB',
  'DATE',
  'TIMESTAMP',
  'TIMESTAMPTZ',
]);

/** Nothing where the file has no values of the column. */
export function storedField(file: DataFile, column: t.Field): ReadField[] {
  const field = file.stored.get(foldCase(column.name));
  if (!field || field.type.kind === 'NULL') return [];
  const { name, type } = field;
  const refuse = (reason: string): never => {
    throw new CoppiceError('unsupported', `Spark cannot read the column "${name}" of "${file.path}": ${reason}`);
  };
  if (isRenamed(field, [...file.stored.values()])) refuse('its name differs only in case from that of another');
  const quoted = quoteSparkName(name);
  if (type.kind === `${column.type.kind}_NS` && t.isTimestamp(type))
    return [{ name, type: column.type, readAs: 'BIGINT', expression: fromNanoseconds(quoted, column.type) }];
  if (!isReadable(type)) refuse(`it is stored as ${type.name}`);
  if (t.isDatelike(type) && !isModern(file, field)) return [{ name, type, ...unshifted(quoted, type) }];
  // Spark would skip row groups by bounds that leave NaN out, but it cannot see through a call.
  return [
    { name, type, readAs: sparkType(type), expression: t.isFloating(type) ? `nanvl(${quoted}, ${quoted})` : quoted },
  ];
}

function isReadable(type: t.SqlType): boolean {
  if (type.kind === 'LIST') return isReadable(type.element);
  if (type.kind === 'MAP') return isReadable(type.key) && isReadable(type.value);
  if (type.kind === 'STRUCT')
    return type.fields.every((field) => isReadable(field.type) && !isRenamed(field, type.fields));
  return t.isNumeric(type) || READABLE.has(type.kind);
}

/** We call the second of `id` and `ID` `ID_1`. Spark would find no such column, and give NULLs. */
function isRenamed({ name }: t.Field, siblings: readonly t.Field[]): boolean {
  const [, stem] = /^(.*)_\d+$/s.exec(name) ?? [];
  return stem !== undefined && siblings.some((other) => other.name !== stem && foldCase(other.name) === foldCase(stem));
}

const FIRST_MODERN_DAY = BigInt(toDays({ year: 1900, month: 1, day: 2 }));
const LAST_MODERN_DAY = BigInt(toDays({ year: 10_000, month: 1, day: 1 }));

function isModern(file: DataFile, { name, type }: t.Field): boolean {
  const modern = withNull(between(FIRST_MODERN_DAY * ticksPerDay(type), LAST_MODERN_DAY * ticksPerDay(type)));
  return file.boxes([tableColumn(0, name, type, true)]).every((box) => covers(modern, at(box, 0)));
}

const NO_INFINITY = "raise_error('Spark has no infinite dates or timestamps, and a file holds one')";

/**
 * Spark shifts an early date or instant if the file says that it was written in the Julian calendar, and takes
 * `infinity` for a day like any other. It shifts no integer, and no timestamp without a zone.
 */
function unshifted(name: string, type: t.SqlType): Pick<ReadField, 'readAs' | 'expression'> {
  if (type.kind === 'DATE')
    return {
      readAs: 'INT',
      expression: `date_from_unix_date(if(${name} IN (2147483647, -2147483647), ${NO_INFINITY}, ${name}))`,
    };
  const isInfinite = `${name} NOT BETWEEN TIMESTAMP_NTZ '-290308-12-22' AND TIMESTAMP_NTZ '294247-01-10'`;
  const finite = `if(${isInfinite}, ${NO_INFINITY}, ${name})`;
  const seconds = `CAST(${finite} - TIMESTAMP_NTZ '1970-01-01' AS DECIMAL(19,6))`;
  const expression = t.isZoned(type) ? `timestamp_micros(CAST(${seconds} * 1000000 AS BIGINT))` : finite;
  return { readAs: 'TIMESTAMP_NTZ', expression };
}

/** DuckDB rounds halves away from zero. */
function fromNanoseconds(name: string, type: t.SqlType): string {
  const micros = `if(abs(${name}) = 9223372036854775807, ${NO_INFINITY}, ${name} DIV 1000 + ${name} % 1000 DIV 500)`;
  return t.isZoned(type)
    ? `timestamp_micros(${micros})`
    : `TIMESTAMP_NTZ '1970-01-01' + INTERVAL '0.000001' SECOND * ${micros}`;
}
