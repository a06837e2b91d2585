// Queries in the shapes that transformations look for, and in shapes that only resemble those. Each has one right answer.

const JOINS = ['JOIN', 'JOIN', 'JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN'];
const INEQUALITIES = ['<', '<=', '>', '>=', '<>'];
const ORDERS = ['', ' DESC', ' NULLS FIRST', ' DESC NULLS FIRST'];

export function randomShape(random) {
  const shapes = new Shapes(random);
  return random.pick([
    ...Array(3).fill(shapes.aggregateOverJoins),
    shapes.aggregateOverTable,
    shapes.aggregateOverUnion,
    shapes.distinctCounts,
    shapes.unionOfAggregates,
    shapes.scalarSubqueries,
    shapes.total,
    shapes.joinToAggregate,
    shapes.existence,
    shapes.distinctPairs,
    shapes.joinWithinSet,
    shapes.firstRank,
    shapes.firstValue,
    shapes.orJoin,
    shapes.topN,
    ...Array(2).fill(shapes.sharedCte),
  ])();
}

/** The alias `d` is of `dim`, and every other of `fact`. */
class Shapes {
  constructor(random) {
    this.random = random;
  }

  column(alias) {
    return `${alias}.${this.random.pick(['k', 'k', 'j', 'kind', 'dt', 'n'])}`;
  }

  key(alias) {
    const computed = [
      `date_trunc('month', ${alias}.dt)`,
      `strftime(${alias}.dt, '%Y-%m')`,
      `lower(${alias}.kind)`,
      `coalesce(${alias}.j, 0)`,
      `CASE WHEN ${alias}.k > 1 THEN 'high' ELSE ${alias}.kind END`,
    ];
    return this.random.chance(65) ? this.column(alias) : this.random.pick(computed);
  }

  condition(alias) {
    const { random } = this;
    return random.pick([
      `${alias}.kind = '${random.pick(['view', 'cart', 'a'])}'`,
      `${alias}.dt ${random.pick(['>=', '<', '='])} DATE '2024-0${random.pick(['1-31', '2-01'])}'`,
      `${alias}.j ${random.pick(['=', '<>', '>'])} ${random.below(3)}`,
      `${alias}.n > 0`,
      `${alias}.k IS ${random.pick(['', 'NOT '])}NULL`,
      `${alias}.k < 9`,
      `(${alias}.j = 1 AND ${alias}.k = 1 AND ${alias}.n = 5)`,
    ]);
  }

  where(...aliases) {
    const tests = this.random.several(0, 2, () => this.condition(this.random.pick(aliases)));
    return tests.length > 0 ? ` WHERE ${tests.join(' AND ')}` : '';
  }

  number(aliases) {
    const { random } = this;
    const alias = random.pick(aliases);
    const column = `${alias}.${alias === 'd' ? 'n' : random.pick(['n', 'n', 'big', 'price', 'x', 'j'])}`;
    return random.weighted(
      [12, () => column],
      [
        4,
        () =>
          `CASE WHEN ${this.condition(random.pick(aliases))} THEN ${column}${random.pick(['', ' ELSE 0', ' ELSE 1'])} END`,
      ],
      [2, () => `coalesce(${column}, ${random.below(2)})`],
      [1, () => `length(lower(${alias}.kind))`],
      [1, () => String(random.below(3))],
      [1, () => `${alias}.j + ${random.pick(aliases)}.k`],
      [alias === 'd' ? 0 : 1, () => `${alias}.code::INTEGER`],
      [alias === 'd' ? 0 : 1, () => `CASE WHEN ${alias}.k < 9 THEN ${alias}.code::INTEGER END`],
    );
  }

  aggregate(aliases) {
    const { random } = this;
    const call = random.weighted(
      [4, () => 'count(*)'],
      [12, () => `${random.pick(['sum', 'sum', 'count', 'avg', 'min', 'max'])}(${this.number(aliases)})`],
      [2, () => `${random.pick(['count', 'count', 'sum'])}(DISTINCT ${this.number(aliases)})`],
      [1, () => `${random.pick(['count_if', 'bool_or', 'bool_and'])}(${this.condition(random.pick(aliases))})`],
      [1, () => `max(${this.key(random.pick(aliases))})`],
    );
    return random.chance(15) ? `${call} FILTER (${this.condition(random.pick(aliases))})` : call;
  }

