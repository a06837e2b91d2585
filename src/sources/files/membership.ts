/** Whether writing a file would change a table. The table's own listing decides, so the two cannot disagree. */
import { existsSync, realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { getOrCreate } from '../../common/collections.js';
import { CoppiceError } from '../../common/errors.js';
import { LocalStorage, storagePath } from '../../storage/local.js';
import { childPath, type Entry, folderAt, isUrl, nameOf } from '../../storage/storage.js';
import { listFiles } from './list.js';
import { startsAsParquet } from './magic.js';
import { isNamedAsData, mayBeParquet } from './names.js';

/** Whether a file at `path` is, or would be, one of the table at `location`, by any chain of links. */
export async function wouldHold(location: string, path: string): Promise<boolean> {
  if (isUrl(location)) return false;
  const target = realPath(storagePath(path));
  try {
    // A Parquet file is data whatever it is called, but what is saved under another name is no Parquet.
    const storage = new StorageWith([storagePath(path)]);
    const existing = await new LocalStorage().stat(storagePath(path));
    const isParquet = existing?.kind === 'file' && (await startsAsParquet(storage, existing));
    const files = await listFiles(storage, storagePath(location), isParquet ? mayBeParquet : isNamedAsData);
    return files.some((file) => realPath(file.path) === target);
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

/** The local files as they would be with some more, and with the folders that those need. */
export class StorageWith extends LocalStorage {
  /** By the real path of each folder, what it gains. */
  private readonly added = new Map<string, Map<string, Entry['kind']>>();

  constructor(files: readonly string[]) {
    super();
    for (const file of files) this.add(childPath(realPath(posix.dirname(file)), nameOf(file)), 'file');
  }

  override async stat(path: string): Promise<Entry | undefined> {
    const real = realPath(path);
    const kind = this.added.get(posix.dirname(real))?.get(nameOf(real));
    return (await super.stat(path)) ?? (kind && entryAt(path, kind));
  }

  override async list(folder: string): Promise<Entry[]> {
    const entries = await super.list(folder);
    const gained = Array.from(this.added.get(realPath(folder)) ?? [], ([name, kind]) =>
      entryAt(childPath(folder, name), kind),
    );
    const paths = new Set(gained.map(({ path }) => path));
    return [...entries.filter(({ path }) => !paths.has(path)), ...gained];
  }

  private add(path: string, kind: Entry['kind']): void {
    const folder = posix.dirname(path);
    getOrCreate(this.added, folder, () => new Map<string, Entry['kind']>()).set(nameOf(path), kind);
    if (!existsSync(folder) && folder !== path) this.add(folder, 'folder');
  }
}

function entryAt(path: string, kind: Entry['kind']): Entry {
  return kind === 'folder' ? folderAt(path) : { kind, path, bytes: 1, version: 'unwritten', isSettled: false };
}

/** With links resolved, as far as the path exists. */
export function realPath(path: string): string {
  try {
    return storagePath(realpathSync.native(path));
  } catch {
    const parent = posix.dirname(path);
    return parent === path ? path : childPath(realPath(parent), posix.basename(path));
  }
}
