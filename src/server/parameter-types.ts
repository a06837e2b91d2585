/** The types of a statement's parameters, between what the client gives and what the query tells. */
import { zip } from '../common/collections.js';
import type { ParameterDescription } from '../planner/prepared/signature.js';
import type { BoundValue, StatementDescription } from './backend.js';
import { ServerError, SqlState } from './errors.js';
import { parameterTypeOf } from './values/parameters.js';
import { typeNamed } from './values/results.js';
import { type PostgresType, postgresTypeOf, SCALARS } from './values/types.js';

type ParameterTypes = Omit<StatementDescription, 'fields'>;

/** `ofCatalog` has, by position, the types that only the catalog knows, such as `oid`. */
export function withInferredTypes(
  given: readonly number[],
  parameters: readonly ParameterDescription[],
  ofCatalog: ReadonlyMap<number, PostgresType>,
): ParameterTypes {
  const named = parameters.find(({ name }) => !/^\d/.test(name));
  if (named)
    throw new ServerError(SqlState.undefinedParameter, `There is no parameter $${named.name}. Number them: $1, $2.`);
  const parameterOids = Array.from({ length: Math.max(given.length, parameters.length) }, (_, i) => {
    const oid = given[i] ?? 0;
    if (parameterTypeOf(oid)) return oid;
    const type = typeNamed(parameters[i]?.type ?? 'VARCHAR');
    const inferred = ofCatalog.get(i) ?? postgresTypeOf(type);
    // A struct is sent as JSON, and read from DuckDB's own text.
    return inferred === SCALARS.json && type.kind !== 'JSON' ? SCALARS.text.oid : inferred.oid;
  });
  const nanosecondParameters = parameters.flatMap(({ type }, i) =>
    type.endsWith('_NS') && parameterOids[i] !== given[i] ? [i] : [],
  );
  return { parameterOids, nanosecondParameters };
}

/** Text with nanoseconds is read as text, so that a value of a result finds its own row. A `timestamp` would round it. */
export function oidsOfRun(
  { parameterOids, nanosecondParameters }: ParameterTypes,
  values: readonly BoundValue[],
): number[] {
  return zip(parameterOids, values).map(([oid, { format, bytes }], i) => {
    if (!nanosecondParameters?.includes(i) || format !== 'text' || bytes === null) return oid;
    // DuckDB would shift a `timestamp` by its zone, which PostgreSQL ignores.
    const form = oid === SCALARS.timestamptz.oid ? /\.\d{7}/ : /\.\d{7,}$/;
    return form.test(Buffer.from(bytes).toString()) ? SCALARS.text.oid : oid;
  });
}
