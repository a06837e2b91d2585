/**
 * On `process.exit()` or an uncaught error, Node waits for the threads of its pool. One whose query calls JavaScript waits
 * in turn for the event loop, which has stopped. Nothing inside the process can break that tie, so a child process does.
 */
import { spawn } from 'node:child_process';
import { hasRunningSteps } from './steps.js';

const GRACE_MS = 2000;

/** Its input closes when this process ends, so it never kills another that has since got the same id. */
const WATCHDOG = `
  process.stdin.on('close', () => process.exit()).resume();
  setTimeout(() => {
    console.error('Coppice: a query that calls JavaScript holds up the exit. Close its session first.');
    process.kill(${process.pid}, 'SIGKILL');
  }, ${GRACE_MS});`;

function startWatchdog(): void {
  if (!hasRunningSteps()) return;
  spawn(process.execPath, ['--eval', WATCHDOG], {
    stdio: ['pipe', 'ignore', 'inherit'],
    env: { ...process.env, NODE_OPTIONS: '' },
  });
}

export function watchExit(): void {
  if (!process.listeners('exit').includes(startWatchdog)) process.on('exit', startWatchdog);
}
