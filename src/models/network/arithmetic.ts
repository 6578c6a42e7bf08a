/** Arithmetic on tensors, each operation with its gradient. Shapes broadcast as in NumPy. */
import { type Backward, type Shape, sizeOf, type Tensor, withGradient } from './graph.ts';
import { expand, reshape } from './layout.ts';

type Operand = Tensor | number;

export function add(a: Operand, b: Operand): Tensor {
  return binary('Add', a, b, (gradient) => gradient);
}

export function sub(a: Operand, b: Operand): Tensor {
  return binary('Sub', a, b, (gradient, index) => (index === 0 ? gradient : mul(gradient, -1)));
}

export function mul(a: Operand, b: Operand): Tensor {
  return binary('Mul', a, b, (gradient, index) => mul(gradient, index === 0 ? b : a));
}

export function div(a: Operand, b: Operand): Tensor {
  return binary('Div', a, b, (gradient, index, result) =>
    div(index === 0 ? gradient : mul(mul(gradient, result), -1), b),
  );
}

export function square(x: Tensor): Tensor {
  return x.graph.apply('Mul', [x, x], x.shape, { backward: (gradient) => mul(gradient, x) });
}

export function sqrt(x: Tensor): Tensor {
  return unary('Sqrt', x, (gradient, _, result) => div(gradient, mul(result, 2)));
}

export function log(x: Tensor): Tensor {
  return unary('Log', x, (gradient) => div(gradient, x));
}

export function sigmoid(x: Tensor): Tensor {
  return unary('Sigmoid', x, (gradient, _, result) => mul(gradient, mul(result, sub(1, result))));
}

export function relu(x: Tensor): Tensor {
  return unary('Relu', x, (gradient, _, result) => mul(gradient, isPositive(result)));
}

/** 1 or 0. A very steep HardSigmoid is vectorised, where a comparison and a cast are not. */
function isPositive(x: Tensor): Tensor {
  const attributes = { alpha: { float: 1e30 }, beta: { float: 0 } };
  return x.graph.apply('HardSigmoid', [x], x.shape, { attributes });
}

/** The mean over rows of the categorical cross-entropy. Each row of `targets` sums to 1. */
export function crossEntropy(logits: Tensor, targets: Tensor): Tensor {
  const { graph, shape } = logits;
  const loss = div(sum(mul(graph.apply('LogSoftmax', [logits], shape), targets)), -shape[0]);
  return withGradient(loss, logits, (gradient) =>
    mul(sub(graph.apply('Softmax', [logits], shape), targets), div(gradient, shape[0])),
  );
}

/** The product of two matrices, either of which may be transposed first at no cost. */
export function matMul(a: Tensor, b: Tensor, { transposeA = false, transposeB = false } = {}): Tensor {
  const shape = [a.shape[transposeA ? 1 : 0], b.shape[transposeB ? 0 : 1]];
  return a.graph.apply('Gemm', [a, b], shape, {
    attributes: { transA: Number(transposeA), transB: Number(transposeB) },
    backward(gradient, index) {
      if (index === 0) {
        return transposeA
          ? matMul(b, gradient, { transposeA: transposeB, transposeB: true })
          : matMul(gradient, b, { transposeB: !transposeB });
      }
      return transposeB
        ? matMul(gradient, a, { transposeA: true, transposeB: transposeA })
        : matMul(a, gradient, { transposeA: !transposeA });
    },
  });
}

/** Sums over `axes`, which keep a length of 1; without them, over everything to a scalar. */
export function sum(x: Tensor, axes?: readonly number[]): Tensor {
  return reduce('ReduceSum', x, axes, (gradient) => expand(gradient, x.shape));
}

/** Like `sum`. */
export function mean(x: Tensor, axes?: readonly number[]): Tensor {
  return reduce('ReduceMean', x, axes, (gradient) =>
    expand(mul(gradient, sizeOf(gradient.shape) / sizeOf(x.shape)), x.shape),
  );
}

function reduce(type: string, x: Tensor, axes: readonly number[] | undefined, backward: Backward): Tensor {
  if (!axes) return x.graph.apply(type, [x], [], { attributes: { keepdims: 0 }, backward });
  const shape = x.shape.map((length, axis) => (axes.includes(axis) ? 1 : length));
  return x.graph.apply(type, [x, x.graph.integers(axes)], shape, { backward });
}

function unary(type: string, x: Tensor, backward: Backward): Tensor {
  return x.graph.apply(type, [x], x.shape, { backward });
}

function binary(type: string, a: Operand, b: Operand, backward: Backward): Tensor {
  const { graph } = (typeof a === 'number' ? b : a) as Tensor;
  const inputs = [a, b].map((x) => (typeof x === 'number' ? graph.constant(Float32Array.of(x), []) : x));
  const rank = Math.max(...inputs.map((x) => x.shape.length));
  const [left, right] = inputs.map((x) => withRank(x.shape, rank));
  const shape = left.map((length, axis) => (length === 1 ? right[axis] : length));
  return graph.apply(type, inputs, shape, {
    backward: (gradient, index, result) =>
      unbroadcast(backward(gradient, index, result), inputs[index].shape),
  });
}

/** A value that was broadcast gets the sum of the gradients of its copies. */
function unbroadcast(gradient: Tensor, shape: Shape): Tensor {
  const axes = withRank(shape, gradient.shape.length).flatMap((length, axis) =>
    length === gradient.shape[axis] ? [] : [axis],
  );
  return reshape(axes.length > 0 ? sum(gradient, axes) : gradient, shape);
}

function withRank(shape: Shape, rank: number): Shape {
  return [...new Array<number>(rank - shape.length).fill(1), ...shape];
}
