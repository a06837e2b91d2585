/** A copy for another process loses methods and private fields without a word, and a rule that missed one might leak. */
import { types } from 'node:util';
import { CoppiceError } from '../../../common/errors.js';

export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Another realm has an `Object.prototype` of its own.
  return prototype === null || (Object.getPrototypeOf(prototype) === null && 'hasOwnProperty' in value);
}

export function isPlainData(value: unknown): boolean {
  return faultIn(value, '') === undefined;
}

export function checkPlainData(value: unknown, name: string): void {
  const fault = faultIn(value, name);
  if (fault !== undefined) throw new CoppiceError('bind', `${fault}, and only plain data can reach a child process`);
}

function faultIn(root: unknown, name: string): string | undefined {
  if (isScalar(root)) return undefined;
  // The loop reaches what it adds, and meets a value that holds itself only once.
  const paths = new Map([[root, name]]);
  for (const [value, path] of paths) {
    if (typeof value !== 'object') return `${path} is a ${typeof value}`;
    const members = membersOf(value);
    if (!members) return `${path} is an instance of a class, or has hidden properties`;
    for (const [key, member] of members) {
      if (!isScalar(member) && !paths.has(member)) paths.set(member, `${path}.${key}`);
    }
  }
  return undefined;
}

function isScalar(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value !== 'function' && typeof value !== 'symbol';
  return value === null || types.isDate(value) || types.isRegExp(value) || ArrayBuffer.isView(value);
}

function membersOf(value: unknown): Iterable<[string | number, unknown]> | undefined {
  if (Array.isArray(value)) return value.entries();
  if (types.isMap(value) || types.isSet(value)) return [...value].entries();
  if (!isPlainObject(value) || types.isProxy(value)) return undefined;
  const entries = Object.entries(value);
  return entries.length === Reflect.ownKeys(value).length ? entries : undefined;
}
