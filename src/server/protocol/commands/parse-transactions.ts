import type { Cursor } from '../../../syntax/cursor.js';
import type { SettingChange } from '../settings/settings.js';
import type { Command } from './command.js';
import { ended, parseList, parseName, unsupported } from './words.js';

const LEVELS = ['READ UNCOMMITTED', 'READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'];

/** The words of each mode, and the setting and value that they stand for. */
const MODES: readonly (readonly [string, string, string])[] = [
  ...LEVELS.map((level): [string, string, string] => [`ISOLATION LEVEL ${level}`, 'transaction_isolation', level]),
  ['READ ONLY', 'transaction_read_only', 'on'],
  ['READ WRITE', 'transaction_read_only', 'off'],
  ['DEFERRABLE', 'transaction_deferrable', 'on'],
  ['NOT DEFERRABLE', 'transaction_deferrable', 'off'],
];

export function parseBegin(p: Cursor, verb: 'BEGIN' | 'START'): Command {
  if (verb === 'START') p.expect('TRANSACTION');
  else p.acceptAny('WORK', 'TRANSACTION');
  return { kind: 'begin', tag: verb === 'START' ? 'START TRANSACTION' : verb, modes: p.atEnd() ? [] : parseModes(p) };
}

export function parseModes(p: Cursor): SettingChange[] {
  const parseMode = (): SettingChange => {
    for (const [phrase, name, value] of MODES) {
      const [first = '', ...rest] = phrase.split(' ');
      if (p.accept(first, ...rest)) return { name, value, isLocal: true };
    }
    return p.expected('an isolation level, READ ONLY, READ WRITE or DEFERRABLE');
  };
  const modes = parseList(p, parseMode, () => p.accept(',') || !p.atEnd());
  return modes.filter((mode, index) => index === modes.findLastIndex(({ name }) => name === mode.name));
}

export function parseEnd(p: Cursor, kind: 'commit' | 'rollback'): Command {
  if (p.is('PREPARED')) return unsupported('two-phase commit');
  p.acceptAny('WORK', 'TRANSACTION');
  if (kind === 'rollback' && p.accept('TO')) return ended(p, { kind: 'rollbackTo', name: parseSavepointName(p) });
  const chains = !p.accept('AND', 'NO', 'CHAIN') && p.accept('AND', 'CHAIN');
  return ended(p, { kind, chains });
}

export function parseSavepointName(p: Cursor): string {
  if (p.peek().kind !== 'end') p.accept('SAVEPOINT');
  return parseName(p);
}
