import type { AeEvent } from '../../records/generated.ts';
import { loudestDbOf } from '../../records/loudest.ts';

/** How each measure of a hit's level is put in decibels, and their unit. */
export const LEVELS = {
  amplitude: { unit: 'dB', of: loudestDbOf },
  energy: {
    unit: 'dB re 1 eu',
    of: ({ energyEu }: AeEvent): number => 10 * Math.log10(energyEu > 1e-12 ? energyEu : 1e-12),
  },
};
