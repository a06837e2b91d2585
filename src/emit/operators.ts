/** Plan to DuckDB SQL. Operators fill a SELECT's clauses in order, and a new SELECT is opened only on a conflict. */
import { DEFAULT_SCHEMA } from '../catalog/definitions.js';
import { keptFiles } from '../catalog/table.js';
import { zip } from '../common/collections.js';
import { bug } from '../common/errors.js';
import { call, caseWhen, comparison, literal } from '../expr/build.js';
import type { Column, Expr } from '../expr/expr.js';
import { columnsOfAll, isSafeToMove, mayFail } from '../expr/properties.js';
import { someExpr } from '../expr/traverse.js';
import { TRY } from '../functions/special.js';
import type * as op from '../plan/operators.js';
import { outerColumnsOf } from '../plan/properties.js';
import { expressionsOf, findAll } from '../plan/traverse.js';
import { BIGINT, listType } from '../types/type.js';
import { writeJoin, writeSubplan } from './joins.js';
import { lakeSource } from './lake.js';
import { Clause, render, type Select, selectFrom } from './select.js';
import { atom, Binding, BREAK, finish, Has, identifier, parenthesized } from './sql.js';
import { nameColumns, Writer } from './writer.js';

export function toDuckDbSql(result: op.Result, labels: readonly string[]): string {
  const writer = new Writer(writeOperator);
  for (const name of new Set(findAll(result, 'Scan').map(({ table }) => table.name))) writer.cteNames.claim(name);
  const select = writer.select(result);
  return finish(
    render(
      select,
      zip(result.columns, labels).map(([column, name]) => ({ sql: writer.sqlOf(column), name: name || undefined })),
    ),
  );
}

function writeOperator(plan: op.Plan, w: Writer): Select {
  switch (plan.kind) {
    case 'Scan':
      return writeScan(plan, w);
    case 'Values':
      return writeValues(plan, w);
    case 'TableFunction':
      return w.source(
        `${plan.name}(${plan.args.map((arg) => w.exprs.write(arg).text).join(', ')})`,
        't',
        nameColumns(plan.columns),
        true,
      );
    case 'Filter':
      return writeFilter(plan, w);
    case 'Project':
      return writeProject(plan, w);
    case 'Aggregate':
      return writeAggregate(plan, w);
    case 'Window':
      return writeWindow(plan, w);
    case 'Generate':
      return writeGenerate(plan, w);
    case 'Sort':
      return writeSort(plan, w);
    case 'TopN':
      return withLimit(writeSort(plan, w), plan);
    case 'Limit':
      return withLimit(inputOf(plan, w, Clause.OrderBy), plan);
    case 'Barrier':
      // DuckDB moves no condition past an OFFSET.
      return w.nest({ ...inputOf(plan, w, Clause.OrderBy), clause: Clause.Limit, limit: 'OFFSET 0' }, plan);
    case 'Join':
    case 'DependentJoin':
    case 'AsofJoin':
      return writeJoin(plan, w);
    case 'Subplan':
      return writeSubplan(plan, w);
    case 'SetOperation':
      return w.source(parenthesized(setOperationText(plan, plan.operator, w)), 't', nameColumns(plan.columns));
    case 'Sequence':
      return writeSequence(plan, w);
    case 'CteProducer':
    case 'Result':
      return w.select(plan.input);
    case 'CteConsumer': {
      const { name, columns } = w.ctes.get(plan.cte.id) ?? bug(`the CTE ${plan.cte.name} has no producer`);
      return w.source(
        identifier(name),
        name,
        plan.columns.map(({ column, source }) => [column, columns.get(source) ?? '']),
      );
    }
    case 'RecursiveCte':
      return writeRecursiveCte(plan, w);
  }
}

/** The operator's input, in a SELECT that has no clause later than `latest` and for which `conflicts` is false. */
function inputOf(
  plan: Extract<op.Plan, { input: op.Plan }>,
  w: Writer,
  latest: number,
  conflicts?: (select: Select) => boolean,
): Select {
  const select = w.select(plan.input);
  const isBlocked =
    select.clause > latest || conflicts?.(select) === true || hidesOwnClauses(expressionsOf(plan), select, w);
  return isBlocked ? w.nest(select, plan.input) : select;
}

/** DuckDB takes no aggregate, window or subquery inside a lambda or TRY. */
function hidesOwnClauses(exprs: readonly Expr[], select: Select, w: Writer): boolean {
  if (!select.isProjected && select.clause < Clause.GroupBy) return false;
  const enclosing = exprs.filter((expr) =>
    someExpr(expr, (inner) => inner.kind === 'lambda' || (inner.kind === 'call' && inner.fn === TRY)),
  );
  return [...columnsOfAll(enclosing)].some((column) => w.sqlOf(column).has & Has.Computation);
}

function writeScan({ table, alias, columns, selection, implied }: op.Scan, w: Writer): Select {
  const names = columns.map(({ column, source }) => [column, source.name] as const);
  // Naming the files is what allows leaving the implied filters out.
  if (table.lake)
    return w.source(
      lakeSource(
        table,
        keptFiles(table, selection),
        columns.map(({ source }) => source),
      ),
      alias,
      names,
    );
  const name = (table.schema === DEFAULT_SCHEMA ? [table.name] : [table.schema, table.name]).map(identifier).join('.');
  const select = w.source(table.external?.from ?? name, alias, [
    ...names,
    ...[...columnsOfAll(implied)].map((source) => [source, source.name] as const),
  ]);
  return { ...select, where: implied.map((conjunct) => w.exprs.write(conjunct)) };
}

