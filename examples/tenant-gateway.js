// node examples/tenant-gateway.js: a service that runs each tenant's own SQL on that tenant's rows, and a few requests to it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect, CoppiceError } from 'coppice/node';
import { exampleLake } from './lake.js';

const TENANTS = new Map([
  ['Bearer key-of-brazil', 'BR'],
  ['Bearer key-of-japan', 'JP'],
]);

const session = await connect({
  tables: { events: await exampleLake() },
  rowFilters: { events: 'country = $tenant' },
  requirePartitionFilter: true,
  maxScanBytes: 1_000_000,
  timeout: 30_000,
});

async function answer(request) {
  const tenant = TENANTS.get(request.headers.authorization);
  if (!tenant) return [401, { error: 'Unknown key' }];
  try {
    return [200, await session.query(await text(request), { filterParams: { tenant } })];
  } catch (error) {
    // A `data` error names the server's files.
    const isTenants = error instanceof CoppiceError && error.code !== 'data' && error.code !== 'internal';
    return isTenants ? [400, { code: error.code, error: error.message }] : [500, { error: 'The query failed' }];
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(0, '127.0.0.1');
await once(server, 'listening');

for (const [key, sql] of [
  ['key-of-brazil', "SELECT country, count(*) FROM events WHERE dt = '2023-03-22' GROUP BY 1"],
  ['key-of-japan', "SELECT DISTINCT country FROM events WHERE dt = '2023-03-22' AND (country = 'BR' OR true)"],
  ['key-of-japan', 'SELECT sum(cents) FROM events'],
]) {
  const url = `http://127.0.0.1:${server.address().port}`;
  const response = await fetch(url, { method: 'POST', headers: { authorization: `Bearer ${key}` }, body: sql });
  const { rows, error } = await response.json();
  console.log(`${key}: ${sql}\n  ${response.status} ${error ?? JSON.stringify(rows)}`);
}

server.close();
await session.close();
