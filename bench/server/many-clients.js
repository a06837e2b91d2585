import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { milliseconds, openDuckDb, times } from '../support.js';
import { startCoppice } from './servers.js';

const [KEYS, ROWS_A_KEY, CLIENTS, QUERIES, STAGES] = [100, 1000, 100, 5000, 5];
const QUERIES_A_FILE = 250;

export async function manyClients() {
  const rows = `SELECT range % ${KEYS} AS k, range AS n FROM range(${KEYS * ROWS_A_KEY})`;
  (await openDuckDb(`COPY (${rows}) TO 'growing' (FORMAT parquet, PARTITION_BY k)`)).close();
  const server = await startCoppice({ t: 'growing' });
  const clients = await Promise.all(Array.from({ length: CLIENTS }, server.logIn));

  let newest = KEYS - 1;
  function addFolder() {
    mkdirSync('draft');
    copyFileSync(`growing/k=0/${readdirSync('growing/k=0')[0]}`, 'draft/data.parquet');
    renameSync('draft', `growing/k=${++newest}`);
  }

  /** Half of the queries have a text of their own. The others are prepared, and ask for the folder that came last. */
  async function ask(client, i) {
    if (i % QUERIES_A_FILE === 0) addFolder();
    const key = i % 2 === 0 ? i % KEYS : newest;
    const own = { text: `SELECT min(n) + ${i}, count(*) FROM t WHERE k = ${key}` };
    const named = { name: 'newest', text: 'SELECT min(n) + $1, count(*) FROM t WHERE k = $2', values: [i, key] };
    const { rows } = await client.query({ ...(i % 2 === 0 ? own : named), rowMode: 'array' });
    assert.deepEqual(rows, [[String((key < KEYS ? key : 0) + i), String(ROWS_A_KEY)]]);
  }

  let next = 0;
  const stages = [];
  for (let stage = 1; stage <= STAGES; stage++) {
    const work = async (client) => {
      while (next < stage * QUERIES) await ask(client, next++);
    };
    const time = await milliseconds(() => Promise.all(clients.map(work)));
    stages.push({ perSecond: Math.round((QUERIES / time) * 1000), resident: server.residentMemory() });
  }
  const [first, ...later] = stages;
  console.log(
    `${CLIENTS} clients, while the lake grows from ${KEYS} to ${newest + 1} files: every answer is right, at ${later.at(-1).perSecond} a second.\n` +
      `Resident memory after each further ${QUERIES} queries, over the ${Math.round(first.resident / 1000)} MB after the first: ` +
      later.map(({ resident }) => times(resident / first.resident)).join(', '),
  );
  await Promise.all(clients.map((client) => client.end()));
  await server.stop();
}
