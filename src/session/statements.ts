/** Carries out CREATE and DROP. */
import { randomUUID } from 'node:crypto';
import { renamed } from '../bind/scope.js';
import { DEFAULT_SCHEMA, isView, qualifiedName } from '../catalog/definitions.js';
import { type Table, type TableColumn, tableColumn } from '../catalog/table.js';
import { at, zip } from '../common/collections.js';
import { CoppiceError } from '../common/errors.js';
import { didYouMean, quoteName, quoteQualified, sameName } from '../common/names.js';
import { type Job, jobOf } from '../engines/engine.js';
import type { Engines } from '../engines/open.js';
import { emptyRelation } from '../plan/build.js';
import { definitionsIn } from '../planner/catalog.js';
import { parse } from '../planner/pipeline.js';
import type { Query, ScanDescription } from '../planner/query.js';
import type { Create, Drop, ObjectKind } from '../syntax/session-statement.js';
import { descriptionOf, planQuery, type Request, runQuery } from './loop.js';
import { baseCatalog } from './snapshots.js';
import type { Tables } from './tables.js';
import type { TemporaryObject } from './temporary.js';

/** What a statement did. */
export interface Executed {
  /** The rows that CREATE TEMP TABLE kept. No other statement has this. */
  readonly rowCount?: number;
  /** What it read for them. */
  readonly scans: readonly ScanDescription[];
}

export const NOTHING_READ: Executed = { scans: [] };

/** `request` is that of the statement's query. */
export async function create(
  statement: Create,
  request: Request,
  engines: Engines,
  planOnly = false,
): Promise<Executed> {
  const { name, object, onConflict } = statement;
  const { tables, options } = request;
  const [earlier, given] = [tables.temporary.get(name), await givenRelation(name, tables, options.signal)];
  if ((earlier ?? given) && onConflict === 'ignore') return NOTHING_READ;
  if (given) fail(`There is a ${given.kind} "${given.name}" already, which cannot be replaced. Choose another name.`);
  if (earlier && earlier.kind !== object) fail(`There is a ${earlier.kind} "${name}" already. Drop it first.`);
  if (earlier && onConflict === 'fail') fail(`There is a ${object} "${name}" already. Write CREATE OR REPLACE.`);
  checkNotReserved(name, request);
  return object === 'view' ? createView(statement, request) : createTable(statement, request, engines, planOnly);
}

export async function drop(statement: Drop, tables: Tables, engines: Engines, signal: AbortSignal): Promise<Executed> {
  const { name, object, ifExists } = statement;
  const [own, given] = [tables.temporary.get(name), await givenRelation(name, tables, signal)];
  if (given) fail(`The ${given.kind} "${given.name}" cannot be dropped, as no statement of this session made it`);
  if (own && own.kind !== object) fail(`"${name}" is a ${own.kind}. Write DROP ${own.kind.toUpperCase()}.`);
  if (!own && !ifExists) {
    const names = tables.temporary.definitions.relations.all().map(qualifiedName);
    fail(`There is no ${object} "${name}".${didYouMean(name, names)}`);
  }
  await replace(name, undefined, tables, engines);
  return NOTHING_READ;
}

/** One in any schema counts, as its bare name would come to mean the new object. */
async function givenRelation(
  name: string,
  tables: Tables,
  signal: AbortSignal | undefined,
): Promise<{ kind: ObjectKind; name: string } | undefined> {
  if (tables.temporary.get(name)) return undefined;
  const { relations } = definitionsIn(await baseCatalog(tables, signal));
  const found = relations.allNamed(name).find(({ needsSchema }) => !needsSchema);
  return found && { kind: isView(found) ? 'view' : 'table', name: qualifiedName(found) };
}

