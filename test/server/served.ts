import pg from 'pg';
import { onTestFinished } from 'vitest';
import { createVerifier, serve } from '../../src/server/index.js';

export const PASSWORD = 'open sesame';
export const VERIFIER = createVerifier(PASSWORD);

/** A server that lasts as long as the test, and its log. */
export async function served(options = {}) {
  const log = [];
  const server = await serve({ cache: false, isolate: false, port: 0, log: (entry) => log.push(entry), ...options });
  onTestFinished(() => server.close({ drainTimeout: 0 }));
  return { server, log, logIn: (user = 'ada', login = {}) => logIn({ port: server.port, user, ...login }) };
}

export async function logIn(login) {
  const client = new pg.Client({ host: '127.0.0.1', database: 'lake', password: PASSWORD, ssl: false, ...login });
  client.on('error', () => undefined);
  onTestFinished(() => client.end());
  await client.connect();
  const rows = async (text, values = undefined) => (await client.query({ text, values, rowMode: 'array' })).rows;
  const failure = (text, values = undefined) =>
    rows(text, values).then(
      (found) => Promise.reject(new Error(`${text} gave ${JSON.stringify(found)}`)),
      ({ code, message, hint, position }) => ({ code, message, hint, position }),
    );
  return { client, rows, failure };
}
