/** Waveforms and spectra, cut down to what a figure can show. */
import type { AeEvent } from '../records/generated.ts';
import { samplesOf } from '../records/samples.ts';
import { peakOf } from '../signal/decibels.ts';
import type { Curve } from './views.ts';

const MAX_VALUES = 1024;
const FULL_SCALE = 127;

/** Volts over microseconds from the trigger. */
export function waveformOf({ signal, pretriggerSamples }: AeEvent): Curve {
  const samples = samplesOf(signal);
  const sampleUs = 1e6 / signal.sampleRateHz;
  const values = samples.length > MAX_VALUES ? extremes(samples) : samples;
  const curve = curveOf(values, -pretriggerSamples * sampleUs, (sampleUs * samples.length) / values.length);
  return { ...curve, perLevel: curve.perLevel * signal.voltsPerCount };
}

export function curveOf(values: ArrayLike<number>, start: number, step: number): Curve {
  const perLevel = peakOf(values) / FULL_SCALE || 1;
  const levels = new Int8Array(values.length);
  for (let i = 0; i < levels.length; i++) levels[i] = Math.round(values[i] / perLevel);
  return { start, step, perLevel, levels: Buffer.from(levels.buffer).toString('base64') };
}

/** The lowest and highest sample of each stretch, in their order, so that no peak is lost. */
function extremes(samples: ArrayLike<number>): Float32Array {
  const values = new Float32Array(MAX_VALUES);
  for (let i = 0, at = 0; i < MAX_VALUES; i += 2) {
    let [low, high] = [at, at];
    for (const end = ((i + 2) * samples.length) / MAX_VALUES; at < end; at++) {
      if (samples[at] < samples[low]) low = at;
      if (samples[at] > samples[high]) high = at;
    }
    values[i] = samples[Math.min(low, high)];
    values[i + 1] = samples[Math.max(low, high)];
  }
  return values;
}
