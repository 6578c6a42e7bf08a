/** How an event's waveform becomes the network's input. A model stores this, so that every use of it agrees. */
import { z } from 'zod';
import type { Signal } from '../../records/generated.ts';
import { samplesOf } from '../../records/samples.ts';
import { decibelsOf } from '../../signal/decibels.ts';
import { resample } from '../../signal/resample.ts';
import { whiten } from './whitening.ts';

export const framing = z.object({
  sampleRateHz: z.number().positive(),
  samples: z.int().positive(),
  /** How many of the samples come before the trigger. */
  pretriggerSamples: z.int().min(0),
  predictor: z.tuple([z.number(), z.number()]),
  /** An input must reach this frequency, below which each class has most of its energy. */
  bandHz: z.number().min(0),
});

export type Framing = z.infer<typeof framing>;

/** As much of an event, or of a segment, as a classifier reads. */
export interface Hit {
  readonly signal: Signal;
  readonly pretriggerSamples?: number;
}

export interface Frame {
  /** Has an RMS of 1, so that gain and coupling do not change it. Silence is all zeros. */
  readonly waveform: Float32Array;
  /** The RMS as recorded, in dB re 1 µV; null where the input's scale is unknown, and for silence. */
  readonly levelDb: number | null;
}

/** Resamples, aligns on the trigger, crops or pads with zeros, whitens and normalises. */
export function frameOf({ signal, pretriggerSamples = 0 }: Hit, to: Omit<Framing, 'bandHz'>): Frame {
  const step = signal.sampleRateHz / to.sampleRateHz;
  const start = Math.round(pretriggerSamples - to.pretriggerSamples * step);
  const span = samplesOf(signal).subarray(Math.max(0, start), start + Math.ceil(to.samples * step));
  const lead = Math.round(Math.max(0, -start) / step);
  const values = resample(span, signal.sampleRateHz, to.sampleRateHz).subarray(0, to.samples - lead);

  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  const offset = sum / values.length;
  for (let i = 0; i < values.length; i++) values[i] -= offset;
  const rms = Math.sqrt(energyOf(values) / to.samples);
  whiten(values, to.predictor);
  const whitenedRms = Math.sqrt(energyOf(values) / to.samples);

  const waveform = new Float32Array(to.samples);
  // Resampling leaves rounding noise on a constant, which must not be scaled up into a signal.
  if (!(rms > 1e-6 * Math.abs(offset) && whitenedRms > 0)) return { waveform, levelDb: null };
  const scale = 1 / whitenedRms;
  for (let i = 0; i < values.length; i++) waveform[lead + i] = values[i] * scale;
  return { waveform, levelDb: signal.calibrated ? decibelsOf(rms * Math.abs(signal.voltsPerCount)) : null };
}

export function energyOf(values: Float32Array): number {
  let energy = 0;
  for (let i = 0; i < values.length; i++) energy += values[i] * values[i];
  return energy;
}
