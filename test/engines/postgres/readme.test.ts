import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../../scripts/server-process.js';
import { samplesOf } from '../../support/samples.js';

test("the README's two commands lead to a psql prompt", async () => {
  const [port] = await freePorts([0]);
  const sample = samplesOf('README.md').find(({ code }) => code.startsWith('npm run serve'));
  const [serve, psql] = sample.code.split('\n').map((line) => line.replace(/ *#.*/, ''));
  const server = spawn('sh', ['-c', `${serve} -- --port ${port}`], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(server, 'close');
  onTestFinished(async () => void (process.kill(-server.pid, 'SIGINT') && (await closed)));
  for await (const line of createInterface(server.stderr)) if (line.startsWith('Listening')) break;
  server.stderr.resume();

  const input = "\\dt\nSELECT count(*) FROM events WHERE dt = '2023-03-22';\n";
  const printed = execFileSync('sh', ['-c', `${psql.replace('5433', port)} -XAt`], { input, encoding: 'utf8' });
  expect(printed).toMatch(/^public\|events\|table\|.*\n1440\n$/);
});
