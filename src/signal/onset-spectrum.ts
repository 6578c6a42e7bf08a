import { magnitudesOnGrid } from './chirp-z.ts';

/** Frequencies 0, binHz, 2 × binHz and so on. */
export interface FrequencyGrid {
  readonly bins: number;
  readonly binHz: number;
}

/** The share of the frame that comes before the trigger: a wave arrives before it crosses a threshold. */
const LEAD_SHARE = 1 / 32;
/** The share of the frame over which its end fades out. */
const FADE_SHARE = 1 / 8;

/**
 * The magnitudes of the frame of 1 / binHz seconds that starts just before `trigger`, in the unit of the samples:
 * a sine that fills the frame reads about its amplitude, at any sample rate. Bins past the Nyquist frequency are
 * left out. Only the end is tapered, as a burst has most of its energy at the start.
 */
export function onsetSpectrum(
  samples: Float32Array,
  trigger: number,
  sampleRateHz: number,
  grid: FrequencyGrid,
): Float32Array {
  const frameSamples = sampleRateHz / grid.binHz;
  const bins = Math.min(grid.bins, Math.floor(frameSamples / 2) + 1);
  const start = Math.max(0, trigger - Math.round(LEAD_SHARE * frameSamples));
  const frame = samples.slice(start, start + Math.round(frameSamples));
  const range = centreAndScale(frame);
  if (range === 0) return new Float32Array(bins);
  fadeOut(frame);
  const scale = (2 * range) / frameSamples;
  const spectrum = magnitudesOnGrid(frame, 1 / frameSamples, bins);
  for (let bin = 0; bin < bins; bin++) spectrum[bin] *= scale;
  return spectrum;
}

/** The bin with the largest magnitude, 0 Hz aside. It is 0 only for silence. */
export function peakBin(spectrum: Float32Array): number {
  let peak = 0;
  for (let bin = 1, largest = 0; bin < spectrum.length; bin++) {
    if (spectrum[bin] > largest) {
      largest = spectrum[bin];
      peak = bin;
    }
  }
  return peak;
}

/** Removes the mean, whose leakage would bury the low bins, and divides by the range, which it returns. */
function centreAndScale(frame: Float32Array): number {
  let sum = 0;
  let low = frame[0] ?? 0;
  let high = low;
  for (let i = 0; i < frame.length; i++) {
    sum += frame[i];
    if (frame[i] < low) low = frame[i];
    if (frame[i] > high) high = frame[i];
  }
  const mean = sum / frame.length;
  const scale = 1 / (high - low);
  for (let i = 0; i < frame.length; i++) frame[i] = (frame[i] - mean) * scale;
  return high - low;
}

function fadeOut(frame: Float32Array): void {
  const length = Math.floor(FADE_SHARE * frame.length);
  for (let i = 0; i < length; i++) {
    // The smoothstep curve: within 1% of a half Hann window, without its cosine.
    const x = (i + 0.5) / length;
    frame[frame.length - 1 - i] *= x * x * (3 - 2 * x);
  }
}
