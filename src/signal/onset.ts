import type { Samples } from '../records/samples.ts';

/** The fewest samples that a variance is taken from. */
const MARGIN = 4;

/**
 * Where a burst begins in `samples`: the point that best splits them, up to just past their peak, into a
 * quieter and a louder part (Akaike's criterion, in Maeda's form). It is 0 if they are loud from the start.
 */
export function pickOnset(samples: Samples): number {
  let mean = 0;
  for (let i = 0; i < samples.length; i++) mean += samples[i];
  mean /= samples.length;
  const energy = new Float64Array(samples.length + 1);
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
  let onset = 0;
  // A split has to earn its extra parameters.
  let best = end * Math.log(energy[end] / end + least) - 2 * MARGIN;
  for (let i = MARGIN; i <= Math.min(peak, end - MARGIN); i++) {
    const before = energy[i] / i + least;
    const after = (energy[end] - energy[i]) / (end - i) + least;
    if (after <= before) continue;
    const criterion = i * Math.log(before) + (end - i) * Math.log(after);
    if (criterion < best) {
      best = criterion;
      onset = i;
    }
  }
  return onset;
}
