/** What jobs cost on an input and on ten times as much, and whether that grows faster than the work. */

import { table } from '../../../src/cli/table.ts';
import { verdict } from '../../lib/checks.ts';
import type { Cost } from '../../lib/usage.ts';

export const SCALES = [1, 10];
/** For ten times the work. */
const TIME_GROWTH = 12;
/** A job that streams only lets its heap settle. Training keeps some of each event, and the gateway every sensor. */
const MEMORY_GROWTH = { streams: 2, trains: 4, serves: 4 };

export type Memory = keyof typeof MEMORY_GROWTH;
const jobs = new Map<string, { memory: Memory; costs: Cost[] }>();

export function note(job: string, memory: Memory, cost: Cost): void {
  console.error(`${job}: ${cost.seconds.toFixed(3)} s`);
  jobs.set(job, { memory, costs: [...(jobs.get(job)?.costs ?? []), cost] });
}

export function printGrowth(): void {
  const rows = [...jobs].map(([job, { memory, costs }]) => {
    const [small, large] = costs;
    const [time, peak] = [large.cpuSeconds / small.cpuSeconds, large.peakMb / small.peakMb];
    const holds = time <= TIME_GROWTH && peak <= MEMORY_GROWTH[memory];
    const figures = costs.flatMap((cost) => [
      cost.seconds.toFixed(3),
      cost.cpuSeconds.toFixed(3),
      Math.round(cost.peakMb),
    ]);
    return [job, ...figures, time.toFixed(1), peak.toFixed(1), verdict(holds)];
  });
  console.log(`\n${table(['', 's', 'CPU s', 'MB', '10×: s', 'CPU s', 'MB', 'CPU ×', 'MB ×', ''], rows)}`);
}
