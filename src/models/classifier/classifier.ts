import { z } from 'zod';
import { CrackleError } from '../../errors.ts';
import type { AeEvent } from '../../records/generated.ts';
import type { Model } from '../catalog.ts';
import { fileOf, type ModelFolder, manifestAs } from '../folder.ts';
import { frameOf, framing, type Hit } from './framing.ts';
import { type Inputs, inputsOf, softmax } from './inference.ts';
import { askInferenceThread } from './inference-thread.ts';
import { levelInput, levelRange } from './levels.ts';

export const NETWORK_FILE = 'network.onnx';

/** Events sent to the thread at a time. It bounds the memory, and how long framing holds up the caller's thread. */
export const EVENTS_PER_REQUEST = 256;

const sections = z.object({
  task: z.string(),
  preprocessing: framing.extend({ levels: levelRange }),
  outputs: z.object({ classes: z.array(z.string()).min(2), temperature: z.number().positive() }),
});

export type ClassifierSections = z.infer<typeof sections>;

/** A trained AE-DenseNet, ready to run. */
export class Classifier implements Model {
  readonly id: string;
  readonly task: string;
  readonly folder: ModelFolder;
  readonly classes: readonly string[];
  readonly #preprocessing: ClassifierSections['preprocessing'];
  readonly #temperature: number;
  readonly #network: Uint8Array<SharedArrayBuffer>;

  private constructor(folder: ModelFolder) {
    const { task, preprocessing, outputs } = manifestAs(folder, sections);
    this.id = folder.id;
    this.task = task;
    this.folder = folder;
    this.classes = outputs.classes;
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

  /** Why this model cannot judge the event, if it cannot. */
  misfit({ asset, sensor, signal }: AeEvent): CrackleError | undefined {
    const { bandHz } = this.#preprocessing;
    if (signal.sampleRateHz >= 2 * bandHz) return undefined;
    const kilo = (hz: number): number => Number((hz / 1000).toPrecision(4));
    return new CrackleError(
      'model',
      `The ${this.task} model ${this.id} does not fit sensor ${sensor} of ${asset}: it listens up to ` +
        `${kilo(bandHz)} kHz, and ${kilo(signal.sampleRateHz)} kS/s carries only ${kilo(signal.sampleRateHz / 2)} kHz. ` +
        `Record at ${kilo(2 * bandHz)} kS/s or more, or train a model on recordings at this rate.`,
    );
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
