/**
 * The types of a statement's parameters and columns, without any value. A parameter is bound as if it were NULL, and its
 * place in the plan tells its type. That may tell another's, as in `price * $1 > $2`, so binding is repeated.
 */
import { applyFunction } from '../../bind/coerce.js';
import type { StandIns } from '../../bind/context.js';
import { parameterKey } from '../../bind/literal.js';
import { getOrCreate, partition, uniqueBy } from '../../common/collections.js';
import { CoppiceError } from '../../common/errors.js';
import { checkLimit, withinStack } from '../../common/limits.js';
import { text } from '../../expr/build.js';
import type { Expr } from '../../expr/expr.js';
import { isFloating, isInteger, isNested, NULL, type SqlType, VARCHAR } from '../../types/type.js';
import { bindAsWritten, type BoundQuery, type Options } from '../bound.js';
import type { Catalog } from '../catalog.js';
import type { Parsed } from '../pipeline.js';
import { type ColumnDescription, describeColumns } from '../query.js';
import { inferTypes, type Untyped } from './infer-types.js';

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

export interface Typing extends Required<Pick<Options, 'textTypes'>> {
  readonly signature: Signature;
  readonly bound: BoundQuery;
}

type Types = ReadonlyMap<string, SqlType>;
type Bind = (parameter: StandIns['parameter']) => BoundQuery;

export function typeStatement(statement: Parsed, catalog: Catalog, options: Options): Typing {
  const bind: Bind = (parameter) =>
    withinStack(() => bindAsWritten(statement, catalog, { ...options, textTypes: undefined, standIns: { parameter } }));
  const { bound, types } = settleTypes(bind);
  const parameters = namesOf(statement).map((name) => ({
    name,
    type: (types.get(parameterKey(name)) ?? VARCHAR).name,
  }));
  // A rule may put NULL in any column.
  const columns = describeColumns(bound).map((column) =>
    options.rules?.length ? { ...column, nullable: true } : column,
  );
  return { signature: { parameters, columns }, bound, textTypes: typesThatTextLacks(types, bound, bind) };
}

function unknownValue(name: string, type: SqlType = NULL): Expr {
  return { kind: 'call', fn: { name, kind: 'scalar', volatility: 'stable' }, args: [], type };
}

function settleTypes(bind: Bind): { bound: BoundQuery; types: Types } {
  const types = new Map<string, SqlType>();
  for (;;) {
    const untyped: Untyped = new Map();
    const parameter = (key: string): Expr => {
      const value = unknownValue(key, types.get(key));
      if (!types.has(key)) untyped.set(value, (type) => getOrCreate(types, key, () => type));
      return value;
    };
    let bound: BoundQuery;
    try {
      bound = bind(parameter);
    } catch (error) {
      throw untyped.size + types.size > 0 ? withAdviceOn(types, error) : error;
    }
    if (untyped.size === 0) return { bound, types };
    const known = types.size;
    inferTypes(bound.plan, untyped);
    // The last come first, as they are the columns that tell whether a parameter is a list.
    if (types.size === known) for (const settle of [...untyped.values()].reverse()) settle(VARCHAR);
  }
}

/** Where types do not fit, a parameter may only have been given the wrong one. */
function withAdviceOn(types: Types, error: unknown): unknown {
  if (!(error instanceof CoppiceError) || !/^(Cannot|No overload|Several overloads)/.test(error.message)) return error;
  const taken = Array.from(types, ([name, type]) => `$${name} was taken for ${type.name}. `).join('');
  const advice = `${taken}A cast tells a parameter's type, as in $1::DATE.`;
  return new CoppiceError(error.code, `${error.message}\n${advice}`, { position: error.position });
}

/**
 * JavaScript has dates and decimals only as text. In `day = $1` such a text finds its type by itself. In `year($1)` it
 * does not, and in `price + $1` it would make the sum a DOUBLE.
 */
function typesThatTextLacks(types: Types, typed: BoundQuery, bind: Bind): Types {
  const typesIn = ({ plan }: BoundQuery): string => plan.columns.map(({ type }) => type.name).join();
  const mayBeText = (keys: ReadonlySet<string>): boolean => {
    try {
      const bound = bind((key, at) => {
        const type = types.get(key);
        if (!keys.has(key)) return unknownValue(key, type);
        return type?.kind === 'LIST' ? applyFunction('list_value', [text(key)], at) : text(key);
      });
      return typesIn(bound) === typesIn(typed);
    } catch (error) {
      if (error instanceof CoppiceError) return false;
      throw error;
    }
  };
  const given = [...types].filter(([, type]) => isGivenAsText(type.kind === 'LIST' ? type.element : type));
  const lacking = new Map<string, SqlType>();
  if (given.length === 0 || mayBeText(new Set(given.map(([key]) => key)))) return lacking;
  const left = new Set<string>();
  for (const [key, type] of given) {
    if (mayBeText(new Set([...left, key]))) left.add(key);
    else lacking.set(key, type);
  }
  return lacking;
}

function isGivenAsText(type: SqlType): boolean {
  return !(isInteger(type) || isFloating(type) || isNested(type) || ['BOOLEAN', 'VARCHAR'].includes(type.kind));
}

/** Values by position come as a list, so one that the text skips is listed too. */
function namesOf({ parameters }: Parsed): string[] {
  const [numbers, names] = partition(parameters, (name) => /^\d/.test(name));
  const length = numbers.reduce((highest, number) => Math.max(highest, Number(number)), 0);
  checkLimit('parameters', length);
  return [...Array.from({ length }, (_, i) => String(i + 1)), ...uniqueBy(names, parameterKey)];
}
