/** Each value goes in as a parameter and comes out as a result, here and in PostgreSQL. The bytes must be the same. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { quoteText } from '../../../src/common/names.js';
import type { CopyOutput, Format } from '../../../src/server/backend.js';
import { decodeParameter, parameterTypeOf, parseArrayText } from '../../../src/server/values/parameters.js';
import { SCALARS } from '../../../src/server/values/types.js';
import { copied, copyOutput, tupleAt, valuesOf } from '../../server/encoded.js';
import { open } from '../../support/open.js';
import { errorOf } from '../../support/oracle.js';
import { startPostgres } from '../../../scripts/postgres-server.js';
import { MALFORMED, type Sample, SAMPLES } from './samples.js';

const BINARY_HEADER_LENGTH = 19;
let postgres;
let folder: string;

beforeAll(async () => {
  postgres = await startPostgres();
  folder = mkdtempSync(join(tmpdir(), 'coppice-values-'));
  postgres.sql(`
    CREATE FUNCTION state_of(value text, type text) RETURNS text LANGUAGE plpgsql AS $$
    BEGIN EXECUTE format('SELECT %L::%s', value, type); RETURN 'accepted';
    EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END $$`);
});

afterAll(async () => {
  await postgres.stop();
  rmSync(folder, { recursive: true });
});

function copyOf(sql: string, options: string, setup = ''): Buffer {
  const file = join(folder, 'copy');
  postgres.sql(`${setup}\n\\o ${file}\nCOPY (${sql}) TO STDOUT (${options});`);
  return readFileSync(file);
}

/** The first column, in a format. The binary form of a text is that text. */
function postgresValues(sql: string, format: Format, setup = ''): (Buffer | null)[] {
  const printed = `SELECT CASE WHEN v IS NOT NULL THEN format('%s', v) END FROM (${sql}) AS q`;
  const bytes = copyOf(format === 'text' ? printed : sql, 'FORMAT binary', setup);
  const values: (Buffer | null)[] = [];
  for (let start = BINARY_HEADER_LENGTH; bytes.readInt16BE(start) !== -1; start = tupleAt(bytes, start).end) {
    values.push(tupleAt(bytes, start).values[0]);
  }
  return values;
}

/** The same column `v` in both systems, with a NULL at its end. */
function queriesOf({ type, texts, duckDb = parameterTypeOf(type.oid)?.name, postgres = type.sqlName }: Sample) {
  const list = `ARRAY[${texts.map(quoteText).join(', ')}, NULL]::text[]::${postgres}[]`;
  const values = texts.map((text) => decodeParameter(type.oid, { format: 'text', bytes: Buffer.from(text) }));
  const ownList = `CAST($1 AS ${duckDb}[])`;
  return {
    params: [[...values, null]],
    rows: { ours: `SELECT unnest(${ownList}) AS v`, theirs: `SELECT unnest(${list}) AS v` },
    array: { ours: `SELECT ${ownList} AS v`, theirs: `SELECT ${list} AS v` },
    empty: { ours: `SELECT ${ownList}[1:0] AS v`, theirs: `SELECT (${list})[1:0] AS v` },
  };
}

async function expectSameValues(sample: Sample, settings: Record<string, string> = {}): Promise<void> {
  const session = await open({ timeZone: settings.timezone });
  const setup = Object.entries(settings).map(([name, value]) => `SET ${name} = ${quoteText(value)};`);
  const { params, rows, array, empty } = queriesOf(sample);
  for (const { ours, theirs } of [rows, array, empty]) {
    for (const format of ['text', 'binary'] as const) {
      const actual = await valuesOf(session, ours, format, { params, settings });
      const expected = postgresValues(theirs, format, setup.join(''));
      const differences = expected
        .map((value) => value?.toString(format === 'text' ? 'utf8' : 'hex') ?? null)
        .map((value, index) => ({ written: sample.texts[index], format, ours: actual[index][0], theirs: value }))
        .filter((pair) => pair.ours !== pair.theirs);
      expect([differences.slice(0, 10), actual.length]).toEqual([[], expected.length]);
    }
  }
}

const samplesOf = (type: Sample['type']): Sample => SAMPLES.find((sample) => sample.type === type)!;

