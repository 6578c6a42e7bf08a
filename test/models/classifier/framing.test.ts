import { expect, test } from 'vitest';
import { frameOf } from '../../../src/models/classifier/framing.ts';
import { fitPredictor, whiten } from '../../../src/models/classifier/whitening.ts';
import { packSamples } from '../../../src/records/samples.ts';
import { Random } from '../../../src/signal/random.ts';

const framing = { sampleRateHz: 1e6, samples: 256, pretriggerSamples: 32, predictor: [0.9, -0.2] };

/** A smooth pulse of 100 kHz, 40 µs after the trigger. */
function hit({
  sampleRateHz = 1e6,
  beforeUs = 32,
  afterUs = 224,
  offset = 0,
  counts = 1000,
  ...signal
} = {}) {
  const perUs = sampleRateHz / 1e6;
  const samples = new Float32Array((beforeUs + afterUs) * perUs).map((_, i) => {
    const us = i / perUs - beforeUs - 40;
    return offset + counts * Math.exp(-((us / 12) ** 2)) * Math.sin(0.2 * Math.PI * us);
  });
  return {
    signal: { ...packSamples(samples), sampleRateHz, voltsPerCount: 1e-6, calibrated: true, ...signal },
    pretriggerSamples: beforeUs * perUs,
  };
}

test.each([
  ['a higher rate', { sampleRateHz: 2.5e6 }],
  ['a lower rate', { sampleRateHz: 5e5 }],
  ['a longer record', { beforeUs: 500, afterUs: 3000 }],
  ['a shorter record with no pre-trigger', { beforeUs: 0, afterUs: 100 }],
  ['an offset', { offset: 700 }],
  ['another gain', { counts: 10, voltsPerCount: 1e-4 }],
])('the same wave gives the same frame with %s', (_, changes) => {
  const expected = frameOf(hit(), framing);
  const { waveform, levelDb } = frameOf(hit(changes), framing);
  expect([...waveform]).toEqual([...expected.waveform].map((value) => expect.closeTo(value, 2)));
  expect(levelDb).toBeCloseTo(expected.levelDb, 2);
});

test.each([
  ['a constant', { counts: 0, offset: 123, sampleRateHz: 2.5e6 }],
  ['zeros', { counts: 0 }],
  ['no samples', { beforeUs: 0, afterUs: 0 }],
])('%s is silence', (_, changes) => {
  expect(frameOf(hit(changes), framing)).toEqual({ waveform: new Float32Array(256), levelDb: null });
});

test('an input of unknown scale has no level', () => {
  expect(frameOf(hit({ calibrated: false }), framing).levelDb).toBeNull();
});

test('whitening finds a resonance and recovers the noise that drove it', () => {
  const random = new Random(1);
  const noise = new Float32Array(20_000).map(() => random.normal());
  const ringing = noise.slice();
  for (let i = 2; i < ringing.length; i++) ringing[i] += 1.2 * ringing[i - 1] - 0.7 * ringing[i - 2];
  expect(fitPredictor([ringing])).toEqual([expect.closeTo(1.2, 1.5), expect.closeTo(-0.7, 1.5)]);
  whiten(ringing, [1.2, -0.7]);
  expect([...ringing.subarray(2, 100)]).toEqual([...noise.subarray(2, 100)].map((x) => expect.closeTo(x, 4)));
});
