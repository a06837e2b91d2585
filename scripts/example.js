// Builds a small lake of one year's sales, and asks it for one day through the command line.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { exampleLake } from '../examples/lake.js';

const SQL =
  "SELECT country, count(*) AS orders, sum(cents) AS cents FROM events WHERE date(ts) = '2023-03-22' GROUP BY 1 ORDER BY 1";

function coppice(command, lake) {
  console.log(`\n$ npx coppice ${command} --table events=${lake} \\\n    "${SQL}"\n`);
  const args = ['dist/cli/main.js', command, '--table', `events=${lake}`, SQL];
  const { status } = spawnSync(process.execPath, args, { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const lake = await exampleLake();
console.log(`${lake} holds a year of sales, in a folder for each day.`);
coppice('explain', lake);
coppice('query', lake);
