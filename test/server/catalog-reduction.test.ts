/** Rows of the catalog are dropped before a query runs. Seeded queries must give what DuckDB gives on a full copy of the rows. */
import { expect, onTestFinished, test } from 'vitest';
import { quoteText } from '../../src/common/names.js';
import { Random, SCALE } from '../prune/random.js';
import { openOracle, sorted } from '../support/oracle.js';
import { openAsClient } from './sql-support.js';

const DDL = `
  CREATE TABLE a (id INT PRIMARY KEY, b INT UNIQUE);
  CREATE TABLE b (id INT PRIMARY KEY, a INT REFERENCES a (id), c INT);
  CREATE TABLE c (a INT REFERENCES a (id), b INT REFERENCES b (id));
  CREATE VIEW d AS SELECT id FROM a`;

/** Every relation has two OIDs, `x` and `y`, and a name `s`. */
const RELATIONS = [
  'SELECT oid AS x, relnamespace AS y, relname AS s FROM pg_class WHERE relnamespace = 2200',
  "SELECT attrelid AS x, atttypid AS y, attname AS s FROM pg_attribute WHERE attname IN ('id', 'a', 'b', 'c')",
  'SELECT conrelid AS x, confrelid AS y, conname AS s FROM pg_constraint',
  'SELECT indexrelid AS x, indrelid AS y, indexprs AS s FROM pg_index',
  'SELECT typrelid AS x, oid AS y, typname AS s FROM pg_type WHERE typrelid <> 0 OR oid = 23',
];

const ALL = 'x, y, s';

class Queries {
  private ctes = 0;

  constructor(
    private readonly random: Random,
    private readonly oids: readonly number[],
  ) {}

  relation(depth: number): string {
    if (depth === 0) return `(${this.random.pick(RELATIONS)})`;
    const input = (): string => this.relation(this.random.int(0, depth - 1));
    const { random } = this;
    const shapes = [
      () => `FROM ${input()} l WHERE ${this.filter('l')}`,
      () => `SELECT y AS x, x AS y, s FROM ${input()}`,
      () => this.join(input(), input()),
      () => this.join(input(), input()),
      () => this.join(input(), input()),
      () => `FROM ${input()} l ${random.pick(['SEMI', 'ANTI'])} JOIN ${input()} r ON ${this.link()}`,
      () => `FROM ${input()} l WHERE ${this.subquery(input())} ${random.pick(['', `OR ${this.filter('l')}`])}`,
      () => `SELECT x, y, (${this.subquery(input())})::TEXT AS s FROM ${input()} l`,
      () => `SELECT x, (SELECT max(r.y) FROM ${input()} r WHERE ${this.link()}) AS y, s FROM ${input()} l`,
      () => `SELECT x, max(y) AS y, count(*)::TEXT AS s FROM ${input()} GROUP BY ${random.pick(['x', 'ROLLUP (x)'])}`,
      () => `SELECT min(x) AS x, max(y) AS y, count(*)::TEXT AS s FROM ${input()}`,
      () => `SELECT DISTINCT ON (x) ${ALL} FROM ${input()} ORDER BY ${ALL}`,
      () =>
        `SELECT x, y, (count(*) OVER (${random.pick(['', 'PARTITION BY x', 'ORDER BY x'])}))::TEXT AS s FROM ${input()}`,
      () => `FROM ${input()} ORDER BY ${ALL} LIMIT 4`,
      () => `SELECT unnest([x, y]) AS x, y, s FROM ${input()}`,
      () => `FROM ${input()} ${random.pick(['UNION ALL', 'EXCEPT', 'INTERSECT'])} FROM ${input()}`,
      () => {
        const name = `shared${this.ctes++}`;
        return `WITH ${name} AS ${random.pick(['', 'MATERIALIZED'])} ${input()} ${this.join(name, name)}`;
      },
    ];
    return `(${random.pick(shapes)()})`;
  }

  private join(left: string, right: string): string {
    const side = (): string => this.random.pick(['l', 'r']);
    const type = this.random.pick(['INNER', 'LEFT', 'RIGHT', 'FULL']);
    const where = this.random.chance(0.5) ? `WHERE ${this.filter(side())}` : '';
    return `SELECT ${this.oid(side())} AS x, ${this.oid(side())} AS y, ${side()}.s
      FROM ${left} l ${type} JOIN ${right} r ON ${this.link()} ${where}`;
  }

  private subquery(input: string): string {
    const not = this.random.pick(['', 'NOT']);
    return this.random.pick([
      `${not} EXISTS (FROM ${input} r WHERE ${this.link()})`,
      `${this.oid('l')} ${not} IN (SELECT ${this.oid('r')} FROM ${input} r)`,
      `${this.oid('l')} = (SELECT ${this.oid('r')} FROM ${input} r ORDER BY 1 LIMIT 1)`,
    ]);
  }

  private link(): string {
    const further = this.random.chance(0.4) ? ` AND ${this.filter(this.random.pick(['l', 'r']))}` : '';
    return `${this.oid('l')} ${this.random.pick(['=', '=', '=', 'IS NOT DISTINCT FROM'])} ${this.oid('r')}${further}`;
  }

  private oid(table: string): string {
    return `${table}.${this.random.pick(['x', 'x', 'y'])}`;
  }

  private filter(table: string): string {
    const [column, oid] = [this.oid(table), this.random.pick(this.oids)];
    return this.random.pick([
      `${column} ${this.random.pick(['=', '<>', '>', 'IS DISTINCT FROM'])} ${oid}`,
      `coalesce(${column}, ${oid}) = ${oid}`,
      `${column} IS NULL`,
      `${table}.s LIKE '${this.random.pick(['a', 'b', 'c'])}%'`,
      `regexp_matches(${table}.s, '^(b|id)')`,
    ]);
  }
}

const COPIED = {
  pg_class: 'oid INT, relnamespace INT, relname TEXT',
  pg_attribute: 'attrelid INT, atttypid INT, attname TEXT',
  pg_constraint: 'conrelid INT, confrelid INT, conname TEXT',
  pg_index: 'indexrelid INT, indrelid INT, indexprs TEXT',
  pg_type: 'typrelid INT, oid INT, typname TEXT',
};

test('dropping rows early changes no result', { timeout: 120_000 * SCALE }, async () => {
  const { rows } = openAsClient({ ddl: DDL });
  const oracle = await openOracle();
  onTestFinished(oracle.close);
  const literal = (value) => (value === null ? 'NULL' : quoteText(String(value)));
  for (const [table, columns] of Object.entries(COPIED)) {
    const all = await rows(`SELECT ${columns.replaceAll(/ [A-Z]+/g, '')} FROM ${table}`);
    const values = all.map((row) => `(${row.map(literal).join()})`);
    await oracle.run(
      `CREATE TABLE copy_of_${table} (${columns}); INSERT INTO copy_of_${table} VALUES ${values.join()}`,
    );
  }

  const oids = await rows("SELECT oid FROM pg_class WHERE relname IN ('a', 'b', 'c')");
  const queries = new Queries(new Random('reduction'), oids.flat());
  for (let trial = 0; trial < 150 * SCALE; trial++) {
    const sql = `FROM ${queries.relation(3)}`;
    const expected = await oracle.run(sql.replaceAll('pg_', 'copy_of_pg_'));
    expect(sorted(await rows(sql)), sql).toEqual(sorted(expected.rows));
  }
});
