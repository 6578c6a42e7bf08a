import { add } from './arithmetic.ts';
import type { Tensor } from './graph.ts';

/** Extends the graph with the gradient of a scalar with respect to each of `sources`, by reverse-mode differentiation. */
export function gradients(loss: Tensor, sources: readonly Tensor[]): Tensor[] {
  const path = pathTo(loss, sources);
  const found = new Map([[loss, loss.graph.constant(Float32Array.of(1), loss.shape)]]);
  const gradientOf = (tensor: Tensor): Tensor => {
    const gradient = found.get(tensor);
    if (!gradient) throw new Error(`The loss does not depend on a tensor of shape [${tensor.shape}].`);
    return gradient;
  };

  for (const tensor of [...path].reverse()) {
    if (sources.includes(tensor)) continue;
    for (const [index, input] of tensor.inputs.entries()) {
      if (!path.has(input)) continue;
      if (!tensor.backward) throw new Error('The loss passes through an operation that has no gradient.');
      const share = tensor.backward(gradientOf(tensor), index, tensor);
      const others = found.get(input);
      found.set(input, others ? add(others, share) : share);
    }
  }
  return sources.map(gradientOf);
}

/** The tensors between the sources and the loss, each after its inputs. */
function pathTo(loss: Tensor, sources: readonly Tensor[]): Set<Tensor> {
  const path = new Set(sources);
  const visited = new Set(sources);
  const visit = (tensor: Tensor): void => {
    if (visited.has(tensor)) return;
    visited.add(tensor);
    for (const input of tensor.inputs) visit(input);
    if (tensor.inputs.some((input) => path.has(input))) path.add(tensor);
  };
  visit(loss);
  return path;
}
