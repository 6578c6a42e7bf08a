import { z } from 'zod';

export const SECONDS_PER_DAY = 86_400;
export const SECONDS_PER_MONTH = 30 * SECONDS_PER_DAY;
/** `loud-hit`, `surge`, `growth` and `drift` may each spend this share of the budget. */
const SHARE_PER_RULE = 1 / 4;
/** A baseline younger than this takes more risk, or a test of a few minutes could never raise an alarm. */
const YOUNG_SECONDS = 7200;

export const budget = z.strictObject({
  falseAlarmsPerMonth: z
    .number()
    .positive()
    .default(30)
    .describe('How many the whole site will put up with.'),
  sensors: z.int().min(1).default(8).describe('How many sensors share them.'),
});

export type Budget = z.infer<typeof budget>;

/** How long one rule must run on one healthy sensor for each false alarm. */
export function secondsPerFalseAlarm({ falseAlarmsPerMonth, sensors }: Budget): number {
  return (SECONDS_PER_MONTH * sensors) / (SHARE_PER_RULE * falseAlarmsPerMonth);
}

/**
 * How far into an exponential tail a limit must lie, in multiples of the tail's mean. The tail is known from
 * `samples` values, which took `seconds` to come, and from earlier knowledge worth `priorSamples`.
 *
 * A baseline is renewed as its history doubles, and each young one spends the budget of `YOUNG_SECONDS`.
 * The fewer the samples, the more the mean may be understated, which the last step allows for (Lomax's law).
 */
export function tailMultiple(given: Budget, samples: number, seconds: number, priorSamples = 0): number {
  const known = samples + priorSamples;
  const samplesPerFalseAlarm = (samples * secondsPerFalseAlarm(given)) / Math.max(seconds, YOUNG_SECONDS);
  return known * Math.expm1(Math.log(Math.max(samplesPerFalseAlarm, Math.E)) / known);
}
