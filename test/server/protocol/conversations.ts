/**
 * Each line of conversations.txt that starts with `>` is sent, and the next holds what PostgreSQL 15 answers.
 * `_` is the unnamed statement or portal. With UPDATE_FIXTURES=1, test/engines/postgres/protocol.test.ts records the answers.
 */
import { readFileSync } from 'node:fs';
import * as wire from './wire-client.js';

export const CONVERSATIONS_FILE = new URL('conversations.txt', import.meta.url);

export const CONVERSATIONS = readFileSync(CONVERSATIONS_FILE, 'utf8')
  .trim()
  .split('\n\n')
  .map((text) => ({ title: text.slice(2, text.indexOf('\n')), text }));

function encode(line) {
  const [verb, ...words] = line.split(' ');
  const [first, second, ...rest] = words.map((word) => (word === '_' ? '' : word));
  const encoders = {
    Parse: () => wire.parse(first, words.slice(1).join(' ')),
    Bind: () => wire.bind(first, second, rest),
    BindBinary: () => wire.bind(first, second, rest, [1]),
    Describe: () => wire.describe(first, second),
    Execute: () => wire.execute(first, Number(second ?? 0)),
    Close: () => wire.close(first, second),
    Flush: () => wire.FLUSH,
    Sync: () => wire.SYNC,
    Raw: () => wire.message(first, Buffer.from(second ?? '', 'hex')),
  };
  return encoders[verb]?.() ?? wire.query(line.replaceAll('⏎', '\n'));
}

const requestsIn = (text) => text.split('\n').filter((line) => line.startsWith('>'));
const encodeAll = (line) => line.slice(2).split(' | ').map(encode);

export const messagesOf = (text) => requestsIn(text).flatMap(encodeAll);

/** The conversation as it goes with this server. */
export async function replay(address, text) {
  const client = await wire.WireClient.logIn(address);
  const transcript = text.split('\n', 1);
  for (const line of requestsIn(text)) {
    const replies = await client.ask(...encodeAll(line));
    transcript.push(line, `< ${replies.join(' | ')}`);
  }
  return transcript.join('\n');
}
