import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeLake } from '../../support/fixtures.js';
import { open, rowsOf } from '../../support/open.js';
import { collect, DEEP_JSON, distUrl, ENDLESS, isAlive, mischief, pidOf, UNINTERRUPTIBLE } from './support.js';

const LONG = 'FROM range(1000000000000)';
const codeOf = (work: Promise<unknown>) => work.then(() => 'no error').catch(({ code }) => code);
const ended = (pid: number) => vi.waitFor(() => expect(isAlive(pid)).toBe(false), { timeout: 30_000, interval: 100 });

/** A session with one child. A query on the table `held` stays in its look-up until `release` is called. */
async function oneChild(more = {}) {
  const root = await makeLake({ 'a.parquet': 'SELECT 42 AS id' });
  let release;
  const released = new Promise<void>((resolve) => (release = resolve));
  const lookUp = vi.fn((name) => (name === 'held' ? released.then(() => root) : undefined));
  const session = await open({ lookUp, isolate: { processes: 1, module: await mischief(), ...more } });
  const held = (count) => vi.waitFor(() => expect(lookUp.mock.calls.length).toBeGreaterThanOrEqual(count), 30_000);
  return { session, release, held, pid: await pidOf(session) };
}

test('a crash fails its query, and those that had sent rows or have effects. The others run again', async () => {
  const { session, release, held, pid } = await oneChild();
  const halfRead = session.stream(LONG)[Symbol.asyncIterator]();
  await halfRead.next();
  const unread = await session.cursor('FROM range(5000)');
  const path = join(await makeLake(), 'out.csv');
  const saving = codeOf(session.save('FROM held', path));
  const innocents = [rowsOf(session, 'FROM held'), collect(session.stream('FROM held')), rowsOf(session, 'FROM held')];
  await held(4);

  const crashes = [codeOf(session.query(DEEP_JSON)), codeOf(session.query('SELECT crash(0)'))];
  await ended(pid);
  release();
  expect(await Promise.all(crashes)).toEqual(['engine', 'engine']);
  expect(await Promise.all(innocents)).toEqual([[[42]], [[42]], [[42]]]);
  expect(await collect(unread.batches)).toHaveLength(5000);
  expect(await codeOf(collect({ [Symbol.asyncIterator]: () => halfRead }))).toBe('engine');
  expect([await saving, existsSync(path)]).toEqual(['engine', false]);
});

test('an unread cursor does not run again under another view', async () => {
  const { session } = await oneChild();
  await session.execute('CREATE VIEW v AS SELECT 1');
  const cursor = await session.cursor('FROM v');
  await session.execute('CREATE OR REPLACE VIEW v AS SELECT 2');
  expect(await codeOf(session.query(DEEP_JSON))).toBe('engine');
  expect(await codeOf(collect(cursor.batches))).toBe('engine');
});

test.each([UNINTERRUPTIBLE, 'SELECT spin(0)'])('the child is replaced when %s overruns', async (sql) => {
  const { session, release, held, pid } = await oneChild();
  const innocent = rowsOf(session, 'FROM held');
  await held(1);
  await expect(session.query(sql, { timeout: 700 })).rejects.toThrow('The query timed out after 700 ms');
  await ended(pid);
  release();
  expect(await innocent).toEqual([[42]]);
});

test('a query that fills the heap fails with limit, and one whose child was killed from outside runs again', async () => {
  const { session } = await oneChild({ heapBytes: 100e6 });
  expect(await codeOf(session.query('SELECT swell(0)'))).toBe('limit');
  const pid = await pidOf(session);
  process.kill(pid, 'SIGKILL');
  expect(await pidOf(session)).not.toBe(pid);
});

test('half-read cursors take no place, and a query that stops when asked costs no child', async () => {
  const session = await open({ isolate: { processes: 1, module: await mischief() } });
  const pid = await pidOf(session);
  const cursors = await Promise.all(Array.from({ length: 100 }, () => session.cursor('FROM range(20000)')));
  const readers = cursors.map(({ batches }) => batches[Symbol.asyncIterator]());
  const firsts = await Promise.all(readers.map((reader) => reader.next()));
  const aborting = new AbortController();
  const endless = codeOf(session.query(ENDLESS, { signal: aborting.signal }));
  expect(await pidOf(session)).toBe(pid);
  aborting.abort();
  expect(await endless).toBe('cancelled');
  await readers[1].return?.();
  const rest = await collect({ [Symbol.asyncIterator]: () => readers[0] });
  expect(firsts[0].value.length + rest.length).toBe(20000);
  expect(await pidOf(session)).toBe(pid);

  const running = codeOf(session.query(UNINTERRUPTIBLE));
  await session.close();
  expect([await running, await codeOf(readers[2].next()), isAlive(pid)]).toEqual(['cancelled', 'cancelled', false]);
});

/** A program with a session, in a process group and a temporary folder of its own. It first prints its child's id. */
async function startParent(code: string) {
  const folder = await makeLake();
  const program = `
    import { connect } from '${distUrl('node/index.js')}';
    const session = await connect({ cache: false, isolate: { module: ${JSON.stringify(await mischief())} } });
    const pid = async () => (await session.query('SELECT pid(0)')).rows[0][0];
    const first = await pid();
    ${code}`;
  const parent = spawn(process.execPath, ['--input-type=module', '--eval', program], {
    detached: true,
    env: { ...process.env, TMPDIR: folder },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void parent.kill('SIGKILL'));
  const lines = createInterface(parent.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  return { parent, exit: once(parent, 'exit'), nextLine, folder, pid: Number(await nextLine()) };
}

test('a child that is stuck ends with its parent, and leaves no folder', async () => {
  const { parent, nextLine, folder, pid } = await startParent(`
    console.log(String(first));
    await session.query('SELECT spin(0)');`);
  expect([await nextLine(), readdirSync(folder).length]).toEqual(['spinning', 1]);
  parent.kill('SIGKILL');
  await ended(pid);
  expect(readdirSync(folder)).toEqual([]);
});

test('Ctrl-C and SIGTERM spare the children, and an open session lets its program end', async () => {
  const { parent, exit, nextLine, folder, pid } = await startParent(`
    const waiting = setInterval(() => {}, 1000);
    process.on('SIGINT', async () => {
      clearInterval(waiting);
      globalThis.halfRead = session.stream('${LONG}')[Symbol.asyncIterator]();
      console.log(String(await pid()));
      await halfRead.next();
    });
    console.log(String(first));`);
  process.kill(pid, 'SIGTERM');
  process.kill(-parent.pid!, 'SIGINT');
  expect(Number(await nextLine())).toBe(pid);
  expect(await exit).toEqual([0, null]);
  await ended(pid);
  expect(readdirSync(folder)).toEqual([]);
});
