/** A waveform is normalised, so its loudness reaches the network as a number of its own. */
import { z } from 'zod';

/** The levels met in training, in dB re 1 µV. Null if none was known. */
export const levelRange = z.object({ lowDb: z.number(), highDb: z.number() }).nullable();

export type LevelRange = z.infer<typeof levelRange>;

export function levelRangeOf(levelsDb: readonly (number | null)[]): LevelRange {
  const known = Float64Array.from(levelsDb.filter((level) => level !== null)).sort();
  const outliers = Math.floor(0.02 * known.length);
  return known.length > 0 ? { lowDb: known[outliers], highDb: known[known.length - 1 - outliers] } : null;
}

/** Decibels from the middle of the range. Held within it, so that another gain cannot outvote the waveform. An unknown level says nothing. */
export function levelInput(levelDb: number | null, range: LevelRange): number {
  if (levelDb === null || range === null) return 0;
  const { lowDb, highDb } = range;
  return Math.min(highDb, Math.max(lowDb, levelDb)) - (lowDb + highDb) / 2;
}
