/** What the arrow keys recall: whole statements, also of earlier shells. */
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../../common/errors.js';
import { escapeControls } from '../../explain/controls.js';
import type { Dialect } from '../../syntax/ast.js';
import { note } from '../output.js';
import { tokensOf } from '../statements.js';

/** Queries hold private values. */
const OWNER_ONLY = 0o600;

export class History {
  static readonly SIZE = 1000;

  /** The line editor's own list, the latest first. */
  readonly recalled: string[] = [];
  private entries: readonly string[] = [];
  private path: string | undefined;

  constructor(private readonly options: { readonly history: boolean; readonly dialect?: Dialect }) {
    if (options.history) this.path = join(envPaths('coppice', { suffix: '' }).data, 'history');
    this.withFile((path) => {
      mkdirSync(dirname(path), { recursive: true });
      const all = existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(isRecallable) : [];
      this.remember(all);
      if (all.length > 2 * History.SIZE) writeFileAtomic.sync(path, `${this.entries.join('\n')}\n`);
    });
  }

  /** The editor adds each line as it is typed, and a line may be only part of a statement. */
  readonly dropTypedLine = (): void => {
    this.remember([]);
  };

  /** The file is appended to, so that several shells can share it. */
  add(text: string): void {
    const lines = onOneLine(text, this.options.dialect).split('\n').filter(isRecallable);
    if (lines.length === 0 || lines.join('\n') === this.entries.at(-1)) return;
    this.remember(lines);
    this.withFile((path) => {
      appendFileSync(path, `${lines.join('\n')}\n`, { mode: OWNER_ONLY });
    });
  }

  private remember(lines: readonly string[]): void {
    this.entries = [...this.entries, ...lines].slice(-History.SIZE);
    this.recalled.splice(0, Infinity, ...this.entries.toReversed());
  }

  private withFile(work: (path: string) => void): void {
    try {
      if (this.path !== undefined) work(this.path);
    } catch (error) {
      note(`The history is not kept: ${messageOf(error)}`, 'yellow');
      this.path = undefined;
    }
  }
}

/** The editor prints a recalled line as it is. */
function isRecallable(line: string): boolean {
  return line.trim() !== '' && escapeControls(line) === line.replaceAll('\t', '\\t');
}

/** A comment would swallow the lines after it, so those at line ends go. A break inside a string has to stay. */
function onOneLine(text: string, dialect: Dialect | undefined): string {
  let [line, copied] = ['', 0];
  for (const { offset, end } of tokensOf(text, dialect)) {
    const gap = text.slice(copied, offset);
    line += (gap.includes('\n') ? ' ' : gap) + text.slice(offset, end);
    copied = end;
  }
  return line.trim();
}
