/** Runs a statement as it is written on plain DuckDB, with a view of all the files of each table. */
import { existsSync, statSync } from 'node:fs';
import { type Definitions, isView, type Macro, type View } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { at } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { foldCase, quoteName, quoteQualified } from '../common/names.js';
import { definitionsIn } from '../planner/catalog.js';
import { hasGuards } from '../planner/guards.js';
import type { PlannerOptions } from '../planner/options.js';
import type { DuckDbOptions } from './engines/duckdb.js';
import type { PlainAnswer } from './engines/duckdb-plain.js';
import { planWhole } from './relations.js';
import type { QueryOptions } from './session-options.js';
import type { Tables } from './tables.js';

/** Plain DuckDB knows nothing of these options, and would quietly do without them. */
export function checkMayRunPlainly(activity: string, options: PlannerOptions): void {
  const conflicts = [
    hasGuards(options) && 'guards',
    Object.keys(options.rowFilters ?? {}).length > 0 && 'row filters',
    (options.dialect ?? 'duckdb') !== 'duckdb' && `the dialect "${options.dialect ?? ''}"`,
  ];
  const conflict = conflicts.find(Boolean);
  if (!conflict) return;
  throw new CoppiceError(
    'guard',
    `${activity} cannot be combined with ${conflict}, as it runs the text on plain DuckDB`,
  );
}

export async function runAsWritten(
  sql: string,
  tables: Tables,
  options: DuckDbOptions & QueryOptions & { readonly signal: AbortSignal },
): Promise<PlainAnswer> {
  const { timeZone, params, signal } = options;
  const declared = await tables.external.addTo(tables.declarations, [], signal);
  tables.admit(foldersNamedIn(sql), declared);
  const definitions = declaredIn(definitionsIn(tables.declarations));
  for (const table of tables.given.filter((given) => mayRead(sql, given, definitionsIn(declared)))) {
    const whole = await planWhole(table, tables, { timeZone, signal });
    definitions.push(
      schemaSql(table),
      `CREATE VIEW ${quoteQualified(table.schema, table.name)} AS ${whole.toSql('duckdb')}`,
    );
  }
  const { runPlainly } = await import('./engines/duckdb-plain.js');
  return runPlainly({ definitions, sql, params }, options, signal);
}

/** The text may be one that Coppice cannot parse, so a table counts if its name is anywhere in it as a word. */
function mayRead(sql: string, { name }: Table, { indirectTables }: Definitions): boolean {
  const spaced = (text: string): string =>
    ` ${foldCase(text)
      .split(/[^\p{L}\p{N}_]+/u)
      .filter(Boolean)
      .join(' ')} `;
  return [sql, ...indirectTables.map((parts) => at(parts, -1))].some((text) => spaced(text).includes(spaced(name)));
}

/** DuckDB reads the path of a file or a glob by itself, and not that of a folder. */
function foldersNamedIn(sql: string): string[] {
  const quoted = sql.matchAll(/\b(?:FROM|JOIN|(?:UN)?PIVOT|DESCRIBE|SUMMARIZE)\s+'((?:[^']|'')+)'/gi);
  return Array.from(quoted, ([, path = '']) => path.replaceAll("''", "'")).filter(
    (path) => existsSync(path) && statSync(path).isDirectory(),
  );
}

function declaredIn({ relations, macros, types }: Definitions): string[] {
  const written: (View | Macro)[] = [...relations.all().filter(isView), ...macros.all()];
  return [
    ...types
      .all()
      .flatMap((entry) => [
        schemaSql(entry),
        `CREATE TYPE ${quoteQualified(entry.schema, entry.name)} AS ${entry.type.name}`,
      ]),
    ...written.flatMap((entry) => [schemaSql(entry), entry.text ?? []].flat()),
  ];
}

function schemaSql({ schema }: Pick<Table, 'schema'>): string {
  return `CREATE SCHEMA IF NOT EXISTS ${quoteName(schema)}`;
}
