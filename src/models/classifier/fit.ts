import { Random } from '../../signal/random.ts';
import { crossEntropy } from '../network/arithmetic.ts';
import { Graph, type Weights } from '../network/graph.ts';
import { Session } from '../network/session.ts';
import { Trainer } from '../network/trainer.ts';
import { augmented } from './augment.ts';
import { balanced } from './balance.ts';
import { type Architecture, denseNet } from './densenet.ts';
import { type Inputs, inputsOf } from './inference.ts';
import { inferenceNetwork } from './inference-layers.ts';
import type { Recipe } from './recipe.ts';
import { TrainingLayers } from './training-layers.ts';

/** One event as the network learns from it. */
export interface Row {
  readonly waveform: Float32Array;
  readonly level: number;
  /** The index of its class. */
  readonly truth: number;
}

export interface Assignment {
  readonly rows: readonly Row[];
  readonly classes: number;
  readonly recipe: Recipe;
  readonly seed: number;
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

/** Trains a new network. `onStep` hears how many waveforms each step took. */
export async function fit(
  { rows, classes, recipe, seed }: Assignment,
  onStep: (waveforms: number) => void,
): Promise<Fitted> {
  const { epochs, batchSize, learningRate, layersPerBlock, flip } = recipe;
  const architecture = { samples: rows[0].waveform.length, layersPerBlock, classes };
  const random = new Random(seed);
  const draw = batchDrawer(balanced(rows), classes, flip, random);
  const trainer = await trainerOf(architecture, batchSize, random);

  const stepsPerEpoch = Math.ceil(rows.length / batchSize);
  const steps = epochs * stepsPerEpoch;
  const losses = new Array<number>(epochs).fill(0);
  for (let step = 0; step < steps; step++) {
    const warmth = Math.min(1, (step + 1) / (WARM_UP_SHARE * steps));
    const rate = learningRate * warmth * Math.cos((Math.PI / 2) * (step / steps)) ** 2;
    losses[Math.floor(step / stepsPerEpoch)] += (await trainer.step(draw(batchSize), rate)) / stepsPerEpoch;
    onStep(batchSize);
  }
  await trainer.release();

  const weights = trainer.weights();
  const statistics = await measureStatistics(architecture, weights, draw, random);
  return { network: inferenceNetwork(architecture, new Map([...weights, ...statistics])), losses };
}

/** Its batches hold `waveforms`, `levels`, and `targets` with a probability for each class. */
export function trainerOf(architecture: Architecture, batchSize: number, random: Random): Promise<Trainer> {
  const graph = new Graph();
  const logits = denseNet(new TrainingLayers(graph, batchSize, random), architecture);
  return Trainer.create(graph, crossEntropy(logits, graph.input('targets', logits.shape)));
}

/** Deals augmented batches, each row once per pass, in a new order every pass. */
function batchDrawer(
  rows: readonly Row[],
  classes: number,
  flip: Recipe['flip'],
  random: Random,
): (size: number) => Inputs & { targets: Float32Array } {
  let deck: Row[] = [];
  return (size) => {
    while (deck.length < size) deck = random.shuffled(rows).concat(deck);
    const batch = deck.splice(-size);
    const targets = new Float32Array(size * classes).fill(LABEL_SMOOTHING / classes);
    for (const [i, { truth }] of batch.entries()) targets[i * classes + truth] += 1 - LABEL_SMOOTHING;
    const varied = batch.map(({ waveform, level }) => ({
      waveform: augmented(waveform, flip, random),
      level: level + LEVEL_JITTER_DB * random.normal(),
    }));
    return { ...inputsOf(varied), targets };
  };
}

/** What batch normalisation uses from now on. It is measured with the final weights, which a running average lags. */
export async function measureStatistics(
  architecture: Architecture,
  weights: Weights,
  draw: (size: number) => Inputs,
  random: Random,
): Promise<Weights> {
  const graph = new Graph(weights);
  const layers = new TrainingLayers(graph, STATISTICS_BATCH, random);
  denseNet(layers, architecture);
  const session = await Session.open(graph.toOnnx(layers.statistics));
  const means: Weights = new Map();
  for (let batch = 0; batch < STATISTICS_BATCHES; batch++) {
    for (const [name, values] of Object.entries(await session.run(draw(STATISTICS_BATCH)))) {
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
