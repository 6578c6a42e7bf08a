import type { Signal } from '../records/generated.ts';
import { magnitudesOnGrid } from './grid-spectrum.ts';
import { loudestStretch } from './loudest-stretch.ts';
import type { Trace } from './trace.ts';

/** Frequencies 0, binHz, 2 × binHz and so on. */
export interface FrequencyGrid {
  readonly bins: number;
  readonly binHz: number;
}

/** A range of samples, the last `fade` of which fade out. */
interface Frame {
  readonly start: number;
  readonly end: number;
  readonly fade: number;
}

/** The share of the frame that comes before the trigger: a wave arrives before it crosses a threshold. */
const LEAD_SHARE = 1 / 32;
/** The share of the frame over which its end fades out. */
const FADE_SHARE = 1 / 8;
/** The frame leaves the first onset only for a sound with this many times the energy (3 dB). */
const LOUDER_ENERGY = 2;

/**
 * The magnitudes of a frame of 1 / binHz seconds, in volts: a sine that fills the frame reads about its amplitude,
 * at any sample rate. Bins past the Nyquist frequency are left out. The frame starts just before `onset`, unless it
 * would then miss a louder sound from `from` on. Only the end is tapered, as a burst has most of its energy at the start.
 */
export function onsetSpectrum(
  trace: Trace,
  { onset, from }: { onset: number; from: number },
  { sampleRateHz, voltsPerCount }: Signal,
  grid: FrequencyGrid,
): Float32Array {
  const frameSamples = sampleRateHz / grid.binHz;
  const bins = Math.min(grid.bins, Math.floor(frameSamples / 2) + 1);
  const scale = (2 * Math.abs(voltsPerCount)) / frameSamples;
  const lead = Math.round(LEAD_SHARE * frameSamples);
  const frameAt = (index: number): Frame => {
    const start = Math.max(0, index - lead);
    const end = Math.min(start + Math.round(frameSamples), trace.length);
    return { start, end, fade: Math.floor(FADE_SHARE * (end - start)) };
  };
  const spectrumOf = ({ start, end, fade }: Frame): Float32Array => {
    // The mean goes, as its leakage would bury the low bins.
    const offset = trace.totals(start, end).sum / (end - start);
    return magnitudesOnGrid(trace.samples(start, end), frameSamples, bins, { offset, scale, fade });
  };

  const first = frameAt(onset);
  const spectrum = spectrumOf(first);
  const unfaded = first.end - first.fade - first.start;
  const least = LOUDER_ENERGY * trace.totals(first.start, first.start + unfaded).sumOfSquares;
  const loudest = loudestStretch(trace, from, Math.round((1 - FADE_SHARE) * frameSamples) - lead, least);
  if (loudest === null) return spectrum;
  const frame = frameAt(loudest);
  // A sound that the end of the record cuts off is loudest just where the taper would be.
  const louder = spectrumOf(frame.end === trace.length ? { ...frame, fade: 0 } : frame);
  return powerOf(louder) > LOUDER_ENERGY * powerOf(spectrum) ? louder : spectrum;
}

function powerOf(spectrum: Float32Array): number {
  return spectrum.reduce((sum, magnitude) => sum + magnitude ** 2, 0);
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
