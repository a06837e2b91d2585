/** Writes the file that `--output` names, for the commands that make it themselves. */
import { stat } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../common/errors.js';
import { wouldHold } from '../sources/files/membership.js';
import { readerCallsIn } from '../sources/readers/written.js';
import { parse } from '../planner/pipeline.js';
import { isUrl } from '../storage/storage.js';
import type { CommonOptions } from './options.js';

/** The file appears whole or not at all, and never in place of one that the command reads. */
export async function saveFile(
  path: string,
  content: string | Uint8Array,
  { table = {}, database, ddl = [], file, dialect }: CommonOptions,
  sql: string,
): Promise<void> {
  try {
    if (isUrl(path)) throw new Error('only a local file can be written');
    const existing = await stat(path).catch(() => undefined);
    // Renaming would put a plain file in the place of a pipe or a device.
    if (existing && !existing.isFile()) throw new Error('it is not a regular file');
    const paths = [...parse(sql, { dialect }).paths, ...readerCallsIn(sql, dialect).flatMap((call) => call.paths)];
    for (const location of [...Object.values(table), ...paths, ...ddl, database ?? [], file ?? []].flat()) {
      if (await wouldHold(location, path)) throw new Error(`it would overwrite or add a file of "${location}"`);
    }
    await writeFileAtomic(path, typeof content === 'string' ? content : Buffer.from(content));
  } catch (cause) {
    throw new Error(`Cannot save "${path}": ${messageOf(cause)}`, { cause });
  }
}
