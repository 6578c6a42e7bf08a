import type { Signal } from '../records/generated.ts';
import { magnitudesOnGrid } from './grid-spectrum.ts';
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
 * The magnitudes of the frame of 1 / binHz seconds that starts just before `trigger`, in volts:
 * a sine that fills the frame reads about its amplitude, at any sample rate. Bins past the Nyquist frequency are
 * left out. Only the end is tapered, as a burst has most of its energy at the start.
 */
export function onsetSpectrum(
  trace: Trace,
  trigger: number,
  { sampleRateHz, voltsPerCount }: Signal,
  grid: FrequencyGrid,
): Float32Array {
  const frameSamples = sampleRateHz / grid.binHz;
  const bins = Math.min(grid.bins, Math.floor(frameSamples / 2) + 1);
  const start = Math.max(0, trigger - Math.round(LEAD_SHARE * frameSamples));
  const end = start + Math.round(frameSamples);
  const frame = trace.samples(start, end);
  // The mean goes, as its leakage would bury the low bins.
  const offset = trace.totals(start, end).sum / frame.length;
  const scale = (2 * Math.abs(voltsPerCount)) / frameSamples;
  return magnitudesOnGrid(frame, frameSamples, bins, {
    offset,
    scale,
    fade: Math.floor(FADE_SHARE * frame.length),
  });
}

/** The bin with the largest magnitude, 0 Hz aside. It is 0 only for silence. */
export function peakBin(spectrum: Float32Array): number {
  let peak = 0;
  for (let bin = 1, largest = 0, bins = spectrum.length; bin < bins; bin++) {
    if (spectrum[bin] > largest) {
      largest = spectrum[bin];
      peak = bin;
    }
  }
  return peak;
}
