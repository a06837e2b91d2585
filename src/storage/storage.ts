import { Buffer } from 'node:buffer';
import type { FetchCache } from './fetch-cache.js';

interface Versioned {
  readonly path: string;
  /** Differs whenever the content does, which for a folder is the names in it. */
  readonly version: string;
  /** False where the content could still change and keep this version, as just after a write. */
  readonly isSettled: boolean;
}

export interface FileEntry extends Versioned {
  readonly kind: 'file';
  readonly bytes: number;
  /** In milliseconds since 1970, where a listing gives it. */
  readonly modifiedAt?: number;
  /** Whether its format never changes it. Its version then comes from that format's metadata, and not from the store. */
  readonly isImmutable?: boolean;
}

export interface FolderEntry extends Versioned {
  readonly kind: 'folder';
}

export type Entry = FileEntry | FolderEntry;

/** All that a lake needs of the place where its files are. Paths are absolute, or URLs, and separated by `/`. */
export interface Storage {
  /** What is at a path, if anything. */
  stat(path: string, signal?: AbortSignal): Promise<Entry | undefined>;
  /** Those of some entries that are gone, or have another version now. */
  findChanged(entries: readonly Entry[], signal?: AbortSignal, precheck?: Precheck): Promise<Set<Entry>>;
  /** Starts to check entries that `findChanged` will likely be asked about. */
  precheck?(entries: readonly Entry[]): Precheck | undefined;
  /** Whether a file that cannot be read is one that its writer has yet to finish. */
  isBeingWritten(file: FileEntry): Promise<boolean>;
  /** What is directly in a folder. A folder that is gone holds nothing. */
  list(folder: string, signal?: AbortSignal): Promise<Entry[]>;
  /** A file's bytes from `start` up to, and not including, `end`. */
  read(file: FileEntry, start: number, end: number, signal?: AbortSignal): Promise<ArrayBuffer>;
}

/**
 * Storage on which each request costs time and money, and which an embedded engine cannot read by itself.
 * A read gives the very version that its entry names, or else throws `FileChanged`.
 */
export interface RemoteStorage extends Storage {
  readonly cache: FetchCache;
  /** A text that differs between any two places with the same paths. */
  identify(): Promise<string>;
  /** Like `stat`, for a path that is expected to be a file. */
  statFile(path: string, signal?: AbortSignal): Promise<FileEntry | undefined>;
  listRange(range: PathRange, signal?: AbortSignal): Promise<Entry[]>;
  /** Like `read`, without holding the bytes. After a fault, `sink` may get some of them a second time. */
  copy(file: FileEntry, start: number, end: number, sink: Sink, signal?: AbortSignal): Promise<void>;
}

/** Gets some bytes of a file, and their place in it. */
export type Sink = (bytes: Uint8Array, position: number) => void;

/** The paths that start with `prefix`, come after `after`, and come no later than `until`. */
export interface PathRange {
  readonly prefix: string;
  readonly after?: string;
  readonly until?: string;
  /** Whether to give the files at any depth. A folder is then given only where the store has a marker for it. */
  readonly isRecursive: boolean;
  /** About how many there are, if that is known. */
  readonly expected?: number;
}

export function isRemote(storage: Storage): storage is RemoteStorage {
  return 'listRange' in storage;
}

export function isUrl(path: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(path);
}

/** Object stores order paths by their UTF-8, which differs from JavaScript's order only past U+D7FF. */
export function comparePaths(left: string, right: string): number {
  if (/[\ud800-\uffff]/.test(left)) return Buffer.compare(Buffer.from(left), Buffer.from(right));
  return left < right ? -1 : Number(left > right);
}

/** A folder of which only the name is known. */
export function folderAt(path: string): FolderEntry {
  return { kind: 'folder', path, version: '', isSettled: false };
}

/** Whether what was learnt of an entry surely holds for the one that is there now. */
export function isUnchanged(known: Entry, current: Entry | undefined): boolean {
  return known.isSettled && known.version === current?.version;
}

/** Nothing if one of them could still change unnoticed. */
export function versionOfAll(entries: readonly Entry[]): string | undefined {
  if (!entries.every(({ isSettled }) => isSettled)) return undefined;
  return JSON.stringify(entries.map(({ path, version }) => [path, version]));
}

export function childPath(folder: string, name: string): string {
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The folder around a path, without its last `/`. A root, such as a bucket, has none. */
export function parentOf(path: string): string | undefined {
  const bare = path.replace(/\/$/, '');
  const parent = bare.slice(0, Math.max(0, bare.lastIndexOf('/')));
  return parent === '' || parent.endsWith(':/') ? undefined : parent;
}

/** What two paths both start with, in whole characters. */
export function sharedPrefix(first: string, second: string): string {
  const [ours, theirs] = [Array.from(first), Array.from(second)];
  const end = ours.findIndex((character, index) => character !== theirs[index]);
  return end < 0 ? first : ours.slice(0, end).join('');
}

/** A check that runs in the background. */
export interface Precheck {
  /** True if the entry was found unchanged since the check began. False may only mean that it has not been reached. */
  isUnchanged(entry: Entry): boolean;
}
