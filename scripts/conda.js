// The engines that are no npm packages come from conda-forge, through micromamba.
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const ROOT = process.env.COPPICE_ENGINES ?? join(homedir(), '.cache', 'coppice-engines');

/** The folder of an environment with these packages, which is installed on first use. */
export function condaEnvironment(...packages) {
  const prefix = join(ROOT, packages.join('+').replaceAll('=', '-'));
  const complete = join(prefix, '.complete');
  if (existsSync(complete)) return prefix;
  console.error(`Installing ${packages.join(' and ')} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  try {
    execFileSync(
      'micromamba',
      ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages],
      {
        stdio: ['ignore', 2, 2],
      },
    );
  } catch (cause) {
    if (cause.code !== 'ENOENT') throw cause;
    throw new Error('micromamba must be on the PATH, to install the engines from conda-forge', { cause });
  }
  writeFileSync(complete, '');
  return prefix;
}
