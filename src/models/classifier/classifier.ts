import { z } from 'zod';
import { CrackleError } from '../../errors.ts';
import type { AeEvent } from '../../records/generated.ts';
import type { Model } from '../catalog.ts';
import { fileOf, type ModelFolder, manifestAs } from '../folder.ts';
import { frameOf, framing, type Hit } from './framing.ts';
import { type Inputs, inputsOf, softmax } from './inference.ts';
import { askInferenceThread } from './inference-thread.ts';
import { levelInput, levelRange } from './levels.ts';
import { classifierScores } from './scores.ts';
import { MAX_SEGMENT_SAMPLES, type Segmentation, samplesAt, segmentation } from './segmentation.ts';

export const NETWORK_FILE = 'network.onnx';

/** Events sent to the thread at a time. It bounds the memory, and how long framing holds up the caller's thread. */
export const EVENTS_PER_REQUEST = 256;

const heldOut = classifierScores.extend({
  /** The assets whose recordings were held out whole. */
  recordings: z.array(z.string()),
});

export const classifierManifest = z.object({
  task: z.string(),
  preprocessing: framing.extend({ levels: levelRange, segmentation: segmentation.nullable() }),
  outputs: z.object({ classes: z.array(z.string()).min(2), temperature: z.number().positive() }),
  scores: z.object({
    validation: heldOut,
    test: heldOut.nullable(),
    /** Each recipe that was tried, with its scores in validation. */
    search: z.array(
      z.looseObject({
        learningRate: z.number(),
        batchSize: z.int(),
        layersPerBlock: z.int(),
        accuracy: z.number(),
        crossEntropy: z.number(),
      }),
    ),
  }),
});

export type ClassifierManifest = z.infer<typeof classifierManifest>;

export function judgesEvents(model: Model): model is Classifier {
  return model instanceof Classifier && !model.segmentation;
}

export function judgesSegments(model: Model): model is Classifier & { readonly segmentation: Segmentation } {
  return model instanceof Classifier && model.segmentation !== null;
}

/** A trained AE-DenseNet, ready to run. */
export class Classifier implements Model {
  readonly id: string;
  readonly task: string;
  readonly folder: ModelFolder;
  readonly classes: readonly string[];
  /** Set if it judges sliding windows of a continuous signal, and not events. */
  readonly segmentation: Segmentation | null;
  readonly #preprocessing: ClassifierManifest['preprocessing'];
  readonly #temperature: number;
  readonly #network: Uint8Array<SharedArrayBuffer>;

  private constructor(folder: ModelFolder) {
    const { task, preprocessing, outputs } = manifestAs(folder, classifierManifest);
    this.id = folder.id;
    this.task = task;
    this.folder = folder;
    this.classes = outputs.classes;
    this.segmentation = preprocessing.segmentation;
    this.#preprocessing = preprocessing;
    this.#temperature = outputs.temperature;
    const network = fileOf(folder, NETWORK_FILE);
    this.#network = new Uint8Array(new SharedArrayBuffer(network.length));
    this.#network.set(network);
  }

  /** Tries the network once, so that one that cannot run is refused before it goes live. */
  static async open(folder: ModelFolder): Promise<Classifier> {
    const classifier = new Classifier(folder);
    await classifier.#logits(
      inputsOf([{ waveform: new Float32Array(classifier.#preprocessing.samples), level: 0 }]),
    );
    return classifier;
  }

  /** Why this model cannot judge the signal, if it cannot. */
  misfit({ asset, sensor, signal }: Pick<AeEvent, 'asset' | 'sensor' | 'signal'>): CrackleError | undefined {
    const { bandHz } = this.#preprocessing;
    const { sampleRateHz } = signal;
    const kilo = (hz: number): number => Number((hz / 1000).toPrecision(4));
    const because = (why: string, fix: string): CrackleError =>
      new CrackleError(
        'model',
        `The ${this.task} model ${this.id} does not fit sensor ${sensor} of ${asset}: ${why}. ${fix}, or train a model on recordings at this rate.`,
      );
    if (sampleRateHz < 2 * bandHz) {
      return because(
        `it listens up to ${kilo(bandHz)} kHz, and ${kilo(sampleRateHz)} kS/s carries only ${kilo(sampleRateHz / 2)} kHz`,
        `Record at ${kilo(2 * bandHz)} kS/s or more`,
      );
    }
    if (this.segmentation && samplesAt(sampleRateHz, this.segmentation).length > MAX_SEGMENT_SAMPLES) {
      return because(
        `at ${kilo(sampleRateHz)} kS/s its segments pass the limit of ${MAX_SEGMENT_SAMPLES} samples`,
        `Record nearer to ${kilo(this.#preprocessing.sampleRateHz)} kS/s`,
      );
    }
    return undefined;
  }

  /** For each hit, the probability of each of `classes`. */
  async probabilities(hits: readonly Hit[]): Promise<number[][]> {
    const rows: number[][] = [];
    for (let first = 0; first < hits.length; first += EVENTS_PER_REQUEST) {
      const frames = hits.slice(first, first + EVENTS_PER_REQUEST).map((hit) => {
        const { waveform, levelDb } = frameOf(hit, this.#preprocessing);
        return { waveform, level: levelInput(levelDb, this.#preprocessing.levels) };
      });
      for (const logits of await this.#logits(inputsOf(frames)))
        rows.push(softmax(logits, this.#temperature));
    }
    return rows;
  }

  async #logits(inputs: Inputs): Promise<number[][]> {
    const reply = await askInferenceThread({ modelId: this.id, network: this.#network, inputs });
    if ('logits' in reply) return reply.logits;
    throw new CrackleError('model', `The ${this.task} model ${this.id} could not run: ${reply.failure}`);
  }
}
