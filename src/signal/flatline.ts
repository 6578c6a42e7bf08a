/** Tells a dead input from a signal that merely holds still, as faint quantised noise and clipped hits do. */
import type { Samples } from '../records/samples.ts';

/** So many equal samples are a flatline whatever came before them. */
const CERTAIN_SAMPLES = 16_384;

/** A signal is lively if it takes `LIVELY_VALUES` different values in this many samples. */
const HISTORY_SAMPLES = 32;
const LIVELY_VALUES = 5;

export interface FlatlineRule {
  /** The fewest equal samples that are a flatline when a lively signal stops short. An even number. */
  readonly shortest: number;
  /** The magnitude in counts from which a sample may be clipped. */
  readonly rail: number;
  /** Whether no signal comes before the first sample. */
  readonly startsStretch: boolean;
}

/**
 * How many samples from the start are certainly signal. If a flatline follows them, `flat` is true.
 * Otherwise the rest are equal, and only later samples can tell what they are.
 */
export function liveLength(samples: Samples, rule: FlatlineRule): { live: number; flat: boolean } {
  // Any run of `shortest` holds two neighbouring multiples of the stride, so few samples need a look.
  const stride = rule.shortest / 2;
  for (let probe = stride; probe < samples.length; probe += stride) {
    if (samples[probe] !== samples[probe - stride]) continue;
    const start = runStart(samples, probe);
    const end = runEnd(samples, probe);
    if (isFlatline(samples, start, end, rule)) return { live: start, flat: true };
    probe = Math.floor((end - 1) / stride) * stride;
  }
  return { live: Math.max(0, runStart(samples, samples.length - 1)), flat: false };
}

/** The index of the first sample after `index` that differs from it, or the length. */
export function runEnd(samples: Samples, index: number): number {
  const value = samples[index];
  let end = index + 1;
  while (end < samples.length && samples[end] === value) end++;
  return end;
}

function runStart(samples: Samples, index: number): number {
  let start = index;
  while (start > 0 && samples[start - 1] === samples[index]) start--;
  return start;
}

function isFlatline(samples: Samples, start: number, end: number, rule: FlatlineRule): boolean {
  if (end - start >= CERTAIN_SAMPLES) return true;
  if (end - start < rule.shortest || Math.abs(samples[start]) >= rule.rail) return false;
  if (rule.startsStretch && start < HISTORY_SAMPLES) return true;
  return new Set(samples.subarray(Math.max(0, start + 1 - HISTORY_SAMPLES), start + 1)).size >= LIVELY_VALUES;
}
