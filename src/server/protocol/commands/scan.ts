/** What takes a look at every token of a text. The text may be megabytes long, so other connections run meanwhile. */
import { errorAt } from '../../../common/errors.js';
import { Cursor } from '../../../syntax/cursor.js';
import type { LexerMode, Token } from '../../../syntax/lexer.js';
import { ServerError, SqlState } from '../../errors.js';
import type { Interrupts } from '../state/interrupts.js';
import { located, partOf, wholeText, type Excerpt } from './excerpt.js';
import { Skimmer } from './skimmer.js';

const TOKENS_BETWEEN_CHECKS = 2000;
const MAX_STATEMENTS = 100_000;
const MODE: LexerMode = {
  dialect: 'duckdb',
  backslashEscapes: false,
  doubleQuotedStrings: false,
  readVersionedComments: false,
  anySymbol: true,
};

export function cursorOn(sql: string): Cursor {
  return new Cursor(sql, MODE.dialect, MODE);
}

/** The first token that passes a test. A parenthesis has the depth of what is around it. */
async function findToken(
  sql: string,
  interrupts: Interrupts,
  test: (token: Token, depth: number) => boolean,
): Promise<Token | undefined> {
  const lexer = new Skimmer(sql, MODE);
  let token = lexer.tokenAt(0);
  for (let count = 1, depth = 0; token.kind !== 'end'; count++) {
    if (token.key === ')') depth--;
    if (test(token, depth)) return token;
    if (token.key === '(') depth++;
    if (count % TOKENS_BETWEEN_CHECKS === 0) await interrupts.check();
    token = lexer.tokenAt(token.end);
  }
  return undefined;
}

/** The statements that are not empty, each from its first token to its last. */
export async function splitStatements(text: string, interrupts: Interrupts): Promise<Excerpt[]> {
  const whole = wholeText(text);
  const spans: { start: number; end: number }[] = [];
  let current: { start: number; end: number } | undefined;
  const collect = ({ key, offset, end }: Token): boolean => {
    if (key === ';') current = undefined;
    else if (current) current.end = end;
    else {
      current = { start: offset, end };
      spans.push(current);
    }
    return spans.length > MAX_STATEMENTS;
  };
  try {
    if (await findToken(text, interrupts, collect))
      throw new ServerError(SqlState.programLimitExceeded, `a query is limited to ${MAX_STATEMENTS} statements`);
  } catch (error) {
    throw located(error, whole);
  }
  return spans.map(({ start, end }) => partOf(whole, start, end));
}

/** Passes the statement's first parentheses, at which the cursor stands, and gives what is between them. */
export async function parseParenthesized(
  p: Cursor,
  statement: Excerpt,
  interrupts: Interrupts,
  content: string,
): Promise<Excerpt> {
  const closing = await findToken(statement.sql, interrupts, ({ key }, depth) => key === ')' && depth === 0);
  if (closing === undefined) throw errorAt('syntax', 'This parenthesis is never closed', p.token);
  p.expect('(');
  if (p.is(')')) p.expected(content);
  const inner = partOf(statement, p.token.offset, closing.offset);
  p.moveTo(closing.end);
  return inner;
}

/** Splits at the commas that are outside parentheses. */
export async function splitList(sql: string, interrupts: Interrupts): Promise<string[]> {
  const items: string[] = [];
  let start = 0;
  await findToken(sql, interrupts, ({ key, offset, end }, depth) => {
    if (key !== ',' || depth > 0) return false;
    items.push(sql.slice(start, offset));
    start = end;
    return false;
  });
  return [...items, sql.slice(start)];
}
