import { expect, test } from 'vitest';
import { Skimmer } from '../../../src/server/protocol/commands/skimmer.js';
import { Lexer } from '../../../src/syntax/lexer.js';

const MODE = {
  dialect: 'duckdb',
  backslashEscapes: false,
  doubleQuotedStrings: false,
  readVersionedComments: false,
  anySymbol: true,
} as const;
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

test('finds the tokens and errors of the lexer, in every short text', () => {
  let texts = [''];
  for (let length = 0; length < 5; length++) texts = texts.flatMap((text) => PIECES.map((piece) => text + piece));
  const differs = (text) => boundsOf(new Skimmer(text, MODE)) !== boundsOf(new Lexer(text, MODE));
  expect(texts.filter(differs)).toEqual([]);
});
