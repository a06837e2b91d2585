/** The queries in SQL files, and in folders of them. */
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Dialect } from '../syntax/ast.js';
import { unreadable } from './input.js';
import { splitScript } from './statements.js';

export async function sqlFilesAt(paths: readonly string[]): Promise<string[]> {
  return [...new Set((await Promise.all(paths.map(filesAt))).flat())];
}

/** A folder with no SQL is more likely a wrong path than a clean result. */
async function filesAt(path: string): Promise<string[]> {
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    const names = (await readdir(path, { recursive: true })).filter((name) => /\.sql$/i.test(name)).sort();
    if (names.length === 0) throw new Error('it holds no .sql file');
    return names.map((name) => join(path, name));
  } catch (cause) {
    throw unreadable(`"${path}"`, cause);
  }
}

export function statementsIn(text: string, dialect: Dialect | undefined): { sql: string; line: number }[] {
  const { complete, rest } = splitScript(text, dialect);
  return (rest ? [...complete, rest] : complete).map(({ sql, offset }) => ({
    sql,
    line: text.slice(0, offset).split('\n').length,
  }));
}

/** The blank lines make an error's line that of the script. */
export function statementsOfScript(text: string, dialect: Dialect | undefined): string[] {
  const statements = statementsIn(text, dialect);
  return statements.length > 1 ? statements.map(({ sql, line }) => '\n'.repeat(line - 1) + sql) : [text];
}