  grouped(aliases, from) {
    const { random } = this;
    const keys = [...new Set(random.several(0, 2, () => this.key(random.pick(aliases))))];
    const calls = random.several(keys.length > 0 ? 0 : 1, 3, () => this.aggregate(aliases));
    if (keys.length === 0) return `SELECT ${calls} FROM ${from}`;
    const grouping = random.pick([keys, keys, keys, `ROLLUP (${keys})`, `CUBE (${keys})`]);
    if (random.chance(10)) calls.push(`grouping(${keys})`);
    return `SELECT ${[...keys, ...calls]} FROM ${from} GROUP BY ${grouping}`;
  }

  link(left, right) {
    const name = this.random.pick(['k', 'k', 'k', 'j', 'dt']);
    return `${left}.${name} ${this.random.chance(85) ? '=' : 'IS NOT DISTINCT FROM'} ${right}.${name}`;
  }

  inequality(left, right) {
    const name = this.random.pick([left, right].includes('d') ? ['n', 'dt'] : ['n', 'dt', 'x', 'price', 'kind']);
    return `${left}.${name} ${this.random.pick(INEQUALITIES)} ${right}.${name}`;
  }

  /** A FROM clause that has the alias `f`. */
  source() {
    const { random } = this;
    if (random.chance(65)) return `fact f${this.where('f')}`;
    return `fact f JOIN dim d ON f.k = d.k${this.where('f', 'd')}`;
  }

  aggregateOverJoins = () => {
    const { random } = this;
    const dim = random.chance(80) ? 'dim' : '(SELECT k, coalesce(j, 1) AS j, n + 1 AS n, kind, dt FROM dim)';
    const on = `${this.link('f', 'd')}${random.chance(20) ? ` AND ${this.condition(random.pick(['f', 'd']))}` : ''}`;
    const third = random.pick(['', '', '', 'SEMI JOIN', 'ANTI JOIN', ...JOINS.slice(2)]);
    const aliases = /^(|SEMI.*|ANTI.*)$/.test(third) ? ['f', 'f', 'd'] : ['f', 'd', 'g'];
    const further = third && ` ${third} fact g ON ${this.link('g', random.pick(['f', 'd']))}`;
    return this.grouped(aliases, `fact f ${random.pick(JOINS)} ${dim} d ON ${on}${further}${this.where(...aliases)}`);
  };

  aggregateOverTable = () => this.grouped(['f'], `fact f${this.where('f')}`);

  aggregateOverUnion = () => {
    const branches = this.random.several(2, 3, (i) => `SELECT f.* REPLACE (${i} AS j) FROM ${this.source()}`);
    const join = this.random.pick(['', ' JOIN dim d ON u.k = d.k', ' RIGHT JOIN dim d ON u.k = d.k']);
    return this.grouped(['u'], `(${branches.join(' UNION ALL ')}) u${join}`);
  };

  distinctCounts = () => {
    const { random } = this;
    const value = this.column('f');
    const count = () =>
      random.pick([
        `count(DISTINCT CASE WHEN ${this.condition('f')} THEN ${value} END)`,
        `count(DISTINCT ${value}) FILTER (${this.condition('f')})`,
        `count(DISTINCT ${value})`,
        this.aggregate(['f']),
      ]);
    const key = random.chance(50) ? `${this.key('f')}, ` : '';
    return `SELECT ${key}${random.several(2, 4, count)} FROM ${this.source()} GROUP BY ALL`;
  };

  unionOfAggregates = () => {
    const [key, call] = [this.random.pick(['NULL', this.key('f')]), this.aggregate(['f'])];
    const [common, grouping] = [this.random.chance(30) && this.source(), this.random.pick(['ALL', '1, 2'])];
    const branch = (i) => `SELECT ${i}, ${key}, ${call}, count(*) FROM ${common || this.source()} GROUP BY ${grouping}`;
    return this.random.several(2, 4, branch).join(' UNION ALL ');
  };

  scalarSubqueries = () => {
    const common = this.random.chance(30) && this.source();
    const subqueries = this.random.several(
      2,
      4,
      () => `(SELECT ${this.aggregate(['f'])} FROM ${common || this.source()})`,
    );
    return `SELECT ${subqueries}${this.random.pick(['', ' FROM dim'])}`;
  };

