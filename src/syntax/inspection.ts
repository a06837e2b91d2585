/** DESCRIBE, SHOW, SUMMARIZE and EXPLAIN. */
import { quoteText } from '../common/names.js';
import type * as ast from './ast.js';
import { Cursor } from './cursor.js';
import { parseTableName } from './from.js';
import { queryOf, selectAllFrom } from './nodes.js';
import { parseQuery, startsQuery } from './query.js';

export const INSPECTING_WORDS = ['DESCRIBE', 'SHOW', 'SUMMARIZE'];

export function parseInspection(p: Cursor): ast.Query {
  const at = p.advance();
  if (at.key === 'EXPLAIN') {
    const kind = p.acceptAny('ANALYZE', 'ANALYSE') ? 'explainAnalyze' : 'explain';
    if (p.is('(', 'FORMAT') || p.is('(', 'ANALYZE')) p.unsupported('EXPLAIN with options');
    return queryOf({ kind, at, query: parseQuery(p) });
  }
  const listing = at.key === 'SUMMARIZE' ? undefined : parseListing(p);
  if (listing !== undefined) {
    const own = new Cursor(listing, 'duckdb');
    const query = parseQuery(own);
    p.tableNames.push(...own.tableNames);
    return query;
  }
  // Even a column that is named may have another type in a file that is not indexed yet.
  p.wildcards++;
  const query = startsQuery(p) || p.is('(') ? parseQuery(p) : selectAllFrom(parseTableName(p));
  return queryOf({ kind: at.key === 'SUMMARIZE' ? 'summarize' : 'describe', at, query });
}

/** The query on `information_schema` that a form of SHOW is short for. */
function parseListing(p: Cursor): string | undefined {
  if (p.accept('ALL', 'TABLES') || p.atEnd() || p.isAny(';', ')'))
    return 'FROM information_schema.all_tables ORDER BY ALL';
  if (p.peek().key === '.') return undefined;
  if (p.accept('DATABASES')) return 'SELECT DISTINCT catalog_name AS database_name FROM information_schema.schemata';
  if (p.accept('SCHEMAS'))
    return `SELECT catalog_name AS database_name, schema_name, schema_name = 'main' AS current
      FROM information_schema.schemata ORDER BY ALL`;
  if (!p.accept('TABLES')) return undefined;
  const schema = p.acceptAny('FROM', 'IN') ? p.qualifiedName().at(-1) : undefined;
  return `SELECT table_name AS name FROM information_schema.tables
    WHERE lower(table_schema) = lower(${quoteText(schema ?? 'main')}) ORDER BY ALL`;
}
