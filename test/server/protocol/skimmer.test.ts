import { expect, test } from 'vitest';
import { Skimmer } from '../../../src/server/protocol/commands/skimmer.js';
import { Cursor } from '../../../src/syntax/cursor.js';
import { Lexer } from '../../../src/syntax/lexer.js';

const PIECES = ["'", '"', '`', '\\', 'E', ' ', ';', '--'];

function boundsOf(lexer) {
  const bounds = [];
  try {
    for (let token = lexer.tokenAt(0); token.kind !== 'end'; token = lexer.tokenAt(token.end))
      bounds.push([token.kind, token.key, token.offset, token.end]);
  } catch ({ message }) {
    bounds.push(message);
  }
  return bounds.join();
}

test.each(['duckdb', 'spark'] as const)(
  'finds the tokens and errors of the lexer of %s, in every short text',
  (dialect) => {
    let texts = [''];
    for (let length = 0; length < 5; length++) texts = texts.flatMap((text) => PIECES.map((piece) => text + piece));
    const { mode } = new Cursor('', dialect, { anySymbol: true }).lexer;
    const differs = (text) => boundsOf(new Skimmer(text, dialect)) !== boundsOf(new Lexer(text, mode));
    expect(texts.filter(differs)).toEqual([]);
  },
);
