/**
 * Aggregates that footers answer: `count`, and `min` or `max` where a bound is known to be a value. They may be grouped by
 * anything that is the same throughout each file, as a folder key is. The plan keeps a scan of no files, which shows in
 * the query's scans that nothing was read.
 */
import { mostRows, rowsIn, totalOf } from '../../catalog/split.js';
import { type DataFile, keptFiles, type TableColumn, valuesIn } from '../../catalog/table.js';
import { at, getOrCreate, sum } from '../../common/collections.js';
import { foldCase } from '../../common/names.js';
import { distinctArgumentsOf, PartialAggregation } from '../../cost/transform/partial-aggregation.js';
import { sitesIn } from '../../cost/transform/sites.js';
import { literal } from '../../expr/build.js';
import type { AggregateCall, Expr } from '../../expr/expr.js';
import { columnsOfAll, keyOf } from '../../expr/properties.js';
import type { PlannerContext } from '../../pattern/rule.js';
import { extend } from '../../plan/build.js';
import { copyPlan } from '../../plan/copy.js';
import type { Aggregate, Assignment, Plan, Values } from '../../plan/operators.js';
import { outputOf } from '../../plan/properties.js';
import { equalMeansIdentical, isFloating } from '../../types/type.js';
import { soleValue, spanOf } from '../../types/value-set.js';
import { compareValues, type Scalar, type Value } from '../../types/value.js';
import { type Extreme, selectionOfExtremes } from './limit-splits.js';
import { reading, tableColumnOf, unfilteredScan } from './scanned.js';

/** The groups are written into the engine's query. */
const MAX_GROUPS = 10_000;

export function answerAggregate(aggregate: Aggregate, context: PlannerContext): Plan | undefined {
  const isTotal = aggregate.keys.length === 0 && !aggregate.groupingSets;
  const answered = isTotal ? answerTotal(aggregate) : undefined;
  const isComplete = answered?.kind === 'Project' && answered.assignments.every(({ expr }) => expr.kind === 'literal');
  return isComplete ? answered : (answerGroups(aggregate, context) ?? answered);
}

/** A `min` or `max` whose bound may be loose still needs only the files that can have the first or last value. */
function answerTotal(aggregate: Aggregate): Plan | undefined {
  const { aggregates, input } = aggregate;
  const scan = unfilteredScan(input);
  if (!scan || aggregates.length === 0) return undefined;
  const files = keptFiles(scan.table, scan.selection);
  const answers: Assignment[] = [];
  const open: Aggregate['aggregates'][number][] = [];
  const extremes: Extreme[] = [];
  for (const { column, call } of aggregates) {
    const [value, extreme] = [answerCall(call, files, input), extremeOf(call, input)];
    if (value !== undefined) {
      answers.push({ column, expr: literal(value, column.type) });
    } else if (extreme) {
      open.push({ column, call });
      extremes.push(extreme);
    } else {
      return undefined;
    }
  }
  return extend(answers, {
    ...aggregate,
    aggregates: open,
    input: reading(selectionOfExtremes(files, extremes), input),
  });
}

/** The footers give the aggregate's first step, and the engine does the second. */
function answerGroups(aggregate: Aggregate, { columns }: PlannerContext): Plan | undefined {
  const site = sitesIn(aggregate.input).findLast(({ plan, isBelowJoin }) => !isBelowJoin && unfilteredScan(plan));
  const scan = site && unfilteredScan(site.plan);
  if (!site || !scan) return undefined;
  const needed = columnsOfAll([...aggregate.keys, ...distinctArgumentsOf(aggregate)], new Set(site.read));
  const keys = [...outputOf(site.plan)].filter((column) => needed.has(column));
  const sources = keys.flatMap((key) => (equalMeansIdentical(key.type) ? (tableColumnOf(key, site.plan) ?? []) : []));
  if (keys.length === 0 || sources.length < keys.length) return undefined;
  const groups = groupFiles(keptFiles(scan.table, scan.selection), sources);
  if (!groups || groups.length === 0 || groups.length > MAX_GROUPS) return undefined;

  const partial = new PartialAggregation(site, keys, columns);
  const combine = partial.combining(aggregate);
  const firstStep = partial.plan();
  const rows: Expr[][] = [];
  for (const { values, files } of combine ? groups : []) {
    const answers = firstStep.aggregates.flatMap(({ column, call }) => {
      const value = answerCall(call, files, site.plan);
      return value === undefined ? [] : literal(value, column.type);
    });
    if (answers.length < firstStep.aggregates.length) return undefined;
    rows.push([...values, ...answers]);
  }
  const output = [...outputOf(firstStep)];
  const known: Values = { kind: 'Values', columns: output.map(({ name, type }) => columns.fresh(name, type)), rows };
  const unread = copyPlan(reading({ files: [] }, firstStep), columns);
  const branches = [
    { plan: known, columns: known.columns },
    { plan: unread.plan, columns: output.map(unread.columnFor) },
  ];
  return combine?.(site.replacedBy({ kind: 'SetOperation', operator: 'union', all: true, branches, columns: output }));
}

