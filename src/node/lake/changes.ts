/** Notices files that change between a query's check of them and its reading. */
import { setTimeout } from 'node:timers/promises';
import { CoppiceError } from '../../common/errors.js';
import type { FileEntry, Storage } from './storage.js';

/** Whatever was read of the table is void. */
export class FileChanged extends CoppiceError {
  constructor(path: string, what: 'removed' | 'rewritten') {
    super('data', `"${path}" was ${what} while the query ran. Run it again.`);
  }
}

export async function throwIfChanged(storage: Storage, files: readonly FileEntry[]): Promise<void> {
  const [changed] = await storage.findChanged(files);
  if (changed) throw new FileChanged(changed.path, (await storage.stat(changed.path)) ? 'rewritten' : 'removed');
}

/** How long a writer may pause before its file counts as corrupt. */
const PATIENCE_MS = 500;
const POLL_MS = 20;

/** Whether a file that cannot be read is still being written, which only its next change shows. */
export async function isBeingWritten(storage: Storage, file: FileEntry): Promise<boolean> {
  for (let waited = 0; waited <= PATIENCE_MS; waited += POLL_MS) {
    const current = await storage.stat(file.path);
    if (current?.version !== file.version) return current !== undefined && storage.isSameFile(file, current);
    await setTimeout(POLL_MS);
  }
  return false;
}
