/** EXPLAIN as a statement. As in DuckDB, its result is one row, which holds the plan as text. */
import { qualifiedName } from '../catalog/definitions.js';
import { CoppiceError } from '../common/errors.js';
import { lineOf, treeText } from '../explain/text.js';
import { findAll } from '../plan/traverse.js';
import type { Signature } from '../planner/prepared/signature.js';
import { isExplain } from '../syntax/session-statement.js';
import { planningOf, planQuery, prepareQuery, type Request, type RunRequest } from './loop.js';
import { explainProfile } from './profile-text.js';
import { profileQuery } from './profile.js';

/** For EXPLAIN, the query that gives its row. Any other request stays as it is. */
export async function withExplanation(request: RunRequest): Promise<RunRequest> {
  const { sql, tables, engines, options } = request;
  if (!isExplain(sql, options.dialect)) return request;
  const isAnalyzed = planningOf(request).written.query.body.kind === 'explainAnalyze';
  const hasRowFilters = Object.keys(options.rowFilters ?? {}).length > 0;
  const hidesRows = hasRowFilters || options.frontEnd?.isRestricted;
  if (isAnalyzed && hidesRows)
    throw new CoppiceError(
      'guard',
      `EXPLAIN ANALYZE is refused ${hasRowFilters ? 'under row filters' : 'for this user'}, as it would tell of hidden rows`,
    );
  const explained = { ...request, options: { ...options, isExplained: true } };
  const params = isAnalyzed
    ? ['analyzed_plan', explainProfile(await profileQuery(explained))]
    : ['physical_plan', hidesRows ? await planAsWritten(explained) : (await planQuery(explained)).explain()];
  const { timeZone, signal } = options;
  return {
    sql: 'SELECT $1 AS explain_key, $2 AS explain_value',
    tables,
    engines,
    options: { params, timeZone, signal },
  };
}

export async function explainSignature(request: Request): Promise<Signature> {
  const { signature } = await prepareQuery({ ...request, options: { ...request.options, isExplained: true } });
  const columns = ['explain_key', 'explain_value'].map((name) => ({ name, type: 'VARCHAR', nullable: false }));
  return { ...signature, columns };
}

/** Pruning, estimates and the order of joins all rest on whole files, so they would tell of the rows that a filter hides. */
async function planAsWritten(request: Request): Promise<string> {
  await planQuery(request);
  const { dialect, params, timeZone, signal, frontEnd } = request.options;
  const { sql, tables } = request;
  // It has no engine either, which would find a PIVOT's values in all rows.
  const query = await planQuery({
    sql,
    tables,
    options: { dialect, params, timeZone, signal, frontEnd, isExplained: true, optimize: false },
  });
  // Both lists have the scans in the same order.
  const names = findAll(query.plan, 'Scan').map(({ table }) => qualifiedName(table));
  return treeText(query.explainJson({ estimates: false }), (operator) =>
    lineOf(operator.operator === 'Scan' ? { operator: 'Scan', details: names.shift() ?? '' } : operator),
  );
}