function writeValues({ columns, rows }: op.Values, w: Writer): Select {
  if (columns.length === 0 && rows.length === 1) return selectFrom();
  const written = (rows.length > 0 ? rows : [columns.map((column) => literal(null, column.type))]).map(
    (row) => `(${row.map((expr) => w.exprs.write(expr).text).join(', ') || '1'})`,
  );
  const select = w.source(`(VALUES ${written.join(', ')})`, 't', nameColumns(columns), true);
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
  const computed = project.assignments.filter(({ column, expr }) => column !== expr);
  for (const [column, sql] of computed.map(({ column, expr }) => [column, w.exprs.write(expr)] as const))
    w.define(column, sql);
  return { ...select, isProjected: true };
}

function writeAggregate(aggregate: op.Aggregate, w: Writer): Select {
  const { keys, groupingSets, aggregates } = aggregate;
  const select = inputOf(
    aggregate,
    w,
    Clause.Where,
    ({ isProjected }) => isProjected === true && !canGroupInline(aggregate, w),
  );
  for (const { column, call } of aggregates) w.define(column, w.exprs.aggregate(call));
  const list = (columns: readonly Column[]): string => columns.map((key) => w.sqlOf(key).text).join(', ');
  const groupBy = groupingSets
    ? `GROUPING SETS (${groupingSets.map((set) => `(${list(set)})`).join(', ')})`
    : list(keys);
  return { ...select, clause: Clause.GroupBy, groupBy, isProjected: false };
}

/** A key is repeated in the select list, so it must be an expression that DuckDB finds there again. */
function canGroupInline(aggregate: op.Aggregate, w: Writer): boolean {
  const keys = aggregate.keys.map((key) => w.sqlOf(key));
  const allowed =
    Has.Column |
    (aggregate.groupingSets || aggregate.aggregates.some(({ call }) => call.fn.name === 'grouping')
      ? 0
      : Has.Computation);
  const isPlain = keys.every(
    ({ has, binding, text }) =>
      has & Has.Column && (has & ~allowed) === 0 && binding > Binding.Test && !/^row\(|lambda /.test(text),
  );
  return isPlain && new Set(keys.map(({ text }) => text)).size === keys.length && outerColumnsOf(aggregate).size === 0;
}

function writeWindow(window: op.Window, w: Writer): Select {
  // DuckDB takes no window inside a window's definition, not even within a subquery.
  const readsSubquery = (): boolean =>
    [...columnsOfAll(expressionsOf(window))].some((column) => w.sqlOf(column).has & Has.Subquery);
  const select = inputOf(window, w, Clause.GroupBy, readsSubquery);
  for (const { column, call } of window.windows) w.define(column, w.exprs.window(call));
  return { ...select, clause: Clause.Window, isProjected: true };
}

/** UNNEST in a select list copies only the listed columns to each generated row. */
function writeGenerate(generate: op.Generate, w: Writer): Select {
  const select = inputOf(generate, w, Clause.Where, ({ isProjected }) => isProjected === true);
  for (const { column, expr } of generate.lists) {
    w.define(
      column,
      atom(`unnest(${w.exprs.write(generate.outer ? orOneNull(expr, column) : expr).text})`, Has.Computation),
    );
  }
  return w.nest(select, generate, [...generate.keep, ...generate.lists.map(({ column }) => column)]);
}

function orOneNull(list: Expr, element: Column): Expr {
  const hasElements = comparison('>', call('length', list), literal(0n, BIGINT));
  return caseWhen([{ when: hasElements, result: list }], {
    ...call('list_value', literal(null, element.type)),
    type: listType(element.type),
  });
}

function writeSort(sort: op.Sort | op.TopN, w: Writer): Select {
  const select = inputOf(sort, w, Clause.Window);
  return { ...select, clause: Clause.OrderBy, orderBy: w.exprs.sortKeys(sort.keys).join(', ') };
}

function withLimit(select: Select, { count, offset }: op.Limit | op.TopN): Select {
  const parts = [count === undefined ? '' : `LIMIT ${count}`, offset > 0n ? `OFFSET ${offset}` : ''];
  return { ...select, clause: Clause.Limit, limit: parts.filter(Boolean).join(' ') };
}

function setOperationText(
  { branches, columns, all }: op.SetOperation | op.RecursiveCte,
  operator: string,
  w: Writer,
): string {
  const names = [...nameColumns(columns).values()];
  const texts = branches.map((branch) => {
    const select = w.select(branch.plan);
    const text = render(
      select,
      branch.columns.map((column, i) => ({ sql: w.sqlOf(column), name: names[i] })),
    );
    return select.clause >= Clause.OrderBy || select.ctes.length > 0 ? parenthesized(text) : text;
  });
  return texts.join(`${BREAK}${operator.toUpperCase()}${all ? ' ALL' : ''}${BREAK}`);
}

function declareCte(
  { cte, columns }: op.CteProducer | op.RecursiveCte,
  w: Writer,
): { name: string; columns: Map<Column, string> } {
  const declared = { name: w.cteNames.claim(cte.name), columns: nameColumns(columns) };
  w.ctes.set(cte.id, declared);
  return declared;
}

function writeSequence({ producer, body }: op.Sequence, w: Writer): Select {
  const { name, columns } = declareCte(producer, w);
  const definition = render(w.select(producer), w.items(producer.columns, columns));
  const select = w.select(body);
  return {
    ...select,
    ctes: [
      { text: `${identifier(name)} AS MATERIALIZED ${parenthesized(definition)}`, isRecursive: false },
      ...select.ctes,
    ],
  };
}

function writeRecursiveCte(recursion: op.RecursiveCte, w: Writer): Select {
  const { name, columns } = declareCte(recursion, w);
  const text = `${identifier(name)} AS ${parenthesized(setOperationText(recursion, 'union', w))}`;
  return { ...w.source(identifier(name), name, columns), ctes: [{ text, isRecursive: true }] };
}
