/** Each key gets a partition for each value that the server computes, and the pruner must find where the server put each row. */
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Catalog } from '../../../src/index.js';
import { kept } from '../../prune/tables.js';
import { startPostgres } from '../../../scripts/postgres-server.js';
import { type Server, startMariaDb } from './servers.js';

/** A type, and values of it. On the usual ones a key that prunes must be exact, and on the odd ones only sound. */
interface Sample {
  readonly usual: string;
  readonly odd?: string;
}

const DAYS = '1900-12-31|1999-12-31|2000-01-01|2000-02-29|2001-01-01|2021-01-03|2023-03-22|2024-12-30';
const TIMES =
  '1969-12-31 23:59:59.5|2000-01-01 00:00:00|2021-01-03 23:30:59.75|2023-03-31 12:15:01|2024-12-30 01:02:03';
const SAMPLES: Record<string, Sample> = {
  smallint: { usual: '-32767|-25|-7|-1|0|1|5|15|32767' },
  bigint: { usual: '-7|0|5|9007199254740993' },
  'decimal(9,3)': { usual: '-2.5|-0.5|0|0.05|0.5|1.25|2.5|3.5|14.999|25' },
  'double precision': { usual: '-2.5|-0.5|0.5|1.25|2.5|3.5|14.999' },
  real: { usual: '-2.5|0.1|2.5' },
  date: { usual: DAYS, odd: 'infinity|-infinity|0001-06-01 BC|0044-03-15 BC' },
  timestamp: { usual: TIMES, odd: 'infinity|-infinity|0001-06-01 00:00:00 BC' },
  timestamptz: { usual: TIMES },
  text: { usual: '|a|abc|ABC|a-b-c| a |12', odd: 'É|ß|İx|ǅ|éa|😀b' },
  'char(4)': { usual: 'a|ab  |abcd' },
};

const valuesOf = (list = ''): string[] => (list === '' ? [] : list.split('|'));

/** `placed` has a line for each row, with its position among the values and its partition. NULL is the last. */
function expectPlacements(ddl: string, values: string[], exactCount: number, placed: string): void {
  const catalog = Catalog.fromDdl(ddl);
  const type = catalog.table('t')?.columns[0]?.type.name ?? '';
  const rows = placed.split('\n').filter(Boolean);
  expect(rows.length).toBeGreaterThan(2);
  for (const [position = '', partition] of rows.map((row) => row.split('\t'))) {
    const value = values[Number(position)]?.replace(/^(\S+)(.*) BC$/, '$1 (BC)$2');
    const tests =
      value === undefined ? ['IS NULL'] : ['=', '<=', '>='].map((operator) => `${operator} '${value}'::${type}`);
    for (const test of tests) expect(kept(catalog, `k ${test}`), test).toContain(partition);
    if (Number(position) < exactCount) expect(kept(catalog, `k ${tests[0]}`), tests[0]).toEqual([partition]);
  }
}

const rowsOf = (values: string[]): string[] => [...values.map((value) => `'${value}'`), 'NULL'];

/** Keys are split by `;`. Those after `|||` need not prune. */
function casesOf(keysByType: Record<string, string>): [string, string, boolean][] {
  return Object.entries(keysByType).flatMap(([type, keys]) =>
    keys
      .split('|||')
      .flatMap((group, index) =>
        group.split(';').map((key): [string, string, boolean] => [type, key.trim(), index === 0]),
      )
      .filter(([, key]) => key !== ''),
  );
}

