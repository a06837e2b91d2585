import type { WriteStream } from 'node:tty';
import { escapeControls } from '../explain/controls.js';
import { count } from '../common/counts.js';

/** An indexing that ends sooner shows nothing. */
const QUIET_MS = 500;
const REDRAW_MS = 100;

/** A line on a terminal that tells how far indexing has come, and is gone before anything else is printed. */
export class ProgressLine {
  private nextDrawAt: number;
  private isShown = false;

  constructor(
    private readonly terminal: Pick<WriteStream, 'write' | 'cursorTo' | 'clearLine'>,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.nextDrawAt = now() + QUIET_MS;
  }

  readonly show = ({ table, done, total }: { table: string; done: number; total: number }): void => {
    if (done >= total) this.clear();
    if (done >= total || this.now() < this.nextDrawAt) return;
    this.clear();
    this.terminal.write(`Indexing ${escapeControls(table)}: ${count(done)} of ${count(total)} files`);
    this.isShown = true;
    this.nextDrawAt = this.now() + REDRAW_MS;
  };

  clear(): void {
    if (!this.isShown) return;
    this.terminal.cursorTo(0);
    this.terminal.clearLine(0);
    this.isShown = false;
  }
}
