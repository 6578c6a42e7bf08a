/** PCA, the best that a linear encoder can do: the autoencoder starts from it and is scored beside it. */
import type { Random } from '../../signal/random.ts';
import { matMul, mean, square, sub } from '../network/arithmetic.ts';
import { ANY_SIZE, Graph } from '../network/graph.ts';
import { Session } from '../network/session.ts';
import { batchesOf, meanRow } from './spectra.ts';

/** The variance that the axes capture settles long before the axes do, and only it matters here. */
const ITERATIONS = 20;

export interface Components {
  readonly count: number;
  readonly mean: Float32Array;
  /** Orthonormal rows that span the leading components. */
  readonly axes: Float32Array;
  /** The variance of the spectra, summed over bins. */
  readonly variance: number;
}

/** Finds the leading components by orthogonal iteration on the covariance matrix. */
export async function principalComponents(
  rows: readonly Float32Array[],
  count: number,
  random: Random,
): Promise<Components> {
  const centre = meanRow(rows);
  const bins = centre.length;
  const covariance = await covarianceOf(rows, centre);
  const variance = centre.reduce((sum, _, bin) => sum + covariance[bin * (bins + 1)], 0);
  // This keeps the components as they are, and the axes apart where the spectra span fewer than `count` directions.
  for (let bin = 0; bin < bins; bin++) covariance[bin * (bins + 1)] += 1e-5 * variance;

  const graph = new Graph();
  const product = matMul(graph.input('axes', [count, bins]), graph.constant(covariance, [bins, bins]));
  const session = await Session.open(graph.toOnnx({ product }));
  let axes = randomAxes(count, bins, random);
  for (let i = 0; i < ITERATIONS; i++) axes = orthonormal((await session.run({ axes })).product, bins);
  await session.release();
  return { count, mean: centre, axes, variance };
}

/** Axes of the same span, turned at random so that each carries a like share of the variance. */
export function mixedAxes({ count, axes, mean: { length: bins } }: Components, random: Random): Float32Array {
  const rotation = randomAxes(count, count, random);
  const mixed = new Float32Array(axes.length);
  for (let to = 0; to < count; to++) {
    for (let from = 0; from < count; from++) {
      const weight = rotation[to * count + from];
      for (let bin = 0; bin < bins; bin++) mixed[to * bins + bin] += weight * axes[from * bins + bin];
    }
  }
  return mixed;
}

/** A network that gives each spectrum's mean squared error under PCA, and under the mean spectrum alone. */
export function referenceNetwork(components: Components): Uint8Array {
  const bins = components.mean.length;
  const graph = new Graph();
  const axes = graph.constant(components.axes, [components.count, bins]);
  const centred = sub(graph.input('spectra', [ANY_SIZE, bins]), graph.constant(components.mean, [bins]));
  const projected = matMul(matMul(centred, axes, { transposeB: true }), axes);
  return graph.toOnnx({
    pcaError: mean(square(sub(projected, centred)), [1]),
    meanSpectrumError: mean(square(centred), [1]),
  });
}

async function covarianceOf(rows: readonly Float32Array[], centre: Float32Array): Promise<Float32Array> {
  const bins = centre.length;
  const graph = new Graph();
  const centred = sub(graph.input('spectra', [ANY_SIZE, bins]), graph.constant(centre, [bins]));
  const session = await Session.open(
    graph.toOnnx({ products: matMul(centred, centred, { transposeA: true }) }),
  );
  const sums = new Float64Array(bins * bins);
  for (const spectra of batchesOf(rows)) {
    const { products } = await session.run({ spectra });
    for (let i = 0; i < sums.length; i++) sums[i] += products[i];
  }
  await session.release();
  return new Float32Array(sums.map((sum) => sum / rows.length));
}

function randomAxes(count: number, length: number, random: Random): Float32Array {
  return orthonormal(
    new Float32Array(count * length).map(() => random.normal()),
    length,
  );
}

/** Modified Gram-Schmidt over the rows of a matrix. */
function orthonormal(matrix: Float32Array, length: number): Float32Array {
  const rows = new Float64Array(matrix);
  const dot = (a: number, b: number): number => {
    let sum = 0;
    for (let i = 0; i < length; i++) sum += rows[a + i] * rows[b + i];
    return sum;
  };
  for (let row = 0; row < rows.length; row += length) {
    for (let earlier = 0; earlier < row; earlier += length) {
      const overlap = dot(row, earlier);
      for (let i = 0; i < length; i++) rows[row + i] -= overlap * rows[earlier + i];
    }
    const norm = Math.sqrt(dot(row, row));
    for (let i = 0; i < length; i++) rows[row + i] /= norm;
  }
  return new Float32Array(rows);
}
