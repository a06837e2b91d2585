/** Which folders a scan can reach, judged by their names alone, so that it holds for whatever files they have now. */
import type { Box, Fragment, Table, TableColumn } from '../../catalog/table.js';
import { at, getOrCreate, memoize } from '../../common/collections.js';
import { foldCase } from '../../common/names.js';
import { and } from '../../expr/build.js';
import type { Column } from '../../expr/expr.js';
import { columnsOfAll, readsAllFrom } from '../../expr/properties.js';
import type { Scan } from '../../plan/operators.js';
import { Question } from '../../prune/question.js';
import { Sieve } from '../../prune/sieve.js';
import { weakenedTo } from '../../prune/weaken.js';
import { allValues } from '../../types/value-set.js';
import { EVERYWHERE, type Folder, type Reach } from './folder-tree.js';
import { fitsKeyType, type HiveFolder, hiveFolders, hiveValue, keyValues } from './hive.js';

const FOLDER_BUDGET = 256;

export function reachOf(scan: Scan, timeZone: string): Reach {
  const [byKeys, isLeftOut] = [reachByKeys(scan, timeZone), leftOutPartitions(scan)];
  if (!isLeftOut) return byKeys;
  return (siblings, root) =>
    [...byKeys(siblings, root)].filter(
      (position) => !isLeftOut(at(siblings, position).entry.path.slice(root.length, -1)),
    );
}

/** A declared partition is the subfolder of its name. A folder of any other name is reached, and reported. */
function leftOutPartitions({ table, selection }: Scan): ((folder: string) => boolean) | undefined {
  if (!selection.partitions) return undefined;
  const kept = new Set(selection.partitions.map(({ name }) => foldCase(name)));
  return (folder) => partitionNames(table).has(foldCase(folder)) && !kept.has(foldCase(folder));
}

const partitionNames = memoize(
  ({ partitioning }: Table) => new Set(partitioning?.partitions.map(({ name }) => foldCase(name))),
);

function reachByKeys({ table, prunedBy }: Scan, timeZone: string): Reach {
  const { keyColumns = [], derivedKeys = [] } = table.lake ?? {};
  const keys = [...keyColumns.map((column) => ({ column, expr: column })), ...derivedKeys];
  const bounded = columnsOfAll(keys.map(({ expr }) => expr));
  // The rest is dropped even where its types make it false, as `n > 3000000000` is for an INTEGER: a new file may widen them.
  const condition = weakenedTo(and(prunedBy), (test) => readsAllFrom(test, bounded));
  if (!condition) return EVERYWHERE;
  const sieve = new Sieve(new Question(condition, 'true', { keys, timeZone }), FOLDER_BUDGET);
  return (siblings, root) => {
    const byFolders = getOrCreate(namesByTable, table, () =>
      memoize((all) => readNames(all, root, keyColumns, timeZone)),
    );
    const { fragments, misfits } = byFolders(siblings);
    const { positions } = sieve.keep({ fragments });
    return positions ? new Set([...positions, ...misfits]) : siblings.keys();
  };
}

interface Names {
  readonly fragments: readonly Fragment[];
  /** The folders that would change a key's type, and with it the meaning of any condition: `k=x` beside `k=1`. */
  readonly misfits: readonly number[];
}

/** The pruner keeps its hulls for as long as a list of fragments stays the same object. */
const namesByTable = new WeakMap<Table, (siblings: readonly Folder[]) => Names>();

function readNames(siblings: readonly Folder[], root: string, keys: readonly TableColumn[], timeZone: string): Names {
  const fragments = siblings.map(({ entry }) => new FolderName(hiveFolders(entry.path.slice(root.length)), timeZone));
  const isNew = (position: number): boolean => at(siblings, position).files.length === 0;
  return { fragments, misfits: [...siblings.keys()].filter((i) => isNew(i) && !at(fragments, i).fits(keys)) };
}

class FolderName implements Fragment {
  constructor(
    private readonly keys: ReadonlyMap<string, HiveFolder>,
    private readonly timeZone: string,
  ) {}

  boxes(columns: readonly Column[]): Box[] {
    const box = columns.map(({ name, type }) => {
      const key = this.keys.get(foldCase(name));
      return key ? keyValues(hiveValue(key, type), type, this.timeZone) : allValues(type);
    });
    return [box];
  }

  fits(columns: readonly Column[]): boolean {
    return columns.every(({ name, type }) => {
      const key = this.keys.get(foldCase(name));
      return !key || fitsKeyType(key, type);
    });
  }
}
