/**
 * A broad hit spreads its power too thinly for any one bin to stand out. So the detector also sums the bins' ratios to
 * the noise over wider bands, and over a window and the one before it.
 */
import { analysedBins } from './analysed-band.ts';

/** Bands are made of blocks of this many bins, and one starts at every block. */
export const BLOCK_BINS = 4;

/**
 * `slope × sum − offset` is the ratio that one bin of noise passes as rarely as a band passes that sum, so one
 * threshold serves all. Neighbouring Hann bins and windows are correlated, which these numbers allow for. Each line
 * touches the exact curve at a ratio of 24, near the default threshold. Elsewhere it errs towards fewer false events.
 */
export const WIDE_BANDS = [
  { blocks: 1, slope: 0.429, offset: 4.5 },
  { blocks: 3, slope: 0.3543, offset: 12.6 },
  { blocks: 6, slope: 0.3135, offset: 21.7 },
  { blocks: 10, slope: 0.2799, offset: 30.8 },
] as const;

/** The last bin is in no block. */
export function blockCount(size: number): number {
  return Math.floor(analysedBins(size) / BLOCK_BINS);
}

/** How many bins and bands are tested in each window. */
export function testCount(size: number): number {
  return WIDE_BANDS.reduce(
    (sum, { blocks }) => sum + Math.max(0, blockCount(size) - blocks + 1),
    analysedBins(size),
  );
}
