// Runs a server's program on loopback, with a folder that is removed when it ends.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

export const HOST = '127.0.0.1';
const START_TIMEOUT_MS = 60_000;

/**
 * The server gets none of the user's variables, and ends with this process at the latest. `whenReady` repeats a request
 * until it succeeds, as a server listens some time before it can serve.
 */
export function startServer(program, args, { home, env, user, stderr = 'inherit', stopSignal = 'SIGKILL' }) {
  const server = spawn(program, args, {
    ...user,
    cwd: home,
    stdio: ['ignore', 'ignore', stderr],
    env: { HOME: home, AWS_EC2_METADATA_DISABLED: 'true', ...env },
  });
  const cleanUp = () => {
    process.off('exit', cleanUp);
    server.kill(stopSignal);
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  };
  process.on('exit', cleanUp);
  const exited = once(server, 'close').then(cleanUp);
  const stop = () => {
    server.kill(stopSignal);
    return exited;
  };

  async function whenReady(request) {
    const deadline = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      try {
        return await request();
      } catch (cause) {
        if (server.exitCode === null && Date.now() < deadline) await setTimeout(50);
        else throw await stop().then(() => new Error(`${program} did not start`, { cause }));
      }
    }
  }
  return { whenReady, stop, exited };
}

/** Distinct ports, where 0 asks for any. It fails if one is taken, so that no request goes to somebody else's server. */
export async function freePorts(wanted) {
  const probes = wanted.map((port = 0) => createServer().listen(port, HOST));
  await Promise.all(probes.map((probe) => once(probe, 'listening')));
  const ports = probes.map((probe) => probe.address().port);
  await Promise.all(probes.map((probe) => once(probe.close(), 'close')));
  return ports;
}

/** For a script that serves until Ctrl-C. Its exit code says whether the server ended by itself. */
export function stopOnSignals(stop) {
  process.exitCode = 1;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      process.exitCode = 0;
      stop();
    });
  }
}

/** A session's `s3` options as AWS's variables. */
export function awsVariables({ endpoint, region, credentials }) {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: region,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}
