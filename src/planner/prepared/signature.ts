/**
 * The types of a statement's parameters and columns, without any value. A parameter is bound as if it were NULL, and gets
 * the type that the binder then casts it to. That may tell another's, as in `price * $1 > $2`, so binding is repeated.
 */
import type { StandIns } from '../../bind/context.js';
import { getOrCreate, partition, uniqueBy } from '../../common/collections.js';
import { CoppiceError } from '../../common/errors.js';
import { checkLimit, withinStack } from '../../common/limits.js';
import { foldCase } from '../../common/names.js';
import { argumentOf, literal } from '../../expr/build.js';
import type { Call, Expr } from '../../expr/expr.js';
import { operandsOf } from '../../expr/traverse.js';
import { resolveCall } from '../../functions/resolve.js';
import type { Plan } from '../../plan/operators.js';
import { childrenOf, expressionsOf } from '../../plan/traverse.js';
import { NULL, type SqlType, TIMESTAMPTZ, VARCHAR } from '../../types/type.js';
import { bindAsWritten, type BoundQuery, type Options } from '../bound.js';
import type { Catalog } from '../catalog.js';
import type { Parsed } from '../pipeline.js';
import { type ColumnDescription, describeColumns } from '../query.js';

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
    const bound = withinStack(() => bindAsWritten(statement, catalog, { ...options, standIns }));
    if (bound.asksForPivotValues)
      throw new CoppiceError('unsupported', 'A PIVOT can be prepared only if it lists its values after IN');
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

/** The first use of a parameter that tells a type decides. A column that only passes one on is added to `untyped`. */
function inferTypes(plan: Plan, untyped: Map<Expr, string>, types: Map<string, SqlType>): void {
  const learn = (operand: Expr, type: SqlType | undefined): void => {
    const name = untyped.get(operand);
    if (name !== undefined && type && !type.name.includes(NULL.name)) getOrCreate(types, name, () => type);
  };
  const visit = (expr: Expr): void => {
    if (expr.kind === 'cast') learn(expr.input, expr.type);
    if (expr.kind === 'call') {
      const args = expr.args.map((arg) => (arg.kind === 'cast' && untyped.has(arg.input) ? arg.input : arg));
      args.forEach((arg, i) => {
        if (untyped.has(arg)) learn(arg, argumentType(expr, args, i));
      });
    }
    operandsOf(expr).forEach(visit);
  };
  for (const child of childrenOf(plan)) inferTypes(child, untyped, types);
  expressionsOf(plan).forEach(visit);
  for (const { column, source } of copiesIn(plan)) {
    const name = untyped.get(source);
    if (name !== undefined) untyped.set(column, name);
  }
}

/** Text where the function takes that, as `md5` does. Decimal arithmetic casts nothing, so there it is the other operand's. */
function argumentType({ fn, args: cast }: Call, args: readonly Expr[], index: number): SqlType | undefined {
  const withText = resolveCall(
    fn,
    args.map((arg, i) => (i === index ? { type: VARCHAR } : argumentOf(arg))),
  );
  if (typeof withText !== 'string' && withText.parameterTypes[index] === VARCHAR) return VARCHAR;
  return [cast[index], ...args].find((arg) => arg?.type !== NULL)?.type;
}

function copiesIn(plan: Plan): readonly { column: Expr; source: Expr }[] {
  if (plan.kind === 'Project') return plan.assignments.map(({ column, expr }) => ({ column, source: expr }));
  return plan.kind === 'CteConsumer' ? plan.columns : [];
}
