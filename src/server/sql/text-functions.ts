/** PostgreSQL's functions that quote and format. */
import { type Context, fail, unsupported } from '../../bind/context.js';
import { quoteText } from '../../common/names.js';
import type { Expr } from '../../expr/expr.js';
import type * as ast from '../../syntax/ast.js';
import { PLAIN_IDENTIFIER, QUOTED_KEYWORDS } from './keywords.js';
import { constantText, expand, placeholdersOf } from './template.js';

export function quotedIdentifier(value: string): string {
  const name = `${value}::VARCHAR`;
  const isPlain = `regexp_matches(${name}, '${PLAIN_IDENTIFIER.source}')`;
  const isKeyword = `contains(' ${[...QUOTED_KEYWORDS].join(' ')} ', ' ' || ${name} || ' ')`;
  return `CASE WHEN ${isPlain} AND NOT ${isKeyword} THEN ${name} ELSE '"' || replace(${name}, '"', '""') || '"' END`;
}

export function quotedLiteral(value: string): string {
  const text = `${value}::VARCHAR`;
  return `if(contains(${text}, '\\'), 'E''', '''') || replace(replace(${text}, '\\', '\\\\'), '''', '''''') || ''''`;
}

const CONVERSIONS: Readonly<Record<string, (value: string) => string>> = {
  s: (value) => `${value}::VARCHAR`,
  I: (value) => `coalesce(${quotedIdentifier(value)}, error('NULL cannot be formatted as an identifier'))`,
  L: (value) => `coalesce(${quotedLiteral(value)}, 'NULL')`,
};

export function bindFormat(call: ast.Call, context: Context): Expr {
  const values = placeholdersOf(call);
  const parts = ["''"];
  let last = 0;
  for (const [piece, position, letter] of constantText(call, 0, context).matchAll(/[^%]+|%(?:([1-9]\d*)\$)?(.?)/gs)) {
    if (letter === undefined || piece === '%%') {
      parts.push(quoteText(piece === '%%' ? '%' : piece));
      continue;
    }
    const convert = CONVERSIONS[letter] ?? unsupported(call.at, `${piece} in format, which takes %s, %I and %L,`);
    last = position ? Number(position) : last + 1;
    parts.push(convert(values[last] ?? fail(call.at, 'format needs more arguments')));
  }
  return expand(`concat(${parts.join(', ')})`, call, context);
}
