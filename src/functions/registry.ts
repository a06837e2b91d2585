import { getOrCreate, memoize } from '../common/collections.js';
import { bug } from '../common/errors.js';
import { AGGREGATE_BEHAVIOURS } from './aggregates.js';
import type { Argument, SqlFunction } from './definition.js';
import { ALIASES, PARAMETER_NAMES, SIGNATURES, WITHHELD, withTypeNames } from './listing.js';
import { SCALAR_BEHAVIOURS } from './scalar/index.js';
import { exactly, type Overload, parseOverload } from './signature.js';

/** What DuckDB lists without a signature, as it is syntax or a macro there. */
const OWN_SIGNATURES: ReadonlyMap<string, string> = new Map([
  ['coalesce', 'scalar|immutable|T;...T>T'],
  ['greatest', 'scalar|immutable|T;...T>T'],
  ['least', 'scalar|immutable|T;...T>T'],
  ['split_part', 'scalar|immutable|VARCHAR;VARCHAR;BIGINT>VARCHAR'],
  ['array_to_string', 'scalar|immutable|ANY;VARCHAR>VARCHAR'],
  ['md5_number_lower', 'scalar|immutable|VARCHAR>UBIGINT|BLOB>UBIGINT'],
  ['md5_number_upper', 'scalar|immutable|VARCHAR>UBIGINT|BLOB>UBIGINT'],
  ['grouping', 'aggregate|immutable|...ANY>BIGINT'],
  ['json_group_array', 'aggregate|immutable|ANY>JSON'],
  ['json_group_object', 'aggregate|immutable|ANY;ANY>JSON'],
]);

const OWN_ALIASES: ReadonlyMap<string, string> = new Map([
  ['->', 'json_extract'],
  ['grouping_id', 'grouping'],
]);

const functions = new Map<string, SqlFunction>();

function signatureOf(name: string): string[] {
  return (OWN_SIGNATURES.get(name) ?? SIGNATURES.get(name))?.split('|') ?? [];
}

/** The function with this lower-case name or alias. */
export function findFunction(alias: string): SqlFunction | undefined {
  const name = OWN_ALIASES.get(alias) ?? ALIASES.get(alias) ?? alias;
  if (!OWN_SIGNATURES.has(name) && !SIGNATURES.has(name)) return undefined;
  return getOrCreate(functions, name, (): SqlFunction => {
    const [kind, volatility] = signatureOf(name);
    return {
      name,
      kind: kind === 'aggregate' || kind === 'window' ? kind : 'scalar',
      volatility: volatility === 'stable' || volatility === 'volatile' ? volatility : 'immutable',
      ...(kind === 'scalar' ? SCALAR_BEHAVIOURS : AGGREGATE_BEHAVIOURS)[name],
    };
  });
}

export function builtin(name: string): SqlFunction {
  return findFunction(name) ?? bug(`there is no function ${name}`);
}

const withoutBehaviour = memoize(({ name, kind, volatility }: SqlFunction): SqlFunction => ({
  name,
  kind,
  volatility,
}));

/** The function with what may be assumed of it for these arguments. */
export function asCalledWith(fn: SqlFunction, args: readonly Argument[]): SqlFunction {
  return fn.isException?.(args) ? withoutBehaviour(fn) : fn;
}

export const overloadsOf = memoize(({ name, declared }: SqlFunction): readonly Overload[] =>
  declared
    ? [{ parameters: declared.parameters.map(exactly), result: exactly(declared.returns) }]
    : signatureOf(name).slice(2).map(withTypeNames).map(parseOverload),
);

/** For each overload that has them. A shorter one is left out where a longer one starts alike. */
export function parameterNamesOf(name: string): string[][] {
  return (
    PARAMETER_NAMES.get(name)
      ?.split('|')
      .map((overload) => overload.split(' ')) ?? []
  );
}

export function isWithheld(name: string): boolean {
  return WITHHELD.has(name);
}

export function functionNames(): string[] {
  return [...SIGNATURES.keys(), ...OWN_SIGNATURES.keys(), ...ALIASES.keys()].filter((name) => /^[a-z]/.test(name));
}
