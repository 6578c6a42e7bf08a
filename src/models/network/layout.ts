/** Operations that move a tensor's values without changing them, each with its gradient. */
import type { Shape, Tensor } from './graph.ts';

export function reshape(x: Tensor, shape: Shape): Tensor {
  if (String(x.shape) === String(shape)) return x;
  return x.graph.apply('Reshape', [x, x.graph.integers(shape)], shape, {
    backward: (gradient) => reshape(gradient, x.shape),
  });
}

/** Repeats the axes of length 1. It serves gradients, and has none of its own. */
export function expand(x: Tensor, shape: Shape): Tensor {
  return x.graph.apply('Expand', [x, x.graph.integers(shape)], shape);
}

/** Axis i of the result is axis `order[i]` of `x`. It serves inputs, and has no gradient. */
export function transpose(x: Tensor, order: readonly number[]): Tensor {
  const shape = order.map((axis) => x.shape[axis]);
  return x.graph.apply('Transpose', [x], shape, { attributes: { perm: order } });
}

export function concat(parts: readonly Tensor[], axis: number): Tensor {
  const starts = [0];
  for (const part of parts) starts.push(starts[starts.length - 1] + part.shape[axis]);
  return parts[0].graph.apply('Concat', parts, parts[0].shape.with(axis, starts[parts.length]), {
    attributes: { axis },
    backward: (gradient, index) => slice(gradient, axis, starts[index], starts[index + 1]),
  });
}

export function slice(x: Tensor, axis: number, start: number, end: number): Tensor {
  const range = [start, end, axis].map((value) => x.graph.integers([value]));
  return x.graph.apply('Slice', [x, ...range], x.shape.with(axis, end - start), {
    backward: (gradient) => pad(gradient, axis, start, x.shape[axis] - end),
  });
}

/** Adds zeros at both ends of an axis. A negative count removes values. */
export function pad(x: Tensor, axis: number, before: number, after: number): Tensor {
  const pads = [before, after].flatMap((count) => x.shape.map((_, other) => (other === axis ? count : 0)));
  const length = x.shape[axis];
  return x.graph.apply('Pad', [x, x.graph.integers(pads)], x.shape.with(axis, before + length + after), {
    backward: (gradient) => pad(gradient, axis, -before, -after),
  });
}
