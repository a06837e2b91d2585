import { onTestFinished } from 'vitest';
import { PostgresFrontEnd } from '../../src/server/sql/front-end.js';
import { LocalSession } from '../../src/session/local-session.js';
import { toJsonValue } from '../../src/session/result.js';

export function clientOf(overrides = {}) {
  const settings = {
    search_path: '"$user", public',
    server_version: '15.0',
    server_version_num: '150000',
    timezone: 'UTC',
  };
  return {
    user: 'ada',
    database: 'lake',
    processId: 7,
    timeZone: 'UTC',
    access: {},
    ...overrides,
    settings: { ...settings, ...overrides.settings },
  };
}

/** Runs SQL as a client of the server would have it read, without the protocol. */
export function openAsClient(options = {}, overrides = {}) {
  const session = new LocalSession({ cache: false, ...options });
  onTestFinished(() => session.close());
  const client = clientOf(overrides);
  const query = async (sql, params = []) => {
    const frontEnd = new PostgresFrontEnd({ sql, dialect: options.dialect }, client);
    const { columns, batches } = await session.statementFor(frontEnd, sql).start({ ...client.access, params });
    const rows = [];
    for await (const batch of batches) rows.push(...batch.map((row) => row.map(toJsonValue)));
    return { labels: frontEnd.relabel(columns).map(({ name }) => name), rows };
  };
  return { session, query, rows: async (sql, params = []) => (await query(sql, params)).rows };
}
