/** Checks the declarations of the user's functions. */
import { isBuiltIn } from '../bind/call.js';
import { findUserType } from '../bind/expression.js';
import { Definitions } from '../catalog/definitions.js';
import { CoppiceError, messageOf } from '../common/errors.js';
import { sameName } from '../common/names.js';
import { type Declaration, declaredFunction, type ScalarFunction } from '../functions/declared.js';
import type { SqlFunction } from '../functions/definition.js';
import { Cursor } from '../syntax/cursor.js';
import { resolveTypeName } from '../syntax/resolve-type.js';
import { parseTypeName } from '../syntax/type-name.js';
import { mapScalars } from '../types/scalars.js';
import type { SqlType } from '../types/type.js';
import { type Catalog, catalogOf, definitionsIn } from './catalog.js';

const CHOICES = [
  ['volatility', 'immutable', 'stable', 'volatile'],
  ['nulls', 'propagate', 'call'],
  ['monotone', 'increasing', 'decreasing'],
] as const;

/** A catalog in which queries can also call the user's functions. */
export function withFunctions(catalog: Catalog, declared: readonly ScalarFunction[] = []): Catalog {
  if (declared.length === 0) return catalog;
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
  const { parameters, returns, evaluate } = written;
  if (!written.name || !returns || !Array.isArray(parameters))
    throw new Error('It needs a name, a list of parameters and the type that it returns.');
  const name = written.name.toLowerCase();
  if (isBuiltIn(name)) throw new Error('A built-in function has that name.');
  if (definitions.macros.all().some((macro) => sameName(macro.name, name)) || definitions.functions.has(name))
    throw new Error('A macro or another function has that name.');
  if (evaluate !== undefined && typeof evaluate !== 'function') throw new Error('evaluate must be a function.');
  for (const [option, ...choices] of CHOICES) {
    if (![undefined, ...choices].includes(written[option]))
      throw new Error(`There is no ${option} "${written[option]}". Choose from ${choices.join(', ')}.`);
  }
  const typeOf = (text: string): SqlType => {
    const p = new Cursor(text, 'duckdb');
    const type = parseTypeName(p);
    if (!p.atEnd()) p.expected('the end of the type');
    return resolveTypeName(type, (named) => findUserType(named, definitions));
  };
  const result = typeOf(returns);
  mapScalars(result, (scalar) => {
    if (evaluate && scalar.kind === 'VARIANT') throw new Error('JavaScript cannot return a VARIANT. Return JSON.');
    return scalar;
  });
  return { ...written, name, parameters: parameters.map(typeOf), returns: result };
}
