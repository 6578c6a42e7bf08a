import { expect, test } from 'vitest';
import { denseNet } from '../../../src/models/classifier/densenet.ts';
import { inferenceNetwork } from '../../../src/models/classifier/inference-layers.ts';
import { TrainingLayers } from '../../../src/models/classifier/training-layers.ts';
import { crossEntropy } from '../../../src/models/network/arithmetic.ts';
import { Graph } from '../../../src/models/network/graph.ts';
import { Session } from '../../../src/models/network/session.ts';
import { Random } from '../../../src/signal/random.ts';
import { bothGradients } from '../../support/finite-differences.ts';

const noise = (length, random) => new Float32Array(length).map(() => random.normal());

test.each([
  [256, 8, 6, 2],
  [384, 3, 2, 5],
])(
  "training's matrix products equal the runtime's own convolutions: %i samples, batch %i, %i layers, %i classes",
  async (samples, batch, layersPerBlock, classes) => {
    const random = new Random(samples);
    const architecture = { samples, layersPerBlock, classes };
    const fresh = new Graph();
    denseNet(new TrainingLayers(fresh, batch, random), architecture);
    const weights = new Map(
      fresh.trainable.map(({ name, initial }) => [
        name,
        initial.map((value) => value + 0.1 * random.normal()),
      ]),
    );
    const inputs = { waveforms: noise(batch * samples, random), levels: noise(batch, random) };

    const graph = new Graph(weights);
    const layers = new TrainingLayers(graph, batch, random);
    const logits = denseNet(layers, architecture);
    const trained = await (await Session.open(graph.toOnnx({ logits, ...layers.statistics }))).run(inputs);
    const network = inferenceNetwork(architecture, new Map([...weights, ...Object.entries(trained)]));
    const inferred = await (await Session.open(network)).run(inputs);

    expect(inferred.logits).toHaveLength(batch * classes);
    expect([...inferred.logits]).toEqual([...trained.logits].map((logit) => expect.closeTo(logit, 4)));
  },
);

test('the gradients of the layers and the loss agree with finite differences', async () => {
  const graph = new Graph();
  const random = new Random(2);
  const layers = new TrainingLayers(graph, 2, random);
  const input = layers.standardise('a', {
    tensor: graph.weight('x', [3, 16], () => random.normal()),
    channels: 3,
  });
  const joined = layers.join(input, layers.standardise('b', layers.convolve('c', input, 2, 3)));
  const logits = layers.classify('e', layers.convolve('d', layers.averagePool(joined, 4), 2, 1), 3);
  const targets = graph.constant(Float32Array.of(1, 0, 0, 0, 0.25, 0.75), [2, 3]);
  const { analytic, numeric } = await bothGradients(crossEntropy(logits, targets));
  expect(analytic).toEqual(numeric.map((value) => expect.closeTo(value, 3.5)));
});

test("the stem's gradient agrees with finite differences", async () => {
  const random = new Random(3);
  const { tensor } = new TrainingLayers(new Graph(), 1, random).stem('stem', 16);
  const { analytic, numeric } = await bothGradients(tensor, { waveforms: noise(16, random) }, 1e-3);
  // A step can carry a pool's largest value over to its neighbour, where no gradient exists.
  const agreeing = analytic.filter((value, i) => Math.abs(value - numeric[i]) < 5e-3);
  expect(agreeing.length / analytic.length).toBeGreaterThan(0.98);
});