describe('PostgreSQL', () => {
  let server: Server;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server.stop());

  const parts = (names: string, form: (part: string) => string): string => names.split(' ').map(form).join(';');
  const extracts = (names: string): string =>
    parts(names, (part) => `extract(${part} FROM k); date_part('${part}', k)`);
  const truncations = (names: string): string => parts(names, (part) => `date_trunc('${part}', k)`);

  it.each(
    casesOf({
      smallint: `k; k % 4; mod(k, -4); k / 10; -k; abs(k); k * 1000; k * 1000 % 7; (k + 30000) / 7; k::text; k::varchar(2);
        k::numeric * 1.5; k::float8; k > 0; k IS NULL; coalesce(k, 5); greatest(k, 0); least(k, 1); nullif(k, 1);
        CASE WHEN k < 0 OR NOT k <> 5 THEN 0 ELSE 1 END ||| k & 3; k >> 1; k # 1; k ^ 2; k / 2.0; sign(k); k::int::boolean; k % 2.5`,
      bigint: 'k - 1; k::numeric; k::float8; floor(k); k::numeric(20,1) ||| round(k); k::real',
      'decimal(9,3)': `k; round(k); round(k, 1); trunc(k); trunc(k, 1); floor(k); ceil(k); k::int; k::numeric(5,1);
        k * k - 1; abs(k); k::float8 ||| round(k, -1); k / 3; k::text; div(k, 2); k % 2; sqrt(abs(k)); width_bucket(k, 0, 10, 4)`,
      'double precision':
        'k; floor(k); ceiling(k); trunc(k); k * 3 + 0.1; abs(k) ||| round(k); k::int; k::numeric(3,0); k::text; k::real',
      real: '||| k; k * 3; k::float8; round(k); k::numeric',
      date: `k; k + 1; k - DATE '2000-01-01'; k::timestamp; k + interval '1 month'; date_trunc('month', k::timestamp);
        ${extracts('year isoyear quarter month week day doy dow isodow epoch')};
        extract(year FROM k) * 100 + extract(month FROM k); extract(year FROM k) - 2000;
        extract(year FROM k) * 10000 + extract(month FROM k) * 100 + extract(day FROM k); extract(year FROM k)::int % 4; extract(year FROM k)::int / 10
        ||| ${extracts('century decade millennium julian')}; extract(year FROM k) / 10; -extract(year FROM k);
        abs(extract(year FROM k)); coalesce(extract(year FROM k), 0); extract(year FROM k) > 2000; extract(year FROM k) IS NULL; isfinite(k);
        extract(year FROM k) * 0; extract(year FROM k) - extract(isoyear FROM k); extract(epoch FROM k)::numeric * 0.0;
        floor(abs(date_part('year', k)) * 0); extract(year FROM k) - 1000000000000000 < 5`,
      timestamp: `k; k::date; date(k); k - interval '2 days'; ${truncations('year quarter month week day hour minute second')};
        ${extracts('year hour minute')}; floor(extract(epoch FROM k))
        ||| ${truncations('decade century millennium milliseconds')}; ${extracts('second milliseconds microseconds epoch')};
        k::time; k::timestamp(0); extract(epoch FROM k)::bigint; date_bin('7 days', k, '2001-01-01'); k AT TIME ZONE 'Asia/Tokyo'`,
      timestamptz: `k; k AT TIME ZONE 'UTC'; (k AT TIME ZONE 'UTC')::date
        ||| (k AT TIME ZONE 'Asia/Tokyo')::date; k AT TIME ZONE '+02'; k AT TIME ZONE 'EST'; k AT TIME ZONE 'Etc/GMT+2'`,
      text: `k; k::varchar(1); left(k, 2); right(k, 1); substr(k, 2); substring(k FROM 2 FOR 1); lower(k); upper(k); length(k);
        k || 'x'; replace(k, 'a', 'b'); split_part(k, '-', 2); coalesce(k, 'a')
        ||| k::char(2); k::name; left(k, -1); substr(k, 0, 2); substr(k, -1); substring(k FROM 'b.'); reverse(k); initcap(k);
        btrim(k); md5(k); ascii(k); k < 'a'; k ~ '^a'; lower(k COLLATE "C"); hashtext(k); octet_length(k)`,
      'char(4)': "||| k; k::text; length(k); k || 'x'; upper(k); right(k, 1)",
    }),
  )('%s: %s', (type, key, prunes) => {
    const usual = valuesOf(SAMPLES[type]?.usual);
    const values = [...usual, ...valuesOf(SAMPLES[type]?.odd)];
    // A row for which the server cannot compute the key is in no partition. A bound such as `Infinity` would keep
    // its table from pruning, so those rows go to a default partition.
    const inserts = rowsOf(values).map(
      (value, n) => `BEGIN
        SELECT quote_nullable(${key}) INTO bound FROM (SELECT CAST(${value} AS ${type})) AS one (k);
        BEGIN EXECUTE 'CREATE TABLE p${n} PARTITION OF t ' ||
          CASE WHEN bound ~ 'Infinity|NaN|BC' THEN 'DEFAULT' ELSE 'FOR VALUES IN (' || bound || ')' END;
        EXCEPTION WHEN invalid_object_definition THEN END;
        INSERT INTO t VALUES (${value}, ${n});
      EXCEPTION WHEN data_exception OR feature_not_supported THEN END;`,
    );
    const placed = server.sql(`
      DROP TABLE IF EXISTS t; CREATE TABLE t (k ${type}, n integer) PARTITION BY LIST ((${key}));
      DO $$ DECLARE bound text; BEGIN ${inserts.join('\n')} END $$;
      SELECT n, tableoid::regclass FROM t`);
    expectPlacements(server.client('pg_dump', ['--schema-only']), values, prunes ? usual.length : 0, placed);
  });
});

