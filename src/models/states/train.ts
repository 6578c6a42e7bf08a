/** Learns damage states from events: autoencoder, clusters, ranks, and the limits of what is familiar. */
import { CrackleError } from '../../errors.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { Random } from '../../signal/random.ts';
import { type ModelFolder, packModel, provenanceOf } from '../folder.ts';
import { type Encoding, PAPER_HYPERPARAMETERS } from './autoencoder.ts';
import { findStates, type StateChoices } from './find-states.ts';
import { fit } from './fit.ts';
import { STATES_TASK, type StatesManifest } from './model.ts';
import { searchHyperparameters, withinBins } from './search.ts';
import { forCharts, kilohertz, type SpectralEvent, topHz } from './spectra.ts';
import { type Example, gatherTrainingSet, holdOut, masked } from './training-set.ts';

const MAX_STATES = 12;
const MAX_TRIALS = 200;
/** An event is novel when it lies `NOVELTY_MARGIN` times as far out as this share of known events do. */
const FAMILIAR_SHARE = 0.98;
const NOVELTY_MARGIN = 1.2;

export interface StatesOptions extends StateChoices {
  readonly seed?: number;
  /** Trials of a search for hyperparameters. Without it, the paper's are used. */
  readonly search?: number;
  /** Drops the bins whose mean normalised magnitude is under this. */
  readonly maskBelow?: number;
}

export async function trainStatesModel(
  events: AsyncIterable<SpectralEvent> | Iterable<SpectralEvent>,
  options: StatesOptions = {},
  reporter: Reporter = silent,
): Promise<ModelFolder> {
  const { seed = 1, states, search, maskBelow } = options;
  checkRange('--states', states, 2, MAX_STATES);
  checkRange('--search', search, 1, MAX_TRIALS);
  const random = new Random(seed);
  const gathered = await gatherTrainingSet(events, random);
  const set = maskBelow ? masked(gathered, maskBelow) : gathered;
  const { band, examples, widestHz, eventsRead } = set;
  if (eventsRead > examples.length) {
    reporter.info(`Training on a sample of ${examples.length} of ${eventsRead} events.`);
  }
  if (widestHz > topHz(band)) {
    reporter.warn(
      `The model ends at ${kilohertz(topHz(band))}, as far as the input with the lowest sample rate reaches.`,
    );
  }

  // Neither the search nor a first fit sees the held-out events, so their scores are fair. The model learns from all.
  const { training, heldOut, what } = holdOut(examples, random);
  const trials = search ? await searchHyperparameters(training, search, random, reporter) : undefined;
  const settings = withinBins(
    trials?.reduce((a, b) => (b.mse < a.mse ? b : a)) ?? PAPER_HYPERPARAMETERS,
    band.bins,
  );
  const unseen = await fit(
    training,
    heldOut,
    settings,
    random,
    reporter.progress('Validating', settings.maxEpochs),
  );
  const final = await fit(
    examples,
    examples,
    settings,
    random,
    reporter.progress('Training', settings.maxEpochs),
  );

  const { silhouettes, noiseShare, distances, ...found } = findStates(set, final.encodings, options, random);
  const unheard = examples.filter(({ calibrated }) => found.level && calibrated !== found.level.calibrated);
  if (unheard.length > 0) {
    reporter.warn(
      `Only some of the input has a known gain, so ${unheard.length} events, the first of ${unheard[0].asset}, count by their shape alone. Give --gain-db or --volts-per-count.`,
    );
  }
  const novelAbove = {
    error: Math.max(
      ...[unseen, final].map(({ encodings }) => noveltyLimit(encodings.map(({ error }) => error))),
    ),
    distance: noveltyLimit(distances),
  };
  const sections: StatesManifest = {
    preprocessing: band,
    outputs: { ...found, novelAbove },
    scores: {
      training: final.scores,
      heldOut: { ...unseen.scores, what },
      silhouettes,
      noiseShare,
      examples: examplesOf(heldOut, unseen.encodings),
      search: trials?.map((trial) => ({ ...trial })),
    },
  };
  return packModel(
    {
      kind: 'states',
      task: STATES_TASK,
      ...sections,
      training: { seed, ...settings, maskBelow, epochs: final.losses.length },
      curves: { loss: final.losses },
      trainedOn: provenanceOf(examples),
    },
    final.files,
  );
}

function examplesOf(
  heldOut: readonly Example[],
  encodings: readonly Encoding[],
): StatesManifest['scores']['examples'] {
  const byError = [...encodings.keys()].sort((a, b) => encodings[a].error - encodings[b].error);
  return [0.1, 0.5, 0.9, 0.99].map((quantile) => {
    const index = byError[Math.floor(quantile * byError.length)];
    const { reconstruction, error } = encodings[index];
    return { spectrum: forCharts(heldOut[index].row), reconstruction: forCharts(reconstruction), error };
  });
}

function noveltyLimit(values: readonly number[]): number {
  return NOVELTY_MARGIN * Float64Array.from(values).sort()[Math.floor(FAMILIAR_SHARE * values.length)];
}

function checkRange(flag: string, value: number | undefined, least: number, most: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
  throw new CrackleError('usage', `${flag} takes a whole number from ${least} to ${most}.`);
}