interface FileGroup {
  readonly values: readonly Expr[];
  readonly files: DataFile[];
}

/** Nothing unless each file has one value in each of the columns, and an exact count of its rows. */
function groupFiles(files: readonly DataFile[], columns: readonly TableColumn[]): FileGroup[] | undefined {
  const groups = new Map<string, FileGroup>();
  for (const file of files) {
    const rows = rowsIn(file);
    if (!('exactly' in rows)) return undefined;
    if (rows.exactly === 0) continue;
    const values = columns.flatMap((column) => {
      const value = onlyValueIn(file, column);
      return value === undefined ? [] : literal(value, column.type);
    });
    if (values.length < columns.length) return undefined;
    getOrCreate(groups, values.map(keyOf).join(), () => ({ values, files: [] })).files.push(file);
  }
  return [...groups.values()];
}

/** `0.0` and `-0.0` have the same bounds. */
function onlyValueIn(file: DataFile, column: TableColumn): Value | undefined {
  const values = valuesIn(file, column);
  if (values.ranges.length === 0) return null;
  return values.nullable || isFloating(column.type) ? undefined : soleValue(values);
}

function extremeOf({ fn, args, filter }: AggregateCall, input: Plan): Extreme | undefined {
  if ((fn.name !== 'min' && fn.name !== 'max') || args.length !== 1 || filter) return undefined;
  const column = tableColumnOf(at(args, 0), input);
  return column && { column, isMax: fn.name === 'max' };
}

function answerCall(call: AggregateCall, files: readonly DataFile[], input: Plan): Value | undefined {
  const extreme = extremeOf(call, input);
  if (!extreme && (call.fn.name !== 'count' || call.filter || call.distinct)) return undefined;
  // A file without an exact count may have no rows, and then none of its values either.
  const total = totalOf(files.map(rowsIn));
  if (!('exactly' in total)) return undefined;
  if (extreme) return extremeIn(files, extreme);
  const [arg] = call.args;
  if (!arg) return BigInt(total.exactly);
  const column = tableColumnOf(arg, input);
  const nulls = column ? files.map((file) => nullsIn(file, column)) : [undefined];
  return nulls.every((count) => count !== undefined) ? BigInt(total.exactly - sum(nulls)) : undefined;
}

/** A cast from another type, such as JSON, may make NULLs of its own. */
function nullsIn(file: DataFile, column: TableColumn): number | undefined {
  const { nullable, ranges } = valuesIn(file, column);
  if (!nullable) return 0;
  const rows = rowsIn(file);
  if (ranges.length === 0) return 'exactly' in rows ? rows.exactly : undefined;
  return file.stored.get(foldCase(column.name))?.type.name === column.type.name ? file.nullCount(column) : undefined;
}

/** A bound may be truncated or loose. It is a value where the footer says so, or where it is the file's one value. */
function extremeIn(files: readonly DataFile[], { column, isMax }: Extreme): Value | undefined {
  let best: { bound: Scalar; isValue: boolean } | undefined;
  for (const file of files.filter((candidate) => mostRows(rowsIn(candidate)) > 0)) {
    const span = spanOf(valuesIn(file, column));
    if (!span) continue;
    const bound = isMax ? span.high : span.low;
    const gain = best ? compareValues(bound, best.bound) * (isMax ? 1 : -1) : 1;
    if (gain < 0 || (gain === 0 && best?.isValue)) continue;
    best = { bound, isValue: onlyValueIn(file, column) !== undefined || file.hasExactBounds?.(column) === true };
  }
  if (!best) return null;
  return best.isValue ? best.bound : undefined;
}
