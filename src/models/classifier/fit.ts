import { CrackleError } from '../../errors.ts';
import type { Random } from '../../signal/random.ts';
import { crossEntropy } from '../network/arithmetic.ts';
import { Graph, type Weights } from '../network/graph.ts';
import { Session } from '../network/session.ts';
import { Trainer } from '../network/trainer.ts';
import { augmented } from './augment.ts';
import { type Architecture, denseNet } from './densenet.ts';
import { type Inputs, inputsOf } from './inference.ts';
import { inferenceNetwork } from './inference-layers.ts';
import { TrainingLayers } from './training-layers.ts';

/** One event as the network learns from it. */
export interface Row {
  readonly waveform: Float32Array;
  readonly level: number;
  /** The index of its class. */
  readonly truth: number;
}

export interface Schedule {
  readonly epochs: number;
  readonly batchSize: number;
  /** The peak of a rate that rises briefly and then falls to zero along a cosine. */
  readonly learningRate: number;
}

export interface Fitted {
  /** The ONNX file. */
  readonly network: Uint8Array;
  /** The mean cross-entropy of each epoch. */
  readonly losses: number[];
}

const WARM_UP_SHARE = 0.03;
/** The deviation of the noise on the `levels` input, which stands for differences in coupling. */
const LEVEL_JITTER_DB = 3;
/** The share of each target that is spread over all classes, so that a few wrong labels cannot dominate the loss. */
const LABEL_SMOOTHING = 0.1;
const STATISTICS_BATCH = 32;
const STATISTICS_BATCHES = 16;

export function stepsOf(rows: number, { epochs, batchSize }: Schedule): number {
  return epochs * Math.ceil(rows / batchSize);
}

/** Trains a new network on these rows. `onStep` hears of each step's loss. */
export async function fit(
  rows: readonly Row[],
  architecture: Architecture,
  schedule: Schedule,
  random: Random,
  onStep: (loss: number) => void,
): Promise<Fitted> {
  const { epochs, batchSize, learningRate } = schedule;
  const draw = batchDrawer(rows, architecture.classes, random);
  const graph = new Graph();
  const logits = denseNet(new TrainingLayers(graph, batchSize, random), architecture);
  const trainer = await Trainer.create(graph, crossEntropy(logits, graph.input('targets', logits.shape)));

  const steps = stepsOf(rows.length, schedule);
  const stepsPerEpoch = steps / epochs;
  const losses = new Array<number>(epochs).fill(0);
  try {
    for (let step = 0; step < steps; step++) {
      const warmth = Math.min(1, (step + 1) / (WARM_UP_SHARE * steps));
      const rate = learningRate * warmth * Math.cos((Math.PI / 2) * (step / steps)) ** 2;
      const loss = await trainer.step(draw(batchSize), rate);
      if (!Number.isFinite(loss)) {
        throw new CrackleError('model', `Training diverged at a learning rate of ${learningRate}. Lower it.`);
      }
      losses[Math.floor(step / stepsPerEpoch)] += loss / stepsPerEpoch;
      onStep(loss);
    }
  } finally {
    await trainer.release();
  }

  const weights = trainer.weights();
  const statistics = await measureStatistics(architecture, weights, () => draw(STATISTICS_BATCH), random);
  return { network: inferenceNetwork(architecture, new Map([...weights, ...statistics])), losses };
}

/** Deals augmented batches, each row once per pass, in a new order every pass. */
function batchDrawer(
  rows: readonly Row[],
  classes: number,
  random: Random,
): (size: number) => Inputs & { targets: Float32Array } {
  let deck: Row[] = [];
  return (size) => {
    while (deck.length < size) deck = random.shuffled(rows).concat(deck);
    const batch = deck.splice(-size);
    const targets = new Float32Array(size * classes).fill(LABEL_SMOOTHING / classes);
    for (const [i, { truth }] of batch.entries()) targets[i * classes + truth] += 1 - LABEL_SMOOTHING;
    const varied = batch.map(({ waveform, level }) => ({
      waveform: augmented(waveform, random),
      level: level + LEVEL_JITTER_DB * random.normal(),
    }));
    return { ...inputsOf(varied), targets };
  };
}

/** What batch normalisation uses from now on. It is measured with the final weights, which a running average lags. */
async function measureStatistics(
  architecture: Architecture,
  weights: Weights,
  draw: () => Inputs,
  random: Random,
): Promise<Weights> {
  const graph = new Graph(weights);
  const layers = new TrainingLayers(graph, STATISTICS_BATCH, random);
  denseNet(layers, architecture);
  const session = await Session.open(graph.toOnnx(layers.statistics));
  const means: Weights = new Map();
  for (let batch = 0; batch < STATISTICS_BATCHES; batch++) {
    for (const [name, values] of Object.entries(await session.run(draw()))) {
      const sums = means.get(name);
      means.set(
        name,
        values.map((value, i) => (sums?.[i] ?? 0) + value / STATISTICS_BATCHES),
      );
    }
  }
  await session.release();
  return means;
}
