import { getOrCreate, zip } from '../common/collections.js';
import { bug } from '../common/errors.js';
import { UniqueNames } from '../common/names.js';
import type { Column, Expr } from '../expr/expr.js';
import { operandsOf } from '../expr/traverse.js';
import { isPassThrough } from '../plan/build.js';
import type { Plan, Result } from '../plan/operators.js';
import { listedBy, outerColumnsOf, outputOf } from '../plan/properties.js';
import { expressionsOf, findAll } from '../plan/traverse.js';
import { ExpressionWriter } from './expression.js';
import { type Item, render, type Select, selectFrom } from './select.js';
import { atom, finish, Has, parenthesized, type Sql } from './sql.js';
import type { Target } from './target.js';

/** Longer SQL is not repeated, or a chain of projections could double it at each level. */
const MAX_REPEATED_LENGTH = 300;

/** The state of writing one statement: what each column is called at the moment, and which are still needed. */
export class Writer {
  private readonly columns = new Map<Column, Sql>();
  /** How often the operators above the one being written read each column. */
  private readonly readers = new Map<Column, number>();
  private readonly aliases = new UniqueNames();
  private readonly parameters = new Map<Column, string>();
  private readonly cteNames = new UniqueNames();
  /** For each CTE, its name and the names of its columns. */
  readonly ctes = new Map<number, { name: string; columns: ReadonlyMap<Column, string> }>();

  readonly exprs: ExpressionWriter;

  constructor(readonly target: Target) {
    const parameter = (column: Column): string =>
      getOrCreate(this.parameters, column, () => this.aliases.claim(target.localName(column.name)));
    this.exprs = new ExpressionWriter({ column: (column) => this.sqlOf(column), parameter }, target.syntax);
  }

  statement(result: Result, labels: readonly string[]): string {
    for (const name of new Set(findAll(result, 'Scan').map(({ table }) => table.name))) this.cteNames.claim(name);
    const select = this.select(result);
    const items = zip(result.columns, labels).map(([column, label]) => this.item(column, label || undefined));
    return finish(this.render(select, items));
  }

  select(plan: Plan): Select {
    const reads = readsOf(plan);
    const count = (step: number): void => {
      for (const column of reads) this.readers.set(column, (this.readers.get(column) ?? 0) + step);
    };
    count(1);
    const select = this.target.write(plan, this);
    count(-1);
    // What must not be evaluated twice, or at another time, gets a SELECT of its own.
    return select.isProjected && this.needed(plan).some((column) => this.cannotInline(column))
      ? this.nest(select, plan)
      : select;
  }

  private cannotInline(column: Column): boolean {
    const { has, text } = this.sqlOf(column);
    const isCostly = (has & (Has.Subquery | Has.Window)) !== 0 || text.length > MAX_REPEATED_LENGTH;
    return (has & this.target.neverInlined) !== 0 || (isCostly && (this.readers.get(column) ?? 0) > 1);
  }

  sqlOf(column: Column): Sql {
    return this.columns.get(column) ?? bug(`the column ${column.name} has no source`);
  }

  define(column: Column, sql: Sql): void {
    this.columns.set(column, sql);
  }

  needed(plan: Plan): Column[] {
    return [...outputOf(plan)].filter((column) => this.readers.get(column));
  }

  /** A FROM item under a new alias, whose named columns now stand for the given ones. */
  source(item: string, name: string, columns: Iterable<readonly [Column, string]>, listsColumns = false): Select {
    const alias = this.identifier(this.aliases.claim(this.target.localName(name)));
    const names: string[] = [];
    for (const [column, columnName] of columns) {
      if (listsColumns) names.push(this.identifier(columnName));
      this.define(column, atom(this.target.syntax.column(alias, columnName), Has.Column));
    }
    return selectFrom(
      item === alias ? item : `${item} AS ${alias}${names.length > 0 ? `(${names.join(', ')})` : ''}`,
      alias,
    );
  }

  /** Closes a SELECT with what is needed of a plan's output, and opens one that reads from it. */
  nest(select: Select, plan: Plan, columns = this.needed(plan)): Select {
    const names = this.nameColumns(columns);
    return this.source(parenthesized(this.render(select, this.items(columns, names))), 't', names);
  }

  items(columns: readonly Column[], names?: ReadonlyMap<Column, string>): Item[] {
    return columns.map((column) => this.item(column, names?.get(column)));
  }

  item(column: Column, name?: string): Item {
    return { sql: this.sqlOf(column), name: name === undefined ? undefined : this.identifier(name) };
  }

  render(select: Select, items: readonly Item[]): string {
    return render(select, items, this.target.oneGroup);
  }

  identifier(name: string): string {
    return this.target.syntax.identifier(name);
  }

  nameColumns(columns: readonly Column[]): Map<Column, string> {
    const unique = new UniqueNames();
    return new Map(columns.map((column) => [column, unique.claim(this.target.localName(column.name || 'column'))]));
  }

  nameCte(wanted: string): string {
    return this.cteNames.claim(this.target.localName(wanted));
  }

  /** Keeps a name from becoming an alias. */
  reserve(name: string): void {
    this.aliases.claim(name);
  }
}

/** Each time that an operator reads a column. Passing one on is not reading it. */
function readsOf(plan: Plan): Column[] {
  const reads = [...listedBy(plan), ...(plan.kind === 'DependentJoin' ? outerColumnsOf(plan.right) : [])];
  const visit = (expr: Expr): void => {
    if (expr.kind === 'column') reads.push(expr);
    else operandsOf(expr).forEach(visit);
  };
  (plan.kind === 'Project'
    ? plan.assignments.filter((a) => !isPassThrough(a)).map(({ expr }) => expr)
    : expressionsOf(plan)
  ).forEach(visit);
  return reads;
}
