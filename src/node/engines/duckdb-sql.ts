/** Pieces of DuckDB's SQL around a planned query. This file does not load DuckDB. */
import { parse, resolve } from 'node:path';
import { foldCase, quoteName, quoteText } from '../../common/names.js';
import type { Query } from '../../planner/query.js';
import * as t from '../../types/type.js';
import { mapScalars } from './scalars.js';

const RESERVED_DATABASE_NAMES = ['main', 'memory', 'system', 'temp'];

/** As DuckDB itself names the file, so that emitted SQL runs after a plain `duckdb shop.duckdb`. */
export function databaseName(path: string): string {
  const stem = parse(path).base.split('.').find(Boolean) ?? 'main';
  return RESERVED_DATABASE_NAMES.includes(foldCase(stem)) ? `${stem}_db` : stem;
}

/** The path is made absolute and the type is fixed, or DuckDB could take either as a call for an extension. */
export function attachSql(path: string): string {
  return `ATTACH ${quoteText(resolve(path))} AS ${quoteName(databaseName(path))} (TYPE duckdb, READ_ONLY)`;
}

/** The query, with each scalar type in its columns cast to `convert` of it, however deeply it is nested. */
export function convertedSql(query: Query, convert: (scalar: t.SqlType) => t.SqlType): string {
  const sql = query.toSql('duckdb');
  const items = query.plan.columns.map(({ type }, index) => {
    const target = mapScalars(type, convert);
    return t.sameType(type, target) ? `#${index + 1}` : `CAST(#${index + 1} AS ${target.name})`;
  });
  return items.every((item) => item.startsWith('#')) ? sql : `SELECT ${items.join(', ')} FROM (\n${sql}\n)`;
}
