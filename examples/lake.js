// The lake that the examples and the docs query: a year of sales, with a folder for each day, and a CSV file.
import { existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';

const LAKE = 'example-lake/events';
const COUNTRIES = 'country,region\nBR,Americas\nDE,Europe\nIN,Asia\nJP,Asia\nUS,Americas\n';

/** Writes the lake below the working directory, unless it is there, and resolves to its path. */
export async function exampleLake() {
  mkdirSync('example-lake', { recursive: true });
  writeFileSync('example-lake/countries.csv', COUNTRIES);
  if (existsSync(LAKE)) return LAKE;
  // It is renamed once whole, so that an interrupted run leaves no half-built lake.
  const draft = mkdtempSync('example-lake/.draft-');
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  await connection.run(`
    COPY (
      SELECT i AS id,
             TIMESTAMP '2023-01-01' + to_minutes(i) AS ts,
             ts::DATE AS dt,
             ['BR', 'DE', 'IN', 'JP', 'US'][1 + (hash(i) % 5)::INTEGER] AS country,
             (hash(i * 7) % 10000)::INTEGER AS cents
      FROM range(365 * 24 * 60) AS minutes(i)
    ) TO '${draft}' (FORMAT parquet, PARTITION_BY (dt))`);
  connection.closeSync();
  instance.closeSync();
  renameSync(draft, LAKE);
  return LAKE;
}
