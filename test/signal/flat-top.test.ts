import { describe, expect, it } from 'vitest';
import { hasFlatTop } from '../../src/signal/flat-top.ts';
import { Random } from '../../src/signal/random.ts';
import { Trace } from '../../src/signal/trace.ts';
import {
  add,
  CLIPPING_INPUTS,
  recordOf,
  ringing,
  UNCLIPPED,
  withNoise,
} from '../support/clips-and-spikes.ts';
import { quantised } from '../support/continuous-signals.ts';

const isFlat = (samples, from = 0) => hasFlatTop(new Trace(samples), from);

describe.each(Object.entries(CLIPPING_INPUTS))('a hit through a %s', (_, { limit, record }) => {
  it.each([0.31, 0.25, 0.24, 0.1, 0.03, 0.003])(
    'is flat only if it clips, at %d cycles a sample',
    (frequency) => {
      const random = new Random(1);
      const hit = (peak) => record(recordOf(random, ringing(peak, frequency, 4)), random);
      expect([0.1, 0.4, 10, 100].map((times) => isFlat(hit(times * limit)))).toEqual([
        false,
        false,
        true,
        true,
      ]);
    },
  );
});

it.each(Object.entries(UNCLIPPED))('finds no flat top in %s', (_, make) => {
  const random = new Random(2);
  expect(Array.from({ length: 60 }, () => isFlat(make(random))).filter(Boolean)).toEqual([]);
});

it('finds one clipped crest of a slow wave, unless it lies before the samples asked for', () => {
  const samples = quantised(recordOf(new Random(3), ringing(10_000, 0.01, 2))).map((x) => Math.min(x, 7000));
  expect([isFlat(samples), isFlat(samples, 120)]).toEqual([true, false]);
});

it('takes neither padding nor the rest between two pulses for a top', () => {
  const random = new Random(4);
  const padded = add(
    new Float32Array(1000),
    0,
    recordOf(random, ringing(1500)).map((x) => x + 3000),
  );
  const pulses = new Float32Array(1000)
    .fill(5000, 100, 220)
    .fill(5000, 700, 820)
    .map((x, i) => x * Math.sin(i / 9) ** 2);
  expect([isFlat(padded), isFlat(withNoise(random, pulses, 1))]).toEqual([false, false]);
});
