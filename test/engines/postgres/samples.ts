/** Values as a client would write them: the edges of each type, and others from a seed. */
import { SCALARS, type ScalarType } from '../../../src/server/values/types.js';
import { Random } from '../../fuzz/generator.js';

export interface Sample {
  readonly type: ScalarType;
  /** DuckDB's type, if it is not that of a parameter. */
  readonly duckDb?: string;
  /** PostgreSQL's, if it has a modifier. */
  readonly postgres?: string;
  readonly texts: readonly string[];
}

const COUNT = Number(process.env.VALUES_COUNT ?? 400);
const random = new Random(Number(process.env.VALUES_SEED ?? 1));
const below = (limit: number): number => random.below(limit);
const pick = <T>(items: readonly T[]): T => random.pick(items);
const some = (make: () => string, count = COUNT): string[] => Array.from({ length: count }, make);
const words = (text: string): string[] => text.split(/\s*\|\s*/);

const sign = (): string => pick(['', '-']);
const two = (limit: number, from = 0): string => String(from + below(limit)).padStart(2, '0');
const digits = (most: number): string => some(() => pick([...'00000123456789']), 1 + below(most)).join('');
const bytes = (count: number): Buffer => Buffer.from(Array.from({ length: count }, () => below(256)));
const fraction = (): string => pick(['', `.${digits(6)}`, `.${digits(9)}`]);
const clock = (): string => `${two(24)}:${two(60)}:${two(60)}${fraction()}`;
const offset = (): string =>
  pick(['+', '-']) + pick([two(16), `${two(16)}:${two(60)}`, `${two(16)}:${two(60)}:${two(60)}`]);
const day = (from: number, years: number): string =>
  `${String(from + below(years)).padStart(4, '0')}-${two(12, 1)}-${two(28, 1)}`;
const moment = (zone: string): string =>
  pick([
    `${day(1900, 200)} ${clock()}${zone}`,
    `${day(1, 290_000)}T${clock()}${zone}`,
    `${day(1, 4700)} ${clock()}${zone} BC`,
  ]);
const PIECES = [...'ab "\'\\,{}|;\t\n\r\b\f\v\x01é€😀\ufeff\u00a0', 'NULL', 'null', '\\N', '\\.', 'x'.repeat(50)];
const text = (): string => some(() => pick(PIECES), below(4)).join('');

function interval(): string {
  // PostgreSQL reads an ISO number as one double, and makes 20 days and 24 hours of the fraction in 20.7 months.
  const count = (): string => sign() + digits(3) + pick(['', '', '.5', '.25', '.375', '.015625']);
  const part = (unit: string): string => pick(['', count() + unit]);
  const date = [' years ', ' mons ', ' weeks ', ' days '].map(part).join('');
  return pick([
    `${date}${sign()}${digits(6)}:${two(60)}:${two(60)}${pick(['', `.${digits(6)}`])}`,
    `${date}${[' hours ', ' mins '].map(part).join('')}${count()} secs${pick(['', ' ago'])}`,
    `P${['Y', 'M', 'W'].map(part).join('')}${count()}D${pick(['', `T${['H', 'M'].map(part).join('')}${count()}S`])}`,
  ]);
}

const FLOAT_EDGES = words(`0 | -0 | NaN | inf | -Infinity | +INF | 1e-4 | 9.9e-5 | 0.1 | .5 | 5. | 999999 | 1e6 | 1e15 |
  999999999999999 | 1e16 | 1e21 | 1e22 | 1e23 | 9007199254740992 | 16777216 | 2097152.25 | 3.4028235e38 | 1e-45 | +1E+2`);
const powersOfTwo = (from: number, to: number): string[] =>
  Array.from({ length: to - from + 1 }, (_, index) => String(2 ** (from + index)));
const shortFloat = (): string => `${sign()}${digits(9)}e${below(50) - 25}`;
const TIMESTAMPS = words(`infinity | -infinity | epoch | 2000-01-01 | 1999-12-31 23:59:59.999999 | 2023-02-01 24:00:00 |
  2023-02-03T00:00:00.000+01:00 | 2023-02-01 +00 | 2023-02-01 03:00:00.5+01 | 0044-03-15 BC +00 | 0001-12-31 23:59:60 BC |
  20230201T030405Z | 2023/2/1 3:04 PM | 2023-02-01 12:00 am -0830 | 2023-07-01 12:00:00 Europe/Paris | 2024-02-29 1:2:3 UTC |
  2023-03-26 02:30:00 | 2023-10-29 02:30:00 | 2023-02-01 00:00:00.0000005 | 2023-02-01 00:00:00.9999999 | 294246-12-31`);
const TIMES = words('00:00:00 | 24:00:00 | 23:59:60 | 1:02 | 040506 | 11:30 PM | 2023-02-01 03:00:00.5');

