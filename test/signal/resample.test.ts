import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { resample } from '../../src/signal/resample.ts';

const rates = fc.oneof(fc.constantFrom(5e5, 1e6, 2e6, 5e6, 1e7), fc.integer({ min: 2e5, max: 1e7 }));
const tone = (length, hz, rateHz) =>
  new Float32Array(length).map((_, i) => Math.sin((2 * Math.PI * hz * i) / rateHz + 1));
const worstError = (actual, expected, margin) =>
  actual
    .subarray(margin, -margin)
    .reduce((most, x, i) => Math.max(most, Math.abs(x - expected[i + margin])), 0);

describe('resample', () => {
  it('keeps the amplitude and phase of a tone in the passband', () => {
    const property = fc.property(rates, rates, fc.integer({ min: 0, max: 84 }), (fromHz, toHz, percent) => {
      const lowerHz = Math.min(fromHz, toHz);
      const hz = (percent / 200) * lowerHz;
      const length = Math.round((300 * fromHz) / lowerHz);
      const resampled = resample(tone(length, hz, fromHz), fromHz, toHz);
      expect(resampled.length).toBe(Math.round((length * toHz) / fromHz));
      const margin = Math.ceil((45 * toHz) / lowerHz);
      expect(worstError(resampled, tone(resampled.length, hz, toHz), margin)).toBeLessThan(3e-4);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it.each([505e3, 700e3, 2.4e6])('removes a tone at %d Hz that would alias', (hz) => {
    const resampled = resample(tone(5000, hz, 5e6), 5e6, 1e6);
    expect(worstError(resampled, new Float32Array(1000), 40)).toBeLessThan(1e-4);
  });

  it.each([
    [3e6, 1.1e6],
    [1e6, 1.7e6],
  ])('has no seams in a long signal, from %d to %d Hz', (fromHz, toHz) => {
    const resampled = resample(tone(200_000, 123e3, fromHz), fromHz, toHz);
    expect(worstError(resampled, tone(resampled.length, 123e3, toHz), 80)).toBeLessThan(3e-4);
  });

  it('keeps an offset right up to both ends', () => {
    for (const value of resample(new Int16Array(100).fill(1000), 5e6, 2e6))
      expect(value).toBeCloseTo(1000, 2);
  });

  it('copies at an equal rate, and takes empty input', () => {
    expect(resample(Int16Array.of(1, -2, 3), 1e6, 1e6)).toEqual(Float32Array.of(1, -2, 3));
    expect(resample(new Int16Array(0), 1e6, 2e6)).toHaveLength(0);
  });

  it.each([0, -1, Number.NaN, Number.POSITIVE_INFINITY])('refuses a rate of %d', (hz) => {
    expect(() => resample(new Int16Array(8), hz, 1e6)).toThrow(/Cannot resample/);
    expect(() => resample(new Int16Array(8), 1e6, hz)).toThrow(/Cannot resample/);
  });
});
