import { expect, test } from 'vitest';
import { augmented } from '../../../src/models/classifier/augment.ts';
import { Random } from '../../../src/signal/random.ts';

function variantsOf(waveform, flip) {
  const random = new Random(1);
  return Array.from({ length: 500 }, () => [...augmented(waveform, flip, random)]);
}

const click = new Float32Array(1000).fill(Math.sqrt(1000), 500, 501);

test.each([
  ['sign', [0, -2, 0, 0]],
  ['time', [0, 0, 2, 0]],
  ['none', [0, 2, 0, 0]],
])('flipping by %s gives the waveform or %j', (flip, flipped) => {
  const results = variantsOf(Float32Array.of(0, 2, 0, 0), flip).map(String);
  expect(new Set(results)).toEqual(new Set(['0,2,0,0', String(flipped)]));
});

test('most waveforms get a second hit close by, and all keep an RMS of 1', () => {
  const variants = variantsOf(click, 'sign');
  const gaps = variants.map((x) => x.findLastIndex(Boolean) - x.findIndex(Boolean));
  expect(gaps.filter(Boolean).length / gaps.length).toBeCloseTo(0.7, 1);
  expect(Math.max(...gaps)).toBe(50);
  for (const x of variants) expect(Math.hypot(...x) ** 2 / x.length).toBeCloseTo(1, 5);
});

test('without flipping, the second hit has the polarity of the first', () => {
  expect(variantsOf(click, 'none').some((x) => Math.min(...x) < 0)).toBe(false);
});

test('silence stays silent', () => {
  expect(
    variantsOf(new Float32Array(256), 'sign')
      .flat()
      .every((value) => value === 0),
  ).toBe(true);
});
