/** Finds the calls of readers in a text by its tokens alone, so the text need not be one that Coppice can parse. */
import { CoppiceError } from '../../common/errors.js';
import type { Dialect } from '../../syntax/ast.js';
import { Cursor } from '../../syntax/cursor.js';
import { readerFormatOf } from './call.js';

export interface WrittenCall {
  readonly offset: number;
  readonly text: string;
  /** The strings in its first argument, which hint at where it reads. Only binding tells its paths. */
  readonly paths: readonly string[];
}

export function readerCallsIn(sql: string, dialect: Dialect = 'duckdb'): WrittenCall[] {
  const calls: WrittenCall[] = [];
  try {
    for (const p = new Cursor(sql, dialect); !p.atEnd();) {
      const name = p.advance();
      if (name.kind !== 'word' || !readerFormatOf(name.key) || !p.is('(')) continue;
      const paths = skipArguments(p);
      calls.push({ offset: name.offset, text: p.textFrom(name), paths });
    }
  } catch (error) {
    // Whoever parses the text reports what is no token.
    if (!(error instanceof CoppiceError)) throw error;
  }
  return calls;
}

/** Returns the strings in the first. */
function skipArguments(p: Cursor): string[] {
  const paths: string[] = [];
  let [depth, isInFirst] = [0, true];
  do {
    if (p.isAny('(', '[', '{')) depth++;
    else if (p.isAny(')', ']', '}')) depth--;
    else if (p.is(',') && depth === 1) isInFirst = false;
    else if (p.token.kind === 'string' && isInFirst) paths.push(p.token.text);
    p.advance();
  } while (depth > 0 && !p.atEnd());
  return paths;
}
