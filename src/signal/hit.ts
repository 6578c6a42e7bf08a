/** Finds and measures the hits in a record. Levels are in counts, and times in samples. */
import type { Totals, Trace } from './trace.ts';

export interface HitRule {
  /** Where the instrument triggered, if known. */
  readonly trigger: number | null;
  readonly threshold: number | null;
  /** Hit definition time: this long without a crossing ends the hit. */
  readonly hdt: number;
  /** Peak definition time: this long without a higher sample ends the rise. */
  readonly pdt: number;
  readonly sumsToLastCrossing: boolean;
}

/** A hit lasts from its first crossing of the threshold, with either sign, until one HDT after its last. */
export interface Hit {
  readonly threshold: number;
  readonly firstCrossing: number;
  readonly lastCrossing: number;
  /** The range of the totals. */
  readonly start: number;
  readonly end: number;
  readonly totals: Totals;
  readonly riseEnd: number;
  /** Upward crossings of the positive threshold. */
  readonly counts: number;
}

/** A sample must exceed a threshold, which is often a whole count that has been through decibels and back. */
const EXCEEDS = 1 + 1e-6;
/** Without a higher peak, a sound is louder than a hit if it has this many times the energy. */
const LOUDER_ENERGY = 2;

export function triggeringHit(trace: Trace, rule: HitRule): Hit {
  const { trigger, threshold: given, hdt } = rule;
  // What crosses later than one HDT after the trigger is another hit.
  const from = trigger ?? 0;
  const { peak } = trace.totals(from, trigger === null ? trace.length : from + hdt + 1);
  const isKnown = given !== null && given * EXCEEDS <= peak;
  const threshold = isKnown ? given * EXCEEDS : thresholdBetween(trace.noiseRms(), peak);
  const firstCrossing = trace.firstReaching(threshold, from);
  let lastCrossing = firstCrossing;
  for (let previous = -1; lastCrossing > previous; ) {
    previous = lastCrossing;
    lastCrossing = trace.lastReaching(threshold, previous, previous + hdt + 1);
  }
  // A threshold of our own may be high, and must not cut off the front of the wave.
  const start = trigger ?? (isKnown ? firstCrossing : Math.max(0, firstCrossing - hdt));
  return measured(trace, { threshold, firstCrossing, lastCrossing, start }, rule);
}

/**
 * The triggering hit joined with all else that crosses its threshold from `from` on, if that is louder.
 * Otherwise null. A break often starts with a faint hit, and no threshold or HDT may hide what follows that.
 */
export function withLouderSound(trace: Trace, hit: Hit, from: number, rule: HitRule): Hit | null {
  const isLouder = ({ peak, sumOfSquares }: Totals): boolean =>
    peak > hit.totals.peak || sumOfSquares > LOUDER_ENERGY * hit.totals.sumOfSquares;
  if (!isLouder(trace.whole)) return null;
  const { threshold } = hit;
  const firstCrossing = trace.firstReaching(threshold, from);
  const lastCrossing = trace.lastReaching(threshold, firstCrossing, trace.length);
  const start = Math.min(hit.start, firstCrossing);
  const joined = measured(trace, { threshold, firstCrossing, lastCrossing, start }, rule);
  return isLouder(joined.totals) ? joined : null;
}

function measured(
  trace: Trace,
  { threshold, firstCrossing, lastCrossing, start }: Omit<Hit, 'end' | 'totals' | 'riseEnd' | 'counts'>,
  { hdt, pdt, sumsToLastCrossing }: HitRule,
): Hit {
  const end = Math.min(lastCrossing + 1 + (sumsToLastCrossing ? 0 : hdt), trace.length);
  const totals = trace.totals(start, end);
  const riseEnd = endOfRise(trace, firstCrossing, trace.firstReaching(totals.peak, start, end), pdt);
  const counts = trace.upwardCrossings(threshold, firstCrossing, lastCrossing + 1);
  return { threshold, firstCrossing, lastCrossing, start, end, totals, riseEnd, counts };
}

/**
 * Stands in for a threshold that is not known: 32 dB over the noise, but at least 10 dB under the peak.
 * For a weak hit that would be in the noise, so it is then raised, as far as 3 dB under the peak.
 */
function thresholdBetween(noise: number, peak: number): number {
  return Math.min(40 * noise, Math.max(0.316 * peak, Math.min(5 * noise, 0.708 * peak)));
}

function endOfRise(trace: Trace, start: number, highest: number, pdt: number): number {
  if (highest - start <= pdt) return highest;
  const samples = trace.samples();
  let peak = start;
  for (let i = start; i <= highest && i - peak <= pdt; i++) {
    if (Math.abs(samples[i]) > Math.abs(samples[peak])) peak = i;
  }
  return peak;
}
