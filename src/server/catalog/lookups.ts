/**
 * A function such as `pg_get_viewdef` is a look-up of one key in the catalog. It is planned as a call that only `fill` can
 * answer. So it may stand wherever an expression may, and a plan that is kept holds nothing that could go out of date.
 */
import { memoize } from '../../common/collections.js';
import { foldCase } from '../../common/names.js';
import { call, cast, literal, text } from '../../expr/build.js';
import type { Call, Expr } from '../../expr/expr.js';
import { evaluate } from '../../expr/evaluate.js';
import type { SqlFunction } from '../../functions/definition.js';
import { INTEGER, type SqlType, VARCHAR } from '../../types/type.js';
import { isValue, type Outcome, type Scalar, type Value } from '../../types/value.js';
import { ServerError } from '../errors.js';
import { listOf } from './constants.js';
import type { Directory } from './directory.js';

export interface Refusal {
  /** What the key should have named, such as `relation`. */
  readonly noun: string;
  readonly sqlState: string;
}

export interface Lookup {
  readonly name: string;
  readonly type: SqlType;
  /** By OID, or by text. */
  readonly entries: (directory: Directory) => Iterable<readonly [key: number | string, value: Value]>;
  /** For one by text, what it ignores in a key besides the case. */
  readonly ignores?: RegExp;
  /** The value for a key that has no entry. The default is NULL. */
  readonly otherwise?: (key: Expr) => Expr;
  /** The error for a key that would give NULL. */
  readonly refusal?: Refusal;
}

const lookupsByFunction = new WeakMap<SqlFunction, Lookup>();

const functionOf = memoize((lookup: Lookup): SqlFunction => {
  const fn: SqlFunction = {
    name: lookup.name,
    kind: 'scalar',
    volatility: 'stable',
    strict: true,
    infallible: !lookup.refusal,
  };
  lookupsByFunction.set(fn, lookup);
  return fn;
});

function keyTypeOf({ ignores }: Lookup): SqlType {
  return ignores ? VARCHAR : INTEGER;
}

export function lookUp(lookup: Lookup, key: Expr): Call {
  return { kind: 'call', fn: functionOf(lookup), args: [cast(key, keyTypeOf(lookup))], type: lookup.type };
}

export function asLookup(expr: Expr): { lookup: Lookup; key: Expr } | undefined {
  const lookup = expr.kind === 'call' && lookupsByFunction.get(expr.fn);
  const key = expr.kind === 'call' && expr.args[0];
  return lookup && key ? { lookup, key } : undefined;
}

/** Where each string literal is in the client's statement. A plan no longer tells. */
export type TextOffsets = ReadonlyMap<string, number>;

/** Answers look-ups from one directory. */
export class Answers {
  constructor(
    private readonly directory: Directory,
    private readonly offsets: TextOffsets,
  ) {}

  private readonly entriesOf = memoize((lookup: Lookup): ReadonlyMap<Scalar, Value> => {
    const entries = [...lookup.entries(this.directory)];
    return new Map(
      entries.map(([key, value]) => [canonical(typeof key === 'number' ? BigInt(key) : key, lookup), value]),
    );
  });

  valueFor(lookup: Lookup, key: Value): Outcome {
    if (key === null) return null;
    const found = this.entriesOf(lookup).get(canonical(key, lookup));
    if (found !== undefined || !lookup.otherwise) return found ?? null;
    return evaluate(lookup.otherwise(literal(key, keyTypeOf(lookup))), 'UTC');
  }

  /** The value for a constant key, if the planner can tell both. */
  constantFor(lookup: Lookup, written: Expr): Expr | undefined {
    const key = evaluate(written, this.directory.listing.timeZone);
    if (!isValue(key)) return undefined;
    const value = this.valueFor(lookup, key);
    const { refusal } = lookup;
    if (refusal && value === null && typeof key === 'string')
      throw new ServerError(refusal.sqlState, `${refusal.noun} "${key}" does not exist`, {
        offset: this.offsets.get(key),
      });
    return isValue(value) ? literal(value, lookup.type) : undefined;
  }

  /** An expression with which the engine finds the value. It need only know `possibleKeys`, where those are given. */
  searchFor(lookup: Lookup, key: Expr, possibleKeys: ReadonlySet<Value> | undefined): Expr {
    const { otherwise, refusal, type } = lookup;
    const wanted =
      possibleKeys && new Set([...possibleKeys].map((value) => value !== null && canonical(value, lookup)));
    const entries = [...this.entriesOf(lookup)].filter(
      ([known, value]) => value !== null && (wanted?.has(known) ?? true),
    );
    const fallbacks = [...(otherwise ? [otherwise(key)] : []), ...(refusal ? [cast(raising(refusal, key), type)] : [])];
    if (entries.length === 0) return call('coalesce', literal(null, type), ...fallbacks);
    const [keys, values] = [entries.map(([known]) => known), entries.map(([, value]) => value)];
    const position = call('list_position', listOf(keys, key.type), canonicalInEngine(key, lookup));
    return call('coalesce', call('list_extract', listOf(values, type), position), ...fallbacks);
  }
}

function canonical(key: Scalar, { ignores }: Lookup): Scalar {
  return ignores && typeof key === 'string' ? foldCase(key.replaceAll(ignores, '')) : key;
}

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';

function canonicalInEngine(key: Expr, { ignores }: Lookup): Expr {
  if (!ignores) return key;
  const kept = call('regexp_replace', key, text(ignores.source), text(''), text('g'));
  return call('translate', kept, text(LETTERS), text(foldCase(LETTERS)));
}

/** It is NULL for a key that is NULL. */
function raising({ noun }: Refusal, key: Expr): Expr {
  return call('error', call('printf', text(`${noun} "%s" does not exist`), key));
}
