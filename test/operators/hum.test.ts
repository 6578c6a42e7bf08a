import { describe, expect, test } from 'vitest';
import { samplesOf } from '../../src/records/samples.ts';
import { Random } from '../../src/signal/random.ts';
import { addHit, noise, quantised, runOf } from '../support/continuous-signals.ts';
import { drive, ofKind } from '../support/drive.ts';
import { humCycle } from '../support/hum.ts';

async function hear(signal: Float32Array, sampleRateHz: number, sizes = [65_536]) {
  const records = runOf(quantised(signal), { sampleRateHz, sizes });
  return (await drive({ fft: {}, detect: {} }, records)).output;
}

/** Adds hum with a peak of 25,000 counts, which is 68 dB over the noise. */
function withHum(signal: Float32Array, frequency: number, from = 0): Float32Array {
  const cycle = humCycle(25_000, 15, new Random(1));
  return signal.map((count, i) => (i < from ? count : count + cycle(i * frequency)));
}

describe.each([
  [20_000, 60],
  [50_000, 50],
  [1_000_000, 60],
])('at %d S/s, hum of %d Hz that is switched on', (sampleRateHz, mainsHz) => {
  const at = (seconds: number) => Math.round(seconds * sampleRateHz);
  const calm = noise(at(2.1));
  for (let i = 0; i < 10; i++) addHit(calm, at(1.103 + 0.0713 * i), i % 2 ? 50 : 500, { frequency: 0.17 });
  const humming = withHum(calm, mainsHz / sampleRateHz, at(1.007));

  test('changes neither the levels nor the hits, and is itself one faint event at most', async () => {
    const [expected, heard] = [await hear(calm, sampleRateHz), await hear(humming, sampleRateHz)];
    const [floorDb, calmFloorDb] = [heard, expected].map(
      (output) => ofKind(output, 'progress').at(-1).noiseFloorDb,
    );
    expect(floorDb).toBeCloseTo(calmFloorDb, 0);

    const [events, hits] = [heard, expected].map((output) => ofKind(output, 'event'));
    expect(hits).toHaveLength(10);
    expect(events.length).toBeLessThanOrEqual(11);
    for (const { amplitudeDb } of events.slice(0, -10)) expect(amplitudeDb).toBeLessThan(35);
    for (const [i, { timeUs, amplitudeDb }] of events.slice(-10).entries()) {
      expect(Math.abs(at((timeUs - hits[i].timeUs) / 1e6))).toBeLessThan(10);
      expect(Math.abs(amplitudeDb - hits[i].amplitudeDb)).toBeLessThan(1);
    }
  });

  test('gives the same bits in other chunks', async () => {
    const [whole, cut] = [
      await hear(humming, sampleRateHz),
      await hear(humming, sampleRateHz, [97, 1, 5003]),
    ];
    expect(JSON.stringify(cut)).toBe(JSON.stringify(whole));
  });
});

test('a break keeps its amplitude when hum sets in with it', async () => {
  const signal = withHum(addHit(noise(50_000), 40_000, 5000), 50 / 50_000, 40_000);
  const [event] = ofKind(await hear(signal, 50_000), 'event');
  expect(event.amplitudeDb).toBeGreaterThan(20 * Math.log10(5000) - 2);
});

test('a break that clips on top of hum is saturated', async () => {
  const signal = withHum(addHit(noise(50_000), 40_000, 1e6), 50 / 50_000);
  expect(ofKind(await hear(signal, 50_000), 'event')[0].saturated).toBe(true);
});

test('a thump as low as hum, which dies away, is left whole', async () => {
  const signal = addHit(noise(50_000), 40_000, 10_000, { frequency: 800 / 50_000, decay: 30 });
  const [event] = ofKind(await hear(signal, 50_000), 'event');
  expect(Math.max(...samplesOf(event.signal))).toBe(Math.max(...quantised(signal)));
});
