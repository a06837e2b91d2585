import type { Macro } from '../catalog/definitions.js';
import { getOrCreate } from '../common/collections.js';
import { foldCase, sameName } from '../common/names.js';
import type { Expr } from '../expr/expr.js';
import type * as ast from '../syntax/ast.js';
import { Cursor } from '../syntax/cursor.js';
import { parseExpr } from '../syntax/expression.js';
import { castTo } from './coerce.js';
import { type Context, fail, type Local, unsupported } from './context.js';
import { bindExpr, bindType } from './expression.js';

/** Binds an argument where the macro's body uses it, which may be inside an aggregate, but with the caller's names. */
function localFor(arg: ast.Expr, caller: Context): (use: Context) => Expr {
  const bound = new Map<string, Expr>();
  return (use) =>
    getOrCreate(bound, use.clause, () => bindExpr(arg, { ...use, env: caller.env, locals: caller.locals }));
}

/** Picks the overload that fits a call, and gives the context in which its body is bound. */
export function enterMacro(
  macro: Macro,
  call: ast.Call,
  caller: Context,
): { body: ast.Expr | ast.Query; context: Context } {
  const { env } = caller;
  if (env.expanding.includes(macro)) unsupported(call.at, `The recursive macro ${macro.name}`);
  const positional = call.args.filter((_, i) => call.argNames?.[i] === undefined);
  const given = (name: string, index: number): ast.Expr | undefined =>
    positional[index] ?? call.args.find((_, i) => sameName(call.argNames?.[i] ?? '', name));
  const fitting = macro.overloads.filter(({ parameters }) => {
    const supplied = parameters.filter(({ name }, i) => given(name, i));
    return (
      supplied.length === call.args.length &&
      parameters.every((parameter) => supplied.includes(parameter) || parameter.fallback)
    );
  });
  const overload = fitting[0] ?? fail(call.at, `The macro ${macro.name} does not take these arguments`);
  if (fitting.length > 1) unsupported(call.at, 'Choosing a macro by the types of its arguments');

  const locals = new Map<string, Local>();
  for (const [i, { name, type, fallback }] of overload.parameters.entries()) {
    const local = localFor(given(name, i) ?? fallback ?? call, caller);
    locals.set(foldCase(name), type ? (use) => castTo(local(use), bindType(type, env)) : local);
  }
  return { body: overload.body, context: { ...caller, locals, env: { ...env, expanding: [...env.expanding, macro] } } };
}

export function expandMacro(macro: Macro, call: ast.Call, caller: Context): Expr {
  const { body, context } = enterMacro(macro, call, caller);
  if (body.kind === 'query') return fail(call.at, `${macro.name} is a table macro, so it belongs in FROM`);
  return bindExpr(withClausesOf(call, body), context);
}

/** DISTINCT, FILTER, ORDER BY and OVER pass to a body that is itself one call. */
function withClausesOf(call: ast.Call, body: ast.Expr): ast.Expr {
  const { distinct, filter, orderBy, over, ignoreNulls } = call;
  if (!distinct && !filter && !orderBy && !over) return body;
  if (body.kind !== 'call' || (filter && body.filter))
    return unsupported(call.at, `DISTINCT, FILTER, ORDER BY or OVER on ${call.name}`);
  return {
    ...body,
    at: call.at,
    distinct: distinct || body.distinct,
    filter: filter ?? body.filter,
    orderBy: orderBy ?? body.orderBy,
    over: over ?? body.over,
    ignoreNulls: ignoreNulls || body.ignoreNulls,
  };
}

const parsedShorthands = new Map<string, ast.Expr>();

/** Binds a call as a piece of DuckDB SQL in which `_1`, `_2` .. stand for the arguments. */
export function expandShorthand(sql: string, call: ast.Call, caller: Context): Expr {
  const body = getOrCreate(parsedShorthands, sql, () => parseExpr(new Cursor(sql, 'duckdb')));
  const locals = new Map(call.args.map((arg, i) => [`_${i + 1}`, localFor(arg, caller)]));
  return bindExpr(withClausesOf(call, body), { ...caller, locals: new Map([...(caller.locals ?? []), ...locals]) });
}

const LIST_AGGREGATES = `any_value approx_count_distinct avg bit_and bit_or bit_xor bool_and bool_or count entropy first
  histogram kurtosis kurtosis_pop last mad max median min mode product sem skewness stddev_pop stddev_samp string_agg sum
  var_pop var_samp`.split(/\s+/);

/** DuckDB's functions that are short for others, by name and number of arguments. */
export const SHORTHANDS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    'if/3': 'CASE WHEN _1 THEN _2 ELSE _3 END',
    'ifnull/2': 'coalesce(_1, _2)',
    'nullif/2': 'CASE WHEN _1 = _2 THEN NULL ELSE _1 END',
    'unlist/1': 'unnest(_1)',
    'assert_true/1': "if(_1, NULL, error('Assertion failed'))",
    'assert_true/2': "if(_1, NULL, error(coalesce('Assertion: ' || _2, 'Assertion failed')))",
    'date/1': '_1::DATE',
    'date_add/2': '_1 + _2',
    'ago/1': 'now() - _1::INTERVAL',
    'days_in_month/1': '_1.last_day().day()',
    'fdiv/2': 'floor(_1 / _2)',
    'fmod/2': '_1 - _2 * fdiv(_1, _2)',
    'json/1': "_1 -> '$'",
    'geomean/1': '_1.ln().avg().exp()',
    'geometric_mean/1': 'geomean(_1)',
    'weighted_avg/2': 'sum(_1 * _2) / sum(if(_1 IS NULL, 0, _2))',
    'wavg/2': 'weighted_avg(_1, _2)',
    'generate_subscripts/2': 'unnest(generate_series(1, array_length(_1, _2)))',
    'regexp_split_to_table/2': '_1.string_split_regex(_2).unnest()',
    'list_append/2': 'list_concat(_1, [_2])',
    'array_append/2': 'list_append(_1, _2)',
    'array_push_back/2': 'list_append(_1, _2)',
    'list_prepend/2': 'list_concat([_1], _2)',
    'array_prepend/2': 'list_prepend(_1, _2)',
    'array_push_front/2': 'list_prepend(_2, _1)',
    'array_pop_front/1': 'list_slice(_1, 2, -1)',
    'array_pop_back/1': 'list_slice(_1, 1, len(_1) - 1)',
    'list_reverse/1': 'list_slice(_1, -1, 1, -1)',
    'array_reverse/1': 'list_reverse(_1)',
    'array_to_string_comma_default/1': "array_to_string(_1, ',')",
    'map_contains_value/2': '_2 IN map_values(_1)',
    'map_contains_entry/3': "{'key': _2, 'value': _3} IN map_entries(_1)",
    'json_group_structure/1': 'json_structure(json_group_array(_1)) -> 0',
    ...Object.fromEntries(LIST_AGGREGATES.map((name) => [`list_${name}/1`, `list_aggregate(_1, '${name}')`])),
  }),
);
