import { mul, sum } from '../../src/models/network/arithmetic.ts';
import { gradients } from '../../src/models/network/gradients.ts';
import { sizeOf, type Tensor } from '../../src/models/network/graph.ts';
import { Session } from '../../src/models/network/session.ts';
import { Random } from '../../src/signal/random.ts';

/** For every weight of the graph: the gradient of a random projection of `result`, and its central difference. */
export async function bothGradients(result: Tensor, inputs = {}, step = 1e-2) {
  const { graph, shape } = result;
  const random = new Random(5);
  const projection = new Float32Array(sizeOf(shape)).map(() => random.normal());
  const loss = sum(mul(result, graph.constant(projection, shape)));
  const parts = gradients(
    loss,
    graph.trainable.map(({ tensor }) => tensor),
  );
  const forward = await Session.open(graph.toOnnx({ loss }));
  const backward = await Session.open(
    graph.toOnnx(Object.fromEntries(parts.map((part, i) => [`g${i}`, part]))),
  );
  const weights = Float32Array.from(graph.trainable.flatMap(({ initial }) => [...initial]));
  const outputs = await backward.run({ ...inputs, weights });
  const lossAt = async (i, change) =>
    (await forward.run({ ...inputs, weights: weights.with(i, weights[i] + change) })).loss[0];
  const numeric = [];
  for (const i of weights.keys())
    numeric.push(((await lossAt(i, step)) - (await lossAt(i, -step))) / (2 * step));
  await Promise.all([forward.release(), backward.release()]);
  return { analytic: parts.flatMap((_, i) => [...outputs[`g${i}`]]), numeric };
}
