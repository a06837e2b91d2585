/** Writes the file that `--output` names, for the commands that make it themselves. */
import { stat } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../common/errors.js';
import { wouldHold } from '../sources/files/membership.js';
import { parse } from '../planner/pipeline.js';
import type { SaveCheck } from '../session/save.js';
import type { Session } from '../session/session.js';
import { isUrl } from '../storage/storage.js';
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
  { table = {}, database, ddl = [], file, dialect }: CommonOptions,
  { session, sql, run }: Subject,
): Promise<void> {
  try {
    if (isUrl(path)) throw new Error('only a local file can be written');
    const existing = await stat(path).catch(() => undefined);
    // Renaming would put a plain file in the place of a pipe or a device.
    if (existing && !existing.isFile()) throw new Error('it is not a regular file');
    const { paths } = parse(sql, { dialect });
    for (const location of [...Object.values(table), ...paths, ...ddl, database ?? [], file ?? []].flat()) {
      if (await wouldHold(location, path)) throw new Error(`it would overwrite or add a file of "${location}"`);
    }
    // Only the session can tell what the arguments of `read_csv(..)` come to.
    const check: SaveCheck = { ...run, checkOnly: true };
    await session.save(sql, path, check);
    await writeFileAtomic(path, typeof content === 'string' ? content : Buffer.from(content));
  } catch (cause) {
    throw new Error(`Cannot save "${path}": ${messageOf(cause)}`, { cause });
  }
}
