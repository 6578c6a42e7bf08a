/** Tells an electrical impulse from a sound, which rings on in the structure and the sensor. */
import type { Trace } from './trace.ts';

/** The core of an impulse is all that reaches this share of its peak. */
const CORE_SHARE = 0.3;
export const MAX_CORE_SAMPLES = 10;
/** At a low sample rate a whole hit fits in a few samples, so the core must be short in time as well. */
const MAX_CORE_US = 200;
/** An anti-alias filter swings the other way once on each side of the peak. */
const MAX_CORE_SWINGS = 3;
/** With the fainter swings after it there are still few. A hit that lasts two cycles has more. */
const FAINT_SWINGS = { share: 0.12, most: 5 };
/** Its ringing dies away in this many blocks of samples on each side. */
const RINGING_BLOCKS = 8;
const BLOCK_SAMPLES = 4;
/** Under this many times the noise's RMS, a peak could have a ring-down that the noise hides. */
export const LEAST_PEAK_OVER_NOISE = 20;
/** Noise stays under this many times its RMS. */
const NOISE_CREST = 6;
/** Where there is no noise, what is 60 dB under the peak counts as silence. */
const SILENCE_SHARE = 1e-3;

/** The index at which the trace's impulse starts. Null unless the trace holds one impulse and noise, and nothing else. */
export function impulseIn(trace: Trace, sampleRateHz: number): number | null {
  const longest = Math.min(MAX_CORE_SAMPLES, (MAX_CORE_US * sampleRateHz) / 1e6);
  // This quick scan rules out nearly every hit.
  const half = trace.whole.peak / 2;
  if (half === 0 || trace.lastReaching(half, 0, trace.length) - trace.firstReaching(half, 0) >= longest)
    return null;

  // An impulse shifts the mean, but not the median.
  const rest = medianOf(trace.samples());
  const wave = trace.samples().map((x) => x - rest);
  const sizes = wave.map(Math.abs);
  const peak = sizes.reduce((a, b) => Math.max(a, b));
  const isCore = (x: number): boolean => Math.abs(x) >= CORE_SHARE * peak;
  const [first, last] = [wave.findIndex(isCore), wave.findLastIndex(isCore)];
  if (last - first + 1 > longest || swingsOver(CORE_SHARE * peak, wave) > MAX_CORE_SWINGS) return null;
  // A record that ends this soon does not show whether it rings.
  if (last + MAX_CORE_SAMPLES >= trace.length) return null;

  // The median size of Gaussian noise is 0.674 of its RMS. A long sound raises the median, but not the quietest block.
  const noise = Math.min(medianOf(sizes) / 0.674, 3 * trace.noiseRms());
  if (peak < LEAST_PEAK_OVER_NOISE * noise) return null;
  const quiet = Math.max(NOISE_CREST * noise, SILENCE_SHARE * peak);
  if (swingsOver(Math.max(quiet, FAINT_SWINGS.share * peak), wave.subarray(first)) > FAINT_SWINGS.most)
    return null;
  const sides = [sizes.subarray(0, first).reverse(), sizes.subarray(last + 1)];
  return sides.every((side) => diesAway(side, peak, quiet)) ? first : null;
}

/** Whether sizes, in order away from the core, fall as a filter's ringing does, and then stay quiet. */
function diesAway(sizes: Float32Array, peak: number, quiet: number): boolean {
  let least = peak;
  for (let block = 0; block < RINGING_BLOCKS; block++) {
    const size = Math.max(0, ...sizes.subarray(block * BLOCK_SAMPLES, (block + 1) * BLOCK_SAMPLES));
    // Ringing near the Nyquist frequency beats with the sampling, so it may seem to rise again, but not to double.
    if (size > quiet + Math.min((CORE_SHARE * peak) / (block + 1), 2 * least)) return false;
    least = Math.min(least, size);
  }
  return sizes.subarray(RINGING_BLOCKS * BLOCK_SAMPLES).every((size) => size <= quiet);
}

/** How often the wave passes `level` with the other sign than the last time. */
function swingsOver(level: number, wave: Float32Array): number {
  return wave.filter((x) => Math.abs(x) >= level).filter((x, i, over) => i === 0 || x * over[i - 1] < 0)
    .length;
}

function medianOf(values: Float32Array): number {
  return values.toSorted()[values.length >> 1];
}
