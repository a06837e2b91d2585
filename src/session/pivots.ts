/** A PIVOT that lists no values takes a query of its own to find them, with the same pruning, guards and row filters. */
import { CoppiceError } from '../common/errors.js';
import type { Catalog } from '../planner/catalog.js';
import type { ScanDescription } from '../planner/query.js';
import { type Execution, fetchRows } from './execution.js';
import { narrow } from './narrow.js';
import type { Planned, Planning } from './planning.js';
import type { Snapshots } from './snapshots.js';

export interface PlannedWithPivots extends Planned {
  /** What finding the values has read. */
  readonly pivotScans: readonly ScanDescription[];
}

/** The values hold for these snapshots only, so a query that goes round again finds them again. */
export async function planWithPivots(
  planning: Planning,
  catalog: Catalog,
  snapshots: Snapshots,
  execution: Execution | undefined,
): Promise<PlannedWithPivots> {
  const pivotValues: string[][] = [];
  const pivotScans: ScanDescription[] = [];
  for (;;) {
    const planned = await planning.plan(catalog, snapshots, pivotValues);
    if (!planned.bound.asksForPivotValues) return { ...planned, pivotScans };
    if (!execution) throw new CoppiceError('unsupported', 'PIVOT without a list of values is not supported here');
    await execution.checkCanRun(planned.query);
    const narrowed = await narrow(planned, execution);
    const rows = await execution.runAndCheck(narrowed, fetchRows);
    pivotValues.push(rows.flat().filter((value) => typeof value === 'string'));
    pivotScans.push(...narrowed.query.scans, ...narrowed.questionScans);
  }
}
