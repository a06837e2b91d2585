/** `round(x, precision := 2)` is `round(x, 2)`, by the names that DuckDB gives each function's parameters. */
import { foldCase } from '../common/names.js';
import { parameterNamesOf } from '../functions/registry.js';
import type * as ast from '../syntax/ast.js';
import { atom } from '../syntax/nodes.js';
import { fail } from './context.js';

/** The same call with its arguments by position. `name` is that of the function or shorthand that it resolved to. */
export function byPosition(name: string, call: ast.Call): ast.Call {
  const { args, at } = call;
  const given = call.argNames?.map((argName) => argName && foldCase(argName));
  if (!given) return call;
  const positional = args.slice(0, given.findIndex(Boolean));
  if (!given.slice(positional.length).every(Boolean))
    fail(at, 'An argument without a name cannot follow one with a name');
  const overloads = parameterNamesOf(name);
  for (const parameters of overloads) {
    const rest = parameters.slice(positional.length);
    const last = rest.findLastIndex((parameter) => given.includes(parameter));
    const named = rest
      .slice(0, last + 1)
      .map((parameter) => args[given.indexOf(parameter)] ?? defaultOf(parameter, call));
    const takesAll = rest.filter((parameter) => given.includes(parameter)).length === args.length - positional.length;
    if (takesAll && named.every((arg) => arg !== undefined))
      return { ...call, args: [...positional, ...named], argNames: undefined };
  }
  const forms = overloads.map((parameters) => `(${parameters.join(', ')})`);
  return fail(at, `${call.name} takes ${forms.join(' or ') || 'no named argument'}`);
}

/** Only LEAD and LAG have a parameter that may be left out before one that is given. */
function defaultOf(parameter: string, { over, at }: ast.Call): ast.Expr | undefined {
  return over && parameter === 'offset' ? atom(at, 'number', '1') : undefined;
}
