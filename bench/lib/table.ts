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
  const width = Math.max(...timings.map(({ name }) => name.length));
  console.log(`\n${title}`);
  for (const [i, { name, seconds }] of timings.entries()) {
    const ratio = seconds / timings[0].seconds;
    const rate = (work / seconds).toLocaleString('en', { maximumSignificantDigits: 3 });
    const cells = [name.padEnd(width), `${rate.padStart(9)} ${unit}`];
    if (i > 0) cells.push(`${ratio.toFixed(2).padStart(6)}×`);
    if (name in targets) cells.push(`target ${targets[name]}×`, ratio >= targets[name] ? 'ok' : 'MISS');
    if (ratio < targets[name]) process.exitCode = 1;
    console.log(`  ${cells.join('  ')}`);
  }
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
