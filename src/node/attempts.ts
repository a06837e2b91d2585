/** Plans a query on the last index of its tables, and starts again whenever that turns out not to hold. */
import { isView } from '../catalog/definitions.js';
import { CoppiceError } from '../common/errors.js';
import type { Step } from '../pattern/driver.js';
import { type Catalog, definitionsIn } from '../planner/catalog.js';
import { hasGuards } from '../planner/guards.js';
import { bind, type BoundQuery, guard, optimize, type Options, parse, tablesNamedBy } from '../planner/pipeline.js';
import type { Query } from '../planner/query.js';
import { useMetadata } from '../planner/runtime/metadata.js';
import type { Statement } from '../syntax/ast.js';
import { throwIfCancelled } from './cancellation.js';
import { FileChanged } from './lake/changes.js';
import { LakeView, Outdated } from './lake/lake-view.js';
import type { QueryOptions } from './session-options.js';
import type { Tables } from './tables.js';

/** How many times files may change under a query before it gives up. */
const MAX_RETRIES = 3;

export interface Attempt {
  readonly bound: BoundQuery;
  readonly planned: Query;
  readonly view: LakeView;
}

/** Repeats `work` until it ends on files that are as it was told. It must have the view check what it relies on. */
export async function attempt<T>(
  sql: string,
  tables: Tables,
  options: Options & QueryOptions,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const { signal } = options;
  throwIfCancelled(signal);
  const statement = parse(sql, options);
  // A view in the database may read a lake.
  const declarations = await tables.external.addTo(tables.declarations, [], signal);
  tables.admit(statement.paths, declarations);
  const names = tablesNamedBy(statement, declarations);

  // The caller hears only of the attempt that stands.
  const steps: Step[] = [];
  const recording = { ...options, onStep: options.onStep && ((step: Step) => steps.push(step)) };

  async function plan(view: LakeView): Promise<Attempt> {
    steps.length = 0;
    const withTables = await tables.external.addTo(await view.catalog(), names, signal);
    const catalog = await tables.statistics.addTo(withTables, names);
    let bound: BoundQuery;
    try {
      bound = bind(statement, catalog, recording);
    } catch (error) {
      // A column that is unknown, or of the wrong type, may be in a file that is not indexed yet.
      throw error instanceof CoppiceError && (await view.checkAll()) ? new Outdated() : error;
    }
    const planned = optimize(bound);
    await view.checkRewrites(bound.plan, planned.plan);
    if (hasGuards(options)) {
      await view.checkReachable(planned.plan);
      guard(useMetadata(planned.plan), bound);
    }
    return { bound, planned, view };
  }

  async function workOn(view: LakeView): Promise<T> {
    for (;;) {
      try {
        return await work(await plan(view));
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
      }
    }
  }

  for (let retries = 0; ; retries++) {
    const view = new LakeView(tables.lakes, names, tables.freshness === 'snapshot' && retries === 0, signal);
    try {
      if (retries > 0 || mayReadAnyColumn(statement, declarations)) await view.checkAll();
      const outcome = await workOn(view);
      for (const step of steps) options.onStep?.(step);
      return outcome;
    } catch (error) {
      if (!(error instanceof FileChanged) || retries === MAX_RETRIES) throw error;
    }
  }
}

/** Then a column that only a new file has would change the result, wherever that file is. */
function mayReadAnyColumn({ readsAllColumns, tableNames }: Statement, declarations: Catalog): boolean {
  const { relations } = definitionsIn(declarations);
  return readsAllColumns || tableNames.map((name) => relations.find(name)).some((found) => found && isView(found));
}
