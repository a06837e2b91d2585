// Random tables and queries from a seed. Every query is valid and has one right answer, up to the order of its rows.

export class Random {
  constructor(seed) {
    this.state = BigInt(seed);
  }

  /** A whole number from 0 to `count - 1`. */
  below(count) {
    this.state = BigInt.asUintN(64, this.state * 6364136223846793005n + 1442695040888963407n);
    return Number(this.state >> 33n) % count;
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Calls one of the functions, each as often as its weight says. */
  weighted(...choices) {
    let rest = this.below(choices.reduce((total, [weight]) => total + weight, 0));
    return choices.find(([weight]) => (rest -= weight) < 0)[1]();
  }

  several(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, i) => make(i));
  }
}

const TABLES = {
  keyed: 'a INTEGER PRIMARY KEY, b INTEGER, c INTEGER NOT NULL',
  unique_b: 'a INTEGER, b INTEGER UNIQUE, c BIGINT',
  plain: 'a INTEGER, b INTEGER, c INTEGER',
  wide: 'a BIGINT, b SMALLINT, c INTEGER',
  vacant: 'a INTEGER, b INTEGER NOT NULL, c INTEGER',
};

/** Small tables over few values, so that NULLs, duplicates and matches are all common. */
export function randomTables(random, maxRows = 6) {
  const value = () => (random.chance(20) ? 'NULL' : random.below(5));
  const rows = {
    keyed: (i) => [i, value(), random.below(4)],
    unique_b: (i) => [value(), random.chance(35) ? 'NULL' : i, value()],
    plain: () => [value(), value(), value()],
    wide: () => [value(), value(), value()],
  };
  return {
    ddl: Object.entries(TABLES)
      .map(([name, columns]) => `CREATE TABLE ${name} (${columns});`)
      .join('\n'),
    inserts: Object.entries(rows)
      .map(([name, row]) => `INSERT INTO ${name} VALUES ${random.several(2, maxRows, (i) => `(${row(i)})`)};`)
      .join('\n'),
  };
}

const COMPARISONS = ['=', '=', '=', '<>', '<', '<=', '>', '>='];
const NAMES = ['a', 'b', 'c'];

export function randomQuery(random) {
  return new QueryGenerator(random).query({ outer: [], tables: Object.keys(TABLES), depth: 2 }, 3);
}

/** A `place` says which outer columns and tables are in sight, and how many more levels may nest. */
class QueryGenerator {
  aliases = 0;

  constructor(random) {
    this.random = random;
  }

  query(place, width) {
    const { random } = this;
    const deeper = { ...place, depth: place.depth - 1 };
    const nests = place.depth > 0 ? 1 : 0;
    const body = random.weighted(
      [14, () => this.select(place, width)],
      [
        2 * nests,
        () => {
          const operator = random.pick([
            'UNION',
            'UNION ALL',
            'UNION ALL',
            'INTERSECT',
            'EXCEPT',
            'INTERSECT ALL',
            'EXCEPT ALL',
          ]);
          return `(${this.query(deeper, width)}) ${operator} (${this.query(deeper, width)})`;
        },
      ],
      [
        2 * nests,
        () => {
          const name = `w${++this.aliases}`;
          return `WITH ${name} AS (${this.query(deeper, 3)}) ${this.select({ ...place, tables: [...place.tables, name, name, name, name] }, width)}`;
        },
      ],
    );
    // Ordered by every column, so that the rows that a LIMIT keeps are determined.
    const order = () => NAMES.slice(0, width).map((_, i) => `${i + 1}${random.pick(['', ' DESC', ' NULLS FIRST'])}`);
    return random.chance(18)
      ? `${body} ORDER BY ${order()}${random.pick([' LIMIT 1', ' LIMIT 3', ' LIMIT 2 OFFSET 1', ' OFFSET 1', ''])}`
      : body;
  }

