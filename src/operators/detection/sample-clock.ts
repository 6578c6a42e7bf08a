/** Times are counted from one sample of an unbroken stretch, so that they do not depend on how it was chunked. */
export interface SampleClock {
  readonly anchorIndex: number;
  readonly anchorTimeUs: number;
  readonly sampleRateHz: number;
}

export function timeAt({ anchorIndex, anchorTimeUs, sampleRateHz }: SampleClock, index: number): number {
  return anchorTimeUs + Math.round(((index - anchorIndex) * 1e6) / sampleRateHz);
}

/** The first sample at or after a time. */
export function indexAt({ anchorIndex, anchorTimeUs, sampleRateHz }: SampleClock, timeUs: number): number {
  return anchorIndex + Math.ceil(((timeUs - anchorTimeUs) * sampleRateHz) / 1e6);
}
