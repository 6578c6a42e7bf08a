/** Times contenders side by side. */

import { execFileSync } from 'node:child_process';
import { median } from '../../lib/time.ts';

export interface Contender {
  readonly name: string;
  /** Does the job once, and returns the seconds that it took. */
  run(): number | Promise<number>;
}

export interface Timing {
  readonly name: string;
  /** The median of the repeats. */
  readonly seconds: number;
}

/**
 * Runs each contender once to warm up, then all of them in turn, `repeats` times. Taking turns spreads any change
 * in the machine's speed over them all.
 */
export async function race(contenders: readonly Contender[], repeats = 9): Promise<Timing[]> {
  const seconds = contenders.map((): number[] => []);
  for (let round = 0; round <= repeats; round++) {
    for (const [i, contender] of contenders.entries()) seconds[i].push(await contender.run());
  }
  return contenders.map(({ name }, i) => ({ name, seconds: median(seconds[i].slice(1)) }));
}

/** This process's CPU time for a job, over all its threads. Other work on the machine hardly changes it. */
export async function cpuSeconds(job: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await job();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

export async function wallSeconds(job: () => unknown): Promise<number> {
  const start = performance.now();
  await job();
  return (performance.now() - start) / 1e3;
}

/** Confines this process, and those it starts from now on, to the last `count` of the cores that it may use. */
export function pinToCores(count: number): void {
  const pid = String(process.pid);
  const mask = BigInt(
    `0x${execFileSync('taskset', ['-p', pid], { encoding: 'utf8' }).split(': ')[1].trim()}`,
  );
  const cores = [...mask.toString(2)].reverse().flatMap((bit, core) => (bit === '1' ? [core] : []));
  execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', cores.slice(-count).join(), pid]);
}
