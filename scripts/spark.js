// npm run spark [-- --port 15002 --master 'local[*]' --verbose]: a Spark Connect server on loopback, until Ctrl-C.
import { parseArgs } from 'node:util';
import { startSpark } from './spark-server.js';

const { port, master, verbose } = parseArgs({
  options: { port: { type: 'string', default: '15002' }, master: { type: 'string' }, verbose: { type: 'boolean' } },
}).values;

const { url, stop, exited } = await startSpark({ port, master, onLog: verbose ? console.error : undefined });
console.log(`Spark is ready: use --engine ${url}. Ctrl-C stops it.`);

process.exitCode = 1;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    process.exitCode = 0;
    stop();
  });
}
await exited;
