// node examples/sql-types.js examples/queries: TypeScript types for each SQL file in a folder, by its schema.sql.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Catalog, CoppiceError, parseType, Planner } from 'coppice';

const quote = JSON.stringify;

/** The type of a value in a session's rows. Within a list or a struct, any value may be NULL. */
function typeOf(type) {
  const member = (inner) => `${typeOf(inner)} | null`;
  if (type.kind === 'LIST') return `(${member(type.element)})[]`;
  if (type.kind === 'STRUCT') return `{ ${type.fields.map((f) => `${quote(f.name)}: ${member(f.type)}`).join('; ')} }`;
  if (type.kind === 'ENUM') return type.labels.map((label) => quote(label)).join(' | ');
  if (type.kind === 'BOOLEAN') return 'boolean';
  if (/^U?(BIGINT|HUGEINT)$/.test(type.kind)) return 'bigint';
  if (/INT$|INTEGER$|FLOAT|DOUBLE/.test(type.kind)) return 'number';
  return ['MAP', 'UNION', 'TUPLE', 'VARIANT'].includes(type.kind) ? 'unknown' : 'string';
}

const valueOf = ({ type, nullable }) => typeOf(parseType(type)) + (nullable ? ' | null' : '');
const objectOf = (fields) => `{\n${fields.map((field) => `  ${quote(field.name)}: ${valueOf(field)};\n`).join('')}}`;

const folder = process.argv[2] ?? '.';
const read = (file) => readFileSync(join(folder, file), 'utf8');
const planner = new Planner(Catalog.fromDdl(read('schema.sql')));

for (const file of readdirSync(folder).filter((name) => name.endsWith('.sql') && name !== 'schema.sql')) {
  const name = file.slice(0, -4).replace(/(?:^|\W+)(\w)/g, (_, letter) => letter.toUpperCase());
  try {
    const { parameters, columns } = planner.prepare(read(file));
    const isByPosition = parameters[0]?.name === '1';
    console.log(
      `export type ${name}Params = ${isByPosition ? `[${parameters.map(valueOf).join(', ')}]` : objectOf(parameters)};`,
    );
    console.log(`export type ${name}Row = ${objectOf(columns)};\n`);
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
    console.error(`${file}:${error.position?.line ?? 1}: ${error.message}`);
    process.exitCode = 1;
  }
}
