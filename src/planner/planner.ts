import { CoppiceError } from '../common/errors.js';
import { Catalog } from './catalog.js';
import { withFunctions } from './functions.js';
import { checkOptions, type PlannerOptions, type PlanOptions, withQueryOptions } from './options.js';
import { parse, planStatement } from './pipeline.js';
import { type PreparedQuery, prepareQuery } from './prepared/prepare.js';
import type { Query } from './query.js';

/** Turns SQL into an optimized plan. It is pure and synchronous, and reads no data. */
export class Planner<Context = unknown> {
  private readonly withFunctions: Catalog;

  constructor(
    readonly catalog: Catalog,
    private readonly options: PlannerOptions<Context> = {},
  ) {
    if (!(catalog instanceof Catalog))
      throw new CoppiceError('bind', 'A Planner needs a Catalog, as Catalog.fromDdl gives. Await a promise of one.');
    checkOptions(options);
    this.withFunctions = withFunctions(catalog, options.functions);
  }

  /** Plans one query. It throws a `CoppiceError` for one that is wrong or refused. */
  plan(sql: string, options: PlanOptions<Context> = {}): Query {
    return planStatement(parse(sql, this.options), this.withFunctions, withQueryOptions(this.options, options));
  }

  /** Types a query without any value for its parameters, and makes it cheap to plan many times. */
  prepare(sql: string): PreparedQuery<Context> {
    return prepareQuery(sql, this.withFunctions, this.options);
  }
}
