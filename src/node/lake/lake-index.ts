import pMap from 'p-map';
import type { Table } from '../../catalog/table.js';
import { memoize } from '../../common/collections.js';
import { bug } from '../../common/errors.js';
import { throwIfCancelled } from '../cancellation.js';
import { assembleTable, isInferred, type TableSource } from './assemble.js';
import { isBeingWritten, throwIfChanged } from './changes.js';
import type { IndexedFile } from './data-file.js';
import { type Check, checkTree, dataFilesIn, EVERYWHERE, type Folder, foldersOf, sameItems } from './folder-tree.js';
import { type FileSchema, type Footer, FooterReader } from './footer.js';
import { hiveFolders } from './hive.js';
import type { IndexCache } from './index-cache.js';
import { locate, type Location } from './location.js';
import type { FileEntry, Storage } from './storage.js';

const CONCURRENT_READS = 16;

/** How many of the footers that a table needs have been read. */
export interface Progress {
  readonly table: string;
  readonly done: number;
  readonly total: number;
}

export interface IndexOptions {
  readonly storage: Storage;
  readonly cache?: IndexCache;
  readonly onProgress?: (progress: Progress) => void;
}

/** What was known of a table at one moment. */
export interface Snapshot {
  readonly location: Location;
  readonly tree: Folder;
  readonly entries: readonly FileEntry[];
  /** The same object for as long as the files are the same, since the pruner keeps its hulls by identity. */
  readonly table: Table;
}

/** Keeps one table in step with its files, and reads each version of a file's footer once. */
export class LakeIndex {
  latest: Snapshot | undefined;
  private readonly reader: FooterReader;
  private readonly footers = new WeakMap<FileEntry, Footer>();
  /** New files that were caught before their writer was done. A later version of each will be read. */
  private readonly unfinished = new WeakSet<FileEntry>();
  private savedTree: Folder | undefined;
  private lastCheck: Promise<unknown> = Promise.resolve();

  constructor(
    readonly source: TableSource,
    private readonly options: IndexOptions,
  ) {
    this.reader = new FooterReader(options.storage);
  }

  /**
   * The table, with every change made before this call in the folders that the check reaches. A query that has
   * checked before goes on from its own snapshot, so that what other queries find cannot keep it from finishing.
   */
  check(check: Check, own?: Snapshot): Promise<Snapshot> {
    // One at a time, so that queries that arrive together do not each read the same footers.
    const snapshot = this.lastCheck.then(() => this.catchUp(check, own));
    this.lastCheck = snapshot.catch(() => undefined);
    return snapshot;
  }

  /** Brings the cache up to date. A table of one file is as quickly read as its cache would be. */
  async save(): Promise<void> {
    if (!this.latest || this.latest.tree === this.savedTree || this.latest.location.file) return;
    const { tree, entries } = this.latest;
    this.savedTree = tree;
    await this.options.cache?.save(this.source.path, { tree, footers: entries.map((e) => [e, this.footerOf(e)]) });
  }

  private async catchUp(check: Check, own: Snapshot | undefined): Promise<Snapshot> {
    const location = own?.location ?? (await locate(this.options.storage, this.source.path));
    const known = own ?? this.latest;
    const knownTree = known?.tree ?? (location.file ? undefined : await this.load());
    const snapshot = await this.advance(known, knownTree, location, check);
    if (known === this.latest) this.latest = snapshot;
    if (!known) await this.save();
    return snapshot;
  }

  private async advance(
    known: Snapshot | undefined,
    from: Folder | undefined,
    location: Location,
    check: Check,
  ): Promise<Snapshot> {
    const tree = await checkTree(this.options.storage, location, from, check);
    if (tree === known?.tree) return known;
    const folders = foldersOf(tree);
    await this.readFooters(folders.flatMap(dataFilesIn), from, check.signal);
    const entries = folders.flatMap((folder) => this.finishedFilesIn(folder));
    if (known && sameItems(entries, known.entries)) return { ...known, location, tree };

    if (known && check.reach !== EVERYWHERE && this.mayChangeColumns(known, entries)) {
      return this.advance(known, tree, location, { ...check, reach: EVERYWHERE });
    }
    const files = folders.flatMap((folder) => this.indexedFilesIn(folder, location.root));
    files.sort((a, b) => (a.entry.path < b.entry.path ? -1 : 1));
    return { location, tree, entries, table: assembleTable(this.source, location.root, files) };
  }

  /** Columns are inferred from all the files, and those out of reach may have been rewritten too. */
  private mayChangeColumns(known: Snapshot, entries: readonly FileEntry[]): boolean {
    if (!isInferred(this.source)) return false;
    const schemas = new Set(known.entries.map((entry) => this.footerOf(entry).schema));
    return entries.length === 0 || entries.some((entry) => !schemas.has(this.footerOf(entry).schema));
  }

  private async readFooters(
    entries: readonly FileEntry[],
    from: Folder | undefined,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const { storage, onProgress } = this.options;
    const unread = entries.filter((entry) => !this.footers.has(entry) && !this.unfinished.has(entry));
    let done = 0;
    const read = async (entry: FileEntry): Promise<void> => {
      throwIfCancelled(signal);
      try {
        this.footers.set(entry, await this.reader.read(entry));
      } catch (error) {
        // Leaving out a file that is being rewritten would lose rows that the table has both before and after.
        if (!this.wasWhole(entry, from) && (await isBeingWritten(storage, entry))) {
          this.unfinished.add(entry);
        } else {
          await throwIfChanged(storage, [entry]);
          throw error;
        }
      }
      onProgress?.({ table: this.source.declared.name, done: ++done, total: unread.length });
    };
    await pMap(unread, read, { concurrency: CONCURRENT_READS });
  }

  private wasWhole({ path }: FileEntry, tree: Folder | undefined): boolean {
    const earlier = tree ? foldersOf(tree).flatMap(dataFilesIn) : [];
    return earlier.some((entry) => entry.path === path && this.footers.has(entry));
  }

  private finishedFilesIn(folder: Folder): FileEntry[] {
    return dataFilesIn(folder).filter((entry) => !this.unfinished.has(entry));
  }

  private indexedFilesIn(folder: Folder, root: string): IndexedFile[] {
    const folders = hiveFolders(folder.entry.path.slice(root.length));
    return this.finishedFilesIn(folder).map((entry) => ({ entry, footer: this.footerOf(entry), folders }));
  }

  private footerOf(entry: FileEntry): Footer {
    return this.footers.get(entry) ?? bug(`the footer of "${entry.path}" was not read`);
  }

  private async load(): Promise<Folder | undefined> {
    const saved = await this.options.cache?.load(this.source.path);
    const share = memoize((schema: FileSchema) => this.reader.share([...schema.values()]));
    for (const [entry, footer] of saved?.footers ?? [])
      this.footers.set(entry, { ...footer, schema: share(footer.schema) });
    return (this.savedTree = saved?.tree);
  }
}
