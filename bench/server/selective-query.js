import assert from 'node:assert/strict';
import { connect } from '../../dist/node/index.js';
import { exampleLake } from '../../examples/lake.js';
import { race, times } from '../support.js';
import { startCoppice } from './servers.js';

const [WARM_UP, ROUNDS] = [300, 500];
const FILTERS = { 'on the folder key': (day) => `dt = ${day}`, 'on a column': (day) => `date(ts) = ${day}` };

const dayOf = (round) => new Date(Date.UTC(2023, 0, 1 + ((round * 37) % 365))).toISOString().slice(0, 10);

/** One day of 365, and another in each round, by each of the three ways in which a client sends a query. */
export async function selectiveQuery() {
  const tables = { events: await exampleLake() };
  const [server, session] = [await startCoppice(tables), await connect({ tables, cache: false })];
  const client = await server.logIn();
  const served = (query) => client.query({ ...query, rowMode: 'array' });

  for (const [name, filter] of Object.entries(FILTERS)) {
    const sqlFor = (day) => `SELECT country, sum(cents) FROM events WHERE ${filter(day)} GROUP BY 1 ORDER BY 1`;
    const text = sqlFor('$1');
    const prepared = await session.prepare(text);
    const ways = {
      simple: [(day) => session.query(sqlFor(`'${day}'`)), (day) => served({ text: sqlFor(`'${day}'`) })],
      'with a parameter': [(day) => session.query(text, { params: [day] }), (day) => served({ text, values: [day] })],
      prepared: [(day) => prepared.query({ params: [day] }), (day) => served({ name, text, values: [day] })],
    };
    const figures = [];
    for (const [way, [inSession, throughServer]] of Object.entries(ways)) {
      for (let round = 0; round < WARM_UP; round++)
        assert.equal(String((await throughServer(dayOf(round))).rows), String((await inSession(dayOf(round))).rows));
      const [own, through] = await race(
        ROUNDS,
        (round) => inSession(dayOf(round)),
        (round) => throughServer(dayOf(round)),
      );
      figures.push(`${way} ${times(through / own)} (${through.toFixed(1)} ms)`);
    }
    console.log(`A selective query ${name}, the server's time over a session's: ${figures.join(', ')}`);
  }
  await Promise.all([client.end(), session.close()]);
  await server.stop();
}
