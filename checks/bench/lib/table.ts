import { table } from '../../../src/cli/table.ts';
import { verdict } from '../../lib/checks.ts';
import type { Timing } from './race.ts';

export interface Job {
  readonly title: string;
  /** How much one run does, in what `unit` counts per second: megasamples for MS/s. */
  readonly work: number;
  readonly unit: string;
  /** By a peer's name, how many times as fast as it Crackle must be. */
  readonly targets: Readonly<Record<string, number>>;
}

/** Prints each rate and Crackle's lead, given Crackle's timing first. A missed target makes the exit non-zero. */
export function printTable({ title, work, unit, targets }: Job, timings: readonly Timing[]): void {
  const rows = timings.map(({ name, seconds }, i) => {
    const ratio = seconds / timings[0].seconds;
    return [
      name,
      Number((work / seconds).toPrecision(3)),
      i > 0 ? ratio.toFixed(2) : '-',
      ...(name in targets ? [targets[name], verdict(ratio >= targets[name])] : ['-', '']),
    ];
  });
  console.log(`\n${title}\n${table(['', unit, 'ratio', 'target', ''], rows)}`);
}

/** Stops the benchmark unless two outputs differ by at most `tolerance` times the largest value. */
export function assertAgree(
  what: string,
  ours: ArrayLike<number>,
  theirs: ArrayLike<number>,
  tolerance: number,
): void {
  let largest = 0;
  let worst = 0;
  for (let i = 0; i < theirs.length; i++) {
    largest = Math.max(largest, Math.abs(theirs[i]));
    worst = Math.max(worst, Math.abs(ours[i] - theirs[i]));
  }
  if (ours.length === theirs.length && largest > 0 && worst <= tolerance * largest) return;
  throw new Error(
    `${what} disagrees: ${theirs.length} values to our ${ours.length}, off by ${worst} where the largest is ${largest}.`,
  );
}

export interface HitState {
  readonly sensor: string | number;
  readonly timeUs: number;
  readonly state: number;
}

/**
 * Stops the benchmark unless this share of the hits has the same state at nearly the same time on both sides. The
 * peers cut their bursts more simply, so a hit on the border between two states may fall on the other side.
 */
export function agreement(ours: readonly HitState[], theirs: readonly HitState[], least: number): string {
  const same = ours.filter((our) =>
    theirs.some(
      ({ sensor, timeUs, state }) =>
        Math.abs(timeUs - our.timeUs) < 200 && `${sensor}` === our.sensor && state === our.state,
    ),
  ).length;
  const total = Math.max(ours.length, theirs.length);
  if (!(same / total >= least)) throw new Error(`The peer agrees on only ${same} of ${total} states.`);
  return `${same} of ${total} states agree`;
}
