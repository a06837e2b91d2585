/** What the store has for one query. */
import { isView, materializedViewsIn, qualifiedName, type View } from '../catalog/definitions.js';
import type { Table } from '../catalog/table.js';
import { at, groupBy, memoize } from '../common/collections.js';
import { bug } from '../common/errors.js';
import { foldCase } from '../common/names.js';
import type { Scan } from '../plan/operators.js';
import { type Catalog, definitionsIn } from '../planner/catalog.js';
import type { ViewSupply } from '../planner/views.js';
import type { TableNames } from '../sources/source.js';
import { type AvailableView, type FileGroup, type Pieces, splittableScans } from '../views/pieces.js';
import type { Label, Segment } from './segments.js';
import type { Store } from './store.js';
import { partsHolding, piecesOf, type Place, placesIn, sizeOf } from './upkeep.js';
import type { ViewPlans } from './view-plans.js';
import { readParts } from './view-rows.js';

/** All that is stored of one view. */
export interface Holding {
  /** That of its newest segment. */
  readonly label: Label;
  readonly places: ReadonlyMap<string, Place>;
  readonly size: number;
}

export function idOf({ kind, name, timeZone }: Pick<Label, 'kind' | 'name' | 'timeZone'>): string {
  return foldCase(`${kind} ${timeZone} ${name}`);
}

const holdingsIn = memoize(
  (segments: readonly Segment[]): ReadonlyMap<string, Holding> =>
    new Map(
      Array.from(
        groupBy(
          segments.filter(({ kind }) => kind === 'view'),
          idOf,
        ),
        ([id, own]) => [
          id,
          { label: at(own, 0), places: placesIn(own), size: sizeOf(own.flatMap(({ pieces }) => pieces)) },
        ],
      ),
    ),
);

export class StoreSnapshot {
  /** The scans whose files have decided which pieces are current. No answer stands unless they had all that they can reach. */
  readonly reached: Scan[] = [];
  private readonly named: ReadonlySet<string>;

  constructor(
    private readonly store: Store,
    private readonly segments: readonly Segment[],
    names: TableNames,
  ) {
    this.named = new Set(names.map((parts) => foldCase(at(parts, -1))));
  }

  /** All the tables of the views that may serve. A query need not name each, as one may be joined by a foreign key. */
  tablesOfViews(catalog: Catalog): TableNames {
    return materializedViewsIn(definitionsIn(catalog)).flatMap(
      (view) => this.relevantHolding(view)?.label.tables ?? [],
    );
  }

  viewsOn(catalog: Catalog, now: bigint): ViewSupply {
    return new Map(materializedViewsIn(definitionsIn(catalog)).map((view) => [view, this.supply(view, catalog, now)]));
  }

  /** Whether the segments that these scans read are whole. One that is not is in no later snapshot. */
  async areIntact(scans: readonly Scan[], signal?: AbortSignal): Promise<boolean> {
    const read = new Set(
      scans.flatMap(({ table }) => (table.keptBy === 'store' ? (table.lake?.files ?? []) : [])).map(({ path }) => path),
    );
    let isIntact = true;
    for (const segment of read.size > 0 ? this.segments : [])
      if (read.has(segment.path) && !(await this.store.segments.isIntact(segment, signal))) isIntact = false;
    return isIntact;
  }

  private holdingOf(view: View): Holding | undefined {
    return holdingsIn(this.segments).get(
      idOf({ kind: 'view', name: qualifiedName(view), timeZone: this.store.timeZone }),
    );
  }

  private relevantHolding(view: View): Holding | undefined {
    const holding = this.holdingOf(view);
    const { tables = [], splitBy } = holding?.label ?? {};
    const wanted = splitBy === undefined ? tables : [at(tables, splitBy)];
    return wanted.some((parts) => this.named.has(foldCase(at(parts, -1)))) ? holding : undefined;
  }

  private supply(view: View, catalog: Catalog, now: bigint): AvailableView | string {
    const holding = this.relevantHolding(view);
    if (!holding)
      return this.holdingOf(view)
        ? 'the query does not name its largest table'
        : `it has not been built in this store for the time zone ${this.store.timeZone}`;
    const plans = this.store.plansOf(view, catalog, now);
    if (typeof plans === 'string') return plans;
    const { shape } = plans;
    const { splitBy } = holding.label;
    const splitScan =
      splitBy === undefined ? undefined : splittableScans(shape).find((scan) => scan === shape.scans[splitBy]);
    return {
      shape,
      splitScan,
      rowCount: holding.size,
      currentPieces: (groups, reach) => this.currentPieces({ plans, holding, splitScan, catalog }, groups, reach),
    };
  }

  private currentPieces(
    {
      plans,
      holding,
      splitScan,
      catalog,
    }: { plans: ViewPlans; holding: Holding; splitScan: Scan | undefined; catalog: Catalog },
    groups: readonly FileGroup[],
    reach: Scan | undefined,
  ): Pieces | undefined {
    const { shape } = plans;
    const scans = shape.scans.map((scan) =>
      scan === splitScan && reach ? reach : { ...scan, table: currentOf(scan.table, catalog) },
    );
    this.reached.push(...scans);
    const keys = plans.keysOf(
      groups,
      splitScan,
      scans.map(({ table }) => table),
    );
    const current = keys.flatMap((key, position) =>
      key !== undefined && holding.places.has(key) ? { group: at(groups, position), key } : [],
    );
    if (current.length === 0) return undefined;
    const parts = partsHolding(
      current.map(({ key }) => key),
      holding.places,
    );
    return {
      groups: current.map(({ group }) => group),
      rowCount: sizeOf(parts.flatMap(piecesOf)),
      read: (outputs, columns) => readParts(shape, parts, outputs, columns),
    };
  }
}

/** A view may have been bound when its tables had other files. */
function currentOf(table: Table, catalog: Catalog): Table {
  const current = definitionsIn(catalog).relations.get(table);
  return current && !isView(current) ? current : bug(`a view is bound to "${table.name}", which is gone`);
}
