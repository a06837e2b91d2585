/** Keeps indexes on disk. One only saves reading: each of its files is checked before it is believed. */
import { createHash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { constants, gunzip, gzip } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import type { Folder } from './folder-tree.js';
import type { Footer } from './footer.js';
import { storagePath } from './local-storage.js';
import type { FileEntry } from './storage.js';

/** Raise it with any change to what is saved, or to how footers are read. */
const FORMAT = 3;

interface SavedIndex {
  readonly tree: Folder;
  readonly footers: readonly (readonly [FileEntry, Footer])[];
}

export class IndexCache {
  private readonly folder: string;

  constructor(folder: string) {
    this.folder = storagePath(folder);
  }

  /** Nothing where the index is missing, of another format, or damaged, which gzip's checksum shows. */
  async load(tablePath: string): Promise<SavedIndex | undefined> {
    try {
      const saved: unknown = deserialize(await promisify(gunzip)(await readFile(this.fileOf(tablePath))));
      return isIndexOf(tablePath, saved) ? saved : undefined;
    } catch {
      return undefined;
    }
  }

  /** Of two processes that save at once, the later wins. Nothing is ever written inside the lake. */
  async save(tablePath: string, index: SavedIndex): Promise<void> {
    if (`${this.folder}/`.startsWith(index.tree.entry.path)) return;
    const serialized = serialize({ ...index, format: FORMAT, tablePath });
    const bytes = await promisify(gzip)(serialized, { level: constants.Z_BEST_SPEED });
    try {
      // Bounds are values of the data, so they are for this user only.
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFileAtomic(this.fileOf(tablePath), bytes, { mode: 0o600, fsync: false });
    } catch {
      // A full or read-only disk must not fail a query.
    }
  }

  /** Each format has its own files, so that two versions of Coppice do not undo each other's work. */
  private fileOf(tablePath: string): string {
    return join(this.folder, `${createHash('sha256').update(tablePath).digest('hex')}.v${FORMAT}.index`);
  }
}

function isIndexOf(tablePath: string, saved: unknown): saved is SavedIndex {
  if (typeof saved !== 'object' || saved === null || !('format' in saved && 'tablePath' in saved)) return false;
  return saved.format === FORMAT && saved.tablePath === tablePath;
}
