/**
 * Gathers hits into batches that are alike in worth, whatever the sensor: a minute of a busy one, or a dozen
 * hits or bursts of a quiet one.
 */
import type { AeEvent } from '../../records/generated.ts';
import { LEVELS } from './hit-level.ts';

/** A hit opens a window this long, unless one is open. A batch is so many windows. */
const WINDOW_SECONDS = 5;
const WINDOWS = 12;
export const MIN_BATCH_SECONDS = WINDOWS * WINDOW_SECONDS;

export interface Batch {
  hits: number;
  windows: number;
  seconds: number;
  /** When, in `seconds`, the open window ends. */
  windowEndSeconds: number;
  /** The time since the last hit, and the longest such time. */
  silenceSeconds: number;
  longestSilenceSeconds: number;
  /** The longest time from one record to the next. Nothing says that the sensor listened then. */
  longestJumpSeconds: number;
  amplitudeSumDb: number;
  energySumDb: number;
}

export const newBatch = (): Batch => ({
  hits: 0,
  windows: 0,
  seconds: 0,
  windowEndSeconds: 0,
  silenceSeconds: 0,
  longestSilenceSeconds: 0,
  longestJumpSeconds: 0,
  amplitudeSumDb: 0,
  energySumDb: 0,
});

/** `seconds` is null where the clock has started again, which ends the open window. */
export function addTime(batch: Batch, seconds: number | null): void {
  if (seconds === null) batch.windowEndSeconds = 0;
  batch.seconds += seconds ?? 0;
  batch.silenceSeconds += seconds ?? 0;
  batch.longestSilenceSeconds = Math.max(batch.longestSilenceSeconds, batch.silenceSeconds);
  batch.longestJumpSeconds = Math.max(batch.longestJumpSeconds, seconds ?? 0);
}

export function isFull({ windows, seconds, windowEndSeconds }: Batch): boolean {
  return windows >= WINDOWS && seconds >= windowEndSeconds;
}

export function addHit(batch: Batch, event: AeEvent): void {
  if (batch.seconds >= batch.windowEndSeconds) {
    batch.windows++;
    batch.windowEndSeconds = batch.seconds + WINDOW_SECONDS;
  }
  batch.hits++;
  batch.silenceSeconds = 0;
  batch.amplitudeSumDb += LEVELS.amplitude.of(event);
  batch.energySumDb += LEVELS.energy.of(event);
}
