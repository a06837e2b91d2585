import type { TableStatistics } from '../../catalog/statistics.js';
import type { Table } from '../../catalog/table.js';
import { at, getOrCreate, groupBy, sum } from '../../common/collections.js';
import { type Column, type Expr } from '../../expr/expr.js';
import { ignoresDuplicates } from '../../expr/properties.js';
import { definitionsOf } from '../../plan/build.js';
import type {
  Aggregate,
  CteProducer,
  Plan,
  RecursiveCte,
  SetOperation,
  TableFunction,
  Window,
} from '../../plan/operators.js';
import { definedBy } from '../../plan/properties.js';
import { findAll } from '../../plan/traverse.js';
import {
  type ColumnEstimate,
  distinctAmong,
  type Estimate,
  estimateExpr,
  estimateOf,
  unknownColumn,
} from './estimate.js';
import { estimateFilter } from './filter.js';
import { estimateJoin } from './join.js';
import { estimateScan } from './scan.js';

/** Guesses, for what cannot be known without running it. */
const ELEMENTS_PER_LIST = 5;
const ROUNDS_OF_RECURSION = 10;
const ROWS_OF_FUNCTION = 100;

/** Estimates the operators of one query, each once. */
export class Estimator {
  private readonly estimates = new Map<Plan, Estimate>();
  private readonly producers: Map<number, Plan>;

  constructor(
    root: Plan,
    readonly statisticsOf: (table: Table) => TableStatistics | undefined,
  ) {
    this.producers = new Map(findAll(root, 'CteProducer').map((producer) => [producer.cte.id, producer.input]));
  }

  estimate(plan: Plan): Estimate {
    return getOrCreate(this.estimates, plan, () => this.derive(plan));
  }

  /** Gives a plan the estimate of an equivalent one, so that no choice between them rests on how they are written. */
  adopt(plan: Plan, estimate: Estimate): void {
    this.estimates.set(plan, estimate);
  }

  /** Makes a CTE known, or the new form of one. Consumers that are estimated from now on agree with it. */
  declare({ cte, input }: CteProducer): void {
    this.producers.set(cte.id, input);
  }

  private derive(plan: Plan): Estimate {
    switch (plan.kind) {
      case 'Scan':
        return estimateScan(plan, this.statisticsOf(plan.table));
      case 'Values':
        return withOwnColumns(plan, plan.rows.length);
      case 'TableFunction':
        return withOwnColumns(plan, lengthOfSeries(plan) ?? ROWS_OF_FUNCTION);
      case 'Filter':
        return estimateFilter(plan.conjuncts, this.estimate(plan.input));
      case 'Project': {
        const input = this.estimate(plan.input);
        let definitions: Map<Column, Expr> | undefined;
        // Were they not kept, `a + b, a - b` would double the questions at each projection.
        const known = new Map<Column, ColumnEstimate>();
        return estimateOf(input.rows, (column) => {
          const expr = (definitions ??= definitionsOf(plan.assignments)).get(column);
          return expr && getOrCreate(known, column, () => estimateExpr(expr, input));
        });
      }
      case 'Aggregate':
        return estimateAggregate(plan, this.estimate(plan.input));
      case 'Window':
        return estimateWindow(plan, this.estimate(plan.input));
      case 'Generate':
        return withOwnColumns(plan, this.estimate(plan.input).rows * ELEMENTS_PER_LIST, this.estimate(plan.input));
      case 'Sample': {
        const { rows, column } = this.estimate(plan.input);
        return estimateOf(plan.isPercent ? (rows * plan.size) / 100 : Math.min(rows, plan.size), column);
      }
      case 'Limit':
      case 'TopN': {
        const input = this.estimate(plan.input);
        return estimateOf(Math.min(input.rows - Number(plan.offset), Number(plan.count ?? Infinity)), input.column);
      }
      case 'Join':
      case 'DependentJoin':
        return estimateJoin(plan, this.estimate(plan.left), this.estimate(plan.right));
      case 'AsofJoin':
        return estimateJoin({ type: 'single', conjuncts: [] }, this.estimate(plan.left), this.estimate(plan.right));
      case 'SetOperation':
      case 'RecursiveCte':
        return this.estimateBranches(plan);
      case 'Sequence':
        this.declare(plan.producer);
        return this.estimate(plan.body);
      case 'CteConsumer': {
        const producer = this.producers.get(plan.cte.id);
        const produced = producer ? this.estimate(producer) : estimateOf(ROWS_OF_FUNCTION, () => undefined);
        return estimateOf(produced.rows, (column) => {
          const source = plan.columns.find((read) => read.column === column)?.source;
          return source && { ...(produced.column(source) ?? unknownColumn(produced.rows)), cluster: undefined };
        });
      }
      case 'Subplan': {
        const { rows, column } = this.estimate(plan.input);
        return estimateOf(rows, (wanted) => (wanted === plan.column ? unknownColumn(1) : column(wanted)));
      }
      default:
        return withOwnColumns(plan, this.estimate(plan.input).rows, this.estimate(plan.input));
    }
  }

