import { sampleCount } from '../../records/samples.ts';
import { shortTimeFft } from '../../signal/short-time-fft.ts';
import { SAMPLES_PER_STEP } from './densenet.ts';
import { type Framing, frameOf, type Hit } from './framing.ts';
import { fitPredictor, NO_WHITENING } from './whitening.ts';

/** The paper's input length. */
export const MAX_SAMPLES = 5120;
/** Training keeps this much of each event: the longest window, even beside recordings at a quarter of its rate. */
export const KEPT_SAMPLES = 4 * MAX_SAMPLES;
export const MIN_SAMPLES = 2 * SAMPLES_PER_STEP;
/** The window is long enough for this share of the events. */
const WHOLE_EVENTS = 0.75;
/** An input whose rate is too low to carry this share of a class's energy does not fit the model. */
const NEEDED_ENERGY = 0.95;
const FFT_SIZE = 256;
const STUDIED_HITS = 2000;

/** The window that covers most events, at the lowest rate among them, so that the rate cannot give a class away. */
export function chooseFraming(classes: readonly (readonly Required<Hit>[])[]): Framing {
  const hits = classes.flat();
  const sampleRateHz = hits.reduce((lowest, { signal }) => Math.min(lowest, signal.sampleRateHz), Infinity);
  const fastestHz = hits.reduce((highest, { signal }) => Math.max(highest, signal.sampleRateHz), 0);
  const longest = Math.min(MAX_SAMPLES, (KEPT_SAMPLES * sampleRateHz) / fastestHz);
  const typical = (share: number, samplesIn: (hit: Required<Hit>) => number): number => {
    const counts = Float64Array.from(
      hits,
      (hit) => (samplesIn(hit) * sampleRateHz) / hit.signal.sampleRateHz,
    );
    return counts.sort()[Math.floor(share * (counts.length - 1))];
  };
  const before = Math.min(
    longest / 4,
    typical(0.5, (hit) => hit.pretriggerSamples),
  );
  const after = typical(WHOLE_EVENTS, (hit) => sampleCount(hit.signal) - hit.pretriggerSamples);
  const length = Math.min(longest, before + after);
  const samples = Math.max(MIN_SAMPLES, SAMPLES_PER_STEP * Math.round(length / SAMPLES_PER_STEP));
  const window = { sampleRateHz, samples, pretriggerSamples: Math.round(before), predictor: NO_WHITENING };
  // Normalised, so that every hit counts alike however loud.
  const studied = classes.map((members) => {
    const every = Math.ceil((members.length * classes.length) / STUDIED_HITS);
    return members.filter((_, i) => i % every === 0).map((hit) => frameOf(hit, window).waveform);
  });
  const topBin = Math.max(...studied.map((waveforms) => binHolding(NEEDED_ENERGY, totalPower(waveforms))));
  return { ...window, predictor: fitPredictor(studied.flat()), bandHz: (topBin * sampleRateHz) / FFT_SIZE };
}

function totalPower(waveforms: readonly Float32Array[]): Float64Array {
  const fft = shortTimeFft(FFT_SIZE);
  const total = new Float64Array(fft.bins);
  // The margins give the ends of a waveform their full weight under the tapers.
  const padded = new Float32Array(waveforms[0].length + FFT_SIZE);
  for (const waveform of waveforms) {
    padded.set(waveform, FFT_SIZE / 2);
    const rows = fft.power(padded, FFT_SIZE / 2);
    for (let cell = 0; cell < rows.length; cell++) total[cell % fft.bins] += rows[cell];
  }
  return total;
}

/** The lowest bin at which the energy from 0 Hz reaches this share. */
function binHolding(share: number, power: Float64Array): number {
  let rest = share * power.reduce((sum, value) => sum + value);
  return power.findIndex((value) => {
    rest -= value;
    return rest <= 0;
  });
}