/** A row filter that names a missing table fails its queries. It must not come to read what a user has put there. */
function checkNotReserved(name: string, { tables, options }: Request): void {
  const inFilters = parse('SELECT 1', options).tableNames;
  const inDefinitions = inFilters.length > 0 ? definitionsIn(tables.declarations).indirectTables : [];
  if ([...tables.guarded, ...inFilters, ...inDefinitions].some((parts) => sameName(at(parts, -1), name)))
    throw new CoppiceError('guard', `A row filter or a guard may read "${name}". Choose another name.`);
}

/** The view is checked under its own name, which also finds one that refers to itself. Guards wait for its queries. */
async function createView({ name, columns, query }: Create, { tables, options }: Request): Promise<Executed> {
  const { dialect, timeZone, signal } = options;
  const statement = parse(query, { dialect });
  const list = columns.length > 0 ? ` (${columns.map(quoteName).join(', ')})` : '';
  const relation = {
    schema: DEFAULT_SCHEMA,
    name,
    columns,
    query: statement.query,
    tableNames: statement.tableNames,
    text: `CREATE VIEW ${quoteName(name)}${list} AS ${query}`,
  };
  const earlier = tables.temporary.get(name);
  tables.temporary.set(name, { kind: 'view', relation, statement });
  try {
    const sql = `SELECT 1 FROM ${quoteQualified(DEFAULT_SCHEMA, name)} AS checked${list}`;
    await planQuery({ sql, tables, options: { timeZone, signal } });
  } catch (error) {
    tables.temporary.set(name, earlier);
    throw error;
  }
  return NOTHING_READ;
}

/** The rows get a table of their own in DuckDB, so one that is replaced stands until they are all there. */
async function createTable(
  statement: Create,
  request: Request,
  engines: Engines,
  planOnly: boolean,
): Promise<Executed> {
  engines.requireDuckDb('A temporary table');
  const keptAs = `coppice_temp_${randomUUID().replaceAll('-', '')}`;
  const keep = async (job: Job, query: Query, signal?: AbortSignal): Promise<Table> => {
    const columns = columnsOf(statement, query);
    const rowCount = await engines.keep(job, keptAs, columns, signal);
    const external = { from: keptAs, files: [], rowCount };
    return { schema: DEFAULT_SCHEMA, name: statement.name, columns, keys: [], external };
  };
  const fill = async (): Promise<{ relation: Table; scans: Executed['scans'] }> => {
    const outcome = await runQuery(request, engines, ({ job, query }, signal) => keep(job, query, signal));
    const { collations } = outcome.planned.bound;
    const columns = outcome.value.columns.map((column, i) => ({ ...column, collation: collations[i] }));
    return { relation: { ...outcome.value, columns }, scans: descriptionOf(outcome).scans };
  };
  const leaveEmpty: typeof fill = async () => {
    const query = await planQuery(request);
    const empty = jobOf({ ...query.plan, input: emptyRelation([...new Set(query.plan.columns)]) });
    return { relation: await keep(empty, query, request.options.signal), scans: query.scans };
  };
  const { relation, scans } = await (planOnly ? leaveEmpty() : fill()).catch(async (error: unknown) => {
    // The failure may be that DuckDB is closed.
    await engines.discard(keptAs).catch(() => undefined);
    throw error;
  });
  await replace(statement.name, { kind: 'table', relation, keptAs }, request.tables, engines);
  return { rowCount: relation.external?.rowCount, scans };
}

function columnsOf({ name, columns: names }: Create, { columns, plan }: Query): TableColumn[] {
  if (names.length > columns.length) fail(`"${name}" names ${names.length} columns, but has ${columns.length}`);
  return zip(renamed(columns, names), plan.columns).map(([label, { type }], position) =>
    tableColumn(position, label.name, type, true),
  );
}

async function replace(
  name: string,
  object: TemporaryObject | undefined,
  tables: Tables,
  engines: Engines,
): Promise<void> {
  const earlier = tables.temporary.get(name);
  tables.temporary.set(name, object);
  if (earlier?.kind === 'table') await engines.discard(earlier.keptAs);
}

function fail(message: string): never {
  throw new CoppiceError('bind', message);
}
