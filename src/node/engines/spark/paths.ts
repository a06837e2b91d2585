import { resolve, sep } from 'node:path';
import { CoppiceError } from '../../../common/errors.js';

/** An absolute path, or a URI with its scheme. */
const CLUSTER_FOLDER = /^([a-z][\w+.-]*:)?\//i;

/** Says where the cluster finds a local file. */
export class ClusterPaths {
  /** Each ends in a separator, so that `/lake` is no prefix of `/lake2`. The longest comes first. */
  private readonly prefixes: readonly { readonly local: string; readonly cluster: string }[];

  constructor(mapping: Readonly<Record<string, string>> = {}) {
    this.prefixes = Object.entries(mapping)
      .map(([local, cluster]) => {
        if (!CLUSTER_FOLDER.test(cluster))
          throw new CoppiceError('bind', `The engine's path for "${local}" must be absolute, or a URI`);
        return { local: endingIn(sep, resolve(local)), cluster: endingIn('/', cluster) };
      })
      .sort((a, b) => b.local.length - a.local.length);
  }

  /** A path that is not mapped names its scheme, or Spark would look for it in the cluster's default file system. */
  of(path: string): string {
    const absolute = resolve(path) + sep;
    const { local = '', cluster = 'file:' } = this.prefixes.find((prefix) => absolute.startsWith(prefix.local)) ?? {};
    return (cluster + absolute.slice(local.length).replaceAll(sep, '/')).slice(0, -1);
  }
}

function endingIn(separator: string, folder: string): string {
  return folder.endsWith(separator) ? folder : folder + separator;
}
