import { expect, it } from 'vitest';
import { bayesianSearch } from '../../src/models/bayesian-search.ts';
import { Random } from '../../src/signal/random.ts';

const bowl = (point) => point.reduce((sum, value, i) => sum + (value - 0.15 * (i + 1)) ** 2, 0);

it('gets nearer the minimum in 30 trials than random search does in 300', async () => {
  const random = new Random(1);
  const first = [1, 1, 1, 1, 1];
  const trials = await bayesianSearch(async (point) => bowl(point), first, 30, random);
  const drawn = Array.from({ length: 300 }, () => bowl(first.map(() => random.uniform())));
  expect(trials).toHaveLength(30);
  expect(Math.min(...trials.map(({ cost }) => cost))).toBeLessThan(Math.min(...drawn));
});

it('stays in the cube when every trial costs the same', async () => {
  const trials = await bayesianSearch(async () => 1, [0.5, 0.5], 8, new Random(1));
  expect(trials.flatMap(({ point }) => point).every((value) => value >= 0 && value <= 1)).toBe(true);
});
