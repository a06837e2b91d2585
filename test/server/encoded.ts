/** Runs a query in a session, and takes apart the messages that a client would get. */
import { expect } from 'vitest';
import type { Parameter } from '../../src/bind/literal.js';
import type { Session } from '../../src/node/index.js';
import type { CopyOutput, EncodedRows, Format } from '../../src/server/backend.js';
import { encodeResults, fieldsOf, type ResultShape, typeNamed } from '../../src/server/values/results.js';

export type Options = Partial<ResultShape> & { readonly params?: Parameter[] };

export function copyOutput(format: CopyOutput['format'], options: Partial<CopyOutput> = {}): CopyOutput {
  const defaults = format === 'csv' ? { delimiter: ',', null: '' } : { delimiter: '\t', null: '\\N' };
  return { kind: 'copy', format, header: false, quote: '"', escape: '"', forceQuote: [], ...defaults, ...options };
}

export async function encoded(session: Session, sql: string, { params, ...shape }: Options = {}) {
  const cursor = await session.cursor(sql, { params });
  const columns = cursor.columns.map(({ name, type }) => ({ name, type: typeNamed(type) }));
  const types = columns.map(({ type }) => type);
  const defaults = { types, fields: fieldsOf(columns), output: { kind: 'rows', formats: [] }, settings: {} } as const;
  const batches: EncodedRows[] = [];
  for await (const batch of encodeResults(cursor.batches, { ...defaults, ...shape })) batches.push(batch);
  return batches;
}

/** The body of each message, which must be of that type. */
export function bodiesOf(batches: readonly EncodedRows[], type: string): Buffer[] {
  const bytes = Buffer.concat(batches.map((batch) => batch.bytes));
  const bodies: Buffer[] = [];
  for (let start = 0; start < bytes.length; start += 1 + bytes.readInt32BE(start + 1)) {
    if (bytes[start] !== type.charCodeAt(0)) expect.fail(`The message at ${start} is not of type ${type}`);
    bodies.push(bytes.subarray(start + 5, start + 1 + bytes.readInt32BE(start + 1)));
  }
  return bodies;
}

/** The values of a DataRow, or of a row of binary COPY, and its length. */
export function tupleAt(bytes: Buffer, start = 0): { values: (Buffer | null)[]; end: number } {
  let end = start + 2;
  const values = Array.from({ length: bytes.readInt16BE(start) }, () => {
    const length = bytes.readInt32BE(end);
    end += 4 + Math.max(length, 0);
    return length < 0 ? null : bytes.subarray(end - length, end);
  });
  return { values, end };
}

/** Binary values are given in hex. */
export async function valuesOf(session: Session, sql: string, format: Format, options: Options = {}) {
  const batches = await encoded(session, sql, { ...options, output: { kind: 'rows', formats: [format] } });
  return bodiesOf(batches, 'D').map((body) =>
    tupleAt(body).values.map((value) => value?.toString(format === 'text' ? 'utf8' : 'hex') ?? null),
  );
}

export async function copied(session: Session, sql: string, output: CopyOutput, options: Options = {}) {
  return Buffer.concat(bodiesOf(await encoded(session, sql, { ...options, output }), 'd'));
}
