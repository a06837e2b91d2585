/** The conversations that the server is tested with are PostgreSQL's own. */
import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CONVERSATIONS, CONVERSATIONS_FILE, replay } from '../../server/protocol/conversations.js';
import { startPostgres } from '../../../scripts/postgres-server.js';

let server;
let address;

beforeAll(async () => {
  server = await startPostgres();
  server.sql(`CREATE TABLE stores AS SELECT i AS id, (ARRAY['north', 'south', 'east'])[i + 1] AS region FROM generate_series(0, 3) i;
    CREATE TABLE sales AS SELECT i::bigint AS id FROM generate_series(100, 399) i`);
  address = { host: '127.0.0.1', port: server.port };
});
afterAll(() => server?.stop());

test('PostgreSQL answers as recorded', async () => {
  const transcripts = [];
  for (const { text } of CONVERSATIONS) transcripts.push(await replay(address, text));
  if (process.env.UPDATE_FIXTURES) writeFileSync(CONVERSATIONS_FILE, `${transcripts.join('\n\n')}\n`);
  else expect(transcripts).toEqual(CONVERSATIONS.map(({ text }) => text));
});