export const SAMPLES: readonly Sample[] = [
  { type: SCALARS.bool, texts: [...words('t | TRUE | ye | on | 1 | f | No | of | off | 0 | fal'), ' y '] },
  { type: SCALARS.int2, texts: ['-32768', '32767', ' +7 ', '-0', ...some(() => sign() + digits(4))] },
  { type: SCALARS.int2, duckDb: 'UTINYINT', texts: ['0', '255'] },
  { type: SCALARS.int4, texts: ['-2147483648', '2147483647', '1000000000', ...some(() => sign() + digits(9))] },
  { type: SCALARS.int8, texts: [`${-(2n ** 63n)}`, `${2n ** 63n - 1n}`, ...some(() => sign() + digits(18))] },
  { type: SCALARS.int8, duckDb: 'UINTEGER', texts: ['0', '2147483648', '4294967295'] },
  { type: SCALARS.numeric, duckDb: 'HUGEINT', texts: [`${-(2n ** 127n)}`, '1e20', ...some(() => sign() + digits(38))] },
  { type: SCALARS.numeric, duckDb: 'UHUGEINT', texts: ['0', `${2n ** 128n - 1n}`] },
  { type: SCALARS.numeric, duckDb: 'BIGNUM', texts: some(() => sign() + digits(38)) },
  ...[
    [38, 10],
    [9, 2],
    [7, 7],
    [4, 0],
  ].map(([width, scale]) => ({
    type: SCALARS.numeric,
    duckDb: `DECIMAL(${width},${scale})`,
    postgres: `numeric(${width},${scale})`,
    texts: ['0', '-0.0', ...some(() => `${sign()}${digits(width)}e-${scale}`)],
  })),
  {
    type: SCALARS.float4,
    texts: [...FLOAT_EDGES, ...powersOfTwo(-149, 127), ...some(shortFloat), ...some(() => `${bytes(4).readFloatBE()}`)],
  },
  {
    type: SCALARS.float8,
    texts: [
      ...FLOAT_EDGES,
      ...powersOfTwo(-1074, 1023),
      ...some(shortFloat),
      ...some(() => `${bytes(8).readDoubleBE()}`),
    ],
  },
  { type: SCALARS.text, texts: [...PIECES, ...some(text)] },
  {
    type: SCALARS.bytea,
    texts: ['', 'é\\\\\\000\\377', '\\x 00 Ff', ...some(() => `\\x${bytes(below(9)).toString('hex')}`)],
  },
  {
    type: SCALARS.varbit,
    texts: ['b101', 'xF0a', ...some(() => some(() => pick(['0', '1']), 1 + below(30)).join(''))],
  },
  { type: SCALARS.uuid, texts: ['{A0EEBC99-9C0B4EF8-BB6D6BB9-BD38-0A11}', ...some(() => bytes(16).toString('hex'))] },
  { type: SCALARS.json, texts: ['null', ' {"a": [1.10, 1e400]}', ...some(() => JSON.stringify({ a: text() }))] },
  { type: SCALARS.date, texts: [...TIMESTAMPS, '5874897-12-31', '4713-01-01 BC', ...some(() => moment(offset()))] },
  { type: SCALARS.time, texts: [...TIMES, ...some(clock), ...some(() => clock() + offset())] },
  { type: SCALARS.timetz, texts: [...TIMES.map((time) => `${time} +00`), ...some(() => clock() + offset())] },
  { type: SCALARS.timestamp, texts: [...TIMESTAMPS, ...some(() => moment(pick(['', offset()])))] },
  { type: SCALARS.timestamptz, texts: [...TIMESTAMPS, ...some(() => moment(pick(['', offset()])))] },
  {
    type: SCALARS.interval,
    texts: [
      ...words(`0 | 1.5 | 1 day | -1 day +23:59:59 | 1 year -1 mon | -1 mon 1 day -1 sec | 1-2 | -1-2 +3 -4:05:06 | 3 4:05 |
        1:02.5 | @ 1 decade 2 centuries 1 millennium ago | 1h30m | 2 days, 0:00:05 | 1.5 ms 3 us | 20.7 mons 0.3 years 1.1 days | - 1 day | PT0S | P1W |
        P0001-02-03T04:05:06.5 | P00010203T040506 | PT-0.5S | 2147483647 mons 2147483647 days 9223372036854775807 us`),
      ...some(interval),
    ],
  },
];

/** Texts that PostgreSQL refuses. */
export const MALFORMED: readonly Sample[] = [
  { type: SCALARS.bool, texts: ['', 'o', '2', 'truee', '01'] },
  { type: SCALARS.int2, texts: ['32768', '-32769'] },
  { type: SCALARS.int4, texts: ['', '1.5', '1.0', '1e3', '0x10', '1 2', '--1', '2147483648', '9'.repeat(400)] },
  { type: SCALARS.int8, texts: ['9223372036854775808'] },
  { type: SCALARS.numeric, texts: ['', '.', '1e', '1.2.3', 'e5', '1,5', '1e9999999999'] },
  { type: SCALARS.float4, texts: ['1e39', '1e-46', '1f'] },
  { type: SCALARS.float8, texts: ['', '1e309', '1e-400', '1e', '+-1', 'infinite', '1_0'] },
  { type: SCALARS.varbit, texts: ['2', 'xg'] },
  { type: SCALARS.uuid, texts: ['', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1', '{a0eebc999c0b4ef8bb6d6bb9bd380a11'] },
  { type: SCALARS.json, texts: ['', '[1,]', 'NaN', "{'a':1}"] },
  { type: SCALARS.bytea, texts: ['\\', '\\400', '\\1'] },
  {
    type: SCALARS.date,
    texts: words(' | x | 2023-02-29 | 2023-13-01 | 0000-01-01 | 2023-02-01 x | 2023-02 | 9999999-01-01'),
  },
  { type: SCALARS.time, texts: words('24:00:01 | 12:60 | 13:00 pm | 12') },
  { type: SCALARS.timestamp, texts: words('2023-02-01 25:00 | 2023-02-01 00:00:61 | 300000-01-01') },
  {
    type: SCALARS.interval,
    texts: words(' | P | ago | 1 parsec | 1 day 2 days | 1 2 | 1 hour 2:00 | P1H | 178956971 years'),
  },
];
