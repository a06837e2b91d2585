/** Finds how to read a CSV file. DuckDB's sniffer sees every row, and is kept from guesses that would lose some. */
import { at } from '../../common/collections.js';
import { quoteName, quoteText, sameName } from '../../common/names.js';
import { type Field, isDatelike, isNumeric, VARCHAR } from '../../types/type.js';
import { checkFirstRow, checkNoTotals } from './csv-extras.js';
import { cellsOf, findFrame } from './csv-frame.js';
import { type Ask, isUnreadable, readerCall, type ReaderOptions, textOf, typeNamed, unreadable } from './inquiry.js';
import { type Layout, readFiles, takeCensus, type TextFile } from './text-file.js';

const HEAD_LINES = 30;

export async function inspectCsv(path: string, declared: readonly Field[], ask: Ask): Promise<TextFile> {
  const head = await readHead(path, ask);
  const { delimiter, skip, hasTitle, width } = findFrame(head);
  if (width === 0) throw unreadable(path, 'it has no header');
  const header = isSurelyHeader(at(head, skip).split(delimiter), declared) || undefined;
  const given = { delim: delimiter, skip, header, comment: '' };
  const sniffed = await sniffTypes(path, given, ask).catch(async (error: unknown) => {
    if (!isUnreadable(error)) throw error;
    await findBadLine(path, given, width, ask);
    throw unreadable(path, 'its quotes do not pair up', error);
  });
  const hasHeader = sniffed.options.header === true;
  const columns = withDeclared(sniffed.columns, declared, hasHeader);
  const file = await takeCensus(path, { ...sniffed, columns }, ask);
  if (hasTitle && (!hasHeader || file.rowCount === 0)) {
    throw unreadable(path, `line ${skip + 1} has more values than the lines above it, and is not a header`);
  }
  if (hasHeader && declared.length === 0) {
    checkFirstRow(path, cellsOf(head.slice(skip + 1), delimiter), skip + 2);
    await checkNoTotals(file, ask);
  }
  for (const format of ['dateformat', 'timestampformat']) await checkDayOrder(file, format, ask);
  return file;
}

async function readHead(path: string, ask: Ask): Promise<string[]> {
  const options = { header: false, delim: '', quote: '', escape: '', strict_mode: false };
  const lines = readFiles([path], { reader: 'read_csv', options, columns: textColumns(1) });
  return (await ask(`SELECT coalesce(#1, '') FROM ${lines} LIMIT ${HEAD_LINES}`)).flat().map(textOf);
}

/** The sniffer takes a header for a row if it fits the types below, as do pandas' `,name` and `country,2021,2022`. */
function isSurelyHeader(cells: readonly string[], declared: readonly Field[]): boolean {
  const names = cells.map((cell) => cell.replaceAll('"', '').trim());
  if (declared.length > 0) return declared.every((column) => names.some((name) => sameName(name, column.name)));
  return names[0] === '' && !names.slice(1).includes('');
}

/** Where commas do not part the cells, they may be decimal commas. */
async function sniffTypes(path: string, given: ReaderOptions, ask: Ask): Promise<Layout> {
  const plain = await sniff(path, given, ask);
  if (given.delim !== ';' || !plain.columns.some(({ type }) => type.kind === 'VARCHAR')) return plain;
  const continental = await sniff(path, { ...given, decimal_separator: ',' }, ask);
  const numbers = ({ columns }: Layout): number => columns.filter(({ type }) => isNumeric(type)).length;
  return numbers(continental) > numbers(plain) ? continental : plain;
}

async function sniff(path: string, given: ReaderOptions, ask: Ask): Promise<Layout> {
  const rows = await ask(
    `SELECT HasHeader, Quote, Escape, DateFormat, TimestampFormat, unnest(Columns, recursive := true)
     FROM ${readerCall('sniff_csv', [path], { ...given, sample_size: -1 })}`,
  );
  const [header, ...settings] = at(rows, 0);
  // The sniffer also finds no quote in a file with a broken one. Only between tabs is `"` often plain text.
  const [quote = given.delim === '\t' ? '' : '"', escape = quote, dateformat, timestampformat] = settings.map(
    (value) => (value === null || value === '(empty)' ? undefined : textOf(value)),
  );
  return {
    reader: 'read_csv',
    options: { ...given, header: header === true, quote, escape, dateformat, timestampformat },
    columns: rows.map((row) => ({ name: textOf(row.at(-2)), type: typeNamed(textOf(row.at(-1))) })),
  };
}

/** The sniffer only says that it failed. The reader says on which line, and why. */
async function findBadLine(path: string, given: ReaderOptions, width: number, ask: Ask): Promise<void> {
  const options = { ...given, quote: '"', escape: '"', header: false };
  await takeCensus(path, { reader: 'read_csv', options, columns: textColumns(width) }, ask);
}

/** A header is matched to declared columns by name, and a file without one by position. */
function withDeclared(sniffed: readonly Field[], declared: readonly Field[], hasHeader: boolean): readonly Field[] {
  if (declared.length === 0) return sniffed;
  if (!hasHeader && declared.length === sniffed.length) return declared;
  return sniffed.map(({ name }) => declared.find((column) => sameName(column.name, name)) ?? { name, type: VARCHAR });
}

/** Refuses dates such as 01/02/2023, unless some value in the file shows which number is the day. */
async function checkDayOrder(file: TextFile, option: string, ask: Ask): Promise<void> {
  const format = file.options[option];
  if (typeof format !== 'string' || format.startsWith('%Y')) return;
  const swapped = format.replace(/%[dmy]/g, (part) => (format.startsWith('%y') ? YEAR_SWAP : MONTH_SWAP)[part] ?? part);
  const names = file.columns.filter(({ type }) => isDatelike(type)).map(({ name }) => quoteName(name));
  if (names.length === 0) return;
  const asText = readFiles([file.path], {
    ...file,
    columns: file.columns.map(({ name }) => ({ name, type: VARCHAR })),
  });
  const [sniffed, other] = [format, swapped].map((each) => `try_strptime(text, ${quoteText(each)})`);
  const [example] = (
    await ask(
      `SELECT min(text) FILTER (sniffed <> other)
       FROM (SELECT text, ${sniffed} AS sniffed, ${other} AS other FROM (SELECT unnest([${names.join(', ')}]) AS text FROM ${asText}))
       WHERE sniffed IS NOT NULL HAVING count(other) = count(*)`,
    )
  ).flat();
  if (typeof example !== 'string') return;
  throw unreadable(
    file.path,
    `the date "${example}" is ambiguous, as all dates fit both ${format} and ${swapped}. ` +
      'Write them as in 2023-03-22, or declare the column as VARCHAR and use strptime.',
  );
}

const MONTH_SWAP: Readonly<Record<string, string>> = { '%d': '%m', '%m': '%d' };
const YEAR_SWAP: Readonly<Record<string, string>> = { '%d': '%y', '%y': '%d' };

function textColumns(count: number): Field[] {
  return Array.from({ length: count }, (_, index) => ({ name: `column${index}`, type: VARCHAR }));
}
