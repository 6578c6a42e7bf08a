import * as fc from 'fast-check';
import FFT from 'fft.js';
import { describe, expect, it } from 'vitest';
import { Random } from '../../src/signal/random.ts';
import { shortTimeFft } from '../../src/signal/short-time-fft.ts';

const cases = fc.record({
  size: fc.integer({ min: 3, max: 13 }).map((bits) => 2 ** bits),
  hop: fc.integer({ min: 1, max: 3000 }),
  windows: fc.integer({ min: 1, max: 11 }),
  Format: fc.constantFrom(Int16Array, Float32Array),
  taper: fc.constantFrom('hann', 'rectangular'),
  seed: fc.nat(),
});

function noise({ size, hop, windows, Format, seed }) {
  const random = new Random(seed);
  const length = size + (windows - 1) * hop + random.below(hop);
  return new Format(length).map(() => random.uniform(-32768, 32768));
}

function oracle(window, taper) {
  const fft = new FFT(window.length);
  const bins = fft.createComplexArray();
  const hann = (i) => 0.5 - 0.5 * Math.cos((2 * Math.PI * i) / window.length);
  const tapered = Array.from(window, (sample, i) => sample * (taper === 'hann' ? hann(i) : 1));
  fft.transform(bins, fft.toComplexArray(tapered));
  return Array.from({ length: window.length / 2 + 1 }, (_, k) => Math.hypot(bins[2 * k], bins[2 * k + 1]));
}

describe('shortTimeFft', () => {
  it('agrees with fft.js at any size, hop and format', () => {
    const property = fc.property(cases, (given) => {
      const { size, hop, windows, taper } = given;
      const samples = noise(given);
      const expected = Array.from({ length: windows }, (_, i) =>
        oracle(samples.subarray(i * hop, i * hop + size), taper),
      ).flat();
      const magnitude = shortTimeFft(size, taper).magnitude(samples, hop);
      const power = shortTimeFft(size, taper).power(samples, hop);
      expect(magnitude.length).toBe(expected.length);
      const worst = expected.reduce(
        (most, value, i) => Math.max(most, Math.abs(magnitude[i] - value), Math.abs(power[i] ** 0.5 - value)),
        0,
      );
      expect(worst).toBeLessThan(1e-6 * 32768 * Math.sqrt(size));
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('gives a window the same bits in whichever lane it lands', () => {
    const property = fc.property(cases, (given) => {
      const { size, hop, windows, taper } = given;
      const samples = noise(given);
      const fft = shortTimeFft(size, taper);
      const alone = Array.from({ length: windows }, (_, i) =>
        Buffer.from(fft.power(samples.subarray(i * hop, i * hop + size), hop).buffer),
      );
      expect(Buffer.concat(alone).equals(Buffer.from(fft.power(samples, hop).buffer))).toBe(true);
    });
    fc.assert(property, { seed: 2, numRuns: 100 });
  });

  it('gives nothing for less than a window', () => {
    expect(shortTimeFft(256).power(new Int16Array(255), 128)).toHaveLength(0);
    expect(shortTimeFft(256).power(new Int16Array(0), 128)).toHaveLength(0);
  });

  it.each([0, 4, 100, 256.5, Number.NaN])('refuses a size of %d', (size) => {
    expect(() => shortTimeFft(size)).toThrow(/power of two/);
  });
});
