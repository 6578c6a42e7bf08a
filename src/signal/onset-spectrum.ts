import { magnitudesOnGrid } from './chirp-z.ts';
import type { Trace } from './trace.ts';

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
  trace: Trace,
  trigger: number,
  sampleRateHz: number,
  grid: FrequencyGrid,
): Float32Array {
  const frameSamples = sampleRateHz / grid.binHz;
  const bins = Math.min(grid.bins, Math.floor(frameSamples / 2) + 1);
  const start = Math.max(0, trigger - Math.round(LEAD_SHARE * frameSamples));
  const end = start + Math.round(frameSamples);
  const frame = trace.samples(start, end).slice();
  centreAndFade(frame, trace.totals(start, end).sum / frame.length, 2 / frameSamples);
  return magnitudesOnGrid(frame, 1 / frameSamples, bins);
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

/** The mean goes, as its leakage would bury the low bins. */
function centreAndFade(frame: Float32Array, mean: number, scale: number): void {
  for (let i = 0; i < frame.length; i++) frame[i] = (frame[i] - mean) * scale;
  const length = Math.floor(FADE_SHARE * frame.length);
  for (let i = 0; i < length; i++) {
    // The smoothstep curve: within 1% of a half Hann window, without its cosine.
    const x = (i + 0.5) / length;
    frame[frame.length - 1 - i] *= x * x * (3 - 2 * x);
  }
}
