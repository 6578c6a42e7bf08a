import type { Trace } from './trace.ts';

/** A stretch slides in steps of this share of its length, and of at least so many samples. */
const STEPS = 32;
const LEAST_STEP = 16;
/** Stretches that differ by less than this share of their energy hold the same sound. */
const SAME_SHARE = 0.01;

/**
 * Where the `length` samples with the most energy start, from `from` on. Null unless their sum of squares is
 * over `least`. Of the stretches that hold the same sound it gives the last, which starts where the sound does.
 */
export function loudestStretch(trace: Trace, from: number, length: number, least: number): number | null {
  if (trace.whole.sumOfSquares <= least) return null;
  const step = Math.max(Math.round(length / STEPS), LEAST_STEP);
  const steps = Math.max(1, Math.round(length / step));
  const energyBefore = [0];
  for (let at = from, sum = 0; at < trace.length; at += step) {
    sum += trace.totals(at, at + step).sumOfSquares;
    energyBefore.push(sum);
  }
  const last = energyBefore.length - 1;
  const energies = energyBefore.map((before, i) => energyBefore[Math.min(i + steps, last)] - before);
  const most = energies.reduce((a, b) => Math.max(a, b));
  if (most <= least) return null;
  return from + step * energies.findLastIndex((energy) => energy >= (1 - SAME_SHARE) * most);
}
