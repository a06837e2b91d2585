import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { startPostgres } from '../../scripts/postgres-server.js';
import { HOST } from '../../scripts/server-process.js';
import { openDuckDb, race, times } from '../support.js';
import { startCoppice } from './servers.js';

const ROUNDS = 5;
/** Both systems read it alike. */
const ROWS = `SELECT i::BIGINT AS id, TIMESTAMP '2023-01-01' + i * INTERVAL '1 second' AS ts, (i % 5000)::INT AS store,
  (i % 99991 * 0.01)::DECIMAL(9,2) AS price, md5(i::TEXT) AS token FROM generate_series(1, 1000000) AS t (i)`;
const STATEMENTS = { SELECT: 'SELECT * FROM sales', COPY: 'COPY sales TO STDOUT (FORMAT csv)' };

/** A hash of all that psql prints. */
async function printedBy(port, sql) {
  const psql = spawn('psql', ['-XAt', '-h', HOST, '-p', port, '-U', 'postgres', '-c', sql], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(psql, 'close');
  const hash = createHash('sha1');
  for await (const chunk of psql.stdout) hash.update(chunk);
  assert.deepEqual(await ended, [0, null]);
  return hash.digest('hex');
}

export async function millionRows() {
  const duckdb = await openDuckDb(`COPY (${ROWS}) TO 'sales.parquet'`);
  duckdb.close();
  const [coppice, postgres] = [await startCoppice({ sales: 'sales.parquet' }), await startPostgres()];
  postgres.sql(`CREATE TABLE sales AS ${ROWS}; VACUUM sales`);
  for (const [name, sql] of Object.entries(STATEMENTS)) {
    assert.equal(await printedBy(coppice.port, sql), await printedBy(postgres.port, sql));
    const [ours, theirs] = await race(
      ROUNDS,
      () => printedBy(coppice.port, sql),
      () => printedBy(postgres.port, sql),
    );
    console.log(
      `A million rows by ${name}, the server's time over PostgreSQL's: ${times(ours / theirs)} (${Math.round(ours)} ms)`,
    );
  }
  await Promise.all([coppice.stop(), postgres.stop()]);
}
