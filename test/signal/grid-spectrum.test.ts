import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { magnitudesOnGrid } from '../../src/signal/grid-spectrum.ts';
import { Random } from '../../src/signal/random.ts';
import { Trace } from '../../src/signal/trace.ts';

function directMagnitude(samples, cyclesPerSample) {
  const sum = (wave) =>
    samples.reduce((total, x, i) => total + x * wave(2 * Math.PI * cyclesPerSample * i), 0);
  return Math.hypot(sum(Math.cos), sum(Math.sin));
}

function checkAgainstSum(random, length, period, bins) {
  const samples = new Float32Array(length).map(() => random.normal());
  const magnitudes = magnitudesOnGrid(samples, period, bins);
  expect(magnitudes).toHaveLength(bins);
  for (const bin of [0, random.below(bins), random.below(bins), bins - 1]) {
    const error = Math.abs(magnitudes[bin] - directMagnitude(samples, bin / period));
    expect(error).toBeLessThan(1e-5 * Math.sqrt(length + 1));
  }
}

it('equals the Fourier sum at any length and period', () => {
  const property = fc.property(
    fc.nat(6000),
    fc.integer({ min: 1, max: 600 }),
    fc.nat(),
    (length, bins, seed) => {
      const random = new Random(seed);
      checkAgainstSum(random, length, (2 * bins) / random.uniform(), bins);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

it('equals it where the period is a few times a power of two', () => {
  const counts = (max) => fc.integer({ min: 1, max });
  const property = fc.property(counts(10), counts(10), fc.nat(), (times, bits, seed) => {
    const random = new Random(seed);
    const period = times * 2 ** bits;
    checkAgainstSum(random, random.below(period + 1), period, 1 + random.below(period / 2 + 1));
  });
  fc.assert(property, { seed: 2, numRuns: 200 });
});

it('reads a trace correctly while the memory under it grows', () => {
  const samples = new Int16Array(1_000_000).map((_, i) => (i % 2 ? -1 : 1));
  expect(magnitudesOnGrid(new Trace(samples).samples(), 2, 2)[1] / samples.length).toBeCloseTo(1, 3);
});
