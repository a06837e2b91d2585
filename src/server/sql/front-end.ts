/**
 * One statement of one client, as the session is to read it. SQL keeps DuckDB's meaning, and this adds PostgreSQL's names
 * and forms to the client's own text. A view, a macro or a row filter means the same here as in any session.
 */
import type { BinderExtension, Context, Environment, Source } from '../../bind/context.js';
import { bindByKind } from '../../bind/expression.js';
import { bindTableRef } from '../../bind/from.js';
import { findName } from '../../bind/name.js';
import type { Definitions } from '../../catalog/definitions.js';
import { missingNames } from '../../catalog/missing-names.js';
import { words } from '../../common/collections.js';
import { CoppiceError } from '../../common/errors.js';
import { checkText, withinStack } from '../../common/limits.js';
import { foldCase } from '../../common/names.js';
import type { Expr } from '../../expr/expr.js';
import type { FrontEnd } from '../../session/front-end.js';
import type * as ast from '../../syntax/ast.js';
import { labelOf } from '../../syntax/label.js';
import { atom, call } from '../../syntax/nodes.js';
import { isExplain } from '../../syntax/session-statement.js';
import { parseStatementAt, type Statement } from '../../syntax/statement.js';
import type { SqlType } from '../../types/type.js';
import type { Assignment } from '../backend.js';
import { markedAs, sentTypeOf } from '../catalog/marked-types.js';
import { isSystemName, SystemCatalog } from '../catalog/system-catalog.js';
import type { Client } from '../client.js';
import type { PostgresType } from '../values/types.js';
import { bindWithArrayLiteral } from './array-literals.js';
import { ByteaLiterals } from './bytea-literals.js';
import { bindCast } from './casts.js';
import { ConnectionFunctions } from './connection-functions.js';
import { ClientCursor, isClients, isClientsCall } from './cursor.js';
import { bindFunctionInFrom } from './function-in-from.js';
import { formOf } from './functions.js';
import { bindJsonPath } from './json-paths.js';
import { innerLabelsOf, itemOrderedBy, labelsOf, relabelled } from './labels.js';
import { bindTypedParameter } from './parameters.js';
import { namesCte, TableNames } from './table-names.js';
import { isRestricted } from './visibility.js';

const DEFAULT_COLLATIONS = words('default pg_catalog.default pg_catalog.c pg_catalog.posix');
const LIKE_WITH_ESCAPE = new Map(Object.entries({ '~~': 'like_escape', '~~*': 'ilike_escape' }));

export interface ClientStatement {
  readonly sql: string;
  readonly dialect?: ast.Dialect | undefined;
  /** By position. One that is missing is left to the query. */
  readonly parameterTypes?: readonly (SqlType | undefined)[];
}

export class PostgresFrontEnd implements FrontEnd {
  readonly timeZone: string;
  readonly isRestricted: boolean;
  readonly systemTables: SystemCatalog;
  readonly extension: BinderExtension = {
    bindExpr: (expr, context) => {
      if (!isClients(expr.at)) return bindByKind(expr, context);
      return this.byteaLiterals.adjust(expr, this.bindClients(expr, context) ?? bindByKind(expr, context));
    },
    bindFrom: (table, env) => this.bindTable(table, env),
  };
  /** Where they are the catalog's own, such as `oid`: the types of the columns, and of the parameters by position. */
  readonly catalogTypes = {
    columns: new Array<PostgresType | undefined>(),
    parameters: new Map<number, PostgresType>(),
  };
  private readonly cursor: ClientCursor;
  private readonly statement: Statement;
  private readonly readsOnlyCatalog: boolean;
  private readonly names: TableNames;
  private readonly connection: ConnectionFunctions;
  private readonly byteaLiterals = new ByteaLiterals();
  private innerLabels: ReadonlyMap<string, string> | undefined;

  constructor(
    private readonly written: ClientStatement,
    client: Client,
  ) {
    this.timeZone = client.timeZone;
    this.isRestricted = isRestricted(client.access);
    this.connection = new ConnectionFunctions(client);
    const { cursor, statement } = read(written);
    this.names = new TableNames(client, isExplain(written.sql));
    this.systemTables = new SystemCatalog(client, cursor.selectItems);
    this.cursor = cursor;
    this.statement = statement;
    this.readsOnlyCatalog = readsOnlyCatalog(statement);
  }

  /** Whether it has calls of `set_config`, which only binding with the values can find. */
  get changesSettings(): boolean {
    return this.cursor.words.has('set_config');
  }

  get hasParameters(): boolean {
    return this.statement.parameters.length > 0;
  }

  /** EXPLAIN and DESCRIBE bind their query, and do not run it. */
  get assignments(): Assignment[] {
    return ['explain', 'describe'].includes(this.statement.query.body.kind) ? [] : this.connection.assignments;
  }

  get readsHiddenTables(): boolean {
    return this.names.readsHidden;
  }

  statementOver(known: Definitions): Statement {
    const named = this.statement.tableNames.flatMap((parts) => this.names.toLoad(parts, known));
    return {
      ...this.statement,
      paths: [],
      tableNames: [...named, ...this.tablesOfMacros(known), ...this.systemTables.tablesNeededBy(this.cursor.words)],
    };
  }

  noteResult(types: readonly SqlType[]): void {
    this.catalogTypes.columns = types.map(sentTypeOf);
  }

  relabel<Column extends { name: string }>(columns: readonly Column[]): Column[] {
    const labels = withinStack(() => labelsOf(this.statement.query, this.cursor.quotedNames));
    return columns.map((column) => ({ ...column, name: labels.get(column.name) ?? column.name }));
  }

