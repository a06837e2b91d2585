/** `10%`, `100 ROWS (reservoir, 7)` or `bernoulli(10 PERCENT) REPEATABLE (7)`, after TABLESAMPLE or USING SAMPLE. */
import { errorAt } from '../common/errors.js';
import type * as ast from './ast.js';
import type { Cursor } from './cursor.js';

const METHODS = ['reservoir', 'bernoulli', 'system'] as const;

export function withTableSample(p: Cursor, input: ast.TableRef): ast.TableRef {
  const at = p.token;
  return p.accept('TABLESAMPLE') ? { kind: 'sampled', at, input, sampling: parseSampling(p) } : input;
}

export function parseSampling(p: Cursor): ast.Sampling {
  const at = p.token;
  const isEnclosed = at.kind !== 'number';
  let method = at.kind === 'word' ? parseMethod(p) : undefined;
  let seed: bigint | undefined;
  const { size, isPercent } = isEnclosed ? p.inParentheses(() => parseSize(p)) : parseSize(p);
  if (isEnclosed && p.accept('REPEATABLE')) seed = p.inParentheses(() => parseSeed(p));
  if (!isEnclosed && p.accept('(')) {
    method = parseMethod(p);
    if (p.accept(',')) seed = parseSeed(p);
    p.expect(')');
  }
  if (isPercent && size > 100) throw errorAt('bind', 'A sample takes at most 100%', at);
  if (!isPercent && method === 'bernoulli') throw errorAt('bind', 'A bernoulli sample takes a percentage', at);
  // Other systems draw a percentage row by row.
  const forPercent = p.dialect === 'duckdb' ? 'system' : 'bernoulli';
  return { method: method ?? (isPercent ? forPercent : 'reservoir'), size, isPercent, seed };
}

function parseMethod(p: Cursor): ast.Sampling['method'] {
  return METHODS.find((method) => p.accept(method.toUpperCase())) ?? p.expected('reservoir, bernoulli or system');
}

function parseSize(p: Cursor): Pick<ast.Sampling, 'size' | 'isPercent'> {
  const size = parseNumber(p);
  if (p.acceptAny('%', 'PERCENT')) return { size, isPercent: true };
  p.accept('ROWS');
  return { size: Math.round(size), isPercent: false };
}

function parseSeed(p: Cursor): bigint {
  return BigInt(Math.round(parseNumber(p)));
}

function parseNumber(p: Cursor): number {
  const value = p.token.kind === 'number' ? Number(p.token.text.replaceAll('_', '')) : NaN;
  if (!(value <= Number.MAX_SAFE_INTEGER)) p.expected('a number below 2^53');
  p.advance();
  return value;
}
