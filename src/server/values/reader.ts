/** Reads the binary form of a parameter. A value that ends too soon is the client's error. */
import { isUtf8 } from 'node:buffer';
import { ServerError, SqlState } from '../errors.js';
import { invalidBinary } from './errors.js';

export class Reader {
  private rest: Buffer;

  constructor(bytes: Uint8Array) {
    this.rest = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  get remaining(): number {
    return this.rest.length;
  }

  bytes(count = this.remaining): Buffer {
    if (count < 0 || count > this.remaining) throw invalidBinary('the value ends too soon');
    const bytes = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return bytes;
  }

  byte(): number {
    return this.bytes(1).readUint8();
  }

  int16(): number {
    return this.bytes(2).readInt16BE();
  }

  uint16(): number {
    return this.bytes(2).readUint16BE();
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  int64(): bigint {
    return this.bytes(8).readBigInt64BE();
  }

  /** All that is left, as UTF-8. */
  text(): string {
    const bytes = this.bytes();
    if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
    const message = `invalid byte sequence for encoding "UTF8"${bytes.includes(0) ? ': 0x00' : ''}`;
    throw new ServerError(SqlState.characterNotInRepertoire, message);
  }
}
