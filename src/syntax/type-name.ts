import { canonicalUnit, UNIT_LENGTHS } from '../types/time-units.js';
import type { RecordTypeName, TypeName } from './ast.js';
import type { Cursor } from './cursor.js';

export function parseTypeName(p: Cursor): TypeName {
  const depth = p.descend();
  let type = parseBaseType(p);
  for (; p.isAny('ARRAY', '['); p.descend()) {
    p.accept('ARRAY');
    type = { kind: 'list', at: type.at, element: type, size: p.is('[') ? parseListSize(p) : undefined };
  }
  p.depth = depth;
  return type;
}

function parseListSize(p: Cursor): number | undefined {
  p.expect('[');
  if (p.token.kind === 'number' && !/^[1-9]\d{0,8}$/.test(p.token.text)) p.expected('the size of an array');
  const size = p.token.kind === 'number' ? Number(p.advance().text) : undefined;
  p.expect(']');
  return size;
}

function parseBaseType(p: Cursor): TypeName {
  const at = p.token;
  if (p.isAny('ARRAY', 'MAP', 'STRUCT', 'ROW', 'TUPLE', 'UNION') && ['(', '<'].includes(p.peek().key)) {
    const { key } = p.advance();
    const close = p.advance().key === '(' ? ')' : '>';
    const type = parseMembers(p, key, at);
    if (close === '>' && p.token.key.startsWith('>')) p.advanceOneCharacter();
    else p.expect(close);
    return type;
  }
  if (at.kind !== 'word' && at.kind !== 'quoted') p.expected('a type');
  let name = p.label();
  while (p.accept('.')) name = p.label();
  if (p.isAny('PRECISION', 'VARYING')) name += ` ${p.label()}`;
  const args = p.is('(') ? p.parenthesizedList(() => p.text()) : [];
  if (p.accept('WITH', 'TIME', 'ZONE')) name += ' with time zone';
  else if (p.accept('WITHOUT', 'TIME', 'ZONE')) name += ' without time zone';
  else if (/int(eger)?$/i.test(name) && p.accept('UNSIGNED')) name += ' unsigned';
  else if (at.key === 'INTERVAL' && isIntervalUnit(p)) p.unsupported('An interval type with a unit');
  return { kind: 'named', at, name: name.toLowerCase(), args };
}

function parseMembers(p: Cursor, container: string, at: TypeName['at']): TypeName {
  if (container === 'ARRAY') return { kind: 'list', at, element: parseTypeName(p) };
  if (container === 'MAP') {
    const key = parseTypeName(p);
    p.expect(',');
    return { kind: 'map', at, key, value: parseTypeName(p) };
  }
  const variety = container === 'TUPLE' || container === 'UNION' ? container : 'STRUCT';
  const fields = p.list((): RecordTypeName['fields'][number] => {
    const name = variety === 'TUPLE' ? '' : p.label();
    p.accept(':');
    const type = parseTypeName(p);
    if (p.accept('COMMENT')) p.advance();
    return { name, type };
  });
  return { kind: 'record', at, variety, fields };
}

/** Whether a unit such as DAY or HOURS comes next. Abbreviations count only inside a string. */
export function isIntervalUnit({ token }: Cursor): boolean {
  const unit = canonicalUnit(token.key);
  return UNIT_LENGTHS.has(unit) && token.key.length >= unit.length - 1 && token.key.length > 2;
}
