import { expect, it } from 'vitest';
import { impulseIn } from '../../src/signal/impulse.ts';
import { Random } from '../../src/signal/random.ts';
import { Trace } from '../../src/signal/trace.ts';
import { add, anyHit, recordOf, ringing, SPIKES } from '../support/clips-and-spikes.ts';
import { quantised } from '../support/continuous-signals.ts';

const found = (signal, sampleRateHz = 1e6) => impulseIn(new Trace(quantised(signal)), sampleRateHz);
const spiked = (random, size = 40_000) => add(recordOf(random, new Float32Array(300)), 64, [size]);

it.each(Object.entries(SPIKES))('finds an impulse: %s', (_, shape) => {
  const random = new Random(1);
  for (const size of [5000, -5000, 20_000, 36_000, -36_000]) {
    const wave = shape(random).map((x) => size * x);
    const start = 64 + wave.findIndex((x) => Math.abs(x) > 0.5 * Math.max(...wave.map(Math.abs)));
    expect(Math.abs((found(recordOf(random, wave)) ?? 0) - start)).toBeLessThan(4);
  }
});

it('finds none in a hit, faint or clipped', () => {
  const random = new Random(2);
  for (let i = 0; i < 200; i++) {
    expect(found(recordOf(random, anyHit(random, 10 ** random.uniform(1.5, 6))))).toBeNull();
  }
});

it('finds none in a short hit near the Nyquist frequency, whose samples miss most crests', () => {
  const random = new Random(5);
  for (let i = 0; i < 400; i++) {
    const wave = ringing(20_000, random.uniform(0.25, 0.45), 2, random.uniform(0, 7));
    expect(found(recordOf(random, wave))).toBeNull();
  }
});

it.each([1, 5, 12, 30, 200])('finds none where a break follows a spike by %d samples', (delay) => {
  const random = new Random(3);
  expect(found(spiked(random))).toBe(64);
  for (const peak of [delay === 1 ? 12_000 : 1000, 20_000, 1e6]) {
    expect(found(add(spiked(random), 64 + delay, ringing(peak)))).toBeNull();
  }
});

it('finds none where the ring-down could not be seen', () => {
  const random = new Random(4);
  expect(found(spiked(random, 200))).toBeNull();
  expect(found(spiked(random).subarray(0, 70))).toBeNull();
  expect(found(spiked(random), 2000)).toBeNull();
});
