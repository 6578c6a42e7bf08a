/** Where a sensor's runs have got to, so that each sample and marker is taken once and in order. */
import type { Waveform } from '../../records/generated.ts';
import { sampleCount } from '../../records/samples.ts';

/** How many of a sensor's latest runs are recognised when they are published again. */
export const REMEMBERED_RUNS = 32;

export interface RunPosition {
  readonly runId: string;
  /** The index of the next sample; null before the first chunk. */
  nextIndex: number | null;
  /** The time up to which samples or gaps account for the run; null if unknown. */
  coveredUs: number | null;
  /** The times of the latest markers. One that is no later is a duplicate. */
  progressUs: number | null;
  gapUs: number | null;
  ended: boolean;
}

/** The position of a run. An unknown one is added, and the oldest forgotten. */
export function positionOf(runs: RunPosition[], runId: string): RunPosition {
  const known = runs.findLast((run) => run.runId === runId);
  if (known) return known;
  const run = { runId, nextIndex: null, coveredUs: null, progressUs: null, gapUs: null, ended: false };
  if (runs.push(run) > REMEMBERED_RUNS) runs.shift();
  return run;
}

/** The chunk without its first `count` samples. */
export function withoutFirst(chunk: Waveform, count: number): Waveform {
  const { signal, trigger } = chunk;
  const samples = signal.samples.subarray((count * signal.samples.length) / sampleCount(signal));
  return {
    ...chunk,
    timeUs: chunk.timeUs + (trigger ? 0 : Math.round((count * 1e6) / signal.sampleRateHz)),
    firstSampleIndex: chunk.firstSampleIndex + count,
    signal: { ...signal, samples },
    trigger: trigger && { ...trigger, partOffset: trigger.partOffset + count },
  };
}
