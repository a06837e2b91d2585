// node .ci/engine-checks.js FOLDER: runs the acceptance checks that need DataFusion or a Spark server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { condaEnvironment } from '../scripts/conda.js';
import { startSpark } from '../scripts/spark-server.js';

async function check(name, argument) {
  const child = spawn(process.execPath, [join(process.argv[2], `${name}.mjs`), argument], { stdio: 'inherit' });
  const [status] = await once(child, 'exit');
  if (status !== 0) process.exitCode = 1;
}

await check('substrait', join(condaEnvironment('datafusion=44'), 'bin', 'python'));
const spark = await startSpark();
await check('spark', spark.url);
await spark.stop();
