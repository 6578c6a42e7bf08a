/** The settings of one training, the paper's choice of them, and its ranges for a random search. */
import { CrackleError } from '../../errors.ts';
import type { Random } from '../../signal/random.ts';

export const FLIPS = ['sign', 'time', 'none'] as const;
/** The paper's shares for training, validation and, in the second, testing. */
export const SPLITS = ['9:1', '7:2:1'] as const;

export interface Recipe {
  readonly epochs: number;
  readonly batchSize: number;
  /** The peak of a rate that rises briefly and then falls to zero along a cosine. */
  readonly learningRate: number;
  readonly layersPerBlock: number;
  /** What the paper's random flipping turns around. */
  readonly flip: (typeof FLIPS)[number];
}

const PAPER: Recipe = { epochs: 150, batchSize: 8, learningRate: 0.0009, layersPerBlock: 6, flip: 'sign' };

const RANGES = {
  learningRate: Array.from({ length: 13 }, (_, step) => (4 + step) / 10_000),
  batchSize: [4, 6, 8, 10, 12, 14],
  layersPerBlock: [6, 8, 10, 12],
};

const LIMITS = { epochs: 10_000, batchSize: 256, learningRate: 0.1, layersPerBlock: 24 };

export function checkRecipe(given: Partial<Recipe>): void {
  for (const [name, limit] of Object.entries(LIMITS)) {
    const value = given[name as keyof typeof LIMITS] ?? limit;
    const isWhole = Number.isInteger(limit);
    if (value > 0 && value <= limit && (!isWhole || Number.isInteger(value))) continue;
    const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
    const range = isWhole ? `a whole number from 1 to ${limit}` : `above 0 and at most ${limit}`;
    throw new CrackleError('usage', `The ${words} must be ${range}, not ${value}.`);
  }
}

/** By default a network sees about this many waveforms, which bounds the time that training takes. */
const WAVEFORMS_SEEN = 16_000;

/**
 * Up to `count` different recipes for this many events: first the paper's, then draws from its ranges.
 * A setting that is given is the same in all.
 */
export function recipesFor(events: number, given: Partial<Recipe>, count: number, random: Random): Recipe[] {
  const epochs = given.epochs ?? Math.min(PAPER.epochs, Math.ceil(WAVEFORMS_SEEN / events));
  const flip = given.flip ?? PAPER.flip;
  const withGiven = (drawn: Pick<Recipe, keyof typeof RANGES>): Recipe => ({
    epochs,
    batchSize: given.batchSize ?? drawn.batchSize,
    learningRate: given.learningRate ?? drawn.learningRate,
    layersPerBlock: given.layersPerBlock ?? drawn.layersPerBlock,
    flip,
  });
  const grid = RANGES.learningRate.flatMap((learningRate) =>
    RANGES.batchSize.flatMap((batchSize) =>
      RANGES.layersPerBlock.map((layersPerBlock) => ({ learningRate, batchSize, layersPerBlock })),
    ),
  );
  const recipes = [PAPER, ...random.shuffled(grid)].map(withGiven);
  return [...new Map(recipes.map((recipe) => [JSON.stringify(recipe), recipe])).values()].slice(
    0,
    Math.max(1, count),
  );
}
