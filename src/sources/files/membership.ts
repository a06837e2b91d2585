/** Whether writing a file would change a table. The table's own listing decides, so the two cannot disagree. */
import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { CoppiceError } from '../../common/errors.js';
import { LocalStorage, storagePath } from '../../storage/local.js';
import { childPath, type Entry, isUrl, nameOf } from '../../storage/storage.js';
import { listFiles } from './list.js';
import { locateLiterally } from './location.js';
import { startsAsParquet } from './magic.js';
import { isNamedAsData, mayBeParquet } from './names.js';

/** Whether a file at `path` is, or would be, one of the table at `location`, by any chain of links. */
export async function wouldHold(location: string, path: string): Promise<boolean> {
  if (isUrl(location)) return false;
  const target = realPath(storagePath(path));
  try {
    // A Parquet file is data whatever it is called, but what is saved under another name is no Parquet.
    const storage = new StorageWith(storagePath(path));
    const existing = await new LocalStorage().stat(storagePath(path));
    const isParquet = existing?.kind === 'file' && (await startsAsParquet(storage, existing));
    const files = await listFiles(storage, storagePath(location), isParquet ? mayBeParquet : isNamedAsData);
    if (files.some((file) => realPath(file.path) === target)) return true;
    // A reader such as `read_csv` takes the hidden files that its glob matches too.
    const literal = await locateLiterally(storage, storagePath(location), '*.parquet');
    return existing !== undefined && existing.path.startsWith(literal.root) && literal.matches(existing.path);
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
    // A table that cannot be listed, such as a Delta table, keeps its whole folder.
    return target.startsWith(childPath(realPath(storagePath(location)), ''));
  }
}

/** Whether a folder, which need not exist yet, is in the table's own, or is one in which its glob would find files. */
export async function isInside(location: string, folder: string): Promise<boolean> {
  if (isUrl(location)) return false;
  const inside = childPath(realPath(storagePath(folder)), '');
  return (
    inside.startsWith(childPath(realPath(storagePath(location)), '')) ||
    wouldHold(location, childPath(folder, 'a.parquet'))
  );
}

/** The local files as they would be with one more. */
class StorageWith extends LocalStorage {
  private readonly folder: string;

  constructor(private readonly added: string) {
    super();
    this.folder = realPath(posix.dirname(added));
  }

  override async stat(path: string): Promise<Entry | undefined> {
    return (await super.stat(path)) ?? (realPath(path) === realPath(this.added) ? fileAt(path) : undefined);
  }

  override async list(folder: string): Promise<Entry[]> {
    const entries = await super.list(folder);
    return realPath(folder) === this.folder ? [...entries, fileAt(childPath(folder, nameOf(this.added)))] : entries;
  }
}

function fileAt(path: string): Entry {
  return { kind: 'file', path, bytes: 1, version: '', isSettled: false };
}

/** With links resolved, as far as the path exists. */
function realPath(path: string): string {
  try {
    return storagePath(realpathSync.native(path));
  } catch {
    const parent = posix.dirname(path);
    return parent === path ? path : childPath(realPath(parent), nameOf(path));
  }
}
