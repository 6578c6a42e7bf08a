/** The sparse autoencoder: a sigmoid encoder and a linear decoder. */
import type { Random } from '../../signal/random.ts';
import { add, log, matMul, mean, mul, sigmoid, square, sub, sum } from '../network/arithmetic.ts';
import { ANY_SIZE, Graph, type Tensor } from '../network/graph.ts';
import type { Session } from '../network/session.ts';
import { Trainer } from '../network/trainer.ts';
import { type Components, mixedAxes } from './principal-components.ts';
import { batchesOf, stack } from './spectra.ts';

export interface Hyperparameters {
  readonly latents: number;
  readonly weightDecay: number;
  readonly sparsityWeight: number;
  /** The mean activation that each latent is drawn to. */
  readonly sparsityProportion: number;
  readonly maxEpochs: number;
}

/** The paper's Table 2. */
export const PAPER_HYPERPARAMETERS: Hyperparameters = {
  latents: 76,
  weightDecay: 4.0959e-5,
  sparsityWeight: 0.26843,
  sparsityProportion: 0.27307,
  maxEpochs: 293,
};

const BATCH_SIZE = 128;
const LEARNING_RATE = 3e-4;
/** The first standard deviation of a latent before its sigmoid: small enough for the sigmoid to be nearly straight. */
const INITIAL_SPREAD = 0.2;
/** Training stops when this many epochs together lower the loss by less than `LEAST_GAIN` of the spectra's variance. */
const PATIENCE_EPOCHS = 5;
const LEAST_GAIN = 0.001;

export interface Encoding {
  readonly vector: Float32Array;
  readonly reconstruction: Float32Array;
  /** Mean squared error over bins (the paper's equation 1). */
  readonly error: number;
}

/** Trains from the principal components, so that the network is a good encoder before its first step. */
export async function trainAutoencoder(
  rows: readonly Float32Array[],
  start: Components,
  settings: Hyperparameters,
  random: Random,
  onEpoch: (epoch: number, loss: number) => void,
): Promise<{ onnx: Uint8Array; losses: number[] }> {
  const mixed = { ...start, axes: mixedAxes(start, random) };
  const steps = Math.ceil(rows.length / BATCH_SIZE);
  const batchSize = Math.floor(rows.length / steps);
  const graph = new Graph();
  const spectra = graph.input('spectra', [batchSize, start.mean.length]);
  const trainer = await Trainer.create(graph, autoencoder(spectra, mixed, settings).loss());

  const losses: number[] = [];
  while (losses.length < settings.maxEpochs && !hasSettled(losses, LEAST_GAIN * start.variance)) {
    const order = random.shuffled(rows);
    let loss = 0;
    for (let step = 0; step < steps; step++) {
      const batch = stack(order.slice(step * batchSize, (step + 1) * batchSize));
      loss += (await trainer.step({ spectra: batch }, LEARNING_RATE)) / steps;
    }
    losses.push(loss);
    onEpoch(losses.length, loss);
  }

  const frozen = new Graph(trainer.weights());
  await trainer.release();
  const { loss: _, ...outputs } = autoencoder(
    frozen.input('spectra', [ANY_SIZE, start.mean.length]),
    mixed,
    settings,
  );
  return { onnx: frozen.toOnnx(outputs), losses };
}

export async function encodeRows(network: Session, rows: readonly Float32Array[]): Promise<Encoding[]> {
  const encodings: Encoding[] = [];
  for (const spectra of batchesOf(rows)) {
    const { latent, reconstruction, error } = await network.run({ spectra });
    const rowOf = (matrix: Float32Array, i: number): Float32Array =>
      matrix.subarray((i * matrix.length) / error.length, ((i + 1) * matrix.length) / error.length);
    for (let i = 0; i < error.length; i++) {
      encodings.push({ vector: rowOf(latent, i), reconstruction: rowOf(reconstruction, i), error: error[i] });
    }
  }
  return encodings;
}

/**
 * The weights are kept at the scale of unit vectors, with fixed gains around the sigmoid, so that one
 * learning rate suits both layers and any data. The penalty is on the weights with their gains.
 */
export function autoencoder(
  spectra: Tensor,
  start: Components,
  { weightDecay, sparsityWeight, sparsityProportion: rho }: Hyperparameters,
): { latent: Tensor; reconstruction: Tensor; error: Tensor; loss(): Tensor } {
  const { graph } = spectra;
  const bins = start.mean.length;
  const encoderGain = INITIAL_SPREAD / Math.sqrt(start.variance / start.count);
  const decoderGain = 1 / (encoderGain * rho * (1 - rho));
  const encoder = graph.weight('encoder', [start.count, bins], (i) => start.axes[i]);
  const decoder = graph.weight('decoder', [start.count, bins], (i) => start.axes[i]);

  const centre = graph.constant(start.mean, [bins]);
  const centred = sub(spectra, centre);
  const drive = add(
    matMul(centred, encoder, { transposeB: true }),
    graph.weight('encoderBias', [start.count]),
  );
  const latent = sigmoid(add(mul(drive, encoderGain), Math.log(rho / (1 - rho))));
  const decoded = add(
    matMul(mul(sub(latent, rho), decoderGain), decoder),
    graph.weight('decoderBias', [bins]),
  );
  const error = mean(square(sub(decoded, centred)), [1]);

  const loss = (): Tensor => {
    const weights = add(
      mul(sum(square(encoder)), encoderGain ** 2),
      mul(sum(square(decoder)), decoderGain ** 2),
    );
    const penalties = add(
      mul(weights, weightDecay / 2),
      mul(divergence(mean(latent, [0]), rho), sparsityWeight),
    );
    // Summed over bins: beside an error averaged over them, the penalties leave only the mean spectrum.
    return add(mul(mean(error), bins), penalties);
  };
  return { latent, reconstruction: add(decoded, centre), error, loss };
}

/** The Kullback-Leibler divergence of the latents' mean activations from `rho`. */
function divergence(activation: Tensor, rho: number): Tensor {
  const on = mul(sub(Math.log(rho), log(activation)), rho);
  const off = mul(sub(Math.log(1 - rho), log(sub(1, activation))), 1 - rho);
  return sum(add(on, off));
}

function hasSettled(losses: readonly number[], leastGain: number): boolean {
  if (losses.length <= PATIENCE_EPOCHS) return false;
  const before = Math.min(...losses.slice(0, -PATIENCE_EPOCHS));
  return Math.min(...losses.slice(-PATIENCE_EPOCHS)) > before - leastGain;
}
