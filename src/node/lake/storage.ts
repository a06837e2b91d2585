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
}

export interface FolderEntry extends Versioned {
  readonly kind: 'folder';
}

export type Entry = FileEntry | FolderEntry;

/** All that a lake needs of the place where its files are. Paths are absolute and separated by `/`. */
export interface Storage {
  /** What is at a path, if anything. */
  stat(path: string): Promise<Entry | undefined>;
  /** Those of some entries that are gone, or have another version now. */
  findChanged(entries: readonly Entry[]): Promise<Set<Entry>>;
  /** Whether two versions of a path are one file that was written to, and not one put in the other's place. */
  isSameFile(earlier: Entry, later: Entry): boolean;
  /** What is directly in a folder. A folder that is gone holds nothing. */
  list(folder: string): Promise<Entry[]>;
  /** A file's bytes from `start` up to, and not including, `end`. */
  read(path: string, start: number, end: number): Promise<ArrayBuffer>;
}

/** A folder of which only the name is known. */
export function folderAt(path: string): FolderEntry {
  return { kind: 'folder', path, version: '', isSettled: false };
}

/** Whether what was learnt of an entry surely holds for the one that is there now. */
export function isUnchanged(known: Entry, current: Entry | undefined): boolean {
  return known.isSettled && known.version === current?.version;
}

export function childPath(folder: string, name: string): string {
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
