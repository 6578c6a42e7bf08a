/** Finds the triggering hit in a record. Samples and thresholds are in any one unit, and times in samples. */

/** The samples from the first crossing of the threshold to the last. `end` is one past the last. */
export interface Hit {
  readonly start: number;
  readonly end: number;
  readonly threshold: number;
}

export interface HitRule {
  /** Where the instrument triggered, if known. */
  readonly trigger: number | null;
  readonly threshold: number | null;
  /** The hit definition time: this long without a crossing ends the hit. */
  readonly hdt: number;
}

const NOISE_BLOCK = 64;
/** A threshold that is not known is put 32 dB over the noise, but at least 10 dB under the peak. */
const OVER_NOISE = 40;
const UNDER_PEAK = 0.316;

export function triggeringHit(samples: Float32Array, { trigger, threshold: given, hdt }: HitRule): Hit {
  // What crosses later than one HDT after the trigger is another hit.
  const from = trigger ?? 0;
  const peak = peakOf(samples, from, trigger === null ? samples.length : from + hdt + 1);
  const threshold =
    given !== null && given <= peak ? given : Math.min(OVER_NOISE * noiseRms(samples), UNDER_PEAK * peak);
  let start = from;
  while (start < samples.length && Math.abs(samples[start]) < threshold) start++;
  let last = start;
  for (let i = start; i < samples.length && i - last <= hdt; i++) {
    if (Math.abs(samples[i]) >= threshold) last = i;
  }
  return { start, end: Math.min(last + 1, samples.length), threshold };
}

export function peakOf(samples: Float32Array, start: number, end: number): number {
  let peak = 0;
  for (let i = start, stop = Math.min(end, samples.length); i < stop; i++) {
    const size = Math.abs(samples[i]);
    if (size > peak) peak = size;
  }
  return peak;
}

export function sumOfSquares(samples: Float32Array, start: number, end: number): number {
  let sum = 0;
  for (let i = start; i < end; i++) sum += samples[i] * samples[i];
  return sum;
}

/** The deviation of the quietest block. A constant block is padding or clipping, not noise. */
function noiseRms(samples: Float32Array): number {
  let least = Number.POSITIVE_INFINITY;
  for (let start = 0; start + NOISE_BLOCK <= samples.length; start += NOISE_BLOCK) {
    const origin = samples[start];
    let sum = 0;
    let squares = 0;
    for (let i = start; i < start + NOISE_BLOCK; i++) {
      const step = samples[i] - origin;
      sum += step;
      squares += step * step;
    }
    const variance = squares / NOISE_BLOCK - (sum / NOISE_BLOCK) ** 2;
    if (variance > 0 && variance < least) least = variance;
  }
  return Math.sqrt(least);
}
