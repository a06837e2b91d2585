/** How to spell text in the name of a `key=value` folder, so that a reader who guesses the key's type finds it unchanged. */
import { hiveValue } from '../catalog/hive.js';
import { formatValue, hexOf } from '../types/format.js';
import { parseValue } from '../types/parse.js';
import { isZoned, VARCHAR } from '../types/type.js';
import { isScalar } from '../types/value.js';
import { hiveFolders } from './parquet/folder-keys.js';
import { keyFieldsOf } from './parquet/key-types.js';

/** It takes percent-encoded text. An escape at the start makes any value text: `%4EULL` is not NULL, nor `%30x10` 16. */
export function unambiguousKeyText(text: string): string {
  return readsBack(text) ? text : `%${hexOf(text.charCodeAt(0))}${text.slice(1)}`;
}

/** `2023` may well become a number, as that prints as `2023` again. */
function readsBack(text: string): boolean {
  const type = keyFieldsOf([hiveFolders(`key=${text}/`)]).get('key')?.type ?? VARCHAR;
  if (type.kind === 'VARCHAR') return true;
  const value = hiveValue(text, type);
  // How an instant prints depends on the reader's time zone.
  if (value === null || isZoned(type)) return false;
  const parsed = parseValue(value, type, 'UTC');
  return isScalar(parsed) && formatValue(parsed, type) === value;
}
