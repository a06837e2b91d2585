/** A job as DuckDB's SQL. This file does not load DuckDB. */
import { withinStack } from '../../common/limits.js';
import { toDuckDbSql } from '../../emit/duckdb/index.js';
import { mapScalars } from '../../types/scalars.js';
import * as t from '../../types/type.js';
import { checkDeclaredCalls } from '../declared-calls.js';
import type { Job } from '../engine.js';

/** Its columns are known by position. */
export function sqlOf(job: Job): string {
  checkDeclaredCalls(job.plan, 'duckdb');
  const unlabelled = job.plan.columns.map(() => '');
  return withinStack(() => toDuckDbSql(job.plan, unlabelled, job));
}

/** The query, with each scalar type in its columns cast to `convert` of it, however deeply it is nested. */
export function convertedSql(job: Job, convert: (scalar: t.SqlType) => t.SqlType): string {
  return projectedSql(job, (column, type) => {
    const target = mapScalars(type, convert);
    return t.sameType(type, target) ? column : `CAST(${column} AS ${target.name})`;
  });
}

/** The query, with `project` of each of its columns. */
export function projectedSql(job: Job, project: (column: string, type: t.SqlType) => string): string {
  const sql = sqlOf(job);
  const items = job.plan.columns.map(({ type }, index) => project(`#${index + 1}`, type));
  return items.every((item) => item.startsWith('#')) ? sql : `SELECT ${items.join(', ')} FROM (\n${sql}\n)`;
}
