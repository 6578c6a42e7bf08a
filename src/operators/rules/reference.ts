import { z } from 'zod';

/**
 * The long-term mean and variance of a series. They are renewed only each time the history has doubled, so that a
 * rise is held against the time before it.
 */
export interface Reference {
  count: number;
  mean: number;
  squares: number;
  /** Mean, variance, and the count that they come from. */
  adopted: number[] | null;
}

export const referenceValues = z.tuple([z.number(), z.number().min(0), z.number().min(1)]);

export function newReference(adopted: number[] | null = null): Reference {
  const [mean, variance, count] = adopted ?? [0, 0, 0];
  return { count, mean, squares: variance * count, adopted };
}

/** Welford's update. The first adoption waits for `isEnough`. */
export function addToReference(
  reference: Reference,
  value: number,
  isEnough: (reference: Reference) => boolean,
): void {
  const error = value - reference.mean;
  reference.mean += error / ++reference.count;
  reference.squares += error * (value - reference.mean);
  const { count, mean, squares, adopted } = reference;
  if (adopted ? count >= 2 * adopted[2] : isEnough(reference))
    reference.adopted = [mean, squares / count, count];
}
