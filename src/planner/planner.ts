import type { Catalog } from './catalog.js';
import { withFunctions } from './functions.js';
import { checkOptions, type PlannerOptions, type PlanOptions, withQueryOptions } from './options.js';
import { parse, planStatement } from './pipeline.js';
import { type PreparedQuery, prepareQuery } from './prepared/prepare.js';
import type { Query } from './query.js';

/** Turns SQL into an optimized plan. It is pure and synchronous, and reads no data. */
export class Planner {
  private readonly withFunctions: Catalog;

  constructor(
    readonly catalog: Catalog,
    private readonly options: PlannerOptions = {},
  ) {
    checkOptions(options);
    this.withFunctions = withFunctions(catalog, options.functions);
  }

  plan(sql: string, options: PlanOptions = {}): Query {
    return planStatement(parse(sql, this.options), this.withFunctions, withQueryOptions(this.options, options));
  }

  /** Types a query without any value for its parameters, and makes it cheap to plan many times. */
  prepare(sql: string): PreparedQuery {
    return prepareQuery(sql, this.withFunctions, this.options);
  }
}
