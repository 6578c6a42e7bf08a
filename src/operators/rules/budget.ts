import { z } from 'zod';

export const SECONDS_PER_MONTH = 30 * 86_400;
/** A statistical rule may spend this share of the budget. The rest is left for the rules with fixed limits. */
const SHARE_PER_RULE = 1 / 4;

export const budget = z.strictObject({
  falseAlarmsPerMonth: z
    .number()
    .positive()
    .default(30)
    .describe('How many the whole site will put up with.'),
  sensors: z.int().min(1).default(8).describe('How many sensors share them.'),
});

/** How long one rule must run on one healthy sensor for each false alarm. */
export function secondsPerFalseAlarm({ falseAlarmsPerMonth, sensors }: z.infer<typeof budget>): number {
  return (SECONDS_PER_MONTH * sensors) / (SHARE_PER_RULE * falseAlarmsPerMonth);
}
