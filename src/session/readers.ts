/**
 * The tables that calls such as `read_parquet('a.parquet')` stand for. Only the binder can tell a call's arguments, so a
 * query first finds that it lacks the table, takes a snapshot of it, and goes round again.
 */
import { unsupported } from '../bind/context.js';
import { DEFAULT_SCHEMA, Definitions, isView } from '../catalog/definitions.js';
import { getOrCreate } from '../common/collections.js';
import { UniqueNames } from '../common/names.js';
import { openReader, type SourceSetting } from '../sources/open.js';
import { bindReaderCall, callText, type ReaderCall, readerFormatOf } from '../sources/readers/call.js';
import { FileSet } from '../sources/readers/file-set.js';
import type { NamedSource, Snapshot, Source } from '../sources/source.js';

/** A table is named by its call, with no more of its paths than this. */
const SHOWN_PATHS = 2;

export class ReaderNotOpen extends Error {
  constructor(readonly source: Source) {
    super(`The query has no snapshot of "${source.path}"`);
  }
}

export class Readers {
  private readonly byCall = new Map<string, NamedSource>();
  private readonly byPath = new Map<string, FileSet>();
  private readonly sources = new Set<Source>();
  /** Calls may differ only in case, which the names of tables ignore. */
  private readonly names = new UniqueNames();

  constructor(
    private readonly allowsPaths: boolean,
    private readonly setting: SourceSetting,
  ) {}

  /** One for each path that a call has named. */
  get fileSets(): FileSet[] {
    return [...this.byPath.values()];
  }

  has(source: Source): boolean {
    return this.sources.has(source);
  }

  /** For a query that has these snapshots of readers. No other query sees their tables. */
  definitionsWith(snapshots: ReadonlyMap<Source, Snapshot>): Definitions {
    const definitions = new Definitions(...Array.from(snapshots.values(), (snapshot) => snapshot.definitions));
    definitions.tableOfCall = (call, bind) => {
      const format = readerFormatOf(call.name);
      if (!format) return undefined;
      if (!this.allowsPaths) unsupported(call.at, `Without allowPaths, ${call.name}`);
      const { declared, source } = this.open(bindReaderCall(call, format, bind, this.setting.timeZone));
      const table = definitions.relations.get(declared);
      if (!table || isView(table)) throw new ReaderNotOpen(source);
      return table;
    };
    return definitions;
  }

  private open(call: ReaderCall): NamedSource {
    const { format, paths, reader } = call;
    // A relative path means other files once the process has changed its folder.
    const keyOf = (text: string): string => JSON.stringify([process.cwd(), format, text]);
    return getOrCreate(this.byCall, keyOf(callText(call)), () => {
      const sets = paths.map((path) =>
        getOrCreate(this.byPath, keyOf(path), () => new FileSet(path, format, this.setting)),
      );
      const shown = paths.length > SHOWN_PATHS ? [...paths.slice(0, SHOWN_PATHS), '..'] : paths;
      const name = this.names.claim(callText({ ...call, paths: shown }));
      const declared = { schema: DEFAULT_SCHEMA, name, alias: reader, columns: [], keys: [] };
      const source = openReader(declared, call, sets, this.setting);
      this.sources.add(source);
      return { declared, source };
    });
  }
}
