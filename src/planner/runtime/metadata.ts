/** What row counts and bounds answer by themselves. It holds only while the files stay as they are. */
import { type DataFile, keptFiles, type TableColumn } from '../../catalog/table.js';
import { getOrCreate, memoize, sum } from '../../common/collections.js';
import { literal } from '../../expr/build.js';
import type { AggregateCall, Expr } from '../../expr/expr.js';
import { substitute } from '../../expr/traverse.js';
import { builtin } from '../../functions/registry.js';
import { definitionsOf, project } from '../../plan/build.js';
import type { Aggregate, Limit, Plan, Result, Scan, TopN } from '../../plan/operators.js';
import { mapChildren, transformPlan } from '../../plan/traverse.js';
import { isOrdered } from '../../types/domain.js';
import { soleValue, spanOf, unionAll, type ValueSet } from '../../types/value-set.js';
import { compareValues, type Scalar, type Value } from '../../types/value.js';

export function useMetadata(root: Result): Result {
  const input = transformPlan(root.input, (plan) => {
    if (plan.kind === 'Aggregate') return answerAggregate(plan) ?? plan;
    return plan.kind === 'Limit' || plan.kind === 'TopN' ? pruneByLimit(plan) : plan;
  });
  return input === root.input ? root : { ...root, input };
}

/** The scan of a lake, if the plan gives exactly one row for each row of its kept files. */
function unfilteredScan(plan: Plan): Scan | undefined {
  // A row filter is gone from below its barrier only where pruning proved it for every row of the kept files.
  if (plan.kind === 'Project' || plan.kind === 'Barrier') return unfilteredScan(plan.input);
  return plan.kind === 'Scan' && plan.table.lake ? plan : undefined;
}

function tableColumnOf(expr: Expr, plan: Plan): TableColumn | undefined {
  if (plan.kind === 'Project') return tableColumnOf(substitute(expr, definitionsOf(plan.assignments)), plan.input);
  if (plan.kind === 'Barrier') return tableColumnOf(expr, plan.input);
  const source = plan.kind === 'Scan' ? plan.columns.find(({ column }) => column === expr)?.source : undefined;
  return source && isOrdered(source.type) ? source : undefined;
}

function reading(files: readonly DataFile[], plan: Plan): Plan {
  return plan.kind === 'Scan'
    ? { ...plan, selection: { ...plan.selection, files } }
    : mapChildren(plan, (child) => reading(files, child));
}

function valuesIn(file: DataFile, column: TableColumn): ValueSet {
  return unionAll(file.boxes([column]).flat());
}

/** The Aggregate stays, over no files, to give the one row and to show in the scans that nothing was read. */
function answerAggregate(aggregate: Aggregate): Plan | undefined {
  const { keys, groupingSets, aggregates, input } = aggregate;
  const scan = keys.length === 0 && !groupingSets ? unfilteredScan(input) : undefined;
  if (!scan || !aggregates.every(({ call }) => isAnswerable(call))) return undefined;
  const files = keptFiles(scan.table, scan.selection);
  const assignments = [];
  for (const { column, call } of aggregates) {
    const value = answerCall(call, files, input);
    if (value === undefined) return undefined;
    assignments.push({ column, expr: literal(value, column.type) });
  }
  return project(assignments, { ...aggregate, aggregates: [], input: reading([], input) });
}

function isAnswerable({ fn, args, filter }: AggregateCall): boolean {
  if (filter) return false;
  return fn === builtin('count')
    ? args.length === 0
    : (fn === builtin('min') || fn === builtin('max')) && args.length === 1;
}