describe.each(SAMPLES.map((sample) => [sample.duckDb ?? sample.type.name, sample] as const))('%s', (_, sample) => {
  test('as a value and in an array', () => expectSameValues(sample));

  test('in each format of COPY', async () => {
    const session = await open();
    const { params, rows, array } = queriesOf(sample);
    for (const { ours, theirs } of [rows, array]) {
      for (const format of ['text', 'csv', 'binary'] as const) {
        const actual = await copied(session, ours, copyOutput(format), { params });
        expect(actual.equals(copyOf(theirs, `FORMAT ${format}`)), format).toBe(true);
      }
    }
  });

  test("PostgreSQL's own forms of an array are read as the same values", async () => {
    const session = await open();
    const { params, array } = queriesOf(sample);
    const expected = await valuesOf(session, array.ours, 'binary', { params });
    for (const format of ['text', 'binary'] as const) {
      const [bytes] = postgresValues(array.theirs, format);
      const list = decodeParameter(sample.type.arrayOid, { format, bytes });
      expect(await valuesOf(session, array.ours, 'binary', { params: [list] })).toEqual(expected);
    }
  });
});

test('IntervalStyle iso_8601', () => expectSameValues(samplesOf(SCALARS.interval), { intervalstyle: 'iso_8601' }));

test.each(['Europe/Paris', 'Asia/Kathmandu', 'America/St_Johns'])('instants in %s', (timezone) => {
  const texts = samplesOf(SCALARS.timestamptz).texts.filter((text) => /^20\d\d-.*\d$/.test(text));
  return expectSameValues({ type: SCALARS.timestamptz, texts }, { timezone });
});

test.each<[string, CopyOutput]>([
  ["HEADER, DELIMITER '|', NULL 'nil'", copyOutput('text', { header: true, delimiter: '|', null: 'nil' })],
  ["DELIMITER E'\\x01'", copyOutput('text', { delimiter: '\x01' })],
  ["DELIMITER '-'", copyOutput('text', { delimiter: '-' })],
  ['FORMAT csv, HEADER, FORCE_QUOTE *', copyOutput('csv', { header: true, forceQuote: 'all' })],
  ["FORMAT csv, FORCE_QUOTE (n), NULL 'NULL'", copyOutput('csv', { forceQuote: ['n'], null: 'NULL' })],
  ["FORMAT csv, HEADER, QUOTE '''', ESCAPE '\\'", copyOutput('csv', { header: true, quote: "'", escape: '\\' })],
  ["FORMAT csv, DELIMITER '1', NULL '-7'", copyOutput('csv', { delimiter: '1', null: '-7' })],
  ['FORMAT binary', copyOutput('binary')],
])('COPY (%s)', async (options, output) => {
  const session = await open();
  const { params, rows } = queriesOf(samplesOf(SCALARS.text));
  for (const filter of ['true', 'false']) {
    const around = (sql: string): string =>
      `SELECT v AS "a,|'b", -length(v)::int AS n, -7 AS m FROM (${sql}) AS q WHERE ${filter}`;
    const actual = await copied(session, around(rows.ours), output, { params });
    expect(actual.toString('latin1')).toBe(copyOf(around(rows.theirs), options).toString('latin1'));
  }
});

test.each(MALFORMED.map((sample) => [sample.type.name, sample] as const))('malformed %s', (_, { type, texts }) => {
  for (const text of texts) {
    const state = postgres.sql(`SELECT state_of(${quoteText(text)}, ${quoteText(type.name)})`).trim();
    const error = errorOf(() => decodeParameter(type.oid, { format: 'text', bytes: Buffer.from(text) }));
    expect.soft(error.sqlState, text).toBe(state);
  }
});

test('every short text is the same array, or none', () => {
  let bodies = [''];
  for (let length = 0; length < 4; length++) {
    bodies = ['', ...bodies.flatMap((body) => ['a', ' ', ',', '"', '\\', '}', 'NULL'].map((piece) => body + piece))];
  }
  const texts = [...bodies.map((body) => `{${body}}`), '[0:1]={a,b}', ' [2] = {a,b} ', '[1:3]={a,b}', 'a', '{a', ''];
  const parsed = `CASE WHEN state_of(t, 'text[]') = 'accepted' THEN to_json(t::text[]) END`;
  const list = `ARRAY[${texts.map(quoteText).join(', ')}]`;
  const expected = JSON.parse(
    postgres.sql(`SELECT json_agg(json_build_array(t, ${parsed})) FROM unnest(${list}) AS t`),
  );
  const attempt = (text: string): unknown => {
    try {
      return parseArrayText(text);
    } catch {
      return null;
    }
  };
  expect(texts.map((text) => [text, attempt(text)])).toEqual(expected);
});