  total = () => {
    const { random } = this;
    const source = this.source();
    const total = `(SELECT ${this.aggregate(['f'])}::DOUBLE FROM ${random.chance(80) ? source : this.source()})`;
    return random.pick([
      `SELECT ${this.key('f')}, sum(f.n), ${total} FROM ${source} GROUP BY 1`,
      `SELECT ${this.key('f')}, ${total} FROM ${source} GROUP BY 1 HAVING count(*) > 1`,
      `SELECT f.id, ${total} FROM ${source}`,
      `SELECT *, ${total} FROM (SELECT f.id, f.n FROM ${source}) WHERE n > 0`,
    ]);
  };

  joinToAggregate = () => {
    const { random } = this;
    const [source, key] = [this.source(), random.pick(['k', 'j', 'dt'])];
    const groups = `SELECT f.${key} AS key, ${this.aggregate(['f'])} AS a FROM ${random.chance(80) ? source : this.source()} GROUP BY 1`;
    const equals = random.pick(['=', '=', 'IS NOT DISTINCT FROM']);
    return random.pick([
      `SELECT o.id, g.* FROM (SELECT f.* FROM ${source}) o ${random.pick(JOINS)} (${groups}) g ON o.${key} ${equals} g.key${this.where('o')}`,
      `SELECT d.n, g.* FROM dim d ${random.pick(JOINS)} (${groups}) g ON d.${key} = g.key${this.where('d')}`,
      `SELECT id FROM fact o WHERE n > (SELECT ${random.pick(['avg(n)', 'count(*)'])} FROM fact f WHERE f.${key} = o.${key})`,
    ]);
  };

  existence = () => {
    const { random } = this;
    const tests = [
      ...random.several(0, 1, () => this.link('f', 'g')),
      ...random.several(1, 2, () => this.inequality('f', 'g')),
    ];
    const test = `${random.pick(['', 'NOT '])}EXISTS (FROM fact g WHERE ${tests.join(' AND ')} AND ${this.condition('g')})`;
    return random.pick([`SELECT id FROM fact f WHERE ${test}`, `SELECT id, ${test} FROM fact f`]);
  };

  distinctPairs = () => {
    const { random } = this;
    const pairs = `fact f ${random.pick(JOINS)} fact g ON ${this.link('f', 'g')} AND ${this.inequality('f', 'g')}${this.where('f', 'g')}`;
    return random.pick([
      `SELECT DISTINCT ${this.key('f')} FROM ${pairs}`,
      `SELECT count(DISTINCT ${this.column('f')}), max(${this.column('g')}) FROM ${pairs}`,
      `SELECT count(DISTINCT f.k), count(*) FROM ${pairs}`,
      `SELECT * FROM dim WHERE k ${random.pick(['IN', 'NOT IN'])} (SELECT f.k FROM ${pairs})`,
    ]);
  };

  joinWithinSet = () => {
    const { random } = this;
    const joined = `SELECT d.${random.pick(['j', 'k'])} FROM fact f ${random.pick(JOINS)} dim d ON ${this.link('f', 'd')}`;
    const operator = random.pick(['INTERSECT', 'EXCEPT', 'UNION', 'INTERSECT ALL', 'EXCEPT ALL']);
    return random.pick([
      `SELECT id, j ${random.pick(['IN', 'NOT IN', '< ALL'])} (${joined}) FROM fact`,
      `SELECT id FROM fact WHERE j ${random.pick(['IN', 'NOT IN'])} (${joined}${this.where('f', 'd')})`,
      `${joined} ${operator} SELECT j FROM dim`,
    ]);
  };

  /** With `id` last, no two rows tie but for copies that a join made. */
  over(isTotal) {
    const { random } = this;
    const keys = random.several(0, 2, () => this.key('f'));
    const order = random.several(1, 2, () => `f.${random.pick(['n', 'x', 'dt', 'kind'])}${random.pick(ORDERS)}`);
    const partition = keys.length > 0 ? `PARTITION BY ${keys}` : '';
    return { keys, order: [...order, ...(isTotal ? ['f.id'] : [])], partition };
  }

