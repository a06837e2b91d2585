// node bench/server.js: `coppice serve` against a session and against PostgreSQL, and under 100 clients.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { manyClients } from './server/many-clients.js';
import { millionRows } from './server/million-rows.js';
import { selectiveQuery } from './server/selective-query.js';

const root = mkdtempSync(join(tmpdir(), 'coppice-bench-'));
process.on('exit', () => rmSync(root, { recursive: true }));
process.chdir(root);

await selectiveQuery();
await millionRows();
await manyClients();
