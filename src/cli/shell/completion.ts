/** What Tab offers. */
import { foldCase } from '../../common/names.js';
import { identifier } from '../../emit/sql.js';
import { escapeControls } from '../../explain/controls.js';
import type { RelationDescription } from '../../session/relations.js';
import type { Dialect } from '../../syntax/ast.js';
import { CLAUSE_WORDS, RESERVED } from '../../syntax/keywords.js';

const KEYWORDS = [...RESERVED, ...CLAUSE_WORDS, 'BETWEEN', 'EXISTS', 'EXPLAIN', 'DROP', 'REPLACE', 'TEMP', 'VIEW'];

interface Vocabulary {
  readonly relations: readonly RelationDescription[];
  readonly commands: readonly string[];
  readonly dialect?: Dialect;
}

/** For the statement so far, gives the words that could end it and the text that they would replace. */
export function complete(text: string, { relations, commands, dialect = 'duckdb' }: Vocabulary): [string[], string] {
  if (/^\.\w*$/.test(text)) return [commands.filter((command) => command.startsWith(text)), text];

  const [typed = '', qualifier = '', stem = ''] =
    /([\p{L}\p{N}_]+\.)?(["`]?[\p{L}\p{N}_]*)$/u.exec(text.slice(-200)) ?? [];
  const written = (name: string): string =>
    dialect === 'duckdb' || identifier(name) === name ? identifier(name) : `\`${name.replaceAll('`', '``')}\``;
  const bare = (word: string): string => foldCase(word.replace(/["`]/g, ''));
  const columnsOf = (some: readonly RelationDescription[]): string[] =>
    some.flatMap(({ columns }) => columns.map(({ name }) => qualifier + written(name)));

  const tables = relations.map(({ name }) => name.split('.').map(written).join('.'));
  const named = relations.filter(({ name }) => bare(`${name}.`) === bare(qualifier));
  const mentioned = relations.filter(({ name }) => foldCase(text).includes(foldCase(name)));
  const wantsTable = /(?:\b(?:from|join|drop\s+(?:view|table))|^\.schema)\s+$/i.test(
    text.slice(0, text.length - typed.length),
  );
  const offers = wantsTable
    ? tables
    : [...columnsOf([named, mentioned].find((some) => some.length > 0) ?? relations), ...tables];

  // A name with a control character would act on the terminal, and spelt out it would be another name.
  const fitting = (words: readonly string[]): string[] =>
    [...new Set(words)].filter((word) => bare(word).startsWith(bare(typed)) && escapeControls(word) === word).sort();
  const names = fitting(offers);
  const keywords = KEYWORDS.map((word) => (stem === stem.toLowerCase() ? word.toLowerCase() : word));
  return [names.length > 0 || wantsTable || stem === '' ? names : fitting(keywords), typed];
}
