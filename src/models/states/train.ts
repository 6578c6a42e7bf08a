/** Learns damage states from events: autoencoder, clusters, ranks, and the limits of what is familiar. */
import { CrackleError } from '../../errors.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { Random } from '../../signal/random.ts';
import { type ModelFolder, packModel, provenanceOf } from '../folder.ts';
import { Session } from '../network/session.ts';
import {
  type Encoding,
  encodeRows,
  type Hyperparameters,
  PAPER_HYPERPARAMETERS,
  trainAutoencoder,
} from './autoencoder.ts';
import { nearest } from './centroids.ts';
import { cluster } from './clusters.ts';
import { CFRP, isNoise, type Material } from './material.ts';
import { AUTOENCODER_FILE, REFERENCES_FILE, STATES_TASK, type StatesManifest } from './model.ts';
import { principalComponents, referenceNetwork } from './principal-components.ts';
import { firstSevere, rankStates } from './ranks.ts';
import { type Reconstruction, ReconstructionTally } from './reconstruction.ts';
import { kilohertz, type SpectralEvent, topHz } from './spectra.ts';
import { type Example, gatherTrainingSet, holdOut, MIN_EVENTS } from './training-set.ts';

const STATE_COUNTS = [2, 3, 4, 5];
/** An event is novel when it lies `NOVELTY_MARGIN` times as far out as this share of known events do. */
const FAMILIAR_SHARE = 0.99;
const NOVELTY_MARGIN = 1.2;

export interface StatesOptions {
  readonly seed?: number;
  readonly material?: Material;
}

export async function trainStatesModel(
  events: AsyncIterable<SpectralEvent> | Iterable<SpectralEvent>,
  { seed = 1, material = CFRP }: StatesOptions = {},
  reporter: Reporter = silent,
): Promise<ModelFolder> {
  const random = new Random(seed);
  const { band, examples, widestHz, eventsRead } = await gatherTrainingSet(events, random);
  if (eventsRead > examples.length)
    reporter.info(`Training on a sample of ${examples.length} of ${eventsRead} events.`);
  if (widestHz > topHz(band)) {
    reporter.warn(
      `The model ends at ${kilohertz(topHz(band))}, as far as the input with the lowest sample rate reaches.`,
    );
  }
  const settings = { ...PAPER_HYPERPARAMETERS, latents: Math.min(PAPER_HYPERPARAMETERS.latents, band.bins) };

  // A first fit measures how the model does on events that it has not seen. The model itself learns from all.
  const { training, heldOut, what } = holdOut(examples, random);
  const unseen = await fit(training, heldOut, settings, random, reporter, 'Validating');
  const final = await fit(examples, examples, settings, random, reporter, 'Training');

  const encoded = examples.map((example, i) => ({ ...example, point: [...final.encodings[i].vector] }));
  const damage = encoded.filter(({ peakFrequencyHz }) => !isNoise(material, peakFrequencyHz));
  // Noise would take a state for itself, unless there is little else.
  const clustered = damage.length >= MIN_EVENTS ? damage : encoded;
  const points = clustered.map(({ point }) => point);
  const { centroids, silhouettes } = cluster(points, stateCountsFor(points), random);
  const places = points.map((point) => nearest(centroids, point));
  const clusters = centroids
    .map((centroid, index) => ({ centroid, members: clustered.filter((_, i) => places[i].index === index) }))
    .filter(({ members }) => members.length > 0);
  const states = rankStates(clusters, band, material);

  const errorLimit = ({ encodings }: Fit): number => noveltyLimit(encodings.map(({ error }) => error));
  const sections: StatesManifest = {
    preprocessing: band,
    outputs: {
      material,
      states,
      severeFrom: clustered === damage ? firstSevere(states) : null,
      novelAbove: {
        error: Math.max(errorLimit(unseen), errorLimit(final)),
        distance: noveltyLimit(places.map(({ distance }) => distance)),
      },
    },
    scores: {
      training: final.scores,
      heldOut: { ...unseen.scores, what },
      silhouettes,
      noiseShare: 1 - damage.length / examples.length,
    },
  };
  return packModel(
    {
      kind: 'states',
      task: STATES_TASK,
      ...sections,
      training: { seed, ...settings, epochs: final.losses.length },
      curves: { loss: final.losses },
      trainedOn: provenanceOf(examples),
    },
    final.files,
  );
}

interface Fit {
  readonly files: Record<string, Uint8Array>;
  readonly losses: number[];
  readonly encodings: Encoding[];
  readonly scores: Reconstruction;
}

async function fit(
  training: readonly Example[],
  scored: readonly Example[],
  settings: Hyperparameters,
  random: Random,
  reporter: Reporter,
  title: string,
): Promise<Fit> {
  const [trainingRows, scoredRows] = [training, scored].map((examples) => examples.map(({ row }) => row));
  const components = await principalComponents(trainingRows, settings.latents, random);
  if (components.variance < 1e-8) throw allAlike();
  const bar = reporter.progress(title, settings.maxEpochs);
  const { onnx, losses } = await trainAutoencoder(trainingRows, components, settings, random, (epoch, loss) =>
    bar.update(epoch, `epoch ${epoch}, loss ${loss.toPrecision(4)}`),
  ).finally(() => bar.stop());

  const files = { [AUTOENCODER_FILE]: onnx, [REFERENCES_FILE]: referenceNetwork(components) };
  const [network, references] = [await Session.open(onnx), await Session.open(files[REFERENCES_FILE])];
  const encodings = await encodeRows(network, scoredRows);
  const tally = new ReconstructionTally();
  await tally.add(scoredRows, encodings, references);
  await Promise.all([network.release(), references.release()]);
  return { files, losses, encodings, scores: tally.result() };
}

function stateCountsFor(points: readonly number[][]): number[] {
  const distinct = new Set(points.map(([first, second]) => `${first} ${second}`)).size;
  if (distinct < 2) throw allAlike();
  return STATE_COUNTS.filter((k) => k <= distinct);
}

function noveltyLimit(values: readonly number[]): number {
  return NOVELTY_MARGIN * Float64Array.from(values).sort()[Math.floor(FAMILIAR_SHARE * values.length)];
}

function allAlike(): CrackleError {
  return new CrackleError(
    'input',
    'The events have the same spectrum, so there are no states to tell apart. Check that the input is not a test signal or a dead channel.',
  );
}
