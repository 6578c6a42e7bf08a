/** Decides when an alarm that stands must be announced again, because clearly worse evidence has come. */
import type { Reason } from '../../records/generated.ts';
import type { RuleSettings } from './criteria.ts';

/** Another sensor's evidence counts for the off-delay, and at least this long. */
const RECENT_SECONDS = 600;

interface Origin {
  readonly sensor: string;
  readonly runId: string;
  readonly timeUs: number;
}

/** What people have been told of one rule on one asset. */
export interface Announced {
  /** How bad each tripped sensor is known to be, and when it last showed that. One that clears is forgotten. */
  readonly sensors: Map<string, { levelDb: number; timeUs: number }>;
  /** The evidence behind the latest announcement. */
  last: Origin | null;
}

export const nothingAnnounced = (): Announced => ({ sensors: new Map(), last: null });

/** How far the value lies over the sensor's own baseline or limit, so that sensors of any gain compare. */
export function levelDbOf({ value, baseline, limit, unit }: Omit<Reason, 'modelId' | 'eventIds'>): number {
  const reference = baseline || limit;
  if (value === null || reference === null) return 0;
  const levelDb = unit.startsWith('dB') ? value - reference : 10 * Math.log10(value / reference);
  return Number.isFinite(levelDb) ? levelDb : 0;
}

/** Takes in the level of a tripped sensor, and returns whether it is worse than all that was announced. */
export function isWorse(
  announced: Announced,
  { sensor, runId, timeUs }: Origin,
  levelDb: number,
  { worseDb, skewSeconds, offDelaySeconds }: RuleSettings,
): boolean {
  const { sensors, last } = announced;
  const isFirst = sensors.size === 0;
  let knownDb = Number.NEGATIVE_INFINITY;
  for (const [name, known] of sensors) {
    // A sensor that died while it was tripped never clears, and must not hide what the others hear later.
    const isRecent = Math.abs(timeUs - known.timeUs) <= Math.max(offDelaySeconds, RECENT_SECONDS) * 1e6;
    if (isRecent || name === sensor) knownDb = Math.max(knownDb, known.levelDb);
  }
  // One crack reaches several sensors, and the nearest may be the last to report it.
  const hasSameCause =
    last !== null &&
    Math.abs(timeUs - last.timeUs) <= skewSeconds * 1e6 &&
    (sensor !== last.sensor || runId === last.runId);
  const isNews = isFirst || (!hasSameCause && levelDb >= knownDb + worseDb);
  if (isNews) announced.last = { sensor, runId, timeUs };
  // What is only a little worse does not raise the bar, or a slow rise would never be announced.
  const toldDb = isNews || hasSameCause ? levelDb : Math.min(levelDb, knownDb);
  sensors.set(sensor, { levelDb: Math.max(toldDb, sensors.get(sensor)?.levelDb ?? toldDb), timeUs });
  return isNews && !isFirst;
}