  select(place, width) {
    const { random } = this;
    const from = this.from(place, random.pick([0, 0, 0, 1, 1, 2]));
    const scope = { ...place, columns: from.columns };
    const conditions = random.several(0, 2, () => this.predicate(scope, 2));
    if (place.outer.length > 0 && random.chance(60)) conditions.push(this.link(from.columns, place.outer));
    const tail = `FROM ${from.sql}${conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : ''}`;
    const list = (item) =>
      NAMES.slice(0, width)
        .map((name) => `${item()} AS ${name}`)
        .join(', ');
    if (random.chance(70)) {
      const item = () => (random.chance(12) ? this.window(scope) : this.value(scope, 2));
      return `SELECT ${random.chance(15) ? 'DISTINCT ' : ''}${list(item)} ${tail}`;
    }
    const keys = random.several(0, 2, () => random.pick(from.columns));
    const grouping =
      keys.length === 0 ? '' : ` GROUP BY ${random.pick([keys, keys, keys, `ROLLUP (${keys})`, `CUBE (${keys})`])}`;
    const item = () => (keys.length > 0 && random.chance(45) ? random.pick(keys) : this.aggregate(scope));
    const having = random.chance(25) || keys.length === 0 ? this.having(item, keys) : '';
    return `SELECT ${list(item)} ${tail}${grouping}${having}`;
  }

  having(item, keys) {
    const { random } = this;
    return keys.length === 0 && random.chance(75)
      ? ''
      : ` HAVING ${item()} ${random.pick(COMPARISONS)} ${random.below(4)}`;
  }

  from(place, joins) {
    const { random } = this;
    if (joins === 0) return this.table(place);
    const left = this.from(place, joins - 1);
    const type = random.pick(['INNER', 'INNER', 'LEFT', 'LEFT', 'RIGHT', 'FULL', 'CROSS', 'SEMI', 'ANTI']);
    if (place.depth > 0 && random.chance(15)) {
      const lateral = this.derived({ ...place, outer: [...place.outer, ...left.columns] });
      const sql = `${left.sql} ${random.pick(['INNER', 'LEFT'])} JOIN LATERAL ${lateral.sql} ON true`;
      return { sql, columns: [...left.columns, ...lateral.columns] };
    }
    const right = this.table(place);
    const columns = [...left.columns, ...right.columns];
    const scope = { ...place, columns, ...(type !== 'INNER' && { depth: 0, outer: [] }) };
    const on = [this.link(left.columns, right.columns), ...random.several(0, 1, () => this.predicate(scope, 1))];
    const sql = `${left.sql} ${type} JOIN ${right.sql}${type === 'CROSS' ? '' : ` ON ${on.join(' AND ')}`}`;
    return { sql, columns: type === 'SEMI' || type === 'ANTI' ? left.columns : columns };
  }

  table(place) {
    return place.depth > 0 && this.random.chance(25)
      ? this.derived(place)
      : this.aliased(this.random.pick(place.tables));
  }

  derived(place) {
    const { random } = this;
    if (random.chance(85)) return this.aliased(`(${this.query({ ...place, depth: place.depth - 1 }, 3)})`);
    return this.aliased(
      `(SELECT a, unnest(${random.pick(['[b, c]', 'range(b)', '[1, NULL]'])}) AS b, c FROM ${random.pick(Object.keys(TABLES))})`,
    );
  }

  aliased(source) {
    const alias = `t${++this.aliases}`;
    return { sql: `${source} AS ${alias}`, columns: NAMES.map((name) => `${alias}.${name}`) };
  }

  link(left, right) {
    const { random } = this;
    return `${random.pick(left)} ${random.chance(70) ? '=' : random.pick([...COMPARISONS, 'IS NOT DISTINCT FROM'])} ${random.pick(right)}`;
  }

  subquery(scope, width) {
    const outer = this.random.chance(65) ? [...scope.outer, ...scope.columns] : [];
    return this.query({ tables: scope.tables, outer, depth: scope.depth - 1 }, width);
  }

  value(scope, size) {
    const { random } = this;
    const smaller = () => this.value(scope, size - 1);
    const grows = size > 0 ? 1 : 0;
    return random.weighted(
      [30, () => random.pick(scope.columns)],
      [scope.outer.length > 0 ? 3 : 0, () => random.pick(scope.outer)],
      [4, () => String(random.below(5))],
      [1, () => 'NULL::INTEGER'],
      [3 * grows, () => `(${smaller()} ${random.pick(['+', '-'])} ${smaller()})`],
      [3 * grows, () => `${random.pick(['coalesce', 'nullif', 'greatest'])}(${smaller()}, ${smaller()})`],
      [
        2 * grows,
        () =>
          `CASE WHEN ${this.predicate(scope, size - 1)} THEN ${smaller()}${random.pick(['', ` ELSE ${smaller()}`])} END`,
      ],
      [2 * grows, () => `(${this.predicate(scope, size - 1)})::INTEGER`],
      [scope.depth > 0 ? 3 * grows : 0, () => this.scalarSubquery(scope)],
    );
  }

