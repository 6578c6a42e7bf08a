/** The paper's Bayesian optimisation of its five hyperparameters, for the lowest error on held-out events. */
import type { Reporter } from '../../reporter.ts';
import type { Random } from '../../signal/random.ts';
import { bayesianSearch } from '../bayesian-search.ts';
import { type Hyperparameters, PAPER_HYPERPARAMETERS } from './autoencoder.ts';
import { fit } from './fit.ts';
import { type Example, holdOut } from './training-set.ts';

/** A trial learns from a sample of this many events, so that the search takes no longer on a long history. */
const TRIAL_EVENTS = 3000;

/** The paper gives no ranges. Each is searched on a logarithmic scale. */
const RANGES: Record<keyof Hyperparameters, { low: number; high: number; whole?: true }> = {
  latents: { low: 8, high: 100, whole: true },
  weightDecay: { low: 1e-6, high: 1e-3 },
  sparsityWeight: { low: 0.01, high: 4 },
  sparsityProportion: { low: 0.05, high: 0.5 },
  maxEpochs: { low: 10, high: 300, whole: true },
};

interface SearchTrial extends Hyperparameters {
  readonly mse: number;
  readonly r2: number;
}

/** The trials in the order that they ran. The first has the paper's values. */
export async function searchHyperparameters(
  examples: readonly Example[],
  count: number,
  random: Random,
  reporter: Reporter,
): Promise<SearchTrial[]> {
  const split = holdOut(examples, random);
  const [training, heldOut] = [split.training, split.heldOut].map((part) =>
    random.shuffled(part).slice(0, TRIAL_EVENTS),
  );
  const trials: SearchTrial[] = [];
  const bar = reporter.progress('Searching', count);
  const costOf = async (point: readonly number[]): Promise<number> => {
    const settings = withinBins(settingsAt(point), training[0].row.length);
    const { mse, r2 } = (await fit(training, heldOut, settings, random)).scores;
    trials.push({ ...settings, mse, r2 });
    bar.update(trials.length, `best R² ${Math.max(...trials.map((trial) => trial.r2)).toFixed(4)}`);
    return Math.log(mse);
  };
  await bayesianSearch(costOf, pointOf(PAPER_HYPERPARAMETERS), count, random).finally(() => bar.stop());
  return trials;
}

/** A spectrum cannot have more latents than bins. */
export function withinBins(settings: Hyperparameters, bins: number): Hyperparameters {
  const { latents, weightDecay, sparsityWeight, sparsityProportion, maxEpochs } = settings;
  return { latents: Math.min(latents, bins), weightDecay, sparsityWeight, sparsityProportion, maxEpochs };
}

function settingsAt(point: readonly number[]): Hyperparameters {
  const entries = Object.entries(RANGES).map(([name, { low, high, whole }], i) => {
    const value = low * (high / low) ** point[i];
    return [name, whole ? Math.round(value) : Number(value.toPrecision(5))];
  });
  return Object.fromEntries(entries);
}

function pointOf(settings: Hyperparameters): number[] {
  return Object.entries(RANGES).map(
    ([name, { low, high }]) => Math.log(settings[name as keyof Hyperparameters] / low) / Math.log(high / low),
  );
}
