import { expect } from 'vitest';
import { Catalog, Planner } from '../../src/index.js';
import { toSubstrait } from '../../src/substrait/index.js';
import { SETUP } from './corpus.js';

const catalog = Catalog.fromDdl(`
  ${SETUP.replace(/INSERT [^;]*;/g, '')}
  CREATE TABLE nested (r STRUCT(x INTEGER, y STRUCT(z DATE)), l STRUCT(e BOOLEAN)[], m MAP(VARCHAR, STRUCT(v DOUBLE)));
  CREATE TABLE odd (j JSON, n UINTEGER, k SMALLINT NOT NULL, span INTERVAL, ns TIMESTAMP_NS);
`);

export function plan(sql, { optimize = true, ...options } = {}) {
  return new Planner(catalog, options).plan(sql, { optimize });
}

/** `planning` holds the planner's options, and the others are the exporter's. */
export function convert(sql, { planning = {}, ...options } = {}) {
  const query = plan(sql, planning);
  const labels = query.columns.map(({ name }) => name);
  return toSubstrait(query.plan, labels, options);
}

export function exported(sql, options = {}) {
  const result = convert(sql, options);
  expect(result.detail).toBeUndefined();
  return result.json;
}

/** Every value under a key, at any depth, outermost first. */
export function all(node, key) {
  if (typeof node !== 'object' || node === null) return [];
  return [...(Object.hasOwn(node, key) ? [node[key]] : []), ...Object.values(node).flatMap((child) => all(child, key))];
}

/** Each call in a plan, with its compound name and with its options as an object. */
export function callsIn(json) {
  const names = new Map(all(json, 'extensionFunction').map(({ functionAnchor, name }) => [functionAnchor, name]));
  return ['scalarFunction', 'measure', 'windowFunction']
    .flatMap((key) => all(json, key))
    .map((call) => ({
      ...call,
      name: names.get(call.functionReference),
      options: Object.fromEntries((call.options ?? []).map(({ name, preference }) => [name, preference.join()])),
    }));
}

export function callOf(name, sql, options = {}) {
  const calls = callsIn(exported(sql, options));
  expect(calls.map((call) => call.name)).toContain(name);
  return calls.find((call) => call.name === name);
}
