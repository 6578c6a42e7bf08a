import { z } from 'zod';
import type { CrackleError } from '../../errors.ts';
import type { DamageState, Latent } from '../../records/generated.ts';
import { float32Of } from '../../records/samples.ts';
import type { Model } from '../catalog.ts';
import { fileOf, type ModelFolder, manifestAs } from '../folder.ts';
import { Session } from '../network/session.ts';
import { type Encoding, encodeRows } from './autoencoder.ts';
import { nearest } from './centroids.ts';
import { type Heard, isLoud, isNoise, level } from './level.ts';
import { material, modeAt } from './material.ts';
import { firstUpper, isSevere, state } from './ranks.ts';
import { reconstruction } from './reconstruction.ts';
import { priorOf, soundChain, type UpperStates } from './sound-chain.ts';
import { type Band, band, misfit, normalised, type SpectralEvent } from './spectra.ts';

export const STATES_TASK = 'states';
export const AUTOENCODER_FILE = 'autoencoder.onnx';
export const REFERENCES_FILE = 'references.onnx';

/** The sections of a states model's manifest. The defaults are for format 1, which knew only shapes. */
export const statesManifest = z.object({
  preprocessing: band,
  outputs: z.object({
    material: material.nullable(),
    /** An event that peaks under the material's floor is noise only if it is also under this. */
    noiseUnderDb: z.number().nullable().default(null),
    /** Null for a model that goes by shape alone. */
    level: level.nullable().default(null),
    sound: soundChain.nullable().default(null),
    /** From least to most severe. */
    states: z.array(state).min(1),
    severeFrom: z.int().nullable(),
    /** Set when an engineer gave `severeFrom`, and not the training. */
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
  'state' | 'stateName' | 'flag' | 'loud' | 'stateCount' | 'severeFrom' | 'distance' | 'damageMode'
>;

/** An autoencoder, and the damage states of its latent space and of level. */
export class StatesModel implements Model {
  readonly task = STATES_TASK;
  readonly id: string;
  readonly folder: ModelFolder;
  readonly band: Band;
  readonly outputs: StatesManifest['outputs'];
  readonly #centroids: number[][];
  /** The rank of each centroid. */
  readonly #shapeRanks: number[];
  readonly #upper: UpperStates;
  readonly #network: Session;

  private constructor(folder: ModelFolder, { preprocessing, outputs }: StatesManifest, network: Session) {
    this.id = folder.id;
    this.folder = folder;
    this.band = preprocessing;
    this.outputs = outputs;
    this.#centroids = outputs.states.flatMap(({ centroid }) => (centroid ? [centroid] : []));
    this.#shapeRanks = outputs.states.flatMap(({ centroid }, rank) => (centroid ? rank : []));
    const from = firstUpper(outputs.severeFrom, outputs.states.length);
    this.#upper = { from, prior: outputs.sound && priorOf(outputs.sound, from) };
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

  /** A signal of unknown gain has decibels of its own, which say nothing beside calibrated ones. */
  hearsLevel(calibrated: boolean): boolean {
    return this.outputs.level?.calibrated === calibrated;
  }

  assign(latent: Heard & Pick<Latent, 'vector' | 'reconstructionError'>): Assignment {
    const { material, level, states, severeFrom, novelAbove } = this.outputs;
    const { index, distance } = nearest(this.#centroids, float32Of(latent.vector));
    const loud = isLoud(level, latent);
    const rank = loud ? states.findIndex(({ takesLoud }) => takesLoud) : this.#shapeRanks[index];
    const novel = latent.reconstructionError > novelAbove.error || distance > novelAbove.distance;
    return {
      state: rank,
      stateName: states[rank].name,
      flag: isNoise(this.outputs, latent) ? 'noise' : novel ? 'novel' : 'ok',
      loud,
      stateCount: states.length,
      severeFrom: this.#canReach(severeFrom, latent.calibrated) ? severeFrom : null,
      distance,
      damageMode: modeAt(material, latent.peakFrequencyHz)?.name ?? null,
    };
  }

  /** The upper states as `drift` and `damage` need them, or null if only its level could put a signal there. */
  upperStates(calibrated: boolean): UpperStates | null {
    return this.#canReach(this.#upper.from, calibrated) ? this.#upper : null;
  }

  #canReach(rank: number | null, calibrated: boolean): boolean {
    return this.hearsLevel(calibrated) || this.#shapeRanks.some((shape) => isSevere(shape, rank));
  }
}
