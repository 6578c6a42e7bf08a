import { expect, test } from 'vitest';
import { add, matMul, mean, square, sub, sum } from '../../../src/models/network/arithmetic.ts';
import { ANY_SIZE, Graph } from '../../../src/models/network/graph.ts';
import { Session } from '../../../src/models/network/session.ts';
import { Trainer } from '../../../src/models/network/trainer.ts';
import { Random } from '../../../src/signal/random.ts';

test('follows Adam, at a learning rate that changes every step', async () => {
  const graph = new Graph();
  const trainer = await Trainer.create(graph, sum(square(graph.weight('x', [1], () => 3))));
  let [x, m, v] = [3, 0, 0];
  for (let t = 1; t <= 20; t++) {
    expect(await trainer.step({}, 0.2 / t)).toBeCloseTo(x * x, 4);
    m = 0.9 * m + 0.1 * 2 * x;
    v = 0.999 * v + 0.001 * (2 * x) ** 2;
    x -= ((0.2 / t) * (m / (1 - 0.9 ** t))) / Math.sqrt(v / (1 - 0.999 ** t));
  }
});

test('one definition trains, and then runs with frozen weights on a batch of any size', async () => {
  const line = (graph, rows) =>
    add(matMul(graph.input('x', [rows, 2]), graph.weight('slope', [2, 1])), graph.weight('offset', [1]));
  const graph = new Graph();
  const trainer = await Trainer.create(graph, mean(square(sub(line(graph, 8), graph.input('y', [8, 1])))));
  const random = new Random(1);
  for (let step = 0; step < 400; step++) {
    const x = new Float32Array(16).map(() => random.normal());
    const y = new Float32Array(8).map((_, row) => 2 * x[2 * row] - x[2 * row + 1] + 0.5);
    await trainer.step({ x, y }, 0.05);
  }

  const frozen = new Graph(trainer.weights());
  const session = await Session.open(frozen.toOnnx({ y: line(frozen, ANY_SIZE) }));
  const { y } = await session.run({ x: Float32Array.of(0, 0, 1, 0, 0, 1) });
  expect([...y]).toEqual([0.5, 2.5, -0.5].map((value) => expect.closeTo(value, 3)));
  expect(process.env.ORT_DISABLE_TELEMETRY).toBe('1');
});
