import { add, matMul, relu } from '../network/arithmetic.ts';
import { ANY_SIZE, Graph, type Tensor, type Weights } from '../network/graph.ts';
import { concat, reshape } from '../network/layout.ts';
import { type Architecture, denseNet, type Layers, STEM } from './densenet.ts';

/** Shape [waveforms, planes, 1, time]. Some planes are only zeros that fill a vector. */
interface Planes {
  readonly tensor: Tensor;
  readonly channels: number;
  /** The plane of each channel. */
  readonly planeOf: readonly number[];
}

/** ONNX Runtime keeps its blocked, vectorised layout from layer to layer only for 2-D features in groups of this many planes. */
const PLANE_GROUP = 16;

/** The trained network as an ONNX file, which gives `logits` for any number of waveforms. */
export function inferenceNetwork(architecture: Architecture, weights: Weights): Uint8Array {
  const graph = new Graph(weights);
  return graph.toOnnx({ logits: denseNet(new InferenceLayers(graph), architecture) });
}

class InferenceLayers implements Layers<Planes> {
  readonly #graph: Graph;

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  stem(name: string, samples: number): Planes {
    const { filters, taps, stride, pool } = STEM;
    const tensor = reshape(this.#graph.input('waveforms', [ANY_SIZE, samples]), [ANY_SIZE, 1, 1, samples]);
    const kernel = this.#graph.frozen(`${name}.kernel`);
    const input = { tensor, channels: 1, planeOf: [0] };
    const filtered = this.#conv(
      input,
      { filters, taps, stride },
      (filter, tap) => kernel[filter * taps + tap],
    );
    return this.#pool('MaxPool', filtered, pool);
  }

  standardise(name: string, x: Planes): Planes {
    const mean = this.#graph.frozen(`${name}.mean`);
    const scale = this.#graph.frozen(`${name}.deviation`).map((deviation) => 1 / deviation);
    return this.#affine(
      x,
      scale,
      mean.map((centre, channel) => -centre * scale[channel]),
    );
  }

  activate(name: string, x: Planes): Planes {
    const shifted = this.#affine(
      x,
      new Float32Array(x.channels).fill(1),
      this.#graph.frozen(`${name}.shift`),
    );
    return { ...x, tensor: relu(shifted.tensor) };
  }

  convolve(name: string, x: Planes, filters: number, taps: number): Planes {
    const kernel = this.#graph.frozen(`${name}.kernel`);
    return this.#conv(
      x,
      { filters, taps, stride: 1 },
      (filter, tap, channel) => kernel[(tap * filters + filter) * x.channels + channel],
    );
  }

  join(first: Planes, second: Planes): Planes {
    return {
      tensor: concat([first.tensor, second.tensor], 1),
      channels: first.channels + second.channels,
      planeOf: [...first.planeOf, ...second.planeOf.map((plane) => plane + first.tensor.shape[1])],
    };
  }

  averagePool(x: Planes, size: number): Planes {
    return this.#pool('AveragePool', x, size);
  }

  classify(name: string, x: Planes, classes: number): Tensor {
    const [, planes, , steps] = x.tensor.shape;
    const averages = reshape(this.averagePool(x, steps).tensor, [ANY_SIZE, planes]);
    const kernel = this.#byPlane(x, this.#graph.frozen(`${name}.kernel`), [classes]);
    return add(matMul(averages, kernel), this.#graph.weight(`${name}.bias`, [classes]));
  }

  #conv(
    x: Planes,
    { filters, taps, stride }: { filters: number; taps: number; stride: number },
    weightAt: (filter: number, tap: number, channel: number) => number,
  ): Planes {
    const [, planes, , steps] = x.tensor.shape;
    const paddedFilters = Math.ceil(filters / PLANE_GROUP) * PLANE_GROUP;
    const values = new Float32Array(paddedFilters * planes * taps);
    for (let filter = 0; filter < filters; filter++) {
      for (const [channel, plane] of x.planeOf.entries()) {
        for (let tap = 0; tap < taps; tap++) {
          values[(filter * planes + plane) * taps + tap] = weightAt(filter, tap, channel);
        }
      }
    }
    const kernel = this.#graph.constant(values, [paddedFilters, planes, 1, taps]);
    const margin = (taps - stride) / 2;
    const tensor = this.#graph.apply(
      'Conv',
      [x.tensor, kernel],
      [ANY_SIZE, paddedFilters, 1, steps / stride],
      {
        attributes: { strides: [1, stride], pads: [0, margin, 0, margin] },
      },
    );
    return { tensor, channels: filters, planeOf: Array.from({ length: filters }, (_, filter) => filter) };
  }

  #pool(type: string, x: Planes, size: number): Planes {
    const { shape } = x.tensor;
    const attributes = { kernel_shape: [1, size], strides: [1, size] };
    return {
      ...x,
      tensor: this.#graph.apply(type, [x.tensor], shape.with(3, shape[3] / size), { attributes }),
    };
  }

  /** Written as batch normalisation, which the runtime fuses with a convolution before it or a ReLU after it. */
  #affine(x: Planes, scale: Float32Array, shift: Float32Array): Planes {
    const planes = x.tensor.shape[1];
    const all = (value: number): Tensor =>
      this.#graph.constant(new Float32Array(planes).fill(value), [planes]);
    const inputs = [x.tensor, this.#byPlane(x, scale), this.#byPlane(x, shift), all(0), all(1)];
    const attributes = { epsilon: { float: 0 } };
    return { ...x, tensor: this.#graph.apply('BatchNormalization', inputs, x.tensor.shape, { attributes }) };
  }

  /** Spreads values with a row per channel over the planes. */
  #byPlane({ tensor, channels, planeOf }: Planes, values: Float32Array, rowShape: number[] = []): Tensor {
    const width = values.length / channels;
    const spread = new Float32Array(tensor.shape[1] * width);
    for (const [channel, plane] of planeOf.entries()) {
      spread.set(values.subarray(channel * width, (channel + 1) * width), plane * width);
    }
    return this.#graph.constant(spread, [tensor.shape[1], ...rowShape]);
  }
}
