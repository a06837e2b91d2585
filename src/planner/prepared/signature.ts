/**
 * The types of a statement's parameters and columns, without any value. A parameter is bound as if it were NULL, and its
 * place in the plan tells its type. That may tell another's, as in `price * $1 > $2`, so binding is repeated.
 */
import type { StandIns } from '../../bind/context.js';
import { partition, uniqueBy } from '../../common/collections.js';
import { CoppiceError } from '../../common/errors.js';
import { checkLimit, withinStack } from '../../common/limits.js';
import { foldCase } from '../../common/names.js';
import { literal } from '../../expr/build.js';
import type { Expr } from '../../expr/expr.js';
import { NULL, type SqlType, TIMESTAMPTZ, VARCHAR } from '../../types/type.js';
import { bindAsWritten, type BoundQuery, type Options } from '../bound.js';
import type { Catalog } from '../catalog.js';
import type { Parsed } from '../pipeline.js';
import { type ColumnDescription, describeColumns } from '../query.js';
import { inferTypes } from './infer-types.js';

/** A parameter of a prepared query. */
export interface ParameterDescription {
  /** Without its `$`. A parameter by position has its number, from `'1'`. */
  readonly name: string;
  /** As DuckDB prints it. It is VARCHAR where nothing in the query tells. */
  readonly type: string;
}

/** What a prepared query takes and gives. */
export interface Signature {
  /** By position, or in the order of their first use. */
  readonly parameters: readonly ParameterDescription[];
  /** As they are for values of the parameters' types. */
  readonly columns: readonly ColumnDescription[];
}

export function signatureOf(
  statement: Parsed,
  catalog: Catalog,
  options: Options,
): { signature: Signature; bound: BoundQuery } {
  const types = new Map<string, SqlType>();
  for (;;) {
    const untyped = new Map<Expr, string>();
    const standIns: StandIns = {
      now: () => literal(0n, TIMESTAMPTZ),
      parameter(name) {
        const type = types.get(foldCase(name));
        const fn = { name, kind: 'scalar', volatility: 'stable' } as const;
        const standIn: Expr = { kind: 'call', fn, args: [], type: type ?? NULL };
        if (!type) untyped.set(standIn, foldCase(name));
        return standIn;
      },
    };
    const bound = withAdviceOn(types, () => bindAsWritten(statement, catalog, { ...options, standIns }));
    if (untyped.size === 0) {
      const parameters = namesOf(statement).map((name) => ({
        name,
        type: (types.get(foldCase(name)) ?? VARCHAR).name,
      }));
      // A rule may put NULL in any column.
      const columns = describeColumns(bound).map((column) =>
        options.rules?.length ? { ...column, nullable: true } : column,
      );
      return { signature: { parameters, columns }, bound };
    }
    const known = types.size;
    inferTypes(bound.plan, untyped, types);
    if (types.size === known) for (const name of untyped.values()) types.set(name, VARCHAR);
  }
}

/** Values by position come as a list, so one that the text skips is listed too. */
function namesOf({ parameters }: Parsed): string[] {
  const [numbers, names] = partition(parameters, (name) => /^\d/.test(name));
  const length = numbers.reduce((highest, number) => Math.max(highest, Number(number)), 0);
  checkLimit('parameters', length);
  return [...Array.from({ length }, (_, i) => String(i + 1)), ...uniqueBy(names, foldCase)];
}

/** What bound with NULLs and fails with the types may only have a parameter of the wrong one. */
function withAdviceOn(types: ReadonlyMap<string, SqlType>, bind: () => BoundQuery): BoundQuery {
  try {
    return withinStack(bind);
  } catch (error) {
    if (!(error instanceof CoppiceError) || (types.size === 0 && !error.message.includes(NULL.name))) throw error;
    const taken = Array.from(types, ([name, type]) => `$${name} was taken for ${type.name}. `).join('');
    const advice = `${taken}A cast tells a parameter's type, as in $1::DATE.`;
    throw new CoppiceError(error.code, `${error.message}\n${advice}`, { position: error.position });
  }
}
