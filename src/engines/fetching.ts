/** Gives an embedded engine local copies of the remote files that a job reads. */
import type { Split } from '../catalog/split.js';
import { groupBy } from '../common/collections.js';
import type { Scan } from '../plan/operators.js';
import { findAll } from '../plan/traverse.js';
import { isRemoteFile, type RemoteFile, withOriginalPaths } from '../sources/remote-file.js';
import { Download } from '../storage/download.js';
import type { FetchCache } from '../storage/fetch-cache.js';
import type { Lease } from '../storage/lease.js';
import type { Row } from '../types/row.js';
import type { Destination } from './destination.js';
import type { Engine, Job, KeptTable } from './engine.js';
import type { Measurement } from './measurement.js';
import { stagesOf } from './stages.js';

/** How many of a query's remote files are at hand, and the bytes that were fetched for that. */
export interface FetchProgress {
  readonly done: number;
  readonly total: number;
  readonly bytes: number;
}

interface FetchOptions {
  readonly signal?: AbortSignal;
  readonly onFetch?: (progress: FetchProgress) => void;
  /** Whether to copy each file byte for byte, and not only what the job needs of it. */
  readonly isWhole?: boolean;
}

export class FetchingEngine implements Engine {
  /** The engine opens while the first files are fetched. */
  constructor(
    private readonly engine: Promise<Required<Omit<Engine, 'check'>>>,
    private readonly cache: FetchCache,
    private readonly onFetch: FetchOptions['onFetch'],
  ) {
    // It may fail before anything waits for it.
    engine.catch(() => undefined);
  }

  run(job: Job, signal?: AbortSignal): Promise<Row[]> {
    return this.withCopies(job, signal, async (local) => (await this.engine).run(local, signal));
  }

  measure(job: Job, signal?: AbortSignal): Promise<Measurement> {
    return this.withCopies(job, signal, async (local) => (await this.engine).measure(local, signal));
  }

  integers(job: Job, signal?: AbortSignal): Promise<BigUint64Array> {
    return this.withCopies(job, signal, async (local) => (await this.engine).integers(local, signal));
  }

  save(job: Job, destination: Destination, signal?: AbortSignal): Promise<number> {
    return this.withCopies(job, signal, async (local) => (await this.engine).save(local, destination, signal));
  }

  keep(job: Job, table: KeptTable, signal?: AbortSignal): Promise<number> {
    return this.withCopies(job, signal, async (local) => (await this.engine).keep(local, table, signal));
  }

  async *stream(job: Job, signal?: AbortSignal): AsyncIterable<Row[]> {
    for (const stage of stagesOf(job)) yield* this.streamStage(stage, signal);
  }

  private async *streamStage(job: Job, signal?: AbortSignal): AsyncIterable<Row[]> {
    const lease = this.cache.lease();
    const copies = new Copies(lease, { signal, onFetch: this.onFetch });
    // The consumer may never ask again.
    const release = (): void => void this.cache.release(lease);
    try {
      const local = await copies.fetch(job);
      signal?.addEventListener('abort', release);
      yield* (await this.engine).stream(local, signal);
    } catch (error) {
      throw withOriginalPaths(error, copies.originals);
    } finally {
      signal?.removeEventListener('abort', release);
      await this.cache.release(lease);
    }
  }

  async close(): Promise<void> {
    await (await this.engine).close();
  }

  private withCopies<T>(job: Job, signal: AbortSignal | undefined, work: (local: Job) => Promise<T>): Promise<T> {
    return this.cache.withLease(async (lease) => {
      const copies = new Copies(lease, { signal, onFetch: this.onFetch });
      try {
        return await work(await copies.fetch(job));
      } catch (error) {
        throw withOriginalPaths(error, copies.originals);
      }
    });
  }
}

/** The copies of one lease. */
export class Copies {
  /** The path of each one's original, by its own. */
  readonly originals = new Map<string, string>();
  private progress = { done: 0, total: 0, bytes: 0 };

  constructor(
    private readonly lease: Lease,
    private readonly options: FetchOptions,
  ) {}

  /** The same job, over local files only. */
  async fetch(job: Job): Promise<Job> {
    const scans = [...new Set(findAll(job.plan, 'Scan'))];
    const filesOf = (scan: Scan): readonly { isRemote?: boolean }[] =>
      scan.table.external?.files ?? job.splitsOf(scan).map(({ file }) => file);
    const total = scans.flatMap(filesOf).filter(isRemoteFile).length;
    if (total === 0) return job;
    this.report({ done: 0, total });

    const download = new Download(this.lease, this.options.signal, (bytes) => {
      this.report({ bytes });
    });
    const [splits, froms] = [new Map<Scan, readonly Split[]>(), new Map<Scan, string | undefined>()];
    // A later scan of the same table may find its copies in the cache.
    const fetchTable = async (ofTable: readonly Scan[]): Promise<void> => {
      for (const scan of ofTable.toSorted((a, b) => b.columns.length - a.columns.length)) {
        if (scan.table.external) froms.set(scan, await this.fetchExternal(scan, download));
        else
          splits.set(scan, await download.map(job.splitsOf(scan), (split) => this.fetchSplit(scan, split, download)));
      }
    };
    await download.all([...groupBy(scans, ({ table }) => table).values()].map(fetchTable));
    return {
      ...job,
      splitsOf: (scan) => splits.get(scan) ?? job.splitsOf(scan),
      fromOf: (scan) => froms.get(scan),
    };
  }

  private async fetchSplit({ columns }: Scan, split: Split, download: Download): Promise<Split> {
    const { file } = split;
    if (!isRemoteFile(file)) return split;
    const sources = columns.map(({ source }) => source);
    const fetched = this.options.isWhole ? undefined : await file.fetchSplit?.(split, sources, download);
    const copy = fetched?.copy ?? { path: await file.fetchWhole(download) };
    this.noteCopy(copy.path, file);
    return { ...(fetched ?? split), copy };
  }

  private async fetchExternal({ table: { external } }: Scan, download: Download): Promise<string | undefined> {
    const files = external?.files?.filter(isRemoteFile) ?? [];
    if (files.length === 0) return undefined;
    const paths = await download.map(files, async (file) => this.noteCopy(await file.fetchWhole(download), file));
    return external?.fromCopies?.(paths);
  }

  private noteCopy(path: string, original: RemoteFile): string {
    this.originals.set(path, original.path);
    this.report({ done: this.progress.done + 1 });
    return path;
  }

  private report(change: Partial<FetchProgress>): void {
    this.progress = { ...this.progress, ...change };
    this.options.onFetch?.(this.progress);
  }
}
