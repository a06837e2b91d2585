/** The operators that all engines write alike. They fill a SELECT's clauses in order, and open a new one only on a conflict. */
import { DEFAULT_SCHEMA } from '../catalog/definitions.js';
import { CoppiceError } from '../common/errors.js';
import { literal } from '../expr/build.js';
import type { Column } from '../expr/expr.js';
import { columnsOfAll, isSafeToMove, mayFail } from '../expr/properties.js';
import { isPassThrough } from '../plan/build.js';
import type * as op from '../plan/operators.js';
import { expressionsOf } from '../plan/traverse.js';
import { writeCteConsumer, writeRecursiveCte, writeSequence, writeSetOperation } from './branches.js';
import { writeJoin, writeSubplan } from './joins.js';
import { Clause, type Select, selectFrom } from './select.js';
import { atom } from './sql.js';
import type { Writer } from './writer.js';

/** Each engine has its own way with these. */
type Particular = op.Scan | op.TableFunction | op.Generate | op.Sample | op.Barrier | op.DependentJoin | op.AsofJoin;

export function writeOperator(plan: Exclude<op.Plan, Particular>, w: Writer): Select {
  switch (plan.kind) {
    case 'Values':
      return writeValues(plan, w);
    case 'Filter':
      return writeFilter(plan, w);
    case 'Project':
      return writeProject(plan, w);
    case 'Aggregate':
      return writeAggregate(plan, w);
    case 'Window':
      return writeWindow(plan, w);
    case 'Sort':
      return writeSort(plan, w);
    case 'TopN':
      return withLimit(writeSort(plan, w), plan);
    case 'Limit':
      return withLimit(inputOf(plan, w, Clause.OrderBy), plan);
    case 'Join':
      return writeJoin(plan, w);
    case 'Subplan':
      return writeSubplan(plan, w);
    case 'SetOperation':
      return writeSetOperation(plan, w);
    case 'Sequence':
      return writeSequence(plan, w);
    case 'CteProducer':
    case 'Result':
      return w.select(plan.input);
    case 'CteConsumer':
      return writeCteConsumer(plan, w);
    case 'RecursiveCte':
      return writeRecursiveCte(plan, w);
  }
}

/** The operator's input, in a SELECT that has no clause later than `latest` and for which `conflicts` is false. */
export function inputOf(
  plan: Extract<op.Plan, { input: op.Plan }>,
  w: Writer,
  latest: number,
  conflicts?: (select: Select) => boolean,
): Select {
  const select = w.select(plan.input);
  const isBlocked = select.clause > latest || conflicts?.(select) === true || w.target.conflicts(plan, select, w);
  return isBlocked ? w.nest(select, plan.input) : select;
}

/** Reads a FROM item that holds exactly the selected rows, which is what allows leaving the implied filters out. */
export function writeSelectedRows({ alias, columns }: op.Scan, item: string, w: Writer): Select {
  return w.source(
    item,
    alias,
    columns.map(({ column, source }) => [column, source.name]),
  );
}

/** Reads a whole table, by its name unless a FROM item is given. */
export function writeTable({ table, alias, columns, implied }: op.Scan, w: Writer, item?: string): Select {
  if (item === undefined && table.keptBy === 'store')
    throw new CoppiceError(
      'unsupported',
      `Only SQL for DuckDB can read the stored view "${table.name}". Plan without \`store\`.`,
    );
  const select = w.source(item ?? tablePath(table, w), alias, [
    ...columns.map(({ column, source }) => [column, source.name] as const),
    ...[...columnsOfAll(implied)].map((source) => [source, source.name] as const),
  ]);
  return { ...select, where: implied.map((conjunct) => w.exprs.write(conjunct)) };
}

export function tablePath({ schema, name }: op.Scan['table'], w: Writer): string {
  return (schema === DEFAULT_SCHEMA ? [name] : [schema, name]).map((part) => w.identifier(part)).join('.');
}

function writeValues({ columns, rows }: op.Values, w: Writer): Select {
  if (columns.length === 0 && rows.length === 1) return selectFrom();
  const written = (rows.length > 0 ? rows : [columns.map((column) => literal(null, column.type))]).map(
    (row) => `(${row.map((expr) => w.exprs.write(expr).text).join(', ') || '1'})`,
  );
  const select = w.source(`(VALUES ${written.join(', ')})`, 't', w.nameColumns(columns), true);
  return rows.length > 0 ? select : { ...select, where: [atom('false')] };
}

/** DuckDB keeps a conjunct that may fail above a subquery in FROM, so a Project below one stays a subquery. */
function writeFilter(filter: op.Filter, w: Writer): Select {
  const select = inputOf(filter, w, Clause.GroupBy, ({ isProjected }) => isProjected === true && isGuarded(filter));
  const conjuncts = filter.conjuncts.map((conjunct) => w.exprs.write(conjunct));
  if (select.clause === Clause.GroupBy) return { ...select, having: [...select.having, ...conjuncts] };
  return { ...select, clause: Clause.Where, where: [...select.where, ...conjuncts] };
}

function isGuarded({ conjuncts, input }: op.Filter): boolean {
  let below = input;
  while (below.kind === 'Subplan' || below.kind === 'Filter' || 'left' in below)
    below = 'left' in below ? below.left : below.input;
  return below.kind === 'Project' && (!conjuncts.every(isSafeToMove) || expressionsOf(below).some(mayFail));
}

/** A select list is computed before LIMIT, so what may fail on the rows cut off needs a SELECT above. */
function writeProject(project: op.Project, w: Writer): Select {
  const select = inputOf(
    project,
    w,
    Clause.Limit,
    ({ clause }) => clause === Clause.Limit && !expressionsOf(project).every(isSafeToMove),
  );
  const computed = project.assignments.filter((assignment) => !isPassThrough(assignment));
  for (const [column, sql] of computed.map(({ column, expr }) => [column, w.exprs.write(expr)] as const))
    w.define(column, sql);
  return { ...select, isProjected: true };
}

function writeAggregate(aggregate: op.Aggregate, w: Writer): Select {
  const { keys, groupingSets, aggregates } = aggregate;
  const select = inputOf(aggregate, w, Clause.Where);
  for (const { column, call } of aggregates) w.define(column, w.exprs.aggregate(call, column.type));
  const list = (columns: readonly Column[]): string => columns.map((key) => w.sqlOf(key).text).join(', ');
  const groupBy = groupingSets
    ? `GROUPING SETS (${groupingSets.map((set) => `(${list(set)})`).join(', ')})`
    : list(keys);
  return { ...select, clause: Clause.GroupBy, groupBy, isProjected: false };
}

function writeWindow(window: op.Window, w: Writer): Select {
  const select = inputOf(window, w, Clause.GroupBy);
  for (const { column, call } of window.windows) w.define(column, w.exprs.window(call, column.type));
  return { ...select, clause: Clause.Window, isProjected: true };
}

function writeSort(sort: op.Sort | op.TopN, w: Writer): Select {
  const select = inputOf(sort, w, Clause.Window);
  return { ...select, clause: Clause.OrderBy, orderBy: w.exprs.sortKeys(sort.keys).join(', ') };
}

function withLimit(select: Select, { count, offset }: op.Limit | op.TopN): Select {
  const parts = [count === undefined ? '' : `LIMIT ${count}`, offset > 0n ? `OFFSET ${offset}` : ''];
  return { ...select, clause: Clause.Limit, limit: parts.filter(Boolean).join(' ') };
}
