import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import ts from 'typescript';
import { expect, test } from 'vitest';

const ENTRY_POINTS = {
  coppice: 'dist/index.d.ts',
  'coppice/node': 'dist/node/index.d.ts',
  'coppice/server': 'dist/server/index.d.ts',
  'coppice/substrait': 'dist/substrait/index.d.ts',
  'coppice/testing': 'dist/testing/index.d.ts',
  'coppice/catalog': 'dist/planner/catalog-objects.d.ts',
  'coppice/views': 'dist/planner/kept-views.d.ts',
};

const program = ts.createProgram(Object.values(ENTRY_POINTS), {
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ES2023,
  types: ['node'],
  strict: true,
  exactOptionalPropertyTypes: true,
});
const checker = program.getTypeChecker();
const exportsOf = (file) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
const exported = Object.values(ENTRY_POINTS)
  .flatMap(exportsOf)
  .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol));

test('every export has a doc comment', () => {
  expect(
    exported.filter((symbol) => symbol.getDocumentationComment(checker).length === 0).map(({ name }) => name),
  ).toEqual([]);
});

test('the declarations compile under exactOptionalPropertyTypes', () => {
  const own = program.getSourceFiles().filter(({ fileName }) => !fileName.includes('node_modules'));
  const faults = own.flatMap((file) => program.getSemanticDiagnostics(file));
  expect(
    faults.map(({ file, messageText }) => `${file.fileName}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`),
  ).toEqual([]);
});

test('under it, each optional field of what users hand in takes undefined', () => {
  const inputs = exported.filter(({ name }) =>
    /(Options|Definition|Statistics|^ScalarFunction|^CostModel|^Batch|^LakeTable)$/.test(name),
  );
  const strict = inputs.flatMap((input) =>
    checker
      .getPropertiesOfType(checker.getDeclaredTypeOfSymbol(input))
      .flatMap(({ declarations: [field] = [] }) =>
        field?.questionToken && !/undefined$/.test(field.type?.getText()) ? [field] : [],
      )
      .map((field) => `${field.parent.name?.text}.${field.name.text}`),
  );
  expect(inputs.length).toBeGreaterThan(15);
  expect([...new Set(strict)]).toEqual([]);
});

// A name that is released stays, so this list may only grow.
test('the exported names are those of exports.txt', async () => {
  const lines = [];
  for (const [entry, file] of Object.entries(ENTRY_POINTS)) {
    const values = await import(`../../${file.replace('.d.ts', '.js')}`);
    lines.push(
      ...exportsOf(file)
        .map(({ name }) => `${entry} ${name in values ? 'value' : 'type'} ${name}\n`)
        .sort(),
    );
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
