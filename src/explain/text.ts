/** A plan as an indented tree, one operator a line. */
import { groupBy, memoize, sum } from '../common/collections.js';
import type { Estimator } from '../cost/estimate/estimator.js';
import { costOf, type CostModel } from '../cost/model.js';
import { ExpressionWriter } from '../emit/expression.js';
import { atom, Binding, Has, identifier, operand } from '../emit/sql.js';
import type { Column, Expr } from '../expr/expr.js';
import type { Assignment, Plan, Scan } from '../plan/operators.js';
import { definedBy } from '../plan/properties.js';
import { childrenOf } from '../plan/traverse.js';
import { explainPartitions } from './partitions.js';

export interface ExplainOptions {
  /** Also say of each partition whether it is kept, and which condition ruled it out. */
  readonly partitions?: boolean;
  /** Show each operator's estimated rows, and its cost with its inputs. The default is true. */
  readonly estimates?: boolean;
}

export interface ExplainSetting {
  readonly timeZone: string;
  readonly estimator: Estimator;
  readonly model: CostModel;
}

export function explainPlan(
  root: Plan,
  { timeZone, estimator, model }: ExplainSetting,
  { partitions, estimates = true }: ExplainOptions = {},
): string {
  const describer = new Describer(root);
  const rowsOf = (plan: Plan): number => estimator.estimate(plan).rows;
  const totalCost = memoize(
    (plan: Plan): number =>
      sum(childrenOf(plan).map(totalCost)) + costOf(plan, rowsOf(plan), childrenOf(plan).map(rowsOf), model),
  );
  const lines: string[] = [];
  const visit = (plan: Plan, indent: string): void => {
    const estimate = estimates && `(cost=${rounded(totalCost(plan))} rows=${rounded(rowsOf(plan))})`;
    lines.push(indent + describer.operator(plan, estimate));
    if (plan.kind === 'Scan' && partitions) {
      for (const line of explainPartitions(plan, timeZone, (expr) => describer.expr(expr)))
        lines.push(`${indent}  ${line}`);
    }
    for (const child of childrenOf(plan)) visit(child, `${indent}  `);
  };
  visit(root, '');
  return lines.map((line) => line.replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1))).join('\n');
}

function rounded(number: number): string {
  return number < 1e15 ? String(Math.round(number)) : number.toExponential(1);
}

/** Columns that share a name are told apart by a number: `id#1`, `id#2`. */
function nameColumns(root: Plan): Map<Column, string> {
  const defined = (plan: Plan): Column[] => [...childrenOf(plan).flatMap(defined), ...definedBy(plan)];
  const namesakes = [...groupBy(defined(root), (column) => column.name).values()];
  return new Map(
    namesakes.flatMap((columns) =>
      columns.map((column, i) => [column, identifier(column.name) + (columns.length > 1 ? `#${i + 1}` : '')]),
    ),
  );
}

class Describer {
  private readonly writer: ExpressionWriter;

  constructor(root: Plan) {
    const names = nameColumns(root);
    this.writer = new ExpressionWriter({
      column: (column) => atom(names.get(column) ?? identifier(column.name), Has.Column),
      parameter: (column) => column.name,
    });
  }

  expr(expr: Expr): string {
    return this.writer.write(expr).text;
  }

  private list(exprs: readonly Expr[]): string {
    return exprs.map((expr) => this.expr(expr)).join(', ');
  }

  private condition(conjuncts: readonly Expr[]): string {
    return conjuncts
      .map((conjunct) => operand(this.writer.write(conjunct), conjuncts.length > 1 ? Binding.And : 0))
      .join(' AND ');
  }

  private assignments(assignments: readonly Assignment[]): string {
    return assignments
      .map(({ column, expr }) => (column === expr ? this.expr(column) : `${this.expr(column)} := ${this.expr(expr)}`))
      .join(', ');
  }

  operator(plan: Plan, estimate: string | false): string {
    const name = plan.kind === 'Values' && plan.rows.length === 0 ? 'Empty' : plan.kind;
    const keeps = plan.kind === 'Generate' && `keeps ${this.list(plan.keep) || 'nothing'}`;
    return [name, ...this.details(plan), estimate, keeps].filter(Boolean).join(' ');
  }