  private estimateBranches(plan: SetOperation | RecursiveCte): Estimate {
    const inputs = plan.branches.map((branch) => this.estimate(branch.plan));
    const counts = inputs.map((input) => input.rows);
    if (plan.kind === 'RecursiveCte') return withOwnColumns(plan, sum(counts) * ROUNDS_OF_RECURSION);
    const rows =
      plan.operator === 'union' ? sum(counts) : plan.operator === 'except' ? at(counts, 0) : Math.min(...counts);
    return estimateOf(rows, (column) => {
      const index = plan.columns.indexOf(column);
      if (index < 0) return undefined;
      // Branches mostly draw on the same values, so the largest stands for all.
      const largest = counts.indexOf(Math.max(...counts));
      return {
        ...estimateExpr(at(at(plan.branches, largest).columns, index), at(inputs, largest)),
        cluster: undefined,
      };
    });
  }
}

function withOwnColumns(plan: Plan, rows: number, input?: Estimate): Estimate {
  return estimateOf(
    rows,
    (column) => input?.column(column) ?? (definedBy(plan).includes(column) ? unknownColumn(rows) : undefined),
  );
}

function lengthOfSeries({ args }: TableFunction): number | undefined {
  const numbers = args.map((arg) => (arg.kind === 'literal' && arg.type.kind === 'BIGINT' ? Number(arg.value) : NaN));
  const [start = 0, stop = 0, step = 1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  return (stop - start) / step || undefined;
}

function estimateAggregate(plan: Aggregate, input: Estimate): Estimate {
  const rows = sum((plan.groupingSets ?? [plan.keys]).map((keys) => groupCount(keys, input)));
  const own = withOwnColumns(plan, rows);
  return estimateOf(rows, (column) => {
    if (plan.keys.includes(column)) return input.column(column);
    const { call } = plan.aggregates.find((aggregate) => aggregate.column === column) ?? {};
    // A minimum or maximum is one of its argument's values.
    if (!call || !ignoresDuplicates(call)) return own.column(column);
    return { ...estimateExpr(at(call.args, 0), input), cluster: undefined };
  });
}

/** A rank has as many values as a partition has rows, so `rank = 1` keeps one row of each. */
function estimateWindow(plan: Window, input: Estimate): Estimate {
  const own = withOwnColumns(plan, input.rows, input);
  return estimateOf(input.rows, (column) => {
    const { call } = plan.windows.find((window) => window.column === column) ?? {};
    if (!call || !['row_number', 'rank', 'dense_rank'].includes(call.fn.name)) return own.column(column);
    return { ...unknownColumn(input.rows), domain: Math.max(1, input.rows / groupCount(call.over.partitionBy, input)) };
  });
}

/** Keys from one table, known by its size, have no more combinations than it has rows. */
function groupCount(keys: readonly Expr[], input: Estimate): number {
  const tables = groupBy<ColumnEstimate, number>(
    keys.map((key) => estimateExpr(key, input)),
    (key) => key.tableRows,
  );
  let combinations = 1;
  for (const [tableRows, columns] of tables) {
    combinations *= Math.min(
      tableRows,
      columns.reduce((product, column) => product * (column.domain + Math.ceil(column.nullFraction)), 1),
    );
  }
  return distinctAmong(input.rows, { domain: combinations, tableRows: Math.max(input.rows, ...tables.keys()) });
}
