/** Limits, cancelling, slow and lost clients, and shutting down. */
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { scriptedBackend, serve, serveShop } from './servers.js';
import { bind, cancelRequest, execute, int32, parse, query, startup, SYNC, WireClient } from './wire-client.js';

const eventually = (check) => vi.waitFor(check, 30_000);

async function open(limits = {}) {
  const backend = scriptedBackend();
  const server = await serve(backend, { limits });
  const started = (count) => eventually(() => expect(backend.runs.length).toBeGreaterThanOrEqual(count));
  return { ...server, runs: backend.runs, started, client: await WireClient.logIn(server.address) };
}

/** What a count comes to rest at. */
async function settled(count) {
  let before;
  do {
    before = count();
    await sleep(200);
  } while (count() !== before);
  return before;
}

test('a full server refuses a client, and still takes a cancel request with the right secret', async () => {
  const { address, client, runs, started, log } = await open({ connections: 1, pendingConnections: 2 });
  expect(await (await WireClient.connect(address)).ask(startup())).toEqual(['FATAL 53300', 'end']);
  const replies = client.ask(query('held'));
  await started(1);
  const silent = [await WireClient.connect(address), await WireClient.connect(address)];
  const wrongKey = client.key.map((byte, i) => (i === 7 ? byte ^ 1 : byte));
  await (await WireClient.connect(address)).ask(cancelRequest(wrongKey));
  expect(await silent[0].next()).toBe('FATAL 53300');
  expect(runs[0].signal.aborted).toBe(false);
  await (await WireClient.connect(address)).ask(cancelRequest(client.key));
  expect((await replies).slice(-2)).toEqual(['ERROR 57014', 'ready I']);
  expect([runs[0].signal.aborted, log.at(-1).outcome]).toEqual([true, 'cancelled']);

  // With nothing running, it cancels nothing.
  await (await WireClient.connect(address)).ask(cancelRequest(client.key));
  expect(await client.ask(query('small'))).toContain('SELECT 1');
  client.socket.end();
  await eventually(() => WireClient.logIn(address));
});

test('a client has only so long to log in', async () => {
  const client = await WireClient.connect((await serveShop({ limits: { loginTimeout: 20 } })).address);
  expect(await client.ask(startup().subarray(0, 6))).toEqual(['FATAL 57014', 'end']);
});

test('a message is refused by its length alone', async () => {
  const { client } = await open({ messageBytes: 1000 });
  expect(await client.ask(Buffer.from('Q'), int32(1001))).toEqual(['FATAL 54000', 'end']);
});

test('statements, portals, their bytes, savepoints and settings are bounded', async () => {
  const { client } = await open({ statements: 2, portals: 2, preparedBytes: 1000, savepoints: 2 });
  const ask = async (...messages) => (await client.ask(...messages)).slice(0, -1).join();
  expect(await ask(...['a', 'b', '', 'c'].map((name) => parse(name, 'q')), SYNC)).toBe(
    'parsed,parsed,parsed,ERROR 54000',
  );
  expect(await ask(...['a', 'b', '', 'c'].map((name) => bind(name, 'a')), SYNC)).toBe('bound,bound,bound,ERROR 54000');
  await ask(query('DEALLOCATE ALL'));
  expect(await ask(parse('a', 'q'.repeat(600)), parse('b', 'q'.repeat(600)), SYNC)).toBe('parsed,ERROR 54000');
  expect(await ask(parse('b', 'q', [25]), bind('p', 'b', ['v'.repeat(600)]), SYNC)).toBe('parsed,ERROR 54000');
  expect(await ask(query(`SET my.x = '${'v'.repeat(9000)}'`))).toBe('ERROR 54000');
  const sets = Array.from({ length: 101 }, (_, i) => `SET my.x${i} = 1;`);
  expect(await ask(query(sets.join('')))).toBe(`${'SET,'.repeat(100)}ERROR 54000`);
  expect(await ask(query(`BEGIN; ${'SAVEPOINT s;'.repeat(3)}`))).toBe('BEGIN,SAVEPOINT,SAVEPOINT,ERROR 54000');
});

test.each([{ conections: 1 }, { portals: 0 }, { loginTimeout: 1.5 }])('the limits %j are refused', async (limits) => {
  await expect(serveShop({ limits })).rejects.toThrow(`limit "${Object.keys(limits)[0]}"`);
});

