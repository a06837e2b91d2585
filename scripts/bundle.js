// Bundles the command into one function, which `src/cli/main.ts` compiles and calls.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** They hold native code, or few commands need them. Each can be loaded by `require`. */
const EXTERNAL = [
  '@duckdb/node-bindings',
  '@aws-sdk/*',
  '@smithy/*',
  '@bufbuild/*',
  '@connectrpc/*',
  'avsc',
  'roaring-wasm',
  'table',
];

const { metafile } = await build({
  entryPoints: ['dist/cli/program.js'],
  outfile: 'dist/cli/program.bundle.js',
  bundle: true,
  platform: 'node',
  external: EXTERNAL,
  banner: { js: "(function (require, importMetaUrl) { 'use strict';" },
  footer: { js: '})' },
  // write-file-atomic takes `__filename` as a seed.
  define: { 'import.meta.url': 'importMetaUrl', __filename: 'importMetaUrl' },
  // Code that V8 has cached cannot call `import()`.
  supported: { 'dynamic-import': false },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 120,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
    '\n\n',
  );
});
writeFileSync('dist/cli/program.licenses.txt', notices.join('\n\n---\n\n'));
