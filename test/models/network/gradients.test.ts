import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  add,
  div,
  log,
  matMul,
  mean,
  mul,
  relu,
  sigmoid,
  sqrt,
  square,
  sub,
  sum,
} from '../../../src/models/network/arithmetic.ts';
import { gradients } from '../../../src/models/network/gradients.ts';
import { Graph } from '../../../src/models/network/graph.ts';
import { concat, expand, pad, reshape, slice } from '../../../src/models/network/layout.ts';
import { Random } from '../../../src/signal/random.ts';
import { bothGradients } from '../../support/finite-differences.ts';

/** `w` makes a weight with values from 0.5 to 1.5; `m` and `n` are random lengths. */
const cases = {
  'add, broadcast over rows': (w, m, n) => add(w(m, n), w(n)),
  'sub, broadcast both ways': (w, m, n) => sub(w(m, 1), w(1, n)),
  'mul, by a scalar': (w, m, n) => mul(w(), w(m, n)),
  div: (w, m, n) => div(w(m, n), w(m, 1)),
  'numbers on either side': (w, m) => div(2, sub(3, mul(w(m), 0.5))),
  square: (w, m) => square(w(m)),
  sqrt: (w, m) => sqrt(w(m)),
  log: (w, m) => log(w(m)),
  sigmoid: (w, m) => sigmoid(w(m)),
  relu: (w, m) => relu(concat([w(m), mul(w(m), -1)], 0)),
  matMul: (w, m, n) => matMul(w(m, 3), w(3, n)),
  'matMul, A transposed': (w, m, n) => matMul(w(3, m), w(3, n), { transposeA: true }),
  'matMul, B transposed': (w, m, n) => matMul(w(m, 3), w(n, 3), { transposeB: true }),
  'matMul, both transposed': (w, m, n) => matMul(w(3, m), w(n, 3), { transposeA: true, transposeB: true }),
  sum: (w, m, n) => sum(w(m, 2, n), [0, 2]),
  mean: (w, m, n) => add(mean(w(m, n), [1]), mean(w(m, n))),
  reshape: (w, m, n) => reshape(w(m, n), [n, m]),
  'slice and pad': (w, m, n) => pad(slice(w(m, n + 2), 1, 1, n + 1), 0, 2, 1),
  'a tensor used twice': (w, m) => {
    const x = w(m);
    return mul(sigmoid(x), log(x));
  },
};

test.each(Object.entries(cases))('the gradient agrees with finite differences: %s', async (_, build) => {
  const length = fc.integer({ min: 1, max: 4 });
  const property = fc.asyncProperty(length, length, fc.nat(), async (m, n, seed) => {
    const graph = new Graph();
    const random = new Random(seed);
    const weight = (...shape) =>
      graph.weight(`w${graph.trainable.length}`, shape, () => random.uniform(0.5, 1.5));
    const { analytic, numeric } = await bothGradients(build(weight, m, n));
    expect(analytic).toEqual(numeric.map((value) => expect.closeTo(value, 2)));
  });
  await fc.assert(property, { seed: 1, numRuns: 5 });
});

test('refuses a gradient that it cannot give', () => {
  const graph = new Graph();
  const [used, unused] = [graph.weight('used', [1]), graph.weight('unused', [2])];
  expect(() => gradients(sum(used), [unused])).toThrow('does not depend');
  expect(() => gradients(sum(expand(used, [3])), [used])).toThrow('no gradient');
});
