/** The binary form of each type of result. */
import type { RowValue } from '../../types/row.js';
import type { SqlType } from '../../types/type.js';
import { bytesOfBlob } from './bytea.js';
import { writeDate, writeTime, writeTimestamp, writeTimeWithZone } from './datetime-output.js';
import { writeInterval } from './interval-output.js';
import { writeNumeric } from './numeric.js';
import { asList, asNumber, asText } from './row-values.js';
import { printerOf, type Settings } from './text-output.js';
import { elementOf, type PostgresType, SCALARS } from './types.js';
import type { Writer } from './writer.js';

/** Writes a value that is not NULL, without its length. */
export type Encoder = (out: Writer, value: RowValue) => void;

export const NULL_LENGTH = -1;

/** Writes a value after its length, as rows and arrays have it. */
export function writeValue(out: Writer, value: RowValue, encode: Encoder): void {
  if (value === null) {
    out.int32(NULL_LENGTH);
    return;
  }
  const start = out.beginLength();
  encode(out, value);
  out.endValue(start);
}

/** Writes values of DuckDB's `type` as PostgreSQL's `target`. */
export function binaryEncoderOf(type: SqlType, target: PostgresType, settings: Settings): Encoder {
  if (target.element) return arrayEncoder(target.element, binaryEncoderOf(elementOf(type), target.element, settings));
  switch (target) {
    case SCALARS.bool:
      return (out, value) => out.byte(value ? 1 : 0);
    case SCALARS.int2:
      return (out, value) => out.int16(Number(asNumber(value)));
    case SCALARS.int4:
      return (out, value) => out.int32(Number(asNumber(value)));
    case SCALARS.int8:
      return (out, value) => out.int64(asNumber(value));
    case SCALARS.float4:
      return (out, value) => out.float32(Number(asNumber(value)));
    case SCALARS.float8:
      return (out, value) => out.float64(Number(asNumber(value)));
    case SCALARS.numeric:
      return writeNumeric;
    case SCALARS.bytea:
      return (out, value) => out.bytes(bytesOfBlob(asText(value)));
    case SCALARS.uuid:
      return (out, value) => out.bytes(Buffer.from(asText(value).replaceAll('-', ''), 'hex'));
    case SCALARS.varbit:
      return (out, value) => writeBits(out, asText(value));
    case SCALARS.date:
      return (out, value) => writeDate(out, asText(value));
    case SCALARS.time:
      return (out, value) => writeTime(out, asText(value));
    case SCALARS.timetz:
      return (out, value) => writeTimeWithZone(out, asText(value));
    case SCALARS.timestamp:
    case SCALARS.timestamptz:
      return (out, value) => writeTimestamp(out, asText(value));
    case SCALARS.interval:
      return (out, value) => writeInterval(out, asText(value));
    default: {
      const print = printerOf(type, target, settings);
      return (out, value) => out.text(print(value));
    }
  }
}

function arrayEncoder(element: PostgresType, encode: Encoder): Encoder {
  return (out, value) => {
    const elements = asList(value);
    const dimensions = elements.length === 0 ? 0 : 1;
    out.int32(dimensions);
    out.int32(elements.includes(null) ? 1 : 0);
    out.int32(element.oid);
    if (dimensions === 0) return;
    const lowerBound = 1;
    out.int32(elements.length);
    out.int32(lowerBound);
    for (const item of elements) writeValue(out, item, encode);
  };
}

function writeBits(out: Writer, bits: string): void {
  out.int32(bits.length);
  for (let start = 0; start < bits.length; start += 8)
    out.byte(parseInt(bits.slice(start, start + 8).padEnd(8, '0'), 2));
}
