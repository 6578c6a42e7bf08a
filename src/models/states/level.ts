/** What a model makes of an event's amplitude. Every limit is taken from the training events, so gain drops out. */
import { z } from 'zod';
import type { AeEvent } from '../../records/generated.ts';
import { isEvidence, oddsRatioOf, strongest, type Trend, trendOf } from './evidence.ts';
import { isUnderFloor, type Material } from './material.ts';
import type { Example } from './training-set.ts';

/** How much louder than in training a sensor may hear the same sound, through its coupling alone. */
export const COUPLING_DB = 3;
/** The shares of the training events that are tried as the loud ones. */
const LOUD_SHARES = [1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32, 1 / 64, 1 / 128];
/** Loud events must be rarer than this in sound material, as coupling can double their share. */
const MOST_SOUND_SHARE = 1 / 4;
/** The odds must grow this many times for a rise to be heard within some tens of events. */
const SHARP_RISE = 4;
/** This far over the median, an event is too loud to be noise. */
const NEVER_NOISE_DB = 10;

export const level = z.object({
  /** An event over this is loud, and is in the state that takes those. */
  loudOverDb: z.number(),
  /** Whether that is at the sensor, or at an unknown gain. */
  calibrated: z.boolean(),
});
export type Level = z.infer<typeof level>;

export type Heard = Pick<AeEvent, 'amplitudeDb' | 'calibrated' | 'peakFrequencyHz'>;

export interface Hearing {
  readonly material: Material | null;
  readonly noiseUnderDb: number | null;
  readonly level: Level | null;
}

export function isLoud(level: Level | null, { amplitudeDb, calibrated }: Heard): boolean {
  return level !== null && calibrated === level.calibrated && amplitudeDb > level.loudOverDb;
}

export function isNoise({ material, noiseUnderDb, level }: Hearing, event: Heard): boolean {
  const isQuiet = event.amplitudeDb < (noiseUnderDb ?? Number.POSITIVE_INFINITY) && !isLoud(level, event);
  return isQuiet && isUnderFloor(material, event.peakFrequencyHz);
}

export function noiseLimitDb(events: readonly Heard[]): number {
  return amplitudesOf(events).exceededBy(1 / 2) + NEVER_NOISE_DB;
}

/**
 * The level over which events rise with load or life, if they do over any. The lowest with a sharp rise warns
 * first. Failing that, it is the one with the most evidence.
 */
export function risingLevel(events: readonly Example[]): (Trend<Example> & { level: Level }) | undefined {
  const { exceededBy, calibrated } = amplitudesOf(events);
  const heard = events.filter((event) => event.calibrated === calibrated);
  const trends = LOUD_SHARES.flatMap((share) => {
    const level = { loudOverDb: exceededBy(share), calibrated };
    const trend = trendOf(heard, (event) => isLoud(level, event));
    return trend ? { ...trend, level } : [];
  });
  if (!trends.some(isEvidence)) return undefined;
  const rare = trends.filter(({ rise }) => rise.from < MOST_SOUND_SHARE);
  return rare.find((trend) => isEvidence(trend) && oddsRatioOf(trend.rise) >= SHARP_RISE) ?? strongest(rare);
}

/** Where nothing rises, the loud events are the loudest tenth, if coupling cannot make an ordinary one so. */
export function steadyLevel(events: readonly Heard[]): Level {
  const { exceededBy, calibrated } = amplitudesOf(events);
  return { loudOverDb: Math.max(exceededBy(1 / 10), exceededBy(1 / 2) + 2 * COUPLING_DB), calibrated };
}

/** A level that few events like these reach, however well they are coupled. */
export function levelBeyond(events: readonly Heard[]): Level {
  const { exceededBy, calibrated } = amplitudesOf(events);
  return { loudOverDb: exceededBy(1 / 100) + COUPLING_DB, calibrated };
}

/** Of the calibrated events or of the others, whichever are more. */
function amplitudesOf(events: readonly Heard[]): { calibrated: boolean; exceededBy(share: number): number } {
  const calibrated = 2 * events.filter((event) => event.calibrated).length >= events.length;
  const heard = events.filter((event) => event.calibrated === calibrated);
  const sorted = Float64Array.from(heard, ({ amplitudeDb }) => amplitudeDb).sort();
  return { calibrated, exceededBy: (share) => sorted[sorted.length - 1 - Math.floor(share * sorted.length)] };
}
