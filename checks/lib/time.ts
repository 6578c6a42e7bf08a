import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until something holds, and tells whether it did in time. */
export async function until(
  holds: () => boolean | Promise<boolean>,
  limitMs: number,
  pauseMs = 100,
): Promise<boolean> {
  for (const deadlineMs = Date.now() + limitMs; Date.now() < deadlineMs; await sleep(pauseMs)) {
    if (await holds()) return true;
  }
  return false;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Several times in words. */
export function spread(seconds: readonly number[]): string {
  if (seconds.length === 0) return 'none';
  return `median ${median(seconds).toFixed(1)} s, longest ${Math.max(...seconds).toFixed(1)} s of ${seconds.length}`;
}
