import { hasSteppedBack } from '../../records/event-time.ts';

/** Time between a sensor's records, whose clock may start again with each run, or be set back. */
export interface Stopwatch {
  runId: string | null;
  timeUs: number;
}

export const newStopwatch = (): Stopwatch => ({ runId: null, timeUs: 0 });

/** The seconds since the last record. Null if the clock has started again, so that they are not known. */
export function lap(watch: Stopwatch, { runId, timeUs }: { runId: string; timeUs: number }): number | null {
  const stepUs = watch.runId === null ? 0 : timeUs - watch.timeUs;
  const isSameRun = (watch.runId ?? runId) === runId;
  const hasRestarted = isSameRun ? hasSteppedBack(stepUs, 0) : stepUs <= 0;
  watch.runId = runId;
  if (hasRestarted || stepUs >= 0) watch.timeUs = timeUs;
  return hasRestarted ? null : Math.max(0, stepUs) / 1e6;
}
