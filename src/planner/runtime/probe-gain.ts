/** What asking for a join's keys costs and may save. Both are counted in files opened. */
import { type DataFile, keptFiles, type TableColumn, valuesIn } from '../../catalog/table.js';
import { sum, zip } from '../../common/collections.js';
import { sampleOfFiles } from '../../cost/estimate/scan.js';
import type { Column, Expr } from '../../expr/expr.js';
import { columnsOf } from '../../expr/properties.js';
import type { Plan, Scan } from '../../plan/operators.js';
import { outputOf } from '../../plan/properties.js';
import { childrenOf, findAll } from '../../plan/traverse.js';
import { overlaps } from '../../types/value-set.js';

/** Reading this many bytes takes about as long as opening one more file, or starting one more query. */
const BYTES_PER_FILE = 500_000;
/** Nothing is known of the keys yet, so they are taken to rule out half of what can be ruled out. */
const ASSUMED_SHARE = 0.5;
const SAMPLE_SIZE = 8;

function costOfReading(files: readonly { readonly bytes: number }[]): number {
  return files.length + sum(files.map((file) => file.bytes)) / BYTES_PER_FILE;
}

/** A table of the engine's own has no known size, and is taken for one file. */
export function costOfAsking(plan: Plan): number {
  const reads = findAll(plan, 'Scan').map(({ table, selection }) =>
    table.lake ? keptFiles(table, selection) : (table.external?.files ?? [{ bytes: 0 }]),
  );
  return 1 + sum(reads.map(costOfReading));
}

/** What a plan need not read, once the values of a key over it are known. */
export function expectedSaving(key: Expr, plan: Plan): number {
  return sum([...columnsOf(key)].flatMap((column) => originsOf(column, plan)).map(savingAt));
}

interface Origin {
  readonly scan: Scan;
  readonly column: TableColumn;
}

/** The table columns that a column is made of, where a filter on it could reach them. */
function originsOf(column: Column, plan: Plan): Origin[] {
  switch (plan.kind) {
    case 'Scan':
      return plan.columns
        .filter((read) => read.column === column)
        .map(({ source }) => ({ scan: plan, column: source }));
    case 'Project':
      return plan.assignments.flatMap((a) =>
        a.column === column ? [...columnsOf(a.expr)].flatMap((read) => originsOf(read, plan.input)) : [],
      );
    case 'SetOperation':
      return plan.branches.flatMap((branch) =>
        zip(plan.columns, branch.columns).flatMap(([own, read]) =>
          own === column ? originsOf(read, branch.plan) : [],
        ),
      );
    case 'Limit':
    case 'TopN':
      return [];
    default:
      return childrenOf(plan).flatMap((child) => (outputOf(child).has(column) ? originsOf(column, child) : []));
  }
}

function savingAt({ scan, column }: Origin): number {
  const files = keptFiles(scan.table, scan.selection);
  if (files.length < 2) return 0;
  const sample = sampleOfFiles(files, SAMPLE_SIZE);
  return ASSUMED_SHARE * separability(sample, column) * costOfReading(sample) * (files.length / sample.length);
}

/** The share of pairs of files that have no value of the column in common. */
function separability(files: readonly DataFile[], column: TableColumn): number {
  const sets = files.map((file) => valuesIn(file, column));
  const pairs = sets.flatMap((left, i) => sets.slice(i + 1).map((right) => overlaps(left, right)));
  return pairs.filter((overlap) => !overlap).length / pairs.length;
}
