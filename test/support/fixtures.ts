import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { DuckDBInstance } from '@duckdb/node-api';
import { parquetMetadata, type Statistics } from 'hyparquet';
import { ByteWriter, type ParquetWriteOptions, parquetWriteBuffer } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { onTestFinished } from 'vitest';
import type { Table } from '../../src/catalog/table.js';
import { quoteText } from '../../src/common/names.js';
import { ParquetSource } from '../../src/sources/parquet/source.js';
import { LocalStorage } from '../../src/storage/local.js';
import type { Storage } from '../../src/storage/storage.js';

const instance = await DuckDBInstance.create(':memory:', {
  autoinstall_known_extensions: 'false',
  enable_external_file_cache: 'false',
});
const connection = await instance.connect();
await connection.run("SET TimeZone = 'UTC'");

/** A plain DuckDB's answer. */
export async function duckdb(sql: string) {
  const result = await connection.runAndReadAll(sql);
  return { names: result.columnNames(), types: result.columnTypes().map(String), rows: result.getRowsJson() };
}

/** A folder that lasts as long as the test, with a Parquet file of each query's rows. */
export async function makeLake(files: Record<string, string> = {}): Promise<string> {
  const root = mkdtempSync(join(tmpdir(), 'coppice-test-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, sql] of Object.entries(files)) await writeParquet(join(root, name), sql);
  return root;
}

export async function writeParquet(path: string, sql: string, options = ''): Promise<void> {
  mkdirSync(dirname(path), { recursive: true });
  await connection.run(`COPY (${sql}) TO ${quoteText(path)} (FORMAT parquet, USE_TMP_FILE false${options})`);
}

/** Writes what DuckDB's writer does not, such as bounds beside a NaN. Like Arrow, it marks all bounds as exact. */
export function writeForeignParquet(
  path: string,
  options: Omit<ParquetWriteOptions, 'writer'>,
  statistics: Statistics = { is_min_value_exact: true, is_max_value_exact: true },
): void {
  const draft = parquetWriteBuffer(options);
  const metadata = parquetMetadata(draft);
  for (const { meta_data: chunk } of metadata.row_groups.flatMap(({ columns }) => columns)) {
    if (chunk?.statistics) Object.assign(chunk.statistics, statistics);
  }
  const writer = new ByteWriter();
  writer.appendBytes(new Uint8Array(draft.slice(0, -8 - metadata.metadata_length)));
  writeMetadata(writer, metadata);
  writer.appendBytes(Buffer.from('PAR1'));
  writeFile(path, new Uint8Array(writer.getBuffer()));
}

export function writeFile(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** An index of one table, whose `refresh` checks all its folders. */
export function indexOf(path: string, storage: Storage = new LocalStorage()): { refresh(): Promise<Table> } {
  const declared = { schema: 'main', name: 't', columns: [], keys: [] };
  const source = new ParquetSource(declared, path, { storage, timeZone: 'UTC', freshness: 'always' });
  return {
    async refresh() {
      const snapshot = await source.snapshot({ names: [['t']], isRetry: false });
      return (await snapshot.withAllColumns()).definitions.relations.get(declared);
    },
  };
}

export function tableAt(path: string): Promise<Table> {
  return indexOf(path).refresh();
}

/** Waits until the files written so far are old enough for their times to be trusted. */
export function letFilesSettle(): Promise<void> {
  return setTimeout(40);
}

/** A clause that only plain DuckDB takes, and that keeps a small result whole. */
export const UNSUPPORTED = "LIMIT 100 * current_setting('threads')";
