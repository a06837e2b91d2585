// TPC-DS at scale 1, from the generator in conda-forge's DuckDB 1.1.3. Figures on it are not official TPC results.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { condaEnvironment } from '../scripts/conda.js';

const GENERATE = `
import duckdb, json, sys
db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.execute("SET enable_progress_bar = false; CALL dsdgen(sf = 1)")
db.execute(f"EXPORT DATABASE '{sys.argv[1]}' (FORMAT parquet)")
print(json.dumps(db.execute("FROM tpcds_queries()").fetchall()))`;

/** Each table's file, which lasts as long as the process, and each query's number and text. */
export function generateTpcds() {
  const root = mkdtempSync(join(tmpdir(), 'coppice-bench-'));
  process.on('exit', () => rmSync(root, { recursive: true }));
  const python = join(condaEnvironment('python-duckdb=1.1.3'), 'bin', 'python');
  const queries = JSON.parse(execFileSync(python, ['-c', GENERATE, root], { encoding: 'utf8' }));
  const files = readdirSync(root).filter((file) => file.endsWith('.parquet'));
  return {
    tables: Object.fromEntries(files.map((file) => [basename(file, '.parquet'), join(root, file)])),
    // One query has this alias, which has since become a keyword.
    queries: queries.map(([number, sql]) => [number, sql.replace(/\) AT,/, ') am,')]),
  };
}
