import { type Attributes, encodeModel, type Initializer, type Node, type Shape } from './onnx.ts';

export { ANY_SIZE, type Shape } from './onnx.ts';

/** A network's learned values, by name. */
export type Weights = Map<string, Float32Array>;

/** Given the gradient of a result, the gradient of its input number `index`. */
export type Backward = (gradient: Tensor, index: number, result: Tensor) => Tensor;

/** A value that a graph will compute. */
export interface Tensor {
  readonly graph: Graph;
  readonly name: string;
  readonly shape: Shape;
  readonly inputs: readonly Tensor[];
  readonly backward?: Backward;
}

export interface TrainableWeight {
  readonly name: string;
  readonly tensor: Tensor;
  /** Where it starts in the graph's `weights` input. */
  readonly offset: number;
  readonly initial: Float32Array;
}

export function sizeOf(shape: Shape): number {
  return shape.reduce((size, length) => size * length, 1);
}

/** Treats the steps from `input` to `result` as one operation, whose gradient is cheaper than theirs in turn. */
export function withGradient(result: Tensor, input: Tensor, backward: Backward): Tensor {
  return { ...result, inputs: [input], backward };
}

/**
 * Builds an ONNX graph of float32 tensors. Given weights, it holds them as constants. Without, it reads them all
 * from one input named `weights`, so that a trainer updates one vector however many layers there are.
 */
export class Graph {
  readonly trainable: TrainableWeight[] = [];
  readonly #frozen?: Weights;
  readonly #nodes: Node[] = [];
  readonly #initializers: Initializer[] = [];
  readonly #inputs = new Map<string, Shape>();
  #names = 0;

  constructor(frozen?: Weights) {
    this.#frozen = frozen;
  }

  input(name: string, shape: Shape): Tensor {
    this.#inputs.set(name, shape);
    return { graph: this, name, shape, inputs: [] };
  }

  constant(values: Float32Array | BigInt64Array, shape: Shape): Tensor {
    const name = `_${this.#names++}`;
    this.#initializers.push({ name, shape, values });
    return { graph: this, name, shape, inputs: [] };
  }

  /** A list of axes or sizes, which ONNX takes as a tensor. */
  integers(values: readonly number[]): Tensor {
    return this.constant(BigInt64Array.from(values, BigInt), [values.length]);
  }

  weight(name: string, shape: Shape, initialAt: (index: number) => number = () => 0): Tensor {
    const size = sizeOf(shape);
    if (this.#frozen) return this.constant(this.frozen(name), shape);
    const offset = sizeOf(this.#inputs.get('weights') ?? [0]);
    const range = [this.integers([offset]), this.integers([offset + size])];
    const part = this.apply('Slice', [this.input('weights', [offset + size]), ...range], [size]);
    const tensor = this.apply('Reshape', [part, this.integers(shape)], shape);
    const initial = new Float32Array(size).map((_, index) => initialAt(index));
    this.trainable.push({ name, tensor, offset, initial });
    return tensor;
  }

  /** The values of one of the weights that the graph was given. */
  frozen(name: string): Float32Array {
    const values = this.#frozen?.get(name);
    if (!values) throw new Error(`The graph was given no weight named ${name}.`);
    return values;
  }

  /** Adds an ONNX operator whose result has this shape. Without `backward`, no gradient can pass through it. */
  apply(
    type: string,
    inputs: readonly Tensor[],
    shape: Shape,
    { attributes = {}, backward }: { attributes?: Attributes; backward?: Backward } = {},
  ): Tensor {
    const name = `_${this.#names++}`;
    this.#nodes.push({ type, inputs: inputs.map((input) => input.name), output: name, attributes });
    return { graph: this, name, shape, inputs, backward };
  }

  /** An ONNX file with just what these outputs need. */
  toOnnx(outputs: Readonly<Record<string, Tensor>>): Uint8Array {
    const named = Object.entries(outputs);
    const renames = named.map(
      ([output, { name }]): Node => ({ type: 'Identity', inputs: [name], output, attributes: {} }),
    );
    const needed = new Set(Object.keys(outputs));
    const nodes = [...this.#nodes, ...renames];
    for (const { inputs, output } of nodes.toReversed()) {
      if (needed.has(output)) for (const input of inputs) needed.add(input);
    }
    return encodeModel({
      nodes: nodes.filter(({ output }) => needed.has(output)),
      initializers: this.#initializers.filter(({ name }) => needed.has(name)),
      inputs: [...this.#inputs].filter(([name]) => needed.has(name)),
      outputs: named.map(([name, { shape }]) => [name, shape]),
    });
  }
}