test('statement_timeout stops a real query', async () => {
  const client = await WireClient.logIn((await serveShop()).address);
  const sql = "SELECT count(*) FROM range(10000000000) t(i) WHERE md5(i::TEXT) = ''";
  expect(await client.ask(query(`SET statement_timeout = 100; ${sql}`))).toContain('ERROR 57014');
  expect(await client.ask(query('SELECT 1'))).toContain('(1)');
});

test('a client that idles in a transaction is ended, if it asked for that', async () => {
  const { client } = await open();
  await client.ask(query('SET idle_in_transaction_session_timeout = 10; BEGIN'));
  expect(await client.until(/^end/)).toEqual(['FATAL 25P03', 'end']);
});

test('a slow reader holds its query back, and frees it by leaving', async () => {
  const { client, runs, started } = await open();
  client.send(query('endless'));
  await started(1);
  expect(await settled(() => runs[0].batches)).toBeLessThan(1000);
  client.socket.destroy();
  await eventually(() => expect(runs[0].signal.aborted).toBe(true));
});

test('a client that writes and does not read is not read from, and loses no answer', async () => {
  const { client, runs, started } = await open();
  client.send(...Array(2000).fill(query('large')));
  await started(1);
  expect(await settled(() => runs.length)).toBeLessThan(1000);
  for (let i = 0; i < 2000; i++) expect((await client.until(/^ready/)).at(-2)).toBe('SELECT 1');
});

test.each([0, 30])(
  'a client that leaves behind %i MB of unread messages frees its query and its portals',
  async (size) => {
    const { client, runs, started } = await open();
    await client.ask(query('BEGIN; DECLARE c CURSOR FOR endless; MOVE c'));
    client.send(query('held'), ...Array(size).fill(query(' '.repeat(2 ** 20))));
    await started(2);
    if (size > 0) expect(await settled(() => client.socket.writableLength)).toBeGreaterThan(0);
    client.socket.destroy();
    await eventually(() => expect(runs.map(({ signal }) => signal.aborted)).toEqual([true, true]));
  },
);

test('a long run of statements lets another client in', async () => {
  const { address, client, runs, started } = await open();
  const other = await WireClient.logIn(address);
  const replies = client.ask(query(`first; ${'UNLISTEN a;'.repeat(90_000)} last`));
  await started(1);
  await other.ask(query('other'));
  await replies;
  expect(runs.map(({ sql }) => sql)).toEqual(['first', 'other', 'last']);
});

test('the backend gets the same client until a setting changes', async () => {
  const { client, runs } = await open();
  for (const sql of ['a', "BEGIN; SET jit = 'off'; COMMIT; b", "SET application_name = 'x'; c"])
    await client.ask(query(sql));
  expect(runs[1].client).toBe(runs[0].client);
  expect(runs.map((run) => run.client.settings.application_name)).toEqual(['', '', 'x']);
});

test('an unexpected exception ends only its connection, and only the log tells of it', async () => {
  const { address, client, log } = await open();
  const other = await WireClient.logIn(address);
  client.send(query('broken'));
  expect(String(Buffer.concat(await client.socket.toArray()))).toContain('FATAL\0CXX000\0Minternal error\0\0');
  expect(log.at(-1)).toMatchObject({ kind: 'fault', message: expect.stringContaining('/secret/path') });
  expect(await other.ask(query('small'))).toContain('SELECT 1');
});

test('closing ends idle clients, and lets a running statement finish', async () => {
  const { address, listener, client, runs } = await open();
  const [arriving, idle] = [await WireClient.connect(address), await WireClient.logIn(address)];
  client.send(parse('', 'held'), bind('', ''), execute(''), SYNC, query('never run'));
  await eventually(() => expect(runs[0].release).toBeDefined());
  const closed = listener.close({ drainTimeout: 60_000 });
  expect([await idle.next(), await arriving.next()]).toEqual(['FATAL 57P01', 'FATAL 57P03']);
  runs[0].release();
  expect((await client.until(/^end/)).slice(2)).toEqual(['(x)', 'SELECT 1', 'ready I', 'FATAL 57P01', 'end']);
  await closed;
});

test('closing cancels what outlasts the drain, also for a client that does not read', async () => {
  const { address, listener, client, runs, started } = await open();
  (await WireClient.logIn(address)).send(query('endless'));
  const replies = client.ask(query('held'));
  await started(2);
  await listener.close({ drainTimeout: 10 });
  expect((await replies).slice(-2)).toEqual(['FATAL 57P01', 'end']);
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([true, true]);
});