/** A bound may be truncated or loose. It is a value only where it is the file's one value, as a partition key's is. */
function answerCall({ fn, args: [arg] }: AggregateCall, files: readonly DataFile[], input: Plan): Value | undefined {
  if (!arg) return BigInt(sum(files.map((file) => file.rowCount)));
  const column = tableColumnOf(arg, input);
  if (!column) return undefined;
  const sign = fn === builtin('min') ? 1 : -1;
  let best: Value = null;
  for (const file of files) {
    const values = valuesIn(file, column);
    if (values.ranges.length === 0) continue;
    const value = values.nullable ? undefined : soleValue(values);
    if (value === undefined || typeof value === 'number') return undefined;
    if (best === null || sign * compareValues(value, best) < 0) best = value;
  }
  return best;
}

function pruneByLimit(plan: Limit | TopN): Plan {
  const scan = unfilteredScan(plan.input);
  if (!scan || plan.count === undefined) return plan;
  const [files, wanted] = [keptFiles(scan.table, scan.selection), Number(plan.count + plan.offset)];
  if (plan.kind === 'Limit')
    return {
      ...plan,
      input: reading(
        files.slice(
          0,
          countUntil(files, wanted, (file) => file.rowCount),
        ),
        plan.input,
      ),
    };
  const [key] = plan.keys;
  const column = key && tableColumnOf(key.expr, plan.input);
  return column
    ? { ...plan, input: reading(filesOfFirstRows(rankFiles(files, column, key), wanted), plan.input) }
    : plan;
}

/** How many items it takes to reach a number of rows, if they have as many. */
function countUntil<T>(items: readonly T[], wanted: number, rowsOf: (item: T) => number): number | undefined {
  let rows = 0;
  const index = items.findIndex((item) => (rows += rowsOf(item)) >= wanted);
  return index < 0 ? undefined : index + 1;
}

/** Where the files' rows stand in one sort order. */
interface Ranking {
  readonly compare: (left: Value, right: Value) => number;
  /** Each file, with the earliest place that a row of it can have. */
  readonly starts: readonly { readonly file: DataFile; readonly first: Value }[];
  /** Numbers of rows that are sure to come no later than `last`, in that order. */
  readonly promises: readonly { readonly rows: number; readonly last: Value }[];
}

/** Once enough rows are sure to come no later than some value, a file that starts after it has none of them. */
function filesOfFirstRows({ compare, starts, promises }: Ranking, wanted: number): DataFile[] {
  const cutoff = promises[(countUntil(promises, wanted, ({ rows }) => rows) ?? 0) - 1];
  return starts.filter(({ first }) => !cutoff || compare(first, cutoff.last) <= 0).map(({ file }) => file);
}

const rankings = memoize<readonly DataFile[], Map<string, Ranking>>(() => new Map());

function rankFiles(
  files: readonly DataFile[],
  column: TableColumn,
  { descending, nullsFirst }: TopN['keys'][number],
): Ranking {
  return getOrCreate(rankings(files), `${column.id} ${String(descending)} ${String(nullsFirst)}`, () => {
    const compare = (left: Value, right: Value): number =>
      left === null || right === null
        ? (Number(left === null) - Number(right === null)) * (nullsFirst ? -1 : 1)
        : compareValues(left, right) * (descending ? -1 : 1);
    const starts: Ranking['starts'][number][] = [];
    const promises: Ranking['promises'][number][] = [];
    for (const file of files.filter(({ rowCount }) => rowCount > 0)) {
      const values = valuesIn(file, column);
      const span = spanOf(values);
      const [first, last]: (Scalar | null)[] = span
        ? descending
          ? [span.high, span.low]
          : [span.low, span.high]
        : [null, null];
      starts.push({ file, first: values.nullable && nullsFirst ? null : (first ?? null) });
      // Where the number of NULLs is unknown, all the rows are promised at whichever place is later.
      const nulls = values.nullable ? (file.nullCount(column) ?? (nullsFirst ? 0 : file.rowCount)) : 0;
      promises.push({ rows: nulls, last: null }, { rows: file.rowCount - nulls, last: last ?? null });
    }
    return {
      compare,
      starts,
      promises: promises.filter(({ rows }) => rows > 0).sort((a, b) => compare(a.last, b.last)),
    };
  });
}
