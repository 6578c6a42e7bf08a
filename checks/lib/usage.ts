/** What a process uses, as Linux tells it. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';

export interface Cost {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMb: number;
}

/** The peak that getrusage gives would start from this process's own. */
const PRINT_USAGE = `data:text/javascript,import { readFileSync } from 'node:fs';
  process.on('exit', () => console.error(JSON.stringify({ ...process.cpuUsage(), status: readFileSync('/proc/self/status', 'utf8') })))`;

/** A running process's resident memory, now and at its highest. */
export function memoryOf(pid: number | undefined): { nowMb: number; peakMb: number } {
  return memoryIn(readFileSync(`/proc/${pid}/status`, 'utf8'));
}

/** Runs Node with these arguments, which must succeed. */
export async function costOf(...args: unknown[]): Promise<Cost> {
  const running = promisify(execFile)(process.execPath, ['--import', PRINT_USAGE, ...args.map(String)]);
  const startMs = performance.now();
  const { stderr } = await running;
  const seconds = (performance.now() - startMs) / 1000;
  const { user, system, status } = JSON.parse(stderr.trim().split('\n').at(-1) ?? '');
  return { seconds, cpuSeconds: (user + system) / 1e6, peakMb: memoryIn(status).peakMb };
}

function memoryIn(status: string): { nowMb: number; peakMb: number } {
  const megabytes = (field: string): number =>
    (Number(status.match(`${field}:\\s+(\\d+)`)?.[1]) * 1024) / 1e6;
  return { nowMb: megabytes('VmRSS'), peakMb: megabytes('VmHWM') };
}