describe('MariaDB', () => {
  let server: Server;
  beforeAll(async () => {
    server = await startMariaDb();
    server.sql('CREATE DATABASE d');
  });
  afterAll(() => server.stop());

  const samples: Record<string, string | undefined> = {
    tinyint: '-128|-25|-7|-1|0|1|5|15|127',
    'int unsigned': '0|1|7|4294967295',
    'decimal(9,3)': SAMPLES['decimal(9,3)']?.usual,
    date: DAYS,
    'datetime(6)': TIMES,
    timestamp: '1970-01-02 00:00:00|2021-01-03 23:30:59|2024-12-30 01:02:03',
    'time(3)': '00:00:00|01:02:03.5|23:59:59.999',
  };
  const extracts = (names: string): string => names.replace(/\w+/g, 'extract($& FROM k);');

  it.each(
    casesOf({
      tinyint: `k DIV 10; k DIV -3; k MOD 4; k % 4; mod(k, -4); -k; abs(k); k * 100; k * 100 MOD 7; k DIV 10 * 3 + 1;
        1 + k DIV 2; 100 - k DIV 2 DIV 3; (k + 100) DIV 7; abs(k) MOD 5; floor(k); ceiling(k)
        ||| k; 100 DIV k; 100 MOD k; k * k DIV (k + 1); k DIV 2.5; k DIV 0; k MOD 0`,
      'int unsigned': 'k; k DIV 2; k + k; (k + 1) MOD 3; -k ||| k * 2 DIV k',
      'decimal(9,3)': 'floor(k); ceiling(k); floor(k * 10) ||| k DIV 2; k DIV 0.3; floor(k) DIV 2; floor(k MOD 2)',
      date: `year(k); quarter(k); month(k); day(k); dayofyear(k); dayofweek(k); weekday(k); to_days(k); to_seconds(k);
        year(k) * 100 + month(k); to_days(k) DIV 7; year(k) MOD 4; ${extracts('year quarter month day')}
        ||| yearweek(k); ${extracts('year_month')} datediff(k, k)`,
      'datetime(6)': `hour(k); minute(k); second(k); to_days(k); to_seconds(k); ${extracts('hour minute')}
        ||| microsecond(k); time_to_sec(k) DIV 1; ${extracts('second microsecond day_hour hour_minute')}`,
      timestamp: 'unix_timestamp(k); unix_timestamp(k) DIV 86400',
      'time(3)': '||| hour(k); minute(k); second(k)',
    }),
  )('%s: %s', (type, key, prunes) => {
    const values = valuesOf(samples[type]);
    const rows = rowsOf(values).map((value, n) => `(${value}, ${n})`);
    const computed = server.sql(`
      USE d; SET sql_mode = ''; CREATE OR REPLACE TABLE t (k ${type} NULL, n int); INSERT INTO t VALUES ${rows.join()};
      SELECT DISTINCT ${key} FROM t`);
    const bounds = computed.trim().split('\n');
    const placed = server.sql(`
      USE d; SET sql_mode = '';
      ALTER TABLE t PARTITION BY LIST (${key}) (${bounds.map((bound, i) => `PARTITION p${i} VALUES IN (${bound})`).join()});
      ${bounds.map((_, i) => `SELECT n, 'p${i}' FROM t PARTITION (p${i});`).join('')}`);
    expectPlacements(server.client('mysqldump', ['--no-data', 'd']), values, prunes ? values.length : 0, placed);
  });
});
