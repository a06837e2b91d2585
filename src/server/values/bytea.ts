/** The text forms of `bytea`. */
import { invalidText } from './errors.js';

/** The bytes of a blob as DuckDB prints it. */
export function bytesOfBlob(printed: string): Buffer {
  const bytes = Buffer.allocUnsafe(printed.length);
  let length = 0;
  for (let index = 0; index < printed.length; length++) {
    const isEscape = printed[index] === '\\';
    bytes[length] = isEscape ? hexAt(printed, index + 2) * 16 + hexAt(printed, index + 3) : printed.charCodeAt(index);
    index += isEscape ? '\\x00'.length : 1;
  }
  return bytes.subarray(0, length);
}

function hexAt(text: string, index: number): number {
  return '0123456789ABCDEF'.indexOf(text.charAt(index));
}

export function hexText(bytes: Buffer): string {
  return `\\x${bytes.toString('hex')}`;
}

export function parseBytea(text: string): Uint8Array {
  if (text.startsWith('\\x')) {
    const runs = text.slice(2).split(/[ \t\n\r]+/);
    if (runs.some((run) => run.length % 2 !== 0 || /[^\da-f]/i.test(run))) throw invalidText('bytea', text);
    return Buffer.from(runs.join(''), 'hex');
  }
  const unescape = (_: string, escaped: string | undefined): string => {
    if (escaped === undefined) throw invalidText('bytea', text);
    return escaped === '\\' ? escaped : String.fromCharCode(parseInt(escaped, 8));
  };
  const bytes = Buffer.from(text).toString('latin1');
  return Buffer.from(bytes.replace(/\\(\\|[0-3][0-7]{2})?/g, unescape), 'latin1');
}
