/** The rate of hits in a window that slides with event time, a second at a step. */
import type { AeEvent } from '../records/generated.ts';

/** Interference is no emission, and the plant has said to disregard what comes during an inhibit. */
export function countsAsHit({ interference }: AeEvent, isInhibited: boolean): boolean {
  return !interference && !isInhibited;
}

/** Moves the window on by one second. `recentHits` holds the hits of each of its seconds, oldest first. */
export function slideWindow(recentHits: number[], hits: number, windowSeconds: number): void {
  recentHits.push(hits);
  while (recentHits.length > windowSeconds) recentHits.shift();
}

/**
 * Hits a second over the window, and over as much of the next second as has passed. A run that is younger than the
 * window is averaged over its own length, or over one second if that is less.
 */
export function hitRateHz(recentHits: readonly number[], openHits = 0, openSeconds = 0): number {
  const hits = recentHits.reduce((sum, count) => sum + count, openHits);
  return hits / Math.max(recentHits.length + openSeconds, 1);
}
