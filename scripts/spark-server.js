// Starts a Spark Connect server on loopback, for `npm run spark`, the engine tests and the benchmark.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { condaEnvironment } from './conda.js';

const HOST = '127.0.0.1';
const STARTED = /Spark Connect server started at: .*:(\d+)/;
const KEPT_LOG_LINES = 40;

export function installSpark() {
  const lib = join(condaEnvironment('pyspark=4.1.2', 'openjdk=17'), 'lib');
  const python = readdirSync(lib).findLast((name) => /^python3\.\d+$/.test(name));
  return { javaHome: join(lib, 'jvm'), sparkHome: join(lib, python, 'site-packages', 'pyspark') };
}

/**
 * Resolves once the server listens, by default on any free port. `onLog` gets each line of its log.
 * `exited` resolves when the server has ended and its files are removed.
 */
export async function startSpark({ port = 0, master = 'local[*]', conf = {}, onLog } = {}) {
  const { javaHome, sparkHome } = installSpark();
  const home = temporaryHome(sparkHome);
  const settings = {
    'spark.connect.grpc.binding.address': HOST,
    'spark.connect.grpc.binding.port': port,
    'spark.driver.host': HOST,
    'spark.driver.extraJavaOptions': `-Djava.io.tmpdir="${home}"`,
    'spark.driver.memory': '2g',
    'spark.local.dir': home,
    'spark.ui.enabled': false,
    'spark.sql.shuffle.partitions': 4,
    ...conf,
  };
  const server = spawn(
    join(home, 'bin', 'spark-submit'),
    [
      ...['--master', master, '--class', 'org.apache.spark.sql.connect.service.SparkConnectServer'],
      ...Object.entries(settings).flatMap(([name, value]) => ['--conf', `${name}=${value}`]),
      'spark-internal',
    ],
    {
      cwd: home,
      stdio: ['ignore', 'ignore', 'pipe'],
      env: {
        ...process.env,
        JAVA_HOME: javaHome,
        // Java reads file names in the encoding of the locale.
        LC_ALL: 'C.UTF-8',
        SPARK_HOME: home,
        SPARK_LOCAL_IP: HOST,
        SPARK_SCALA_VERSION: '2.13',
      },
    },
  );
  const cleanUp = () => {
    process.off('exit', cleanUp);
    server.kill();
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  };
  process.on('exit', cleanUp);
  const exited = once(server, 'close').then(cleanUp);

  const log = [];
  const boundPort = await new Promise((resolve, reject) => {
    createInterface({ input: server.stderr }).on('line', (line) => {
      if (log.push(line) > KEPT_LOG_LINES) log.shift();
      onLog?.(line);
      const [, bound] = STARTED.exec(line) ?? [];
      if (bound) resolve(bound);
    });
    exited.then(() => reject(new Error(`Spark did not start:\n${log.join('\n')}`)), reject);
  });
  return {
    url: `sc://${HOST}:${boundPort}`,
    exited,
    stop(signal) {
      server.kill(signal);
      return exited;
    },
  };
}

/** Spark writes into its home and its working directory, so both are a folder of links that is thrown away. */
function temporaryHome(sparkHome) {
  const home = mkdtempSync(join(tmpdir(), 'coppice-spark-'));
  for (const name of ['bin', 'jars']) symlinkSync(join(sparkHome, name), join(home, name));
  return home;
}
