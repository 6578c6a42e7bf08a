/** An event with its waveform cut down to what a figure can show. */

import type { AeEvent } from '../../records/generated.ts';
import { loudestDbOf } from '../../records/loudest.ts';
import { samplesOf } from '../../records/samples.ts';
import { peakOf } from '../../signal/decibels.ts';
import type { Sampled } from './event-sample.ts';

const MAX_VALUES = 1024;
const FULL_SCALE = 127;

/** Evenly spaced values: value i is `levels[i] * perLevel`, at `start + i * step`. */
export interface Curve<Levels = Int8Array> {
  readonly start: number;
  readonly step: number;
  readonly perLevel: number;
  readonly levels: Levels;
}

export interface Trace extends Sampled {
  readonly event: Omit<AeEvent, 'signal'> & { signal: null };
  /** Volts over microseconds from the trigger. */
  readonly waveform: Curve;
}

export function traceOf(event: AeEvent, timeUs: number): Trace {
  const { eventId, signal } = event;
  const samples = samplesOf(signal);
  const sampleUs = 1e6 / signal.sampleRateHz;
  const values = samples.length > MAX_VALUES ? extremes(samples) : samples;
  const curve = curveOf(
    values,
    -event.pretriggerSamples * sampleUs,
    (sampleUs * samples.length) / values.length,
  );
  // A copy of its own, so that it does not keep a whole message or block of a file alive.
  const spectrum = Buffer.from(new Uint8Array(event.spectrum).buffer);
  const waveform = { ...curve, perLevel: curve.perLevel * signal.voltsPerCount };
  return {
    eventId,
    timeUs,
    amplitudeDb: loudestDbOf(event),
    event: { ...event, signal: null, spectrum },
    waveform,
  };
}

export function curveOf(values: ArrayLike<number>, start: number, step: number): Curve {
  const perLevel = peakOf(values) / FULL_SCALE || 1;
  const levels = new Int8Array(values.length);
  for (let i = 0; i < levels.length; i++) levels[i] = Math.round(values[i] / perLevel);
  return { start, step, perLevel, levels };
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