  scalarSubquery(scope) {
    const { random } = this;
    const inner = this.subquery(scope, 1);
    if (random.chance(30)) return `(SELECT a FROM (${inner}) ORDER BY a LIMIT 1)`;
    const { sql, columns } = this.aliased(random.pick(scope.tables));
    if (random.chance(25)) return `(SELECT ${random.pick(['max(a)', 'count(*)', 'sum(a)'])} FROM (${inner}))`;
    if (random.chance(25))
      return `(SELECT ${random.pick(['k.b', 'k.c + 1', '7'])} FROM keyed AS k WHERE k.a = ${random.pick(scope.columns)})`;
    const value = `${this.aggregate({ ...scope, columns })}${random.pick(['', '', ' + 1'])}`;
    return `(SELECT ${value} FROM ${sql} WHERE ${this.link(columns, scope.columns)})`;
  }

  predicate(scope, size) {
    const { random } = this;
    const value = () => this.value(scope, size - 1);
    const smaller = () => this.predicate(scope, size - 1);
    const [grows, nests] = [size > 0 ? 1 : 0, size > 0 && scope.depth > 0 ? 1 : 0];
    const not = () => random.pick(['', 'NOT ']);
    const probe = () => (random.chance(30) ? random.pick([0, 1, 3, 'NULL']) : value());
    return random.weighted(
      [7, () => `${value()} ${random.pick(COMPARISONS)} ${random.below(5)}`],
      [4, () => `${value()} ${random.pick(COMPARISONS)} ${value()}`],
      [2, () => `${value()} IS ${not()}NULL`],
      [1, () => `${value()} IS ${not()}DISTINCT FROM ${value()}`],
      [2, () => `${value()} ${not()}IN (${random.several(1, 3, () => random.pick([0, 1, 2, 3, 'NULL']))})`],
      [4 * grows, () => `${not()}(${smaller()} ${random.pick(['AND', 'OR', 'OR'])} ${smaller()})`],
      [grows, () => `(${smaller()}) IS ${not()}${random.pick(['TRUE', 'FALSE', 'NULL'])}`],
      [3 * nests, () => `${not()}EXISTS (${this.subquery(scope, 1)})`],
      [3 * nests, () => `${probe()} ${not()}IN (${this.subquery(scope, 1)})`],
      [
        2 * nests,
        () => `${probe()} ${random.pick(COMPARISONS)} ${random.pick(['ANY', 'ALL'])} (${this.subquery(scope, 1)})`,
      ],
      [nests, () => `(${probe()}, ${probe()}) ${not()}IN (${this.query({ ...scope, outer: [], depth: 0 }, 2)})`],
    );
  }

  aggregate(scope) {
    const { random } = this;
    const local = { ...scope, outer: [], depth: 0 };
    if (random.chance(20)) return 'count(*)';
    const argument = `${random.chance(15) ? 'DISTINCT ' : ''}${this.value(local, 1)}`;
    return `${random.pick(['count', 'sum', 'min', 'max'])}(${argument})${random.chance(12) ? ` FILTER (${this.predicate(local, 0)})` : ''}`;
  }

  /** Only functions that give peers the same value. */
  window({ columns }) {
    const { random } = this;
    const call = random.pick([
      'rank()',
      'dense_rank()',
      'count(*)',
      `sum(${random.pick(columns)})`,
      `min(${random.pick(columns)})`,
    ]);
    const partition = random.chance(65) ? `PARTITION BY ${random.pick(columns)}` : '';
    // DuckDB can crash on a `dense_rank` without an order.
    const unordered = call === 'dense_rank()' ? ` ORDER BY ${columns[0]}` : '';
    const order = random.chance(65) ? ` ORDER BY ${random.pick(columns)}${random.pick(['', ' DESC'])}` : unordered;
    return `${call} OVER (${partition}${order})`;
  }
}
