// Runs the code samples of a page of the docs, in a folder that has the example lake and this package installed.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { transformSync } from 'esbuild';
import { expect } from 'vitest';

export function samplesOf(page: string) {
  const blocks = readFileSync(page, 'utf8').matchAll(/^```(\w+)\n([^]*?)^```$/gm);
  return Array.from(blocks, ([, language, code]) => ({ language, code }));
}

export function install(folder: string): void {
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true });
  symlinkSync(resolve('.'), join(folder, 'node_modules/coppice'));
  symlinkSync(resolve('dist/cli/main.js'), join(folder, 'node_modules/.bin/coppice'));
  chmodSync('dist/cli/main.js', 0o755);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  const script = `await (await import('${pathToFileURL(resolve('examples/lake.js'))}')).exampleLake()`;
  execFileSync(process.execPath, ['--input-type=module', '--eval', script], { cwd: folder });
}

/** A page's TypeScript as one program, in which each sample sees the names of those before it. */
export function programOf(page: string): string {
  const imports = new Set<string>();
  const hoist = (_, names, source) => {
    for (const name of names.split(',').filter((name) => name.trim()))
      imports.add(`import { ${name.trim()} } from ${source};`);
    return '';
  };
  const bodies = samplesOf(page)
    .filter(({ language }) => language === 'ts')
    .map(({ code }) => code.replace(/^import \{([^}]*)\} from ('.*');$/gm, hoist));
  return [...imports, ...bodies.map((body) => `{\n${body}`), '}'.repeat(bodies.length), 'export {};'].join('\n');
}

export function runProgram(page: string, folder: string, adapt = (code: string) => code): void {
  const file = join(folder, `${basename(page)}.js`);
  writeFileSync(file, transformSync(adapt(programOf(page)), { loader: 'ts' }).code);
  execFileSync(process.execPath, [file], { cwd: folder, stdio: 'pipe' });
}

/**
 * Runs the commands of `sh` samples, and of `console` samples, whose output must be the one shown. An `sql` sample that
 * starts with `-- name.sql` is saved under that name. `adapt` may change a command, or skip it with an empty text.
 */
export function runCommands(page: string, folder: string, adapt = (command: string) => command): number {
  const env = { ...process.env, PATH: [join(folder, 'node_modules/.bin'), process.env.PATH].join(delimiter) };
  let count = 0;
  const run = (command: string) => {
    // The project's own scripts are run by CI, and the benchmarks take minutes.
    const adapted = /\b(npm|vitest|bench\/|scripts\/)/.test(command) ? '' : adapt(command);
    if (!adapted) return undefined;
    count++;
    return execFileSync('bash', ['-eo', 'pipefail', '-c', adapted], {
      cwd: folder,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  };
  for (const { language, code } of samplesOf(page)) {
    const file = language === 'sql' && /^-- (\S+\.sql)\n/.exec(code)?.[1];
    if (file) writeFileSync(join(folder, file), code);
    if (language === 'sh') for (const command of code.trim().split(/(?<!\\)\n(?! )/)) run(command);
    if (language !== 'console') continue;
    for (const [, command, shown] of code.matchAll(/^\$ (.*(?:\n {4}.*)*)\n((?:(?!\$ ).*\n)*)/gm))
      expect((run(command) ?? shown).trim(), command).toBe(shown.trim());
  }
  return count;
}
