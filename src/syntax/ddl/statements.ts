import type { Dialect } from '../ast.js';
import { checkText } from '../../common/limits.js';
import { Cursor } from '../cursor.js';
import { parseExpr } from '../expression.js';
import type { Token } from '../lexer.js';
import { parseQuery } from '../query.js';
import { parseTypeName } from '../type-name.js';
import type { CreateTable, MacroOverload, Statement } from './ast.js';
import { parsePostgresBounds } from './partitions.js';
import { atStatementEnd, skipStatement } from './skip.js';
import { parseTableBody, parseTableKey } from './table.js';

/** Statements in schema dumps that define nothing for a planner. */
const IGNORED = ['SET', 'COMMENT', 'GRANT', 'REVOKE', 'USE', 'BEGIN', 'COMMIT'];

export function parseDdl(ddl: string, dialect: Dialect): { statements: Statement[]; tableNames: Cursor['tableNames'] } {
  checkText(ddl, 'ddlLength');
  const p = new Cursor(ddl, dialect, true);
  const statements: Statement[] = [];
  while (!p.atEnd()) {
    if (p.accept(';')) continue;
    const statement = parseStatement(p);
    if (statement) statements.push(statement);
    if (!atStatementEnd(p)) p.expected('";"');
    p.lexer.mode.backslashEscapes = dialect !== 'duckdb';
    p.depth = 0;
  }
  return { statements, tableNames: p.tableNames };
}

function parseStatement(p: Cursor): Statement | undefined {
  const at = p.token;
  if (p.accept('CREATE')) return parseCreate(p, at);
  if (p.accept('ALTER', 'TABLE')) return parseAlterTable(p, at);
  if (!p.isAny(...IGNORED)) p.expected('a CREATE statement');
  skipStatement(p);
  return undefined;
}

function parseCreate(p: Cursor, at: Token): Statement | undefined {
  const replace = p.accept('OR', 'REPLACE');
  while (p.acceptAny('TEMP', 'TEMPORARY', 'EXTERNAL', 'UNLOGGED', 'UNIQUE'));
  const object = p.acceptAny('TABLE', 'VIEW', 'MACRO', 'FUNCTION', 'TYPE');
  if (!object) {
    if (!p.isAny('SCHEMA', 'DATABASE', 'INDEX', 'SEQUENCE', 'EXTENSION'))
      p.unsupported(`CREATE ${p.token.text.toUpperCase()}`);
    skipStatement(p);
    return undefined;
  }
  const onConflict: CreateTable['onConflict'] = p.accept('IF', 'NOT', 'EXISTS')
    ? 'ignore'
    : replace
      ? 'replace'
      : 'fail';
  // Only systems with backslash escapes print a name in backticks, so pasted DDL needs no dialect.
  if (p.token.source[p.token.offset] === '`') p.lexer.mode.backslashEscapes = true;
  const head = { at, name: p.qualifiedName(), onConflict };
  if (object === 'MACRO' || object === 'FUNCTION')
    return { kind: 'macro', ...head, overloads: p.list(() => parseMacroOverload(p)), text: p.textFrom(at) };
  if (object === 'TYPE') {
    p.expect('AS');
    return { kind: 'type', ...head, type: parseTypeName(p) };
  }
  if (p.accept('PARTITION', 'OF')) return parseAttachment(p, at, p.qualifiedName(), head.name);
  const namesOnly = p.is('(') && [',', ')'].includes(p.peek(2).key);
  if (object === 'TABLE' && !namesOnly && !p.is('AS')) return { kind: 'table', ...head, ...parseTableBody(p) };
  const columns = p.is('(') ? p.parenthesizedList(() => p.label()) : [];
  p.expect('AS');
  const query = parseQuery(p);
  if (!p.accept('WITH', 'DATA')) p.accept('WITH', 'NO', 'DATA');
  return { kind: object === 'VIEW' ? 'view' : 'tableAs', ...head, columns, query, text: p.textFrom(at) };
}

function parseAttachment(p: Cursor, at: Token, parent: string[], child: readonly string[]): Statement {
  const partition = parsePostgresBounds(p, child.at(-1) ?? '');
  skipStatement(p);
  return { kind: 'attachPartition', at, parent, partition };
}

/** The forms that pg_dump writes. */
function parseAlterTable(p: Cursor, at: Token): Statement | undefined {
  p.accept('ONLY');
  const table = p.qualifiedName();
  if (p.accept('ATTACH', 'PARTITION')) return parseAttachment(p, at, table, p.qualifiedName());
  if (p.is('ADD', 'CONSTRAINT') || p.is('ADD', 'PRIMARY')) {
    p.advance();
    const key = parseTableKey(p);
    return key && { kind: 'addKey', at, table, key };
  }
  if (!p.is('OWNER')) p.unsupported(`ALTER TABLE ${p.token.text.toUpperCase()}`);
  skipStatement(p);
  return undefined;
}

function parseMacroOverload(p: Cursor): MacroOverload {
  const parameter = (): MacroOverload['parameters'][number] => ({
    name: p.label(),
    type: p.isAny(',', ')', ':=', '=>') ? undefined : parseTypeName(p),
    fallback: p.acceptAny(':=', '=>') && parseExpr(p),
  });
  const parameters = p.accept('(', ')') ? [] : p.parenthesizedList(parameter);
  p.expect('AS');
  return { parameters, body: p.accept('TABLE') ? parseQuery(p) : parseExpr(p) };
}
