import fc from 'fast-check';
import { expect, it } from 'vitest';
import { magnitudesOnGrid } from '../../src/signal/chirp-z.ts';
import { Random } from '../../src/signal/random.ts';

function directMagnitude(samples, cyclesPerSample) {
  const sum = (wave) =>
    samples.reduce((total, x, i) => total + x * wave(2 * Math.PI * cyclesPerSample * i), 0);
  return Math.hypot(sum(Math.cos), sum(Math.sin));
}

it('equals the Fourier sum at any length and spacing', () => {
  const counts = (max) => fc.integer({ min: 1, max });
  const property = fc.property(counts(6000), counts(600), fc.nat(), (length, bins, seed) => {
    const random = new Random(seed);
    const samples = new Float32Array(length - 1).map(() => random.normal());
    const spacing = random.uniform(0, 0.5 / bins);
    const magnitudes = magnitudesOnGrid(samples, spacing, bins);
    expect(magnitudes).toHaveLength(bins);
    for (const bin of [0, random.below(bins), random.below(bins), bins - 1]) {
      const error = Math.abs(magnitudes[bin] - directMagnitude(samples, bin * spacing));
      expect(error).toBeLessThan(1e-5 * Math.sqrt(length));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
