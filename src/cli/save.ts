/** Writes the file that `--output` names, for the commands that make it themselves. */
import { stat } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { CoppiceError, messageOf } from '../common/errors.js';
import { wouldHold } from '../sources/files/membership.js';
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
  try {
    if (isUrl(path)) throw new Error('only a local file can be written');
    const existing = await stat(path).catch(() => undefined);
    // Renaming would put a plain file in the place of a pipe or a device.
    if (existing && !existing.isFile()) throw new Error('it is not a regular file');
    await checkApartFrom([...ddl, file ?? []].flat(), path);
    await session.checkOutput(sql, path, run);
    await writeFileAtomic(path, typeof content === 'string' ? content : Buffer.from(content));
  } catch (cause) {
    throw cause instanceof CoppiceError ? cause : cannotSave(path, cause);
  }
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

async function checkApartFrom(inputs: readonly string[], path: string): Promise<void> {
  for (const input of inputs)
    if (await wouldHold(input, path)) throw new Error(`it would overwrite or add a file of "${input}"`);
}

function cannotSave(path: string, cause: unknown): Error {
  return new Error(`Cannot save "${path}": ${messageOf(cause)}`, { cause });
}