  /** Those that `lookUp` has yet to be asked for. Any word of the text may call a macro. */
  private tablesOfMacros(definitions: Definitions): string[][] {
    const syntax = Array.from(this.cursor.words, (word) => call(this.statement.query.at, word));
    const names = missingNames({ syntax, names: [] }, { definitions, absent: new Set(), guarded: [] });
    return names.map((name) => name.split('.'));
  }

  private bindClients(expr: ast.Expr, context: Context): Expr | undefined {
    if (expr.kind === 'call' && isUsersOwn(expr, context.env)) return undefined;
    const known = this.systemTables.bindExpr(expr, context) ?? bindWithArrayLiteral(expr, context);
    if (known) return known;
    switch (expr.kind) {
      case 'parameter':
        return bindTypedParameter(expr, this.written.parameterTypes?.[Number(expr.text) - 1], context.env);
      case 'name':
        return this.bindBareFunction(expr, context) ?? this.bindLabel(expr, context);
      case 'call':
        return this.bindCall(expr, context);
      case 'cast':
        return expr.dialect === 'duckdb' ? this.bindCast(expr, context) : undefined;
      case 'collate':
        return DEFAULT_COLLATIONS.has(expr.collation) ? this.extension.bindExpr(expr.input, context) : undefined;
      default:
        return undefined;
    }
  }

  private bindCast(written: ast.Cast, context: Context): Expr {
    const { input, type } = written;
    const bound = markedAs(type, bindCast(written, context));
    const sent = sentTypeOf(bound.type);
    if (sent && input.kind === 'parameter') this.catalogTypes.parameters.set(Number(input.text) - 1, sent);
    return bound;
  }

  /** A column that is called `user` comes first. */
  private bindBareFunction(name: ast.Name, context: Context): Expr | undefined {
    const isWord = name.parts.length === 1 && isClients(name.at) && name.at.kind === 'word';
    const value = isWord ? this.connection.bare.get(foldCase(name.parts.join())) : undefined;
    if (value && context.scope.mayLackColumns()) context.env.onUncertainName?.();
    return value && (findName(name, context) ?? value);
  }

  private bindLabel(name: ast.Name, context: Context): Expr | undefined {
    const item = itemOrderedBy(name, this.statement.query);
    return item && (findName(name, context) ?? this.extension.bindExpr(item, context));
  }

  private bindCall(written: ast.Call, context: Context): Expr | undefined {
    const { name, args, at } = written;
    // Drivers write `my\_table` to find one table. On other tables, LIKE has no escape unless it names one.
    const escaping = this.readsOnlyCatalog ? LIKE_WITH_ESCAPE.get(name) : undefined;
    if (escaping) return bindByKind(call(at, escaping, ...args, atom(at, 'string', '\\')), context);
    if (isClients(at) && at.key === '->>' && at.text.startsWith('#'))
      return bindJsonPath(at.text === '#>' ? 'json' : 'text', written, context);
    if (!isClientsCall(written)) return undefined;
    if (name === 'generate_series' && this.isSelected(written, context)) {
      const asDuckDbs = { ...written, at: { source: at.source, offset: at.offset } };
      return bindByKind(call(at, 'unnest', asDuckDbs), context);
    }
    const general = written.dialect === 'duckdb' ? formOf(written) : undefined;
    return (formOf(written, this.connection.forms) ?? general)?.(written, context);
  }

  /** Whether it is a whole item of a select list, or ORDER BY repeats one. */
  private isSelected(expr: ast.Expr, { clause }: Context): boolean {
    const { selectItems } = this.cursor;
    return selectItems.has(expr) || (clause === 'ORDER BY' && [...selectItems].map(labelOf).includes(labelOf(expr)));
  }

  private bindTable(table: ast.TableRef, env: Environment): Source {
    if (isClients(table.at) && (table.kind === 'derived' || namesCte(table, env)))
      return relabelled(bindTableRef(table, env), (this.innerLabels ??= innerLabelsOf(this.cursor.selectItems)));
    if (table.kind === 'table') return this.names.bind(table, env);
    if (table.kind !== 'tableFunction' || !isClients(table.at)) return bindTableRef(table, env);
    if (isUsersOwn(table.call, env)) return bindTableRef(table, env);
    return this.systemTables.bindFrom(table, env) ?? bindFunctionInFrom(table, env);
  }
}

function read({ sql, dialect = 'duckdb' }: ClientStatement): { cursor: ClientCursor; statement: Statement } {
  checkText(sql, 'queryLength');
  const readAs = (language: ast.Dialect): ReturnType<typeof read> => {
    const cursor = new ClientCursor(sql, language);
    return { cursor, statement: withinStack(() => parseStatementAt(cursor)) };
  };
  if (dialect === 'duckdb') return readAs(dialect);
  // Drivers know nothing of the server's dialect, in which "name" may be a string.
  try {
    const asDrivers = readAs('duckdb');
    if (readsOnlyCatalog(asDrivers.statement)) return asDrivers;
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
  }
  return readAs(dialect);
}

/** A name that is no system table's may still be a CTE's. */
function readsOnlyCatalog({ tableNames, query }: Statement): boolean {
  const ctes = new Set(query.ctes?.map(({ name }) => foldCase(name)));
  const tables = tableNames.filter((parts) => !ctes.has(foldCase(parts.join('.'))));
  return tables.length > 0 && tables.every(isSystemName);
}

function isUsersOwn({ name }: ast.Call, { definitions, schema }: Environment): boolean {
  return definitions.functions.has(name) || definitions.macros.find([name], schema) !== undefined;
}
