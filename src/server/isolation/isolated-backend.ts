/** The backend that plans and runs in child processes, each of which has a local one. */
import { CoppiceError, messageOf } from '../../common/errors.js';
import { checkPlainData } from '../../session/isolation/pool/plain-data.js';
import { Pool } from '../../session/isolation/pool/pool.js';
import { poolOptionsOf } from '../../session/isolation/setup.js';
import type { SessionOptions } from '../../session/options.js';
import type { Backend } from '../backend.js';
import { reporting, ServerError, SqlState } from '../errors.js';
import type { BackendMethods } from './backend-service.js';

/** It waits for the first child, so that a bad option fails here, with its `CoppiceError`. */
export async function isolatedBackend(options: SessionOptions): Promise<Backend> {
  const pool = new Pool<BackendMethods>(poolOptionsOf(options, 'dist/server/isolation/backend-main.js'));
  const { timeout } = options;
  const { head: timeZones } = await pool.call('start', undefined).catch(async (error: unknown) => {
    await pool.close();
    throw error;
  });
  return {
    start: () => Promise.resolve(timeZones),
    async describe(statement, client, signal) {
      try {
        checkPlainData(client.access, 'access');
        return (await pool.call('describe', { statement, client }, { signal, timeout })).head;
      } catch (error) {
        throw asServerError(error);
      }
    },
    async execute(execution, client, signal) {
      try {
        checkPlainData(client.access, 'access');
        const { head, batches } = await pool.stream(
          'execute',
          { execution, client },
          { signal, timeout, essenceOf: ({ fields, assignments }) => [fields, assignments] },
        );
        return { ...head, batches: reporting(batches, asServerError) };
      } catch (error) {
        throw asServerError(error);
      }
    },
    close: () => pool.close(),
  };
}

/** A child's backend fails with a `ServerError`, which arrives with its name and fields. Any other error is the pool's. */
function asServerError(error: unknown): ServerError {
  const message = messageOf(error);
  if (error instanceof Error && error.name === 'ServerError')
    return Object.assign(new ServerError(SqlState.internalError, message), error);
  const code = error instanceof CoppiceError ? error.code : undefined;
  if (code === 'cancelled') return new ServerError(SqlState.queryCanceled, message);
  if (code === 'limit') return new ServerError(SqlState.outOfMemory, message);
  // That of a child which could not start may name the server's files.
  return new ServerError(SqlState.internalError, "The query's process failed", { withheld: message });
}
