#!/usr/bin/env node
/**
 * Starts the command. Finding and compiling its modules would take longer than most selective queries, so it runs from
 * one bundle of `program.ts`, and V8's compiled code is kept for the next start. Node does that itself only from 22 on.
 */
import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import envPaths from 'env-paths';
import type writeFileAtomic from 'write-file-atomic';

const CHECKSUM_BYTES = 4;

const require: NodeJS.Require & ((id: 'write-file-atomic') => typeof writeFileAtomic) = createRequire(import.meta.url);
const filename = fileURLToPath(new URL('program.bundle.js', import.meta.url));
const source = readFileSync(filename);

/** Only the functions that ran get compiled, so each subcommand has its own file, and printing help leaves none. */
function cachePathFor(args: readonly string[]): string | undefined {
  const [subcommand = ''] = args;
  if (!/^[a-z]+$/.test(subcommand) || args.some((arg) => ['--no-cache', '--help', '-h', 'help'].includes(arg)))
    return undefined;
  return join(envPaths('coppice', { suffix: '' }).cache, 'code', `${subcommand}-${process.version}-${process.arch}`);
}

/** V8 checks its own version, but would run code that is damaged, or that came from another source of the same length. */
function checksumOf(code: Buffer): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(crc32(code, crc32(source)));
  return checksum;
}

function loadCode(path: string): Buffer | undefined {
  const saved = readFileSync(path);
  const code = saved.subarray(CHECKSUM_BYTES);
  return checksumOf(code).equals(saved.subarray(0, CHECKSUM_BYTES)) ? code : undefined;
}

function saveCode(path: string, code: Buffer): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  require('write-file-atomic').sync(path, Buffer.concat([checksumOf(code), code]), { mode: 0o600, fsync: false });
}

/** A cache that is missing, or cannot be read or written, only costs time. */
function ignoringFailure<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const cachePath = cachePathFor(process.argv.slice(2));
const cachedData = cachePath === undefined ? undefined : ignoringFailure(() => loadCode(cachePath));
const script = new Script(source.toString(), { filename, cachedData });
if (cachePath !== undefined && (!cachedData || script.cachedDataRejected)) {
  process.on('exit', (status) => {
    if (status !== 0) return;
    ignoringFailure(() => {
      saveCode(cachePath, script.createCachedData());
    });
  });
}
const start: unknown = script.runInThisContext();
if (typeof start === 'function') Reflect.apply(start, undefined, [require, import.meta.url]);
