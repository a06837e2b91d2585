// Turns a query's constants into parameters, so that any fuzzer or benchmark can run its queries as prepared ones.
import { parseStatement } from '../../dist/syntax/statement.js';
import { Random } from './generator.js';

/** There a number that stands alone is a position. */
const POSITIONAL = ['orderBy', 'groupBy', 'distinct', 'distinctOn'];
const OPERATIONS = ['call', 'cast', 'case', 'comparison', 'between', 'inList'];

function constantsIn(node, found = new Set(), isPosition = false) {
  if (!node || typeof node !== 'object') return found;
  if (node.at && ['string', 'number'].includes(node.kind) && !isPosition) found.add(node);
  for (const [key, child] of Object.entries(node))
    constantsIn(child, found, POSITIONAL.includes(key) || (isPosition && !OPERATIONS.includes(node.kind)));
  return found;
}

function parses(sql) {
  try {
    return Boolean(parseStatement(sql, 'duckdb'));
  } catch {
    return false;
  }
}

/** A constant that is written twice is one parameter. `within` picks the part of the statement to look in. */
export function parameterize(written, within = (statement) => statement.query) {
  const constants = [...constantsIn(within(parseStatement(written, 'duckdb')))];
  const names = new Map();
  const params = {};
  let sql = written;
  for (const { kind, text, at } of constants.sort((a, b) => b.at.offset - a.at.offset)) {
    const spelling = kind === 'string' ? `'${text.replaceAll("'", "''")}'` : text;
    const isExact = kind === 'string' || /^\d{1,15}$/.test(text);
    if (!isExact || !sql.startsWith(spelling, at.offset)) continue;
    const name = names.get(spelling) ?? `c${names.size}`;
    const replaced = `${sql.slice(0, at.offset)}$${name} ${sql.slice(at.offset + spelling.length)}`;
    // `DATE '2024-01-01'` takes no parameter.
    if (!parses(replaced)) continue;
    names.set(spelling, name);
    params[name] = kind === 'string' ? text : Number(text);
    sql = replaced;
  }
  return { sql, params };
}

/** Other values, which are mostly near enough to share a plan. */
export function nearby(params, random) {
  const near = (value) => {
    if (typeof value === 'number') return Math.max(0, value + random.pick([-1, 0, 1]));
    if (typeof value !== 'string') return value;
    return value.replace(/[1-8]$|[b-y]$/, (last) => String.fromCharCode(last.charCodeAt(0) + random.pick([-1, 0, 1])));
  };
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [name, near(value)]));
}

/**
 * A `connect` whose sessions answer `query` by a prepared statement that has been planned for other values before.
 * `counts` gets how many queries were prepared.
 */
export function preparing(connect, counts = {}) {
  counts.prepared = 0;
  return async (options) => {
    const session = await connect({ ...options, onStep: undefined });
    const [random, unprepared] = [new Random(counts.prepared), session.query.bind(session)];
    session.query = async (written, ofQuery = {}) => {
      const { sql, params: constants } = parses(written) ? parameterize(written) : { sql: written };
      const params = { ...ofQuery.params, ...constants };
      // Some constants must be known while binding, and some queries fail.
      const statement = await session
        .plan(sql, { ...ofQuery, params })
        .then(() => session.prepare(sql))
        .catch((error) => (error.code === 'internal' ? Promise.reject(error) : undefined));
      if (!statement) return unprepared(written, ofQuery);
      counts.prepared++;
      for (const other of [nearby(params, random), nearby(params, random)])
        await statement
          .plan({ ...ofQuery, params: other })
          .catch((error) => error.code === 'internal' && Promise.reject(error));
      return statement.query({ ...ofQuery, params });
    };
    return session;
  };
}
