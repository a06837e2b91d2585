/** The columns, keys and options of CREATE TABLE. Clauses that do not bear on planning are passed over. */
import type { Expr } from '../ast.js';
import type { Cursor } from '../cursor.js';
import { parseExpr, Precedence } from '../expression.js';
import { parseTypeName } from '../type-name.js';
import type { ColumnDefinition, CreateTable, KeyDefinition, PartitionClause } from './ast.js';
import { parsePartitionClause } from './partitions.js';
import { atItemEnd, atStatementEnd, skipItem, skipToken } from './skip.js';

export function parseTableBody(p: Cursor): Pick<CreateTable, 'columns' | 'keys' | 'collation' | 'partitionBy'> {
  const columns: ColumnDefinition[] = [];
  const keys: KeyDefinition[] = [];
  p.parenthesizedList(() => {
    if (startsConstraint(p)) {
      const key = parseTableKey(p);
      if (key) keys.push(key);
    } else {
      columns.push(parseColumn(p, keys));
    }
  });

  let collation: string | undefined;
  let partitionBy: PartitionClause | undefined;
  while (!atStatementEnd(p)) {
    if (p.is('PARTITION', 'BY')) partitionBy = parsePartitionClause(p);
    else if (p.accept('PARTITIONED', 'BY')) columns.push(...p.parenthesizedList(() => parseHiveKey(p)).flat());
    else if (startsCollation(p)) collation = parseCollation(p);
    else skipToken(p);
  }
  return { columns, keys, collation, partitionBy };
}

/** Hive declares a partition key as a further column. Spark names one of the table's own. */
function parseHiveKey(p: Cursor): ColumnDefinition[] {
  if (![',', ')', '('].includes(p.peek().key)) return [parseColumn(p, [])];
  skipItem(p);
  return [];
}

function startsConstraint(p: Cursor): boolean {
  if (p.isAny('CONSTRAINT', 'PRIMARY', 'UNIQUE', 'FOREIGN', 'CHECK')) return true;
  if (p.isAny('FULLTEXT', 'SPATIAL')) return ['KEY', 'INDEX'].includes(p.peek().key);
  // `KEY by_day (day)` is an index, and `key VARCHAR(10)` is a column.
  if (!p.isAny('KEY', 'INDEX')) return false;
  const isColumnType = ['STRUCT', 'MAP', 'ENUM', 'UNION'].includes(p.peek().key) || p.peek(3).kind === 'number';
  return p.peek().key === '(' || (p.peek(2).key === '(' && !isColumnType);
}

/** Parses any table constraint, and returns it if it is an enforced unique key on plain columns. */
export function parseTableKey(p: Cursor): KeyDefinition | undefined {
  const at = p.token;
  if (p.accept('CONSTRAINT') && p.isName()) p.name();
  const kind = p.acceptAny('PRIMARY', 'UNIQUE');
  while (kind && !p.is('(')) skipToken(p);
  const keyPart = (): string | undefined => {
    const name = p.is('(') ? undefined : p.label();
    skipItem(p);
    return name;
  };
  const parts = kind ? p.parenthesizedList(keyPart) : [];
  let enforced = kind !== undefined;
  while (!atItemEnd(p)) {
    if (isUnenforced(p)) enforced = false;
    skipToken(p);
  }
  const columns = parts.filter((part) => part !== undefined);
  return enforced && columns.length === parts.length ? { at, primary: kind === 'PRIMARY', columns } : undefined;
}

function isUnenforced(p: Cursor): boolean {
  return p.isAny('DISABLE', 'NOVALIDATE') || p.is('NOT', 'ENFORCED');
}

function parseColumn(p: Cursor, keys: KeyDefinition[]): ColumnDefinition {
  const at = p.token;
  const name = p.label();
  const type = p.isAny('AS', 'GENERATED') ? undefined : parseTypeName(p);
  let notNull = false;
  let generated: Expr | undefined;
  let collation: string | undefined;
  let key: KeyDefinition | undefined;
  while (!atItemEnd(p)) {
    if (p.accept('NOT', 'NULL')) notNull = true;
    else if (p.isAny('PRIMARY', 'UNIQUE'))
      key = { at, primary: p.advance().key === 'PRIMARY' || key?.primary === true, columns: [name] };
    else if (startsCollation(p)) collation = parseCollation(p);
    else if (p.is('AS', '(') && p.accept('AS')) generated = parseExpr(p, Precedence.Zone);
    else {
      if (isUnenforced(p)) [key, notNull] = [undefined, false];
      skipToken(p);
    }
  }
  if (key) keys.push(key);
  return { at, name, type, generated, notNull, collation };
}

function startsCollation(p: Cursor): boolean {
  return p.isAny('COLLATE', 'CHARSET') || p.is('CHARACTER', 'SET');
}

export function parseCollation(p: Cursor): string {
  if (p.advance().key === 'CHARACTER') p.advance();
  p.accept('=');
  const parts = [p.label()];
  while (p.accept('.')) parts.push(p.label());
  return parts.join('.').toLowerCase().replace('pg_catalog.', '');
}
