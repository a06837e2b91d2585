import { CoppiceError, messageOf } from '../common/errors.js';
import { checkLimit } from '../common/limits.js';
import { Cursor } from '../syntax/cursor.js';
import { resolveTypeName } from '../syntax/resolve-type.js';
import { parseTypeName } from '../syntax/type-name.js';
import { listType, type SqlType, structType } from '../types/type.js';

/** The type that `from_json` gives for a structure such as `[{"sku": "VARCHAR"}]`, or the reason why it has none. */
export function typeOfJsonStructure(structure: string | undefined): SqlType | string {
  if (structure === undefined) return 'The JSON structure must be a constant';
  checkLimit('typeLength', structure.length);
  try {
    // The mark keeps JavaScript from moving keys that look like numbers to the front.
    return typeOfNode(
      JSON.parse(
        structure.replace(/"((?:[^"\\]|\\[^])*)(?:"(\s*:)?|\\?$)/g, (all, key: string, colon) =>
          colon ? `"k${key}":` : all,
        ),
      ),
    );
  } catch (error) {
    if (error instanceof CoppiceError && error.code === 'limit') throw error;
    return `Invalid JSON structure: ${messageOf(error)}`;
  }
}

function typeOfNode(node: unknown, depth = 0): SqlType {
  checkLimit('nesting', depth);
  if (typeof node === 'string') return resolveTypeName(parseTypeName(new Cursor(node, 'duckdb')));
  if (Array.isArray(node) && node.length === 1) return listType(typeOfNode(node[0], depth + 1));
  if (typeof node !== 'object' || node === null || Array.isArray(node))
    throw new Error('expected a type, an object or a list of one');
  return structType(
    Object.entries(node).map(([key, value]) => ({ name: key.slice(1), type: typeOfNode(value, depth + 1) })),
  );
}
