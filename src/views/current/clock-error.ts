/** How far a sensor's event time is from the wall clock, as its records show when they come. */
import { isDate } from '../../records/event-time.ts';

const TOLERANCE_MS = 5 * 60_000;
/** Old data is no sign of a slow clock until more has come this much later, and is as old. */
const CONFIRM_MS = 3000;
/** Data whose age falls under this part of what it was is a backlog that is being worked off. */
const CATCHING_UP = 0.9;

/** Plain data, which survives JSON. */
export interface ClockError {
  /** At its latest record. Negative if it is behind. */
  readonly aheadMs: number;
  /** When it began to be about this far out, and how far that was. */
  readonly since: { readonly atMs: number; readonly aheadMs: number };
  readonly isConfirmed: boolean;
}

/** Null if the clock is right, or gives no date. A source that is silent for `lullMs` may send data that old. */
export function clockErrorAfter(
  before: ClockError | null,
  timeUs: number,
  atMs: number,
  lullMs: number,
): ClockError | null {
  const aheadMs = timeUs / 1000 - atMs;
  if (!isDate(timeUs) || (aheadMs <= TOLERANCE_MS && -aheadMs <= TOLERANCE_MS + lullMs)) return null;
  const since = before && aheadMs / before.since.aheadMs >= CATCHING_UP ? before.since : { atMs, aheadMs };
  return { aheadMs, since, isConfirmed: aheadMs > 0 || atMs - since.atMs >= CONFIRM_MS };
}

export function clockErrorText({ aheadMs }: ClockError): string {
  const minutes = Math.abs(aheadMs) / 60_000;
  const [amount, unit] =
    minutes < 100
      ? [minutes, 'minutes']
      : minutes < 2880
        ? [minutes / 60, 'hours']
        : [minutes / 1440, 'days'];
  return `${Math.round(amount)} ${unit} ${aheadMs > 0 ? 'ahead' : 'behind'}`;
}
