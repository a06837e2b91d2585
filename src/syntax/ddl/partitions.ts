/** PARTITION BY as Doris, StarRocks, MySQL and PostgreSQL write it. */
import type { Cursor } from '../cursor.js';
import { parseExpr } from '../expression.js';
import { parsePrimary } from '../primary.js';
import {
  type BoundTuple,
  type BoundValue,
  MAXVALUE,
  MINVALUE,
  type PartitionClause,
  type PartitionDefinition,
  type PartitionSeries,
} from './ast.js';
import { atStatementEnd, skipItem, skipToken } from './skip.js';
import { parseCollation } from './table.js';

/** Returns nothing for a scheme that lists no partitions, such as MySQL's KEY or StarRocks's automatic one. */
export function parsePartitionClause(p: Cursor): PartitionClause | undefined {
  const at = p.token;
  p.expect('PARTITION', 'BY');
  const keyword = p.acceptAny('RANGE', 'LIST', 'HASH');
  if (!keyword) return undefined;
  const method = ({ RANGE: 'range', LIST: 'list', HASH: 'hash' } as const)[keyword];
  const byColumns = p.accept('COLUMNS');
  const keys = p.parenthesizedList(() => parseKey(p));
  if (p.isAny('SUBPARTITION', 'PARTITIONS')) while (!p.is('(', 'PARTITION') && !atStatementEnd(p)) skipToken(p);
  if (!p.is('(')) return { at, system: 'postgres', method, keys, partitions: [] };

  const partitions: (PartitionDefinition | PartitionSeries)[] = [];
  // An ordinary list would end at a comma before FROM, which here starts a series.
  p.expect('(');
  do {
    if (!p.is(')')) partitions.push(parsePartition(p, method, keys.length));
  } while (p.accept(','));
  p.expect(')');
  return { at, system: byColumns ? 'mysql' : 'doris', method, keys, partitions };
}

function parseKey(p: Cursor): PartitionClause['keys'][number] {
  if (p.peek().key === 'COLLATE') return { expr: parsePrimary(p), collation: parseCollation(p) };
  const expr = parseExpr(p);
  if (p.accept('DIV')) return { expr: { kind: 'call', at: expr.at, name: '//', args: [expr, parsePrimary(p)] } };
  // A PostgreSQL operator class, such as text_pattern_ops, brings an order of its own.
  return { expr, collation: p.isName() ? p.qualifiedName().join('.') : undefined };
}

function parsePartition(
  p: Cursor,
  method: PartitionClause['method'],
  width: number,
): PartitionDefinition | PartitionSeries {
  if (p.isAny('FROM', 'START')) return parseSeries(p);
  p.expect('PARTITION');
  p.accept('IF', 'NOT', 'EXISTS');
  const name = p.label();
  const partition: PartitionDefinition = p.accept('VALUES')
    ? parseValues(p, name, width)
    : { kind: method === 'hash' ? 'hash' : 'default', name };
  skipItem(p);
  return partition;
}

function parseValues(p: Cursor, name: string, width: number): PartitionDefinition {
  if (p.accept('LESS', 'THAN')) return { kind: 'range', name, high: p.is('(') ? parseTuple(p) : [parseBoundValue(p)] };
  if (p.accept('IN', '(', 'DEFAULT', ')')) return { kind: 'default', name };
  if (p.accept('IN')) {
    const tuples = p.parenthesizedList((): BoundTuple => (p.is('(') ? parseTuple(p) : [parseBoundValue(p)]));
    const isOneBareTuple = width > 1 && tuples.length === width && tuples.every((tuple) => tuple.length === 1);
    return { kind: 'list', name, tuples: isOneBareTuple ? [tuples.flat()] : tuples };
  }
  if (!p.accept('[')) p.expected('LESS THAN, IN or a range such as [("1"), ("5"))');
  const low = parseTuple(p);
  p.expect(',');
  const high = parseTuple(p);
  p.expect(')');
  return { kind: 'range', name, low, high };
}

function parseSeries(p: Cursor): PartitionSeries {
  const at = p.advance();
  const from = parseTuple(p);
  p.expect(at.key === 'FROM' ? 'TO' : 'END');
  const to = parseTuple(p);
  const parenthesized = p.accept('EVERY', '(');
  p.accept('INTERVAL');
  const step = p.advance().text;
  const unit = p.token.kind === 'word' ? p.label() : undefined;
  if (parenthesized) p.expect(')');
  return { kind: 'series', at, system: at.key === 'FROM' ? 'doris' : 'starrocks', from, to, step, unit };
}

export function parsePostgresBounds(p: Cursor, name: string): PartitionDefinition {
  if (p.is('(')) skipToken(p);
  if (p.accept('DEFAULT')) return { kind: 'default', name };
  p.expect('FOR', 'VALUES');
  if (p.accept('IN')) return { kind: 'list', name, tuples: parseTuple(p).map((value) => [value]) };
  if (p.is('WITH')) return { kind: 'hash', name };
  p.expect('FROM');
  const low = parseTuple(p);
  p.expect('TO');
  return { kind: 'range', name, low, high: parseTuple(p) };
}

function parseTuple(p: Cursor): BoundTuple {
  return p.parenthesizedList(() => parseBoundValue(p));
}

function parseBoundValue(p: Cursor): BoundValue {
  if (p.acceptAny('MINVALUE', 'MIN_VALUE')) return MINVALUE;
  if (p.acceptAny('MAXVALUE', 'MAX_VALUE')) return MAXVALUE;
  if (p.accept('NULL')) return null;
  // MySQL may print a character set before a string: _utf8mb4'a'.
  if (p.token.key.startsWith('_')) p.advance();
  if (p.is('-') && p.peek().kind === 'number' && [',', ')'].includes(p.peek(2).key))
    return p.advance().text + p.advance().text;
  const { kind } = p.token;
  if (kind === 'quoted' || ((kind === 'string' || kind === 'number') && [',', ')'].includes(p.peek().key)))
    return p.advance().text;
  return parseExpr(p);
}
