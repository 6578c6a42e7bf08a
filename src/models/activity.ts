/** Statistics of a sensor's hits that do not depend on a trained model. */

/** Fewer hits than this give a b-value that is uncertain by over a sixth of itself. */
export const MIN_B_VALUE_HITS = 50;

/**
 * The slope b in log10 N(≥ A) = a − b × A / 20, for amplitudes A in dB, by maximum likelihood (Aki's estimate).
 * It falls as large hits gain on small ones, and does not depend on gain. The weakest quarter is left out, as a
 * detector misses some of those. Null for too few hits, or hits all alike.
 */
export function bValue(amplitudesDb: readonly number[]): number | null {
  if (amplitudesDb.length < MIN_B_VALUE_HITS) return null;
  const kept = Float64Array.from(amplitudesDb)
    .sort()
    .subarray(amplitudesDb.length >> 2);
  const excessDb = kept.reduce((sum, amplitudeDb) => sum + (amplitudeDb - kept[0]), 0);
  // The cut-off is itself one of the hits, and one more comes off to make the estimate unbiased.
  return excessDb > 0 ? (20 * Math.LOG10E * (kept.length - 2)) / excessDb : null;
}
