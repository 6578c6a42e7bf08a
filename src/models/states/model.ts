import { z } from 'zod';
import type { CrackleError } from '../../errors.ts';
import type { DamageState, Latent } from '../../records/generated.ts';
import { float32Of } from '../../records/samples.ts';
import type { Model } from '../catalog.ts';
import { fileOf, type ModelFolder, manifestAs } from '../folder.ts';
import { Session } from '../network/session.ts';
import { type Encoding, encodeRows } from './autoencoder.ts';
import { nearest } from './centroids.ts';
import { isNoise, material, modeAt } from './material.ts';
import { state } from './ranks.ts';
import { reconstruction } from './reconstruction.ts';
import { type Band, band, misfit, normalised, type SpectralEvent } from './spectra.ts';

export const STATES_TASK = 'states';
export const AUTOENCODER_FILE = 'autoencoder.onnx';
export const REFERENCES_FILE = 'references.onnx';

/** The sections of a states model's manifest. */
export const statesManifest = z.object({
  preprocessing: band,
  outputs: z.object({
    material,
    /** From least to most severe. */
    states: z.array(state).min(1),
    severeFrom: z.int().nullable(),
    /** Set when an engineer gave `severeFrom`, and not the spectra. */
    severeDeclared: z.boolean().optional(),
    /** An event past either limit is unlike the training data. */
    novelAbove: z.object({ error: z.number(), distance: z.number() }),
  }),
  scores: z.object({
    training: reconstruction,
    /** From a first fit that did not see these events. */
    heldOut: reconstruction.extend({ what: z.string() }),
    silhouettes: z.array(z.object({ k: z.int(), silhouette: z.number() })),
    noiseShare: z.number(),
    /** Held-out spectra beside their reconstructions (the paper's Figure 7), from a good one to nearly the worst. */
    examples: z.array(
      z.object({ spectrum: z.array(z.number()), reconstruction: z.array(z.number()), error: z.number() }),
    ),
    /** The trials of a search, each with its hyperparameters and held-out `mse` and `r2`. */
    search: z.array(z.record(z.string(), z.number())).optional(),
  }),
});
export type StatesManifest = z.infer<typeof statesManifest>;

export type Assignment = Pick<
  DamageState,
  'state' | 'stateName' | 'flag' | 'stateCount' | 'severeFrom' | 'distance' | 'damageMode'
>;

/** An autoencoder and the damage states in its latent space. */
export class StatesModel implements Model {
  readonly task = STATES_TASK;
  readonly id: string;
  readonly folder: ModelFolder;
  readonly band: Band;
  readonly outputs: StatesManifest['outputs'];
  readonly #centroids: number[][];
  readonly #network: Session;

  private constructor(folder: ModelFolder, { preprocessing, outputs }: StatesManifest, network: Session) {
    this.id = folder.id;
    this.folder = folder;
    this.band = preprocessing;
    this.outputs = outputs;
    this.#centroids = outputs.states.map(({ centroid }) => centroid);
    this.#network = network;
  }

  static async open(folder: ModelFolder): Promise<StatesModel> {
    const manifest = manifestAs(folder, statesManifest);
    return new StatesModel(folder, manifest, await Session.open(fileOf(folder, AUTOENCODER_FILE)));
  }

  get latents(): number {
    return this.#centroids[0].length;
  }

  misfit(event: SpectralEvent): CrackleError | undefined {
    return misfit(event, this.band);
  }

  /** Each event's normalised spectrum, and what the autoencoder makes of it. The events must fit. */
  async reconstruct(
    events: readonly SpectralEvent[],
  ): Promise<{ spectrum: Float32Array; reconstruction: Float32Array }[]> {
    const rows = events.map((event) => normalised(event, this.band));
    return (await this.encode(rows)).map(({ reconstruction }, i) => ({ spectrum: rows[i], reconstruction }));
  }

  /** The rows are normalised spectra of this model's band. */
  encode(rows: readonly Float32Array[]): Promise<Encoding[]> {
    return encodeRows(this.#network, rows);
  }

  assign({
    vector,
    reconstructionError,
    peakFrequencyHz,
  }: Pick<Latent, 'vector' | 'reconstructionError' | 'peakFrequencyHz'>): Assignment {
    const { material: profile, states, severeFrom, novelAbove } = this.outputs;
    const { index, distance } = nearest(this.#centroids, float32Of(vector));
    const novel = reconstructionError > novelAbove.error || distance > novelAbove.distance;
    return {
      state: index,
      stateName: states[index].name,
      flag: isNoise(profile, peakFrequencyHz) ? 'noise' : novel ? 'novel' : 'ok',
      stateCount: states.length,
      severeFrom,
      distance,
      damageMode: modeAt(profile, peakFrequencyHz)?.name ?? null,
    };
  }
}
