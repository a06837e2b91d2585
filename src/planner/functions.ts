/** Checks the declarations of the user's functions. */
import { isBuiltIn } from '../bind/call.js';
import { findUserType } from '../bind/expression.js';
import { Definitions } from '../catalog/definitions.js';
import { CoppiceError, messageOf } from '../common/errors.js';
import { didYouMean, sameName } from '../common/names.js';
import {
  type Declaration,
  declaredFunction,
  type FunctionTargets,
  type ScalarFunction,
} from '../functions/declared.js';
import type { SqlFunction } from '../functions/definition.js';
import { checkChoice } from '../pattern/mistakes.js';
import { needsQuotes } from '../syntax/keywords.js';
import { resolveTypeName } from '../syntax/resolve-type.js';
import { parseWholeType } from '../syntax/whole-type.js';
import { mapScalars } from '../types/scalars.js';
import type { SqlType } from '../types/type.js';
import { type Catalog, catalogOf, definitionsIn } from './catalog.js';
import { isListOfObjects } from './options.js';

const FIELDS = ['name', 'parameters', 'returns', 'evaluate', 'volatility', 'nulls', 'monotone', 'targets'];

const TABLE_FUNCTIONS = /^(read_(parquet|csv|json|ndjson)(_auto)?|parquet_scan|json_each)$/;

/** A catalog in which queries can also call the user's functions. */
export function withFunctions(catalog: Catalog, declared: readonly ScalarFunction[] = []): Catalog {
  if (declared.length === 0) return catalog;
  if (!isListOfObjects(declared)) throw new CoppiceError('bind', 'functions must be a list of declarations');
  const definitions = new Definitions(definitionsIn(catalog));
  const functions = new Map<string, SqlFunction>();
  definitions.functions = functions;
  for (const written of declared) {
    try {
      const declaration = checked(written, definitions);
      functions.set(declaration.name, declaredFunction(declaration));
    } catch (error) {
      throw new CoppiceError('bind', `Cannot declare the function "${written.name}". ${messageOf(error)}`);
    }
  }
  return catalogOf(definitions);
}

export function declarationsIn(catalog: Catalog): Declaration[] {
  return [...definitionsIn(catalog).functions.values()].flatMap((fn) => fn.declared ?? []);
}

function checked(written: ScalarFunction, definitions: Definitions): Declaration {
  checkFields(written, FIELDS);
  const { parameters, returns, evaluate, volatility, nulls, monotone, targets } = written;
  if (!written.name || !returns || !Array.isArray(parameters))
    throw new Error('It needs a name, a list of parameters and the type that it returns.');
  const name = written.name.toLowerCase();
  checkName(name, definitions);
  if (evaluate !== undefined && typeof evaluate !== 'function') throw new Error('evaluate must be a function.');
  if (volatility !== undefined) checkChoice('volatility', volatility, ['immutable', 'stable', 'volatile']);
  if (nulls !== undefined) checkChoice('nulls', nulls, ['propagate', 'call']);
  if (monotone !== undefined) checkChoice('monotone', monotone, ['increasing', 'decreasing']);
  if (targets !== undefined) checkTargets(targets);
  const typeOf = (text: string): SqlType =>
    resolveTypeName(parseWholeType(text), (named) => findUserType(named, definitions));
  const result = typeOf(returns);
  mapScalars(result, (scalar) => {
    if (evaluate && scalar.kind === 'VARIANT') throw new Error('JavaScript cannot return a VARIANT. Return JSON.');
    return scalar;
  });
  // A spread would lose the methods and getters of a class.
  const options = { evaluate: evaluate?.bind(written), volatility, nulls, monotone, targets };
  return { ...options, name, parameters: parameters.map(typeOf), returns: result };
}

function checkName(name: string, { macros, functions }: Definitions): void {
  if (isBuiltIn(name) || TABLE_FUNCTIONS.test(name)) throw new Error('A built-in function has that name.');
  // `SELECT all(x)` and `GROUP BY cube(x)` are no calls.
  if (/^(?!xml)[a-z_]+$/.test(name) && needsQuotes(name)) throw new Error('That name is a keyword.');
  if (macros.all().some((macro) => sameName(macro.name, name)) || functions.has(name))
    throw new Error('A macro or another function has that name.');
}

function checkTargets(targets: FunctionTargets): void {
  checkFields(targets, ['duckdb', 'spark', 'substrait']);
  const { duckdb, spark, substrait } = targets;
  const names = [duckdb, spark].filter((name) => name !== undefined);
  if (substrait !== undefined) names.push(substrait.urn, substrait.name);
  if (typeof targets !== 'object' || !names.every((name) => typeof name === 'string' && name !== ''))
    throw new Error('targets takes names: { duckdb, spark, substrait: { urn, name } }.');
}

/** `volatile: true` would be ignored, and the call folded. An instance of a class may have fields of its own. */
function checkFields(object: object, known: readonly string[]): void {
  if (Object.getPrototypeOf(object) !== Object.prototype) return;
  const unknown = Object.keys(object).find((field) => !known.includes(field));
  if (unknown === undefined) return;
  throw new Error(
    `There is no field "${unknown}".${didYouMean(unknown, known) || ` Choose from ${known.join(', ')}.`}`,
  );
}
