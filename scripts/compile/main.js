// Does what `tsc` does, and then makes the core smaller for those who bundle it.
import ts from 'typescript';
import { compacting, modulesOf } from './compact.js';
import { link } from './link.js';

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
const program = ts.createProgram(fileNames, options);
const diagnostics = [...errors, ...ts.getPreEmitDiagnostics(program)];

const entry = program.getSourceFile('src/index.ts');
const core = modulesOf(entry, program.getTypeChecker());
const transformers = compacting(program, entry);
for (const file of fileNames.map((name) => program.getSourceFile(name))) {
  const emitted = program.emit(file, undefined, undefined, false, core.has(file) ? transformers : undefined);
  diagnostics.push(...emitted.diagnostics);
}

if (diagnostics.length > 0) {
  console.error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  process.exit(1);
}

await link('dist/index.js', 'dist/core.js');
