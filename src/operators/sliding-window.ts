/** Cuts segments, for training and for live use alike. */
import { type Segmentation, samplesAt } from '../models/classifier/segmentation.ts';
import type { Segment, Spectra } from '../records/generated.ts';
import { packSamples, type Samples, samplesOf } from '../records/samples.ts';
import { eventIdOf, originOf } from '../records/stream.ts';
import { joinSamples } from '../signal/join-samples.ts';
import { timeAt } from './detection/sample-clock.ts';

export type Window = Omit<Segment, 'kind' | 'modelId'>;

/** The samples from the start of the next window on. */
export interface Slider {
  readonly runId: string;
  readonly index: number;
  readonly held: Samples;
  /** Whether this stretch of signal has given a window yet. */
  readonly hasCut: boolean;
}

/**
 * The windows that this piece completes. None spans a gap. A triggered record is one window, and so is a stretch
 * too short to fill one, so that no recording goes unjudged.
 */
export function slide(
  before: Slider | undefined,
  piece: Spectra,
  segmentation: Segmentation,
): { windows: Window[]; slider?: Slider } {
  const { runId, firstSampleIndex, signal, trigger, windows: spectra } = piece;
  const { length, hop } = samplesAt(signal.sampleRateHz, segmentation);
  const windowOf = (index: number, samples: Samples): Window => {
    const timeOf = (at: number): number =>
      spectra ? timeAt({ ...spectra, sampleRateHz: signal.sampleRateHz }, at) : piece.timeUs;
    return {
      ...originOf(piece),
      startUs: timeOf(index),
      timeUs: timeOf(index + samples.length - 1),
      eventId: eventIdOf(piece, index),
      signal: { ...signal, ...packSamples(samples) },
    };
  };
  if (!spectra) {
    const start = samplesOf(signal).subarray(0, length);
    return { windows: trigger?.partOffset === 0 ? [windowOf(firstSampleIndex, start)] : [] };
  }

  const followsOn = before?.runId === runId && before.index + before.held.length === firstSampleIndex;
  const index = followsOn ? before.index : firstSampleIndex;
  const samples = followsOn ? joinSamples([before.held, samplesOf(signal)]) : samplesOf(signal);
  const windows: Window[] = [];
  let start = 0;
  for (; start + length <= samples.length; start += hop) {
    windows.push(windowOf(index + start, samples.subarray(start, start + length)));
  }
  const hasCut = start > 0 || (followsOn && before.hasCut);
  if (spectra.endsStretch) return { windows: hasCut ? windows : [windowOf(index, samples)] };
  return { windows, slider: { runId, index: index + start, held: samples.slice(start), hasCut } };
}
