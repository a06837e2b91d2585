/** Finds the partitions and files of a table that can hold a row matching some filters. In doubt, it keeps. */
import type { DataFile, Fragment, Partition, Selection, Table } from '../catalog/table.js';
import { at, groupBy, memoize } from '../common/collections.js';
import { and } from '../expr/build.js';
import type { Expr } from '../expr/expr.js';
import { Question, type Subject } from './question.js';
import { type Candidates, Sieve } from './sieve.js';

interface Pruned {
  readonly selection: Selection;
  /** The conjuncts that are true for every row of all that is kept. */
  readonly implied: readonly Expr[];
}

/** What a search of one fragment may cost. A declared partition may be huge, where one file is soon read. */
const BUDGETS = {
  partition: 4096,
  file: 256,
  /** A table's only file is seldom ruled out, and the engine would skip its row groups and needless filters itself. */
  loneFile: 8,
  /** Proving a filter true saves only its evaluation. */
  implication: 32,
};

/** The conjuncts read the table's own columns, and are not volatile. */
export function pruneTable(table: Table, conjuncts: readonly Expr[], timeZone: string): Pruned {
  const { partitioning, lake } = table;
  const [ofPartitions, ofFiles] = [{ keys: partitioning?.keys, timeZone }, { timeZone }];
  const matching = <T extends Fragment>(candidates: Candidates<T>, subject: Subject, budget: number): Candidates<T> =>
    new Sieve(new Question(and(conjuncts), 'true', subject), budget).keep(candidates);

  const partitions = partitioning && matching({ fragments: partitioning.partitions }, ofPartitions, BUDGETS.partition);
  const isLoneFile = lake?.files.length === 1 && !lake.keyColumns?.length;
  const fileBudget = isLoneFile ? BUDGETS.loneFile : BUDGETS.file;
  const files = lake && matching(filesIn(partitions, lake.files), { keys: fileKeys(table), timeZone }, fileBudget);
  return {
    selection: { partitions: listed(partitions), files: listed(files) },
    implied: conjuncts.filter(
      (conjunct) =>
        holdsThroughout(conjunct, partitions, ofPartitions) ||
        (!isLoneFile && holdsThroughout(conjunct, files, ofFiles)),
    ),
  };
}

/** Derived keys rule files out and prove no filter true, so a false declaration can lose rows but never add any. */
function fileKeys({ columns, lake }: Table): Subject['keys'] {
  if (!lake?.derivedKeys?.length) return undefined;
  return [...columns.map((column) => ({ column, expr: column })), ...lake.derivedKeys];
}

function holdsThroughout(conjunct: Expr, kept: Candidates | undefined, subject: Subject): boolean {
  if (!kept) return false;
  return !new Sieve(new Question(conjunct, 'not true', subject), BUDGETS.implication).keepsAny(kept);
}

const positionsByPartition = memoize((files: readonly DataFile[]) =>
  groupBy(files.keys(), (position) => at(files, position).partition),
);

function filesIn(partitions: Candidates<Partition> | undefined, files: readonly DataFile[]): Candidates<DataFile> {
  const positions = listed(partitions)?.flatMap(({ name }) => positionsByPartition(files).get(name) ?? []);
  return { fragments: files, positions: positions?.sort((a, b) => a - b) };
}

function listed<T extends Fragment>(candidates: Candidates<T> | undefined): T[] | undefined {
  return candidates?.positions?.map((position) => at(candidates.fragments, position));
}
