/**
 * A plan that serves many runs of a prepared query. It is bound, rewritten and searched once, with placeholders for the
 * values. Each run puts its own in their place, and prunes the scans again.
 */
import { mapSame, sameItems, words, zip } from '../../common/collections.js';
import type { Estimator } from '../../cost/estimate/estimator.js';
import { ColumnFactory } from '../../expr/expr.js';
import { type Rewrite, updated } from '../../expr/traverse.js';
import type { Plan, Result, Scan } from '../../plan/operators.js';
import { anywhere } from '../../plan/properties.js';
import { mapChildren, mapExpressions } from '../../plan/traverse.js';
import { prunedAgain } from '../../rules/pruning.js';
import type { Catalog } from '../catalog.js';
import { estimatorFor } from '../passes.js';
import { bind, type BoundQuery, optimize, type Parsed } from '../pipeline.js';
import { Inputs, type RunOptions } from './inputs.js';

/** A join order that was chosen for one number of rows is kept for others within this factor. */
const ROW_TOLERANCE = 2;

const WITHOUT_ALTERNATIVES = words('Result Limit Project Filter Barrier Scan');
const hasAlternatives = anywhere(({ kind }) => !WITHOUT_ALTERNATIVES.has(kind));

/** A generic plan with the values of one run. */
export interface Instance {
  readonly generic: GenericPlan;
  /** Its `plan` is the optimized one. Its `written` still has the placeholders. */
  readonly bound: BoundQuery;
  readonly withValues: Rewrite;
}

export class GenericPlan {
  readonly bound: BoundQuery;
  readonly plan: Result;
  private readonly inputs: Inputs;
  private readonly lastColumnId: number;
  /** The subtrees that have no placeholder. */
  private readonly constantParts = new Set<Plan>();
  private readonly restsOnEstimates: boolean;
  private plannedFor: PrunedScans | undefined;

  constructor(statement: Parsed, catalog: Catalog, options: RunOptions) {
    this.inputs = new Inputs(options);
    // A PIVOT's values hold for one run only. Without them it is refused here.
    this.bound = bind(statement, catalog, { ...options, pivotValues: undefined, standIns: this.inputs.standIns });
    this.plan = optimize(this.bound).plan;
    this.inputs.close();
    this.restsOnEstimates = hasAlternatives(this.plan);
    this.lastColumnId = this.bound.env.columns.freshId();
  }

  /** Nothing where planning with these values would have gone another way. */
  instanceFor(options: RunOptions): Instance | undefined {
    const withValues = this.inputs.substitutionFor(options);
    if (!withValues) return undefined;
    const { bound, constantParts } = this;
    const scans = new PrunedScans(bound);
    const visit = (plan: Plan): Plan => {
      if (constantParts.has(plan)) return plan;
      const result =
        plan.kind === 'Scan' ? scans.prune(plan, withValues) : mapExpressions(mapChildren(plan, visit), withValues);
      if (result === plan) constantParts.add(plan);
      else if (this.restsOnEstimates) scans.estimate(result);
      return result;
    };
    const plan = updated(this.plan, { input: visit(this.plan.input) });
    if (!scans.proveWhatIsImplied) return undefined;
    this.plannedFor ??= scans;
    if (!scans.areAsSelectiveAs(this.plannedFor)) return undefined;

    const columns = new ColumnFactory(this.lastColumnId);
    const env = { ...bound.env, columns, now: options.now };
    return {
      generic: this,
      withValues,
      bound: { ...bound, plan, options, env, context: { ...bound.context, columns } },
    };
  }
}

/** What one run's values make of the scans and the filters on them. */
class PrunedScans {
  /** `ts >= $1` left the plan if the first value fell between two files. A later one may fall within a file. */
  proveWhatIsImplied = true;
  /** For each conjunct that a scan is pruned by, whether it holds for all the rows that are kept. */
  private readonly proofs: boolean[] = [];
  private readonly rows: number[] = [];
  private estimator: Estimator | undefined;

  constructor(private readonly bound: BoundQuery) {}

  prune(scan: Scan, withValues: Rewrite): Scan {
    const prunedBy = mapSame(scan.prunedBy, withValues);
    if (prunedBy === scan.prunedBy) return scan;
    const pruned = prunedAgain({ ...scan, selection: {} }, prunedBy, this.bound.env.timeZone);
    const proofs = prunedBy.map(pruned.isAlwaysTrue);
    for (const proof of proofs) this.proofs.push(proof);
    this.proveWhatIsImplied &&= scan.implied.every((conjunct) => proofs[scan.prunedBy.indexOf(conjunct)]);
    return { ...pruned.scan, implied: scan.implied.map(withValues) };
  }

  estimate(plan: Plan): void {
    if ((plan.kind === 'Filter' ? plan.input : plan).kind !== 'Scan') return;
    this.estimator ??= estimatorFor({ plan, env: this.bound.env });
    this.rows.push(Math.max(1, this.estimator.estimate(plan).rows));
  }

  /** Otherwise the plan would still be right, but another might be better. */
  areAsSelectiveAs(plannedFor: PrunedScans): boolean {
    return (
      sameItems(this.proofs, plannedFor.proofs) &&
      zip(this.rows, plannedFor.rows).every(([a, b]) => Math.max(a / b, b / a) <= ROW_TOLERANCE)
    );
  }
}
