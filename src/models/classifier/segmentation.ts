import { z } from 'zod';
import { MAX_CHUNK_BYTES } from '../../records/stream.ts';

/** A sliding window. It is kept in time, so that it covers the same signal at any rate. */
export const segmentation = z
  .object({ lengthUs: z.number().positive(), hopUs: z.number().positive() })
  .refine(({ lengthUs, hopUs }) => hopUs <= lengthUs, 'windows must touch or overlap');

export type Segmentation = z.infer<typeof segmentation>;

/** A segment travels as one record, in float32 at worst. */
export const MAX_SEGMENT_SAMPLES = MAX_CHUNK_BYTES / 4;

export function samplesAt(
  sampleRateHz: number,
  { lengthUs, hopUs }: Segmentation,
): { length: number; hop: number } {
  const samplesIn = (us: number): number => Math.max(1, Math.round((us * sampleRateHz) / 1e6));
  return { length: samplesIn(lengthUs), hop: samplesIn(hopUs) };
}