  /** A part that does not apply is empty or false. */
  private details(plan: Plan): (string | false | undefined)[] {
    const labelled = (label: string, text: string): string => text && `${label} ${text}`;
    switch (plan.kind) {
      case 'Scan':
        return [
          plan.table.name,
          `[${this.list(plan.columns.map(({ column }) => column))}]`,
          ...selectionOf(plan),
          labelled('implied', this.condition(plan.implied)),
        ];
      case 'Values':
        return [
          `[${this.list(plan.columns)}]`,
          plan.rows.length > 0 && `${plan.rows.length} ${plan.rows.length === 1 ? 'row' : 'rows'}`,
        ];
      case 'TableFunction':
        return [`${plan.name}(${this.list(plan.args)})`, `[${this.list(plan.columns)}]`];
      case 'Filter':
        return [this.condition(plan.conjuncts)];
      case 'Project':
        return [this.assignments(plan.assignments)];
      case 'Aggregate': {
        const keys = plan.groupingSets?.map((set) => `(${this.list(set)})`).join(', ') ?? this.list(plan.keys);
        return [
          plan.aggregates
            .map(({ column, call }) => `${this.expr(column)} := ${this.writer.aggregate(call).text}`)
            .join(', '),
          labelled('by', keys),
        ];
      }
      case 'Window':
        return [
          plan.windows.map(({ column, call }) => `${this.expr(column)} := ${this.writer.window(call).text}`).join(', '),
        ];
      case 'Generate':
        return [
          plan.outer && 'outer',
          plan.lists.map(({ column, expr }) => `${this.expr(column)} in ${this.expr(expr)}`).join(', '),
        ];
      case 'Sort':
        return [this.writer.sortKeys(plan.keys, true).join(', ')];
      case 'Barrier':
        return [];
      case 'Limit':
        return [plan.count?.toString(), plan.offset > 0n && `offset ${plan.offset}`];
      case 'TopN':
        return [
          String(plan.count),
          plan.offset > 0n && `offset ${plan.offset}`,
          labelled('by', this.writer.sortKeys(plan.keys, true).join(', ')),
        ];
      case 'Join':
      case 'DependentJoin':
        return [
          plan.type,
          plan.mark && this.expr(plan.mark),
          labelled('on', this.condition(plan.conjuncts)),
          labelled('null-aware', this.condition(plan.nullAware ?? [])),
          plan.kind === 'Join' && plan.distribution && `[${plan.distribution}]`,
        ];
      case 'AsofJoin':
        return [plan.type, labelled('on', this.condition(plan.conjuncts))];
      case 'Subplan':
        return [`${this.expr(plan.column)} := ${plan.value ? this.expr(plan.value) : 'exists'}`];
      case 'SetOperation':
        return [plan.operator, plan.all && 'all', `[${this.list(plan.columns)}]`];
      case 'Sequence':
        return [];
      case 'CteProducer':
      case 'RecursiveCte':
        return [plan.cte.name, `[${this.list(plan.columns)}]`];
      case 'CteConsumer':
        return [plan.cte.name, `[${this.list(plan.columns.map(({ column }) => column))}]`];
      case 'Result':
        return [`[${this.list(plan.columns)}]`];
    }
  }
}

const MAX_NAMED_PARTITIONS = 10;

function selectionOf({ table: { partitioning, lake }, selection }: Scan): string[] {
  const parts: string[] = [];
  if (partitioning) {
    const kept = selection.partitions ?? partitioning.partitions;
    const names =
      kept.length > 0 && kept.length <= MAX_NAMED_PARTITIONS ? ` (${kept.map(({ name }) => name).join(', ')})` : '';
    parts.push(`partitions ${kept.length}/${partitioning.partitions.length}${names}`);
  }
  if (lake) {
    const kept = selection.files ?? lake.files;
    parts.push(
      `files ${kept.length}/${lake.files.length}`,
      `bytes ${sum(kept.map((file) => file.bytes))}/${sum(lake.files.map((file) => file.bytes))}`,
    );
  }
  return parts;
}
