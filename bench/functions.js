// The time of a query that calls a JavaScript function on every row, as a ratio to the same query with a SQL macro.
// Usage: npm run build && node bench/functions.js
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { quoteText } from '../dist/common/names.js';
import { connect } from '../dist/node/index.js';
import { openDuckDb, race, times } from './support.js';

const ROWS = 2_000_000;

const folder = mkdtempSync(join(tmpdir(), 'coppice-functions-'));
const path = join(folder, 't.parquet');
const duckDb = await openDuckDb(`COPY (FROM range(${ROWS}) t(id)) TO ${quoteText(path)}`);
duckDb.close();

const session = await connect({
  tables: { t: path },
  ddl: 'CREATE MACRO in_sql(id) AS id // 100',
  functions: [{ name: 'in_js', parameters: ['BIGINT'], returns: 'BIGINT', evaluate: (id) => id / 100n }],
  cache: false,
});
const summing = (name) => () => session.query(`SELECT sum(${name}(id)) FROM t`);
const [macro, javaScript] = await race(5, summing('in_sql'), summing('in_js'));
console.log(`macro ${macro.toFixed(0)} ms, JavaScript ${javaScript.toFixed(0)} ms: ${times(javaScript / macro)}`);
await session.close();
rmSync(folder, { recursive: true });
