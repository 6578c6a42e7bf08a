/** Simulated continuous signals, in counts at 1 MS/s unless told otherwise, and the chunks that carry them. */
import { packSamples } from '../../src/records/samples.ts';
import { Random } from '../../src/signal/random.ts';

export const ORIGIN = { asset: 'coupon', sensor: '1', runId: 'run' };

export function noise(length, rms = 10, seed = 1) {
  const random = new Random(seed);
  const signal = new Float32Array(length);
  for (let i = 0; i < length; i++) signal[i] = rms * random.normal();
  return signal;
}

/** Adds a ringing that rises for a few samples and then decays. Frequency is in cycles a sample. */
export function addHit(signal, at, peak, { frequency = 0.27, decay = 40 } = {}) {
  const shape = new Float32Array(12 * decay).map(
    (_, i) => (1 - Math.exp(-i / 3)) * Math.exp(-i / decay) * Math.sin(2 * Math.PI * frequency * i),
  );
  const scale = peak / shape.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  for (let i = 0; i < shape.length && at + i < signal.length; i++) signal[at + i] += scale * shape[i];
  return signal;
}

export function addTone(signal, amplitude, frequency, from = 0) {
  for (let i = from; i < signal.length; i++) signal[i] += amplitude * Math.sin(2 * Math.PI * frequency * i);
  return signal;
}

export function quantised(signal) {
  const counts = new Int16Array(signal.length);
  for (let i = 0; i < signal.length; i++)
    counts[i] = Math.max(-32_768, Math.min(32_767, Math.round(signal[i])));
  return counts;
}

/** `sizes` are used in turn. Other options set fields of the chunks. */
export function chunksOf(samples, options = {}) {
  const {
    sizes = [65_536],
    sampleRateHz = 1e6,
    voltsPerCount = 1e-6,
    index = 0,
    startUs,
    ...fields
  } = options;
  const chunks = [];
  for (let at = 0; at < samples.length; ) {
    const part = samples.subarray(at, at + sizes[chunks.length % sizes.length]);
    chunks.push({
      kind: 'waveform',
      ...ORIGIN,
      timeUs: Math.round((startUs ?? (index * 1e6) / sampleRateHz) + (at * 1e6) / sampleRateHz),
      firstSampleIndex: index + at,
      signal: { sampleRateHz, voltsPerCount, calibrated: true, fullScaleVolts: null, ...packSamples(part) },
      trigger: null,
      load: null,
      label: null,
      ...fields,
    });
    at += part.length;
  }
  return chunks;
}

export function runEnd(timeUs, fields = {}) {
  return { kind: 'end', ...ORIGIN, timeUs, ...fields };
}

/** A whole run of one signal. */
export function runOf(samples, options = {}) {
  const { sampleRateHz = 1e6, runId = ORIGIN.runId } = options;
  return [
    ...chunksOf(samples, options),
    runEnd(Math.round((samples.length * 1e6) / sampleRateHz), { runId }),
  ];
}
