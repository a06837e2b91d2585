import { Buffer } from 'node:buffer';
import type { Stats } from 'node:fs';

const versionBytes = Buffer.alloc(32);

/** The numbers' own bytes, as printing them would take half as long as the system call. */
export function versionOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  [ino, size, mtimeMs, ctimeMs].forEach((number, index) => versionBytes.writeDoubleLE(number, index * 8));
  return versionBytes.toString('latin1');
}
