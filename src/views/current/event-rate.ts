import { hitRateHz, slideWindow } from '../../models/hit-rate.ts';

const WINDOW_S = 60;

/** A sensor's hits over the last minute of event time. */
export interface EventRate {
  /** The second that is still open, and its hits. */
  second: number;
  hits: number;
  readonly recentHits: number[];
}

/** As checkpoints held it in Crackle 0.1.0. */
interface SparseRate {
  readonly fromS: number;
  readonly counts: [second: number, hits: number][];
}

export function newEventRate(timeUs: number): EventRate {
  return { second: Math.floor(timeUs / 1e6), hits: 0, recentHits: [] };
}

/** Moves on to this time, adds the hits that came at it, and gives the hits a minute. */
export function advanceRate(rate: EventRate, timeUs: number, hits: number): number {
  const second = Math.floor(timeUs / 1e6);
  // Once the window has emptied, the rest of a silence changes nothing.
  for (let left = Math.min(second - rate.second, WINDOW_S + 1); left > 0; left--) {
    slideWindow(rate.recentHits, rate.hits, WINDOW_S);
    rate.hits = 0;
  }
  rate.second = second;
  rate.hits += hits;
  return 60 * hitRateHz(rate.recentHits, rate.hits, timeUs / 1e6 - second);
}

/** The rate of a checkpoint of any release, in today's form. */
export function restoredRate(saved: EventRate | SparseRate): EventRate {
  if ('recentHits' in saved) return saved;
  const rate = newEventRate(saved.fromS * 1e6);
  for (const [second, hits] of saved.counts) advanceRate(rate, Math.max(second, rate.second) * 1e6, hits);
  return rate;
}
