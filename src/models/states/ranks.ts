/** What a damage state is, and what its rank means. */
import { z } from 'zod';
import type { DamageState } from '../../records/generated.ts';
import { rise } from './evidence.ts';

/** By a material's bands, a severe state has at least this share of its energy in the severe ones, */
const SEVERE_SHARE = 0.5;
/** and this much more than the mildest state: k-means yields a top rank on any data. */
const SEVERE_LEAD = 0.25;

export const state = z.object({
  name: z.string(),
  /** Null for the state that has only the loud events. */
  centroid: z.array(z.number()).nullable(),
  /** Whether loud events are in this state, whatever their shape. */
  takesLoud: z.boolean().default(false),
  /** The training's grounds for calling it severe: its share rises, or its material's bands say so. */
  evidence: z
    .union([rise, z.literal('bands')])
    .nullable()
    .default(null),
  /** Its share of the training events that are not noise. */
  share: z.number(),
  /** Where its mean spectrum peaks, above the floor unless it has events that peak below. */
  peakHz: z.number(),
  /** The mean share of its events' energy, above the floor, that lies in the severe bands. */
  severeShare: z.number(),
  /** The share of its events that peak in each damage mode, the most common first. */
  modes: z.array(z.object({ name: z.string(), share: z.number() })),
  /** Of its events' normalised spectra, by bin (the paper's equations 7 and 8). */
  meanSpectrum: z.array(z.number()),
  deviationSpectrum: z.array(z.number()),
  /** Its accumulated mean frequency content (equation 6), at even steps through all the training events. */
  accumulated: z.array(z.number()),
});
export type State = z.infer<typeof state>;

export function isSevereByBands(severeShare: number, mildestShare: number): boolean {
  return severeShare >= Math.max(SEVERE_SHARE, mildestShare + SEVERE_LEAD);
}

export function isSevere(rank: number, severeFrom: number | null): boolean {
  return severeFrom !== null && rank >= severeFrom;
}

/** The upper states are the severe ones or, in a model that has none, the highest. */
export function firstUpper(severeFrom: number | null, stateCount: number): number {
  return severeFrom ?? stateCount - 1;
}

/** Whether chains and rules go by this event's state. That of an unfamiliar shape means little, unless it is loud. */
export function isCounted({ flag, loud }: Pick<DamageState, 'flag' | 'loud'>): boolean {
  return flag === 'ok' || loud;
}
