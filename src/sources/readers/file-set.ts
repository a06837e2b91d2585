/** The files that one path of a reader names, found and named as DuckDB does. */
import { homedir } from 'node:os';
import { posix } from 'node:path';
import pMap from 'p-map';
import { CoppiceError } from '../../common/errors.js';
import { storagePath } from '../../storage/local.js';
import { normalizePath, type Storages } from '../../storage/open.js';
import { childPath, isUrl, type Storage } from '../../storage/storage.js';
import { checkTree, EVERYWHERE, type Folder, foldersOf } from '../files/folder-tree.js';
import { locateLiterally } from '../files/location.js';
import { filesIn, type Listed } from '../parquet/footers.js';
import type { Freshness } from '../parquet/snapshot.js';
import type { SnapshotRequest } from '../source.js';
import type { ReaderFormat } from './call.js';

const CONCURRENT_LISTINGS = 16;

export interface MatchedFile extends Listed {
  readonly set: FileSet;
  /** Its path as DuckDB gives it, which is relative if the written one is. Hive keys come from this. */
  readonly name: string;
}

export class FileSet {
  readonly storage: Storage;
  private readonly location: string;
  private latest: { readonly tree: Folder; readonly files: MatchedFile[]; readonly isFolder: boolean } | undefined;

  constructor(
    private readonly written: string,
    private readonly format: ReaderFormat,
    private readonly setting: { readonly storages: Storages; readonly freshness: Freshness },
  ) {
    this.location = storagePath(normalizePath(written.replace(/^~(?=\/)/, homedir)));
    this.storage = setting.storages.of(this.location);
  }

  /** The file or glob that it reads. */
  get path(): string {
    return this.latest?.isFolder ? childPath(this.location, this.inFolder) : this.location;
  }

  /** Whether a folder is in the one below which its files were found. */
  covers(folder: string): boolean {
    return this.latest !== undefined && childPath(folder, '').startsWith(this.latest.tree.entry.path);
  }

  /** Those of a folder come before those of its subfolders. */
  async files({ isRetry, signal }: SnapshotRequest): Promise<MatchedFile[]> {
    const isTrusted = this.setting.freshness === 'snapshot' && !isRetry;
    const files = (isTrusted ? this.latest?.files : undefined) ?? (await this.list(signal));
    if (files.length === 0) throw new CoppiceError('data', `No file matches "${this.path}"`);
    return files;
  }

  async refresh(signal: AbortSignal): Promise<void> {
    if (this.latest) await this.list(signal);
  }

  private get inFolder(): string {
    return `**/*.${this.format}`;
  }

  private async list(signal: AbortSignal | undefined): Promise<MatchedFile[]> {
    const location = await locateLiterally(this.storage, this.location, this.inFolder, signal);
    const check = { reach: EVERYWHERE, checked: new Set<string>(), signal };
    const tree = await checkTree(this.storage, location, this.latest?.tree, check);
    if (tree === this.latest?.tree) return this.latest.files;
    const nameOf = this.naming(location.file !== undefined);
    const files = foldersOf(tree)
      .flatMap(filesIn)
      .map((file) => ({ ...file, set: this, name: nameOf(file.entry.path) }));
    this.latest = { tree, files, isFolder: location.root === childPath(this.location, '') };
    return files;
  }

  private naming(isOneFile: boolean): (path: string) => string {
    const { written } = this;
    if (isUrl(written) || written.startsWith('~/')) return (path) => path;
    if (isOneFile) return () => written;
    if (posix.isAbsolute(written)) return (path) => path;
    const [upwards = ''] = /^(\.\.\/)*/.exec(posix.normalize(`${written}/`)) ?? [];
    const { length } = childPath(storagePath(upwards), '');
    return (path) => upwards + path.slice(length);
  }
}

/** In the order of the paths. A file that two of them name is read twice. */
export async function filesOfAll(sets: readonly FileSet[], request: SnapshotRequest): Promise<MatchedFile[]> {
  return (await pMap(sets, (set) => set.files(request), { concurrency: CONCURRENT_LISTINGS })).flat();
}