  firstRank = () => {
    const { random } = this;
    const name = random.pick(['rank', 'dense_rank', 'row_number', 'DISTINCT ON']);
    const { keys, order, partition } = this.over(!name.includes('rank'));
    if (name === 'DISTINCT ON')
      return `SELECT DISTINCT ON (${[...keys, 'f.j']}) f.id FROM ${this.source()} ORDER BY ${order}`;
    const other = random.pick([
      '1',
      '1',
      `first_value(f.id) OVER (${partition} ORDER BY ${order}, f.id)`,
      `count(*) OVER (${partition})`,
    ]);
    const ranked = `SELECT f.id, ${other}, ${name}() OVER (${partition} ORDER BY ${order}) AS r FROM ${this.source()}`;
    return `FROM (${ranked}) WHERE r ${random.pick(['= 1', '= 1', '<= 1', '< 2', '<= 2', '= 2'])}`;
  };

  firstValue = () => {
    const { random } = this;
    const { keys, order, partition } = this.over(true);
    const frame = random.pick([
      '',
      '',
      '',
      ' ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING',
      ' ROWS 1 PRECEDING',
    ]);
    const value = () =>
      `first_value(${this.column('f')}${random.chance(10) ? ' IGNORE NULLS' : ''}) OVER (${partition} ORDER BY ${order}${frame})`;
    return `SELECT DISTINCT ${[...keys, ...random.several(1, 2, value), ...(random.chance(15) ? ['f.n'] : [])]} FROM fact f${this.where('f')}`;
  };

  orJoin = () => {
    const { random } = this;
    const disjunct = () => random.pick([this.link('f', 'd'), 'f.k = d.j', `(f.j = d.k AND ${this.condition('d')})`]);
    const any = random.chance(85) ? `(${random.several(2, 3, disjunct).join(' OR ')})` : 'f.k IN (d.k, d.j)';
    const on = random.chance(25) ? `${any} AND ${this.inequality('f', 'd')}` : any;
    return random.pick([
      `SELECT f.id, d.* FROM fact f ${random.pick(JOINS)} dim d ON ${on}`,
      `SELECT f.id, d.* FROM fact f ${random.pick(JOINS)} dim d ON ${on}${this.where('f', 'd')}`,
      `SELECT id FROM fact f WHERE ${random.pick(['', 'NOT '])}EXISTS (FROM dim d WHERE ${on})`,
      `SELECT id, EXISTS (FROM dim d WHERE ${on}) FROM fact f`,
    ]);
  };

  /** Rows that tie in the order are alike in what is selected. */
  topN = () => {
    const { random } = this;
    const join = random.pick(['LEFT JOIN', 'LEFT JOIN', 'JOIN', 'RIGHT JOIN']);
    const order = `${this.key(random.pick(['f', 'f', 'f', 'd']))}${random.pick(ORDERS)}, f.id${join === 'RIGHT JOIN' ? ', d.k' : ''}`;
    const second = random.pick(['', ' LEFT JOIN fact g ON g.j = f.k']);
    const limit = `LIMIT ${1 + random.below(6)} OFFSET ${random.pick([0, 0, 2])}`;
    return `SELECT f.id, d.k FROM fact f ${join} dim d ON f.k = d.k${second} ORDER BY ${order} ${limit}`;
  };

  sharedCte = () => {
    const { random } = this;
    const body = random.pick([
      `SELECT f.k, f.j, f.kind, f.dt, f.n FROM ${this.source()}`,
      `SELECT f.k, f.j, f.kind, f.dt, sum(f.n) AS n FROM ${this.source()} GROUP BY ALL`,
      `SELECT f.k, f.j, max(f.kind) AS kind, min(f.dt) AS dt, count(*) AS n FROM ${this.source()} GROUP BY ALL`,
    ]);
    const query = random.pick([
      `SELECT a.n, b.n FROM w a ${random.pick(JOINS)} w b ON ${this.link('a', 'b')}${this.where('a', 'b')}`,
      'SELECT * FROM w a WHERE n >= (SELECT avg(n) FROM w b WHERE a.k = b.k)',
      'SELECT * FROM w a WHERE n = (SELECT max(n) FROM w)',
      ...Array(2).fill(random.several(2, 3, () => `FROM w a WHERE ${this.condition('a')}`).join(' UNION ALL ')),
    ]);
    return `WITH w AS (${body}) ${query}`;
  };
}
