// node examples/sql-types.js examples/queries: TypeScript types for each SQL file in a folder, by its schema.sql.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Catalog, parseType, Planner } from 'coppice';

const quote = JSON.stringify;

/** The type of a value in a session's rows. Within a list or a struct, any value may be NULL. */
function typeOf(type) {
  const member = (inner) => `${typeOf(inner)} | null`;
  if (type.kind === 'LIST') return `(${member(type.element)})[]`;
  if (type.kind === 'STRUCT') return `{ ${type.fields.map((f) => `${quote(f.name)}: ${member(f.type)}`).join('; ')} }`;
  if (type.kind === 'ENUM') return type.labels.map((label) => quote(label)).join(' | ');
  if (type.kind === 'BOOLEAN') return 'boolean';
  if (/BIGINT|HUGEINT|BIGNUM/.test(type.kind)) return 'bigint';
  if (/INT$|INTEGER$|FLOAT|DOUBLE/.test(type.kind)) return 'number';
  return ['MAP', 'UNION', 'TUPLE', 'VARIANT'].includes(type.kind) ? "import('coppice/node').RowValue" : 'string';
}

// Any parameter may be NULL, and so may a column that does not say otherwise.
const valueOf = ({ type, nullable = true }) => typeOf(parseType(type)) + (nullable ? ' | null' : '');

function objectOf(fields) {
  const twice = fields.find(({ name }, i) => fields.findIndex((other) => other.name === name) < i);
  if (twice) throw new Error(`Two columns are called ${quote(twice.name)}`);
  return `{\n${fields.map((field) => `  ${quote(field.name)}: ${valueOf(field)};\n`).join('')}}`;
}

const folder = process.argv[2] ?? '.';
const read = (file) => readFileSync(join(folder, file), 'utf8');
const planner = new Planner(Catalog.fromDdl(read('schema.sql')));

for (const file of readdirSync(folder).filter((name) => name.endsWith('.sql') && name !== 'schema.sql')) {
  const words = file.slice(0, -4).match(/\p{L}[\p{L}\d]*/gu) ?? [];
  const name = words.map((word) => word[0].toUpperCase() + word.slice(1)).join('');
  try {
    const { parameters, columns } = planner.prepare(read(file));
    const params = parameters[0]?.name === '1' ? `[${parameters.map(valueOf).join(', ')}]` : objectOf(parameters);
    console.log(`export type ${name}Params = ${params};\nexport type ${name}Row = ${objectOf(columns)};\n`);
  } catch (error) {
    console.error(`${file}:${error.position?.line ?? 1}: ${error.message}`);
    process.exitCode = 1;
  }
}
