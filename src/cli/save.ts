/** Writes the file that `--output` names, for the commands that make it themselves. */
import { stat } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { refuseSpecialFile, saving } from '../session/save-target.js';
import { checkApartFromAll } from '../session/save.js';
import type { Session } from '../session/session.js';
import { isUrl } from '../storage/storage.js';
import { parseSessionStatement } from '../syntax/session-statement.js';
import type { CommonOptions } from './options.js';
import type { Run } from './session.js';

/** The query that the file is about. */
interface Subject {
  readonly session: Session;
  readonly sql: string;
  readonly run: Run;
}

/** The file appears whole or not at all, and never in place of one that the command reads. */
export async function saveFile(
  path: string,
  content: string | Uint8Array,
  { ddl = [], file }: CommonOptions,
  { session, sql, run }: Subject,
): Promise<void> {
  await saving(path, checkWritable(path, [...ddl, file ?? []].flat()));
  await session.checkOutput(sql, path, run);
  await saving(path, writeFileAtomic(path, typeof content === 'string' ? content : Buffer.from(content)));
}

/** For a statement of a script, as the query that is saved does not name the files behind a temporary table. */
export async function checkOutputSpares(
  session: Session,
  sql: string,
  { output, dialect }: CommonOptions & { readonly output?: string },
  run: Run,
): Promise<void> {
  const statement = parseSessionStatement(sql, dialect);
  if (output !== undefined && statement.kind === 'create' && statement.object === 'table')
    await session.checkOutput(statement.query, output, run);
}

async function checkWritable(path: string, inputs: readonly string[]): Promise<void> {
  if (isUrl(path)) throw new Error('only a local file can be written');
  refuseSpecialFile(await stat(path).catch(() => undefined));
  await checkApartFromAll(inputs, path);
}
