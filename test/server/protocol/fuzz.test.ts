/** Whatever bytes arrive, the server neither throws nor hangs nor answers XX000, and it serves the next client. */
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sharedAccount } from '../../../src/server/auth/accounts.js';
import { CONVERSATIONS, messagesOf } from './conversations.js';
import { serveShop } from './servers.js';
import * as wire from './wire-client.js';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 300);

const SESSIONS = CONVERSATIONS.map(({ text }) => messagesOf(text));
const CLIENT_FIRST = Buffer.from('n,,n=,r=abcdef');
const LOG_IN = [
  wire.SSL_REQUEST,
  wire.startup({ options: '-c TimeZone=UTC', application_name: 'fuzz' }),
  wire.message('p', wire.string('SCRAM-SHA-256'), wire.int32(CLIENT_FIRST.length), CLIENT_FIRST),
  wire.message('p', Buffer.from(`c=biws,r=abcdef,p=${'A'.repeat(43)}=`)),
];

function fuzzer(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (items) => items[below(items.length)];
  const noise = (length) => Buffer.from(Array.from({ length }, () => below(256)));
  const mutate = (bytes) => {
    const at = below(bytes.length);
    const other = pick(pick(SESSIONS));
    const edge = wire.int32(pick([-2, -1, 0, 1, 3, 65_535, 2 ** 31 - 1]));
    const inserted = pick([
      Buffer.alloc(0),
      Buffer.alloc(1),
      noise(1 + below(4)),
      edge,
      other.subarray(below(other.length)),
    ]);
    return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + below(6))]);
  };
  /** The length stays right, so that the messages after this one are read too. */
  const mutateBody = (bytes) => wire.message(String.fromCharCode(bytes[0]), mutate(bytes.subarray(5)));
  const sometimes = (change) => (bytes) => (below(3) === 0 ? change(bytes) : bytes);
  const session = () => {
    const messages = pick(SESSIONS);
    const from = below(messages.length);
    return messages.slice(from, from + 12);
  };
  return { below, noise, mutate, mutateBody, sometimes, session };
}

async function sendInChunks(socket, bytes, below) {
  for (let at = 0; at < bytes.length;) {
    const end = at + 1 + below(60);
    socket.write(bytes.subarray(at, end));
    at = end;
    await setImmediate();
  }
}

const faultsIn = (log) => log.filter(({ kind, sqlState }) => kind === 'fault' || sqlState === 'XX000');

test('broken streams, before and after logging in', async () => {
  const { below, noise, mutate, sometimes, session } = fuzzer(SEED);
  const [open, locked] = [await serveShop(), await serveShop({ accounts: sharedAccount('sesame') })];
  for (let round = 0; round < ROUNDS; round++) {
    const [server, messages] = [
      [open, [noise(below(40))]],
      [open, [mutate(LOG_IN[1]), ...session()]],
      [open, [wire.startup(), noise(below(40))]],
      [open, [wire.startup(), ...session().map(sometimes(mutate))]],
      [locked, LOG_IN.map(sometimes(mutate))],
    ][round % 5];
    const { socket } = await wire.WireClient.connect(server.address);
    let received = '';
    socket.on('data', (chunk) => (received += chunk));
    const closed = once(socket, 'close').catch(() => {});
    await sendInChunks(socket, Buffer.concat(messages), below);
    socket.end();
    await closed;
    expect(received, `round ${round}`).not.toContain('XX000');
  }
  expect(faultsIn([...open.log, ...locked.log])).toEqual([]);
  expect(await (await wire.WireClient.logIn(open.address)).ask(wire.query('SELECT 7'))).toContain('(7)');
});

test('a connection outlives broken bodies', async () => {
  const { below, mutateBody, sometimes, session } = fuzzer(SEED);
  const { address, log } = await serveShop();
  const client = await wire.WireClient.logIn(address);
  for (let round = 0; round < ROUNDS; round++) {
    const known = session().filter((bytes) => bytes.toString('latin1', 0, 1) !== '?');
    const end = [wire.SYNC, wire.query(`ROLLBACK; RESET ALL; SET my.round = 'round ${round}'; SHOW my.round`)];
    await sendInChunks(client.socket, Buffer.concat([...known.map(sometimes(mutateBody)), ...end]), below);
    const replies = await client.until(/^\(round /);
    expect(replies.at(-1)).toBe(`(round ${round})`);
    expect(replies).not.toContain('ERROR XX000');
  }
  expect(faultsIn(log)).toEqual([]);
});
