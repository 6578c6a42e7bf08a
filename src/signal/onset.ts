import type { Samples } from '../records/samples.ts';

/** The fewest samples that a variance is taken from. */
const MARGIN = 4;

/** Running sums of squares. Allocating them anew would cost more than the search. */
let energy = new Float64Array(1);

/**
 * Where a burst begins in `samples`: the point that best splits them, up to just past their peak, into a
 * quieter and a louder part (Akaike's criterion, in Maeda's form). It is 0 if they are loud from the start.
 */
export function pickOnset(samples: Samples): number {
  let mean = 0;
  for (let i = 0; i < samples.length; i++) mean += samples[i];
  mean /= samples.length;
  if (energy.length <= samples.length) energy = new Float64Array(2 * samples.length + 1);
  let peak = 0;
  let peakSquare = 0;
  for (let i = 0; i < samples.length; i++) {
    const square = (samples[i] - mean) ** 2;
    energy[i + 1] = energy[i] + square;
    if (square > peakSquare) {
      peakSquare = square;
      peak = i;
    }
  }
  const end = Math.min(samples.length, peak + 4 * MARGIN);
  // Keeps the logarithm finite where the samples before the burst are all equal.
  const least = peakSquare * 1e-12;
  const criterion = (i: number, energyBefore: number): number =>
    i * Math.log(energyBefore / i + least) +
    (end - i) * Math.log((energy[end] - energyBefore) / (end - i) + least);
  let onset = 0;
  // A split has to earn its extra parameters.
  let best = end * Math.log(energy[end] / end + least) - 2 * MARGIN;
  const consider = (i: number): number => {
    const value = criterion(i, energy[i]);
    if (value < best && (energy[end] - energy[i]) / (end - i) > energy[i] / i) {
      best = value;
      onset = i;
    }
    return value;
  };
  // The criterion is concave in its two arguments, so between two splits it stays above the least of its four
  // corner values. That rules out most splits without taking their logarithms.
  const search = (low: number, high: number, atLow: number, atHigh: number): void => {
    if (high - low < 2) return;
    const mayHoldBest =
      Math.min(atLow, atHigh) <= best ||
      criterion(high, energy[low]) < best ||
      criterion(low, energy[high]) < best;
    if (!mayHoldBest) return;
    const middle = (low + high) >> 1;
    const atMiddle = consider(middle);
    search(middle, high, atMiddle, atHigh);
    search(low, middle, atLow, atMiddle);
  };
  const last = Math.min(peak, end - MARGIN);
  if (last >= MARGIN) search(MARGIN, last, consider(MARGIN), consider(last));
  return onset;
}
