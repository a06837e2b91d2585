/** DDL to definitions. */
import { Definitions, entryName, type Namespace } from '../catalog/definitions.js';
import { type Table, type TableColumn, tableColumn } from '../catalog/table.js';
import { at as elementAt, groupBy, uniqueBy } from '../common/collections.js';
import type { Located } from '../common/errors.js';
import { foldCase, sameName } from '../common/names.js';
import { checkLimit } from '../common/limits.js';
import type { Expr } from '../expr/expr.js';
import type { Dialect } from '../syntax/ast.js';
import type * as ddl from '../syntax/ddl/ast.js';
import { parseDdl } from '../syntax/ddl/statements.js';
import {
  type Context,
  definitionEnvironment,
  type Environment,
  fail,
  failUnknownColumn,
  unsupported,
} from './context.js';
import { inPartitionDialect } from './dialects/partition-keys.js';
import { bindExpr, bindType, clauseContext } from './expression.js';
import { bindPartitioning } from './partitioning/index.js';
import { bindQuery } from './query.js';
import { renamed, Scope } from './scope.js';

export function bindDdl(text: string, dialect: Dialect): Definitions {
  const { statements, tableNames } = parseDdl(text, dialect);
  const definitions = new Definitions();
  for (const name of tableNames) definitions.indirectTables.push(name);
  const env = definitionEnvironment(definitions);
  for (const statement of withAmendments(statements)) {
    const name = entryName(statement.name);
    switch (statement.kind) {
      case 'table':
        define(definitions.relations, statement, bindTable(statement, env));
        break;
      case 'tableAs': {
        const fields = renamed(bindQuery(statement.query, env).fields, statement.columns);
        define(definitions.relations, statement, {
          ...name,
          keys: [],
          columns: fields.map((f, i) => tableColumn(i, f.name, f.column.type, true)),
        });
        break;
      }
      case 'view':
        define(definitions.relations, statement, {
          ...name,
          columns: statement.columns,
          query: statement.query,
          text: statement.text,
        });
        break;
      case 'macro':
        define(definitions.macros, statement, { ...name, overloads: statement.overloads, text: statement.text });
        break;
      case 'type':
        define(definitions.types, statement, { ...name, type: bindType(statement.type, env) });
        break;
    }
  }
  return definitions;
}

type Creation = Exclude<ddl.Statement, ddl.AttachPartition | ddl.AddKey>;

function define<T extends { schema: string; name: string }>(
  namespace: Namespace<T>,
  { onConflict, at }: Creation,
  entry: T,
): void {
  const exists = namespace.get(entry) !== undefined;
  if (exists && onConflict === 'fail') fail(at, `"${entry.name}" is defined twice`);
  if (!exists || onConflict === 'replace') namespace.set(entry);
}

/** Folds the statements that add partitions or keys into the CREATE TABLE that they amend. */
function withAmendments(statements: readonly ddl.Statement[]): Creation[] {
  const creations = statements.filter((statement) => 'name' in statement);
  const tables = groupBy(
    creations.filter(({ kind }) => kind === 'table'),
    ({ name }) => foldCase(elementAt(name, -1)),
  );
  const amendments = statements.filter(
    (statement) => statement.kind === 'attachPartition' || statement.kind === 'addKey',
  );
  const partitionNames = new Set(
    amendments.flatMap((a) => (a.kind === 'attachPartition' ? [foldCase(a.partition.name)] : [])),
  );
  const byTable = groupBy(amendments, (amendment) => {
    const { schema, name } = entryName(amendment.kind === 'addKey' ? amendment.table : amendment.parent);
    const namesakes = tables.get(foldCase(name)) ?? [];
    const table = namesakes.find((candidate) => sameName(entryName(candidate.name).schema, schema)) ?? namesakes[0];
    // A partition's own partitions and keys say nothing more about which of its parent's partitions holds a row.
    return (
      table ?? (partitionNames.has(foldCase(name)) ? undefined : fail(amendment.at, `There is no table "${name}"`))
    );
  });
  return creations.map((creation) => {
    const own = byTable.get(creation);
    if (creation.kind !== 'table' || !own) return creation;
    const partitions = own.flatMap((amendment) => (amendment.kind === 'attachPartition' ? [amendment.partition] : []));
    const keys = [
      ...creation.keys,
      ...own.flatMap((amendment) => (amendment.kind === 'addKey' ? [amendment.key] : [])),
    ];
    if (partitions.length > 0 && !creation.partitionBy)
      fail(creation.at, `"${creation.name.join('.')}" has partitions, but no PARTITION BY`);
    return {
      ...creation,
      keys,
      partitionBy: creation.partitionBy && {
        ...creation.partitionBy,
        partitions: [...creation.partitionBy.partitions, ...partitions],
      },
    };
  });
}

/** DuckDB's own collations change what `=` means. Those of other systems only place rows, as queries mean DuckDB's `=`. */
const DUCKDB_COLLATION = /^(nocase|noaccent|nfc|[a-z]{2})(\.|$)/;

function bindTable(statement: ddl.CreateTable, env: Environment): Table {
  const name = entryName(statement.name);
  checkLimit('width', statement.columns.length, statement.at);
  const required = statement.keys.filter((key) => key.primary).flatMap((key) => key.columns.map(foldCase));
  const columns: TableColumn[] = [];
  const context = (): Context =>
    clauseContext(
      env,
      'a table definition',
      Scope.of({ ...name, fields: columns.map((expr) => ({ name: expr.name, expr })) }),
    );
  for (const { name, type, generated, notNull, collation, at } of statement.columns) {
    if (DUCKDB_COLLATION.test(collation ?? '')) unsupported(at, `The collation ${collation ?? ''}`);
    const bound = type
      ? bindType(type, env)
      : bindExpr(generated ?? fail(at, `"${name}" needs a type`), context()).type;
    const column = tableColumn(columns.length, name, bound, !notNull && !required.includes(foldCase(name)));
    columns.push(generated ? { ...column, isGenerated: true } : column);
  }
  const unique = new Set(uniqueBy(statement.columns, (column) => foldCase(column.name)));
  for (const column of statement.columns)
    if (!unique.has(column)) fail(column.at, `"${name.name}" has two columns named "${column.name}"`);

  const keys = statement.keys.map((key) => key.columns.map((member) => findColumn(member, columns, key.at)));
  const { partitionBy } = statement;
  if (!partitionBy) return { ...name, columns, keys };
  const collationOf = (column: TableColumn): string | undefined =>
    statement.columns[column.id]?.collation ?? statement.collation;
  const isFixedLength = (column: TableColumn): boolean => {
    const type = statement.columns[column.id]?.type;
    return type?.kind === 'named' && ['char', 'character', 'bpchar', 'nchar'].includes(type.name);
  };
  const keyContext = context();
  const partitioning = bindPartitioning(
    partitionBy,
    { ...name, columns, collationOf, isFixedLength },
    (expr): Expr => bindExpr(inPartitionDialect(expr, partitionBy.system), keyContext),
    env.budget,
  );
  return { ...name, columns, keys, partitioning };
}

function findColumn(name: string, columns: readonly TableColumn[], at: Located): TableColumn {
  const found = columns.find((column) => sameName(column.name, name));
  return found ?? failUnknownColumn(at, name, columns);
}
