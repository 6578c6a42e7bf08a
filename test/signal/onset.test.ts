import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { pickOnset } from '../../src/signal/onset.ts';
import { Random } from '../../src/signal/random.ts';
import { Trace } from '../../src/signal/trace.ts';

function tryEverySplit(samples) {
  const mean = samples.reduce((sum, x) => sum + x, 0) / samples.length;
  const squares = Array.from(samples, (x) => (x - mean) ** 2);
  const peak = squares.indexOf(Math.max(...squares));
  const end = Math.min(squares.length, peak + 16);
  const power = (from, to) =>
    squares.slice(from, to).reduce((sum, x) => sum + x) / (to - from) + squares[peak] * 1e-12;
  let best = { onset: 0, value: end * Math.log(power(0, end)) - 8 };
  for (let onset = 4; onset <= Math.min(peak, end - 4); onset++) {
    const [before, after] = [power(0, onset), power(onset, end)];
    const value = onset * Math.log(before) + (end - onset) * Math.log(after);
    if (after > before && value < best.value) best = { onset, value };
  }
  return best.onset;
}

it('finds the split that trying every one would', () => {
  const property = fc.property(fc.nat(), (seed) => {
    const random = new Random(seed);
    const [start, rise, peak] = [random.below(200), random.uniform(1, 100), 10 ** random.uniform(0, 3.5)];
    const samples = new Int16Array(1 + random.below(400)).map(
      (_, i) => 3 * random.normal() + peak * Math.min(1, Math.max(0, i - start) / rise) * Math.sin(0.7 * i),
    );
    expect(pickOnset(samples)).toBe(tryEverySplit(samples));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('gives 0 for nothing, and for a constant', () => {
  expect([pickOnset(new Int16Array(0)), pickOnset(new Int16Array(100).fill(7))]).toEqual([0, 0]);
});

it('takes the samples of a trace, though making room for them empties the view', () => {
  const samples = new Int16Array(1 << 20).map((_, i) => (i % 2 ? 1 : -1) * (i < 500 ? 1 : 100));
  const view = new Trace(samples).samples();
  expect([pickOnset(view), view.length]).toEqual([500, 0]);
});
