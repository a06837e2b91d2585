import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import ts from 'typescript';
import { expect, test } from 'vitest';

const ENTRY_POINTS = {
  coppice: 'dist/index.d.ts',
  'coppice/node': 'dist/node/index.d.ts',
  'coppice/substrait': 'dist/substrait/index.d.ts',
  'coppice/testing': 'dist/testing/index.d.ts',
  'coppice/catalog': 'dist/planner/catalog-objects.d.ts',
  'coppice/views': 'dist/planner/kept-views.d.ts',
};

// A name that is released stays, so this list may only grow.
test('the exported names are those of exports.txt', async () => {
  const program = ts.createProgram(Object.values(ENTRY_POINTS), { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const lines = [];
  for (const [entry, file] of Object.entries(ENTRY_POINTS)) {
    const values = await import(`../../${file.replace('.d.ts', '.js')}`);
    const names = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
    lines.push(...names.map(({ name }) => `${entry} ${name in values ? 'value' : 'type'} ${name}\n`).sort());
  }
  await expect(lines.join('')).toMatchFileSnapshot('exports.txt');
});

test('the core bundles for a browser in at most 200 KB gzipped, and needs no package', async () => {
  const { outputFiles, metafile } = await build({
    entryPoints: ['dist/index.js'],
    platform: 'browser',
    format: 'esm',
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((file) => !file.startsWith('dist/'))).toEqual([]);
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThanOrEqual(200_000);
});
