/**
 * When DuckDB may keep a job's footers, and reuse those that it has. It takes a footer for current by the file's time and
 * size, and so can miss a quick rewrite. A file's version here cannot, so a file that has ever had two is read afresh.
 */
import { findAll } from '../../plan/traverse.js';
import type { Job } from '../engine.js';

/** DuckDB holds each footer decoded, at some kilobytes or more. */
const MAX_FILES = 5000;

export class CachedFooters {
  /** By path, the version that was read. It is `null` for a file that has changed since. */
  private readonly versions = new Map<string, string | null>();

  /** Whether all the job's files may go through the cache, in which case they count as being in it. */
  admit({ plan, splitsOf }: Job): boolean {
    const splits = findAll(plan, 'Scan').flatMap(splitsOf);
    const added = new Map<string, string>();
    let isSafe = splits.length > 0;
    for (const { file, copy } of splits) {
      const { path, version } = file;
      const known = this.versions.get(path);
      const hasChanged = known !== undefined && known !== version;
      if (hasChanged) this.versions.set(path, null);
      // A copy of a remote file has another path for each query.
      if (copy || version === undefined || hasChanged) isSafe = false;
      else if (known === undefined) added.set(path, version);
    }
    if (!isSafe || this.versions.size + added.size > MAX_FILES) return false;
    for (const [path, version] of added) this.versions.set(path, version);
    return true;
  }
}
