// Small tables with few values, so that NULLs, ties, duplicates and rows without a match are all common.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

const quoted = (...texts) => texts.map((text) => `'${text}'`);

/** `code` is a number only in the rows whose `k` has a match in `dim`, so a cast of it must not pass below that join. */
const COLUMNS = {
  fact: {
    id: ['BIGINT'],
    k: ['INTEGER', 0, 1, 2, 3, 9],
    j: ['INTEGER', 0, 1, 2],
    n: ['INTEGER', -3, 0, 1, 5, 2147483647],
    big: ['BIGINT', 1, 2, '9223372036854775807'],
    price: ['DECIMAL(7,2)', 0.1, 0.2, 19.99, -5],
    x: ['DOUBLE', 0.5, 2, -8, ...quoted('nan', 'inf')],
    kind: ['VARCHAR', ...quoted('view', 'cart', 'View', '')],
    dt: ['DATE', ...quoted('2024-01-30', '2024-01-31', '2024-02-01', '2024-03-09')],
    code: ['VARCHAR'],
  },
  dim: {
    k: ['INTEGER', 0, 1, 2, 3],
    j: ['INTEGER', 0, 1, 2, 7],
    n: ['INTEGER', 0, 2, 10],
    kind: ['VARCHAR', ...quoted('a', 'b', 'view')],
    dt: ['DATE', ...quoted('2024-01-31', '2024-02-01')],
  },
};

function rowsOf(random, name) {
  const count = random.chance(8) ? 0 : 1 + random.below(name === 'fact' ? 30 : 7);
  return Array.from({ length: count }, (_, id) => {
    const row = Object.fromEntries(
      Object.entries(COLUMNS[name]).map(([column, [, ...values]]) => [
        column,
        values.length === 0 || random.chance(15) ? 'NULL' : random.pick(values),
      ]),
    );
    return name === 'fact' ? { ...row, id, code: row.k === 9 ? "'n/a'" : `'${random.below(4)}'` } : row;
  });
}

export function randomSetup(random) {
  return Object.entries(COLUMNS)
    .map(([name, columns]) => {
      const definitions = Object.entries(columns).map(([column, [type]]) => `${column} ${type}`);
      const rows = rowsOf(random, name).map((row) => `(${Object.values(row)})`);
      return `CREATE TABLE ${name} (${definitions});${rows.length > 0 ? `INSERT INTO ${name} VALUES ${rows};` : ''}`;
    })
    .join('\n');
}

/** One file, or one for each value of a column, which filters on that column then prune and are proved by. */
export async function writeTables(random, connection, root) {
  const tables = {};
  for (const name of Object.keys(COLUMNS)) {
    tables[name] = join(root, name);
    mkdirSync(tables[name]);
    const column = random.pick(['dt', 'dt', 'kind', 'j', 'true']);
    const files = `(SELECT *, dense_rank() OVER (ORDER BY (SELECT ${column})) AS file FROM ${name})`;
    const [[count]] = (await connection.runAndReadAll(`SELECT coalesce(max(file), 1) FROM ${files}`)).getRows();
    for (let file = 1; file <= count; file++) {
      const rows = `SELECT * EXCLUDE (file) FROM ${files} WHERE file = ${file}`;
      await connection.run(`COPY (${rows}) TO '${join(tables[name], `${file}.parquet`)}'`);
    }
  }
  return tables;
}
