import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { splitChannels } from '../../src/signal/split-channels.ts';

it('gives each channel its own samples, in a copy', () => {
  const formats = fc.constantFrom(Int16Array, Float32Array);
  const property = fc.property(
    formats,
    fc.integer({ min: 1, max: 20 }),
    fc.nat(200),
    (Format, channels, count) => {
      const frames = new Format(channels * count).map((_, i) => i - 2000);
      const expected = Array.from({ length: channels }, (_, channel) =>
        frames.filter((_, i) => i % channels === channel),
      );
      const actual = splitChannels(frames, channels);
      frames.fill(0);
      expect(actual).toEqual(expected);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});
