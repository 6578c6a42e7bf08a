import type { Random } from '../../signal/random.ts';
import { add, div, matMul, mean, mul, relu, sqrt, square, sub } from '../network/arithmetic.ts';
import { type Graph, type Shape, sizeOf, type Tensor, withGradient } from '../network/graph.ts';
import { concat, pad, reshape, slice, transpose } from '../network/layout.ts';
import { type Layers, STEM } from './densenet.ts';

/** A matrix with a row per channel, in which the waveforms of the batch follow one another. */
interface Rows {
  readonly tensor: Tensor;
  readonly channels: number;
}

const VARIANCE_FLOOR = 1e-5;

const rowsOf = (tensor: Tensor): Rows => ({ tensor, channels: tensor.shape[0] });

/** Layers with gradients. Each convolution is one matrix product over the whole batch. */
export class TrainingLayers implements Layers<Rows> {
  /** Each standardised feature's mean and deviation in the batch, under the names that inference reads them by. */
  readonly statistics: Record<string, Tensor> = {};
  readonly #graph: Graph;
  readonly #batch: number;
  readonly #random: Random;

  constructor(graph: Graph, batch: number, random: Random) {
    this.#graph = graph;
    this.#batch = batch;
    this.#random = random;
  }

  stem(name: string, samples: number): Rows {
    const { filters, taps, stride, pool } = STEM;
    const hop = stride * pool;
    const steps = samples / hop;
    const lags = taps / hop + 1;
    const margin = (taps - stride) / 2;
    const padded = pad(this.#graph.input('waveforms', [this.#batch, samples]), 1, margin, taps - margin);
    // Row i of the patches holds sample i of every window. Splitting into phases first makes that a copy of whole rows.
    const phases = transpose(reshape(padded, [this.#batch, steps + lags - 1, hop]), [2, 0, 1]);
    const lagged = Array.from({ length: lags }, (_, lag) => slice(phases, 2, lag, lag + steps));
    const patches = reshape(concat(lagged, 0), [lags * hop, this.#batch * steps]);
    const kernel = this.#kernel(name, [filters, taps], taps);
    const candidates = Array.from({ length: pool }, (_, i) =>
      matMul(pad(kernel, 1, i * stride, hop - i * stride), patches),
    );
    return rowsOf(candidates.reduce((largest, next) => add(largest, relu(sub(next, largest)))));
  }

  standardise(name: string, { tensor }: Rows): Rows {
    const centre = mean(tensor, [1]);
    const centred = sub(tensor, centre);
    const deviation = sqrt(add(mean(square(centred), [1]), VARIANCE_FLOOR));
    this.statistics[`${name}.mean`] = centre;
    this.statistics[`${name}.deviation`] = deviation;
    const scale = div(1, deviation);
    return rowsOf(
      withGradient(mul(centred, scale), tensor, (gradient, _, result) => {
        const along = mul(result, mean(mul(gradient, result), [1]));
        return mul(sub(sub(gradient, mean(gradient, [1])), along), scale);
      }),
    );
  }

  activate(name: string, { tensor, channels }: Rows): Rows {
    return rowsOf(relu(add(tensor, this.#graph.weight(`${name}.shift`, [channels, 1]))));
  }

  convolve(name: string, { tensor, channels }: Rows, filters: number, taps: number): Rows {
    const products = matMul(this.#kernel(name, [taps * filters, channels], taps * channels), tensor);
    if (taps === 1) return rowsOf(products);
    const columns = tensor.shape[1];
    const byWaveform = reshape(products, [taps * filters, this.#batch, columns / this.#batch]);
    return rowsOf(reshape(sumTaps(byWaveform, taps), [filters, columns]));
  }

  join(first: Rows, second: Rows): Rows {
    return rowsOf(concat([first.tensor, second.tensor], 0));
  }

  /** As a matrix product, several pools at a time: ONNX Runtime is slow on an axis as short as one pool. */
  averagePool({ tensor, channels }: Rows, size: number): Rows {
    const columns = tensor.shape[1] / size;
    const pools = [8, 4, 2].find((count) => columns % count === 0) ?? 1;
    const shares = new Float32Array(pools * size * pools);
    for (let i = 0; i < pools * size; i++) shares[i * pools + Math.floor(i / size)] = 1 / size;
    const spans = reshape(tensor, [sizeOf(tensor.shape) / (pools * size), pools * size]);
    const pooled = matMul(spans, this.#graph.constant(shares, [pools * size, pools]));
    return rowsOf(reshape(pooled, [channels, columns]));
  }

  classify(name: string, x: Rows, classes: number): Tensor {
    const averages = this.averagePool(x, x.tensor.shape[1] / this.#batch).tensor;
    const kernel = this.#kernel(name, [x.channels, classes], x.channels);
    return add(matMul(averages, kernel, { transposeA: true }), this.#graph.weight(`${name}.bias`, [classes]));
  }

  #kernel(name: string, shape: Shape, fanIn: number): Tensor {
    return this.#graph.weight(`${name}.kernel`, shape, () => this.#random.uniform(-1, 1) / Math.sqrt(fanIn));
  }
}

/** Ends a convolution: adds the products of each tap, of shape [filters, waveforms, time], at that tap's delay. */
function sumTaps(products: Tensor, taps: number): Tensor {
  const filters = products.shape[0] / taps;
  const delays = Array.from({ length: taps }, (_, tap) => (taps - 1) / 2 - tap);
  const delayed = (x: Tensor, steps: number): Tensor => (steps === 0 ? x : pad(x, 2, steps, -steps));
  const total = delays
    .map((steps, tap) => delayed(slice(products, 0, tap * filters, (tap + 1) * filters), steps))
    .reduce(add);
  return withGradient(total, products, (gradient) =>
    concat(
      delays.map((steps) => delayed(gradient, -steps)),
      0,
    ),
  );
}
