/** Gathers the spectra to train on, in bounded memory, and sets some aside for scoring. */

import { CrackleError } from '../../errors.ts';
import { loudestDbOf } from '../../records/loudest.ts';
import type { Random } from '../../signal/random.ts';
import { Lives } from './lives.ts';
import {
  type Band,
  bandOf,
  kilohertz,
  meanRow,
  misfit,
  normalised,
  type SpectralEvent,
  topHz,
} from './spectra.ts';

export const MIN_EVENTS = 20;
/** Past this many events, training takes an even sample of them. */
export const MAX_EVENTS = 20_000;
const MIN_BINS = 8;
const HELD_OUT_SHARE = 0.2;

/** `amplitudeDb` is that of the event's loudest sound. */
type Features = Omit<SpectralEvent, 'spectrum' | 'spectrumBinHz' | 'louderDb'>;

export interface Example extends Features {
  readonly row: Float32Array;
  /** How many of its sensor's events came before it. */
  readonly ordinal: number;
  /** How far into its structure's life it came, from 0 to 1. Null after the break. */
  readonly life: number | null;
}

export interface TrainingSet {
  /** The band that every event covers. */
  readonly band: Band;
  /** In the order of the input. */
  readonly examples: Example[];
  /** Where the widest spectrum of the input ends. */
  readonly widestHz: number;
  readonly eventsRead: number;
}

export async function gatherTrainingSet(
  events: AsyncIterable<SpectralEvent> | Iterable<SpectralEvent>,
  random: Random,
): Promise<TrainingSet> {
  const kept: { features: Features; spectrum: Buffer; position: number; ordinal: number }[] = [];
  const lives = new Lives();
  let band: Band | undefined;
  let widestHz = 0;
  let position = 0;
  for await (const event of events) {
    band = sharedBand(band ?? bandOf(event), event);
    widestHz = Math.max(widestHz, topHz(bandOf(event)));
    const features = featuresOf(event);
    const ordinal = lives.add(features);
    // Reservoir sampling. The spectrum is copied, or it would keep the whole record in memory.
    const slot = position < MAX_EVENTS ? position : random.below(position + 1);
    if (slot < MAX_EVENTS) {
      const spectrum = Buffer.from(new Uint8Array(event.spectrum).buffer);
      kept[slot] = { features, spectrum, position, ordinal };
    }
    position++;
  }
  if (!band || kept.length < MIN_EVENTS) {
    throw new CrackleError(
      'input',
      `Training states takes at least ${MIN_EVENTS} events, and the input has ${kept.length}. Add recordings: a few hundred events or more give steady states.`,
    );
  }
  const examples = kept
    .sort((a, b) => a.position - b.position)
    .map(
      ({ features, spectrum, ordinal }): Example => ({
        ...features,
        row: normalised({ spectrum }, band),
        ordinal,
        life: lives.shareAt(features, ordinal),
      }),
    );
  return { band, examples, widestHz, eventsRead: position };
}

/** The paper's threshold read as a mask: drops the bins whose mean normalised magnitude is under it. */
export function masked(set: TrainingSet, threshold: number): TrainingSet {
  const mean = meanRow(set.examples.map(({ row }) => row));
  const maskedBins = [...mean.keys()].filter((bin) => mean[bin] < threshold);
  const left = mean.length - maskedBins.length;
  if (left < MIN_BINS) {
    throw new CrackleError(
      'usage',
      `A mask of ${threshold} leaves ${left} bins, and training takes at least ${MIN_BINS}. Lower it: the paper has 0.01.`,
    );
  }
  for (const { row } of set.examples) for (const bin of maskedBins) row[bin] = 0;
  return { ...set, band: { ...set.band, maskedBins } };
}

/** Holds out whole recordings, as hits of one recording are alike. Failing that, the last events. */
export function holdOut(
  examples: readonly Example[],
  random: Random,
): { training: Example[]; heldOut: Example[]; what: string } {
  const recordingOf = ({ asset, runId }: Example): string => JSON.stringify([asset, runId]);
  const sizes = new Map<string, number>();
  for (const recording of examples.map(recordingOf)) sizes.set(recording, (sizes.get(recording) ?? 0) + 1);

  const wanted = Math.round(HELD_OUT_SHARE * examples.length);
  const chosen = new Set<string>();
  let count = 0;
  for (const [recording, size] of random.shuffled(sizes)) {
    if (count >= wanted || count + size > examples.length / 2) continue;
    chosen.add(recording);
    count += size;
  }
  if (count < wanted / 4) {
    return { training: examples.slice(0, -wanted), heldOut: examples.slice(-wanted), what: 'the last fifth' };
  }
  return {
    training: examples.filter((example) => !chosen.has(recordingOf(example))),
    heldOut: examples.filter((example) => chosen.has(recordingOf(example))),
    what: `${chosen.size} of ${sizes.size} recordings`,
  };
}

function featuresOf(event: SpectralEvent): Features {
  const { asset, sensor, runId, timeUs, calibrated, load, peakFrequencyHz } = event;
  return { asset, sensor, runId, timeUs, amplitudeDb: loudestDbOf(event), calibrated, load, peakFrequencyHz };
}

function sharedBand(band: Band, event: SpectralEvent): Band {
  const own = bandOf(event);
  if (own.bins < MIN_BINS) {
    throw new CrackleError(
      'input',
      `The spectra of ${event.asset} end at ${kilohertz(topHz(own))} after ${own.bins} bins, and training takes at least ${MIN_BINS}. Check the sample rate, or choose a topology with a finer spectrum.`,
    );
  }
  const shared = { binHz: band.binHz, bins: Math.min(band.bins, own.bins) };
  const error = misfit(event, shared);
  if (error?.code === 'model') {
    throw new CrackleError(
      'input',
      `The spectra of ${event.asset} have ${own.binHz} Hz between bins, and those before them ${band.binHz} Hz. Train on events that one topology detected.`,
    );
  }
  if (error) throw error;
  return shared;
}
