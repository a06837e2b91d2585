/** Where a shell's lines come from: a person at a terminal, or a script. */
import { type Completer, createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { TextDecoderStream } from 'node:stream/web';
import { unreadable } from '../input.js';
import { coloursOf } from '../output.js';
import { History } from './history.js';

export interface Input {
  /** Resolves to nothing at the end of the input. */
  nextLine(isContinuation: boolean): Promise<string | undefined>;
  /** After Ctrl-C: forgets what has been typed and not yet run. `isWaiting` says that no query was running. */
  discard?(isWaiting: boolean): void;
  close(): void;
}

/** `complete` gives the words that could end a line, and the text that they would replace. */
export function terminalInput(history: History, interrupt: () => void, complete: Completer): Input {
  const output = process.stdout.isTTY ? process.stdout : process.stderr;
  const { green, dim } = coloursOf(output);
  const editor = createInterface({
    input: process.stdin,
    output,
    terminal: true,
    completer: complete,
    history: history.recalled,
    historySize: History.SIZE,
  });
  const lines = editor[Symbol.asyncIterator]();
  let [typed, taken, discardedUpTo, isClosed] = [0, 0, 0, false];
  editor
    .on('line', () => typed++)
    .on('history', history.dropTypedLine)
    .on('SIGINT', interrupt)
    .on('SIGCONT', () => {
      editor.prompt(true);
    })
    .on('close', () => (isClosed = true));

  return {
    async nextLine(isContinuation) {
      for (; taken < discardedUpTo; taken++) await lines.next();
      editor.setPrompt(isContinuation ? dim('    ...> ') : green('coppice> '));
      if (taken === typed && !isClosed) editor.prompt(true);
      const line = await lines.next();
      taken++;
      if (line.done) output.write('\n');
      return line.done ? undefined : line.value;
    },
    discard(isWaiting) {
      discardedUpTo = typed;
      editor.setPrompt('');
      if (isWaiting) output.write('^C\n');
      editor.write(null, { ctrl: true, name: 'e' });
      editor.write(null, { ctrl: true, name: 'u' });
      editor.setPrompt(green('coppice> '));
      if (isWaiting) editor.prompt();
    },
    close() {
      editor.close();
    },
  };
}

/** Each statement runs as soon as it has come, so that a program can wait for its answer. */
export function pipedInput(): Input {
  const text = Readable.fromWeb(
    Readable.toWeb(process.stdin).pipeThrough(new TextDecoderStream('utf-8', { fatal: true })),
  );
  const reader = createInterface({ input: text, crlfDelay: Infinity });
  const lines = reader[Symbol.asyncIterator]();
  return {
    async nextLine() {
      const line = await lines.next().catch((cause: unknown) => {
        throw unreadable('stdin', cause);
      });
      return line.done ? undefined : line.value;
    },
    close() {
      reader.close();
      text.destroy();
    },
  };
}
