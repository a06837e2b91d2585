/** PostgreSQL's errors for a value that cannot be read or sent. */
import { ServerError, SqlState } from '../errors.js';

const MAX_QUOTED_LENGTH = 100;

function quoted(text: string): string {
  return `"${text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}...` : text}"`;
}

export function invalidText(typeName: string, text: string): ServerError {
  const message = `invalid input syntax for type ${typeName}: ${quoted(text)}`;
  return new ServerError(SqlState.invalidTextRepresentation, message);
}

export function invalidDatetime(typeName: string, text: string, hint?: string): ServerError {
  const message = `invalid input syntax for type ${typeName}: ${quoted(text)}`;
  return new ServerError(SqlState.invalidDatetimeFormat, message, { hint });
}

export function malformedArray(text: string): ServerError {
  return new ServerError(SqlState.invalidTextRepresentation, `malformed array literal: ${quoted(text)}`);
}

export function invalidBinary(cause: string): ServerError {
  return new ServerError(SqlState.invalidBinaryRepresentation, `incorrect binary data format: ${cause}`);
}

export function numberOutOfRange(typeName: string, text: string, hint?: string): ServerError {
  const message = `value ${quoted(text)} is out of range for type ${typeName}`;
  return new ServerError(SqlState.numericValueOutOfRange, message, { hint });
}

export function datetimeOutOfRange(text: string): ServerError {
  return new ServerError(SqlState.datetimeFieldOverflow, `date/time field value out of range: ${quoted(text)}`);
}

export function noBinaryForm(typeName: string, text: string, hint: string): ServerError {
  const message = `the binary form of type ${typeName} cannot hold ${quoted(text)}`;
  return new ServerError(SqlState.datetimeFieldOverflow, message, { hint });
}

export function severalDimensions(): ServerError {
  return new ServerError(SqlState.featureNotSupported, 'arrays of more than one dimension are not supported');
}
