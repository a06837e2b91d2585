import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

const HOOKS = `
  import { writeSync } from 'node:fs';
  export function load(url, context, next) {
    writeSync(1, url + '\\n');
    return next(url, context);
  }`;

/** The modules that importing an entry point of the built package loads, as Node's loader sees them. */
function loadedBy(entry) {
  const script = `
    import { register } from 'node:module';
    register(${JSON.stringify(asModule(HOOKS))});
    await import('${entry}');`;
  const { stdout, stderr, status } = spawnSync(process.execPath, ['--input-type=module', '--eval', script], {
    cwd: fileURLToPath(new URL('../..', import.meta.url)),
    encoding: 'utf8',
  });
  expect(status, stderr).toBe(0);
  return stdout;
}

test.each([
  ['coppice', false],
  ['coppice/node', false],
  ['coppice/substrait', true],
])('importing %s loads the exporter and protobuf: %s', (entry, isLoaded) => {
  const urls = loadedBy(entry);
  expect(urls).toContain('/dist/core.js');
  expect([urls.includes('/dist/substrait/'), urls.includes('/@bufbuild/')]).toEqual([isLoaded, isLoaded]);
});
