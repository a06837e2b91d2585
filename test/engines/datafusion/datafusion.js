import { Buffer } from 'node:buffer';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { condaEnvironment } from '../../../scripts/conda.js';

/** A DataFusion in a process of its own, which runs one plan at a time. */
export function startDataFusion() {
  const python = join(condaEnvironment('datafusion=44'), 'bin', 'python');
  const child = spawn(python, [fileURLToPath(new URL('run.py', import.meta.url))], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    /** Runs a binary plan over `tables`, which maps names to Parquet files. */
    async run(bytes, tables) {
      child.stdin.write(`${JSON.stringify({ tables, plan: Buffer.from(bytes).toString('base64') })}\n`);
      const { value, done } = await answers.next();
      if (done) throw new Error('DataFusion has exited');
      const answer = JSON.parse(value);
      if ('error' in answer) throw new Error(`DataFusion: ${answer.error}`);
      return answer;
    },
    close: () => child.stdin.end(),
  };
}
