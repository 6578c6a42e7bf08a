import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { describeEvent, eventSettings } from '../../src/operators/describe-event.ts';
import { float32Of, packSamples } from '../../src/records/samples.ts';
import { Random } from '../../src/signal/random.ts';

const UNKNOWN = {
  partOffset: 0,
  pretriggerSamples: null,
  fractionUs: 0,
  thresholdDb: null,
  hdtUs: null,
  pdtUs: null,
};

/** Samples are in microvolts. */
function measure(samples, { sampleRateHz = 5e6, calibrated = true, told = {}, settings = {}, ...rest } = {}) {
  const signal = {
    sampleRateHz,
    voltsPerCount: 1e-6,
    calibrated,
    fullScaleVolts: null,
    ...packSamples(samples),
  };
  const trigger = told && { ...UNKNOWN, totalSamples: samples.length, ...told };
  const origin = {
    asset: 'coupon',
    sensor: '1',
    runId: 'run',
    timeUs: 7,
    sampleIndex: 42,
    load: 3,
    label: 'top',
  };
  return describeEvent(
    { ...origin, signal, pretriggerSamples: null, trigger, ...rest },
    eventSettings.parse(settings),
  );
}

/** 1.4 ms with decaying tones, each of which rises for 10 µs. */
function record(hits, { sampleRateHz = 5e6, noise = 2, offset = 0 } = {}) {
  const random = new Random(1);
  return new Float32Array(Math.round(1.4e-3 * sampleRateHz)).map((_, i) =>
    hits.reduce(
      (sum, { atUs, peak, hz = 250e3 }) => {
        const us = Math.max(0, (i * 1e6) / sampleRateHz - atUs);
        return sum + peak * (us / 10) * Math.exp(1 - us / 10) * Math.cos(2 * Math.PI * hz * (us - 10) * 1e-6);
      },
      offset + noise * random.normal(),
    ),
  );
}

const TWO_HITS = record([
  { atUs: 20, peak: 1000 },
  { atUs: 1100, peak: 10_000, hz: 100e3 },
]);

describe('the triggering hit', () => {
  it('has its amplitude in dB re 1 µV and its energy in eu', () => {
    const samples = new Int16Array(1000);
    samples.set([1000, -1000, 0, -500], 100);
    const event = measure(samples, { sampleRateHz: 1e6, told: { thresholdDb: 40 } });
    expect(event.amplitudeDb).toBeCloseTo(60, 9);
    expect(event.energyEu).toBeCloseTo(225, 9);
    expect(event).toMatchObject({
      eventId: 'coupon/1/run/42',
      timeUs: 7,
      load: 3,
      label: 'top',
      pretriggerSamples: 100,
    });
  });

  it.each([
    ['the file gives all', { told: { thresholdDb: 45, hdtUs: 150, pretriggerSamples: 100 } }, 60],
    ['the file gives nothing', {}, 60],
    ['only the pre-trigger is known', { told: { pretriggerSamples: 100 } }, 60],
    ['the threshold is never crossed', { told: { thresholdDb: 95, pretriggerSamples: 100 } }, 60],
    ['the trigger lies outside the record', { told: { pretriggerSamples: -50 } }, 60],
    ['the HDT spans both hits', { told: { hdtUs: 1200 } }, 80],
    ['the topology overrides the HDT', { told: { hdtUs: 1200 }, settings: { hdtUs: 100 } }, 60],
    ['the topology sets a threshold over the first', { settings: { thresholdDb: 70 } }, 80],
    ['decibels mean nothing', { settings: { thresholdDb: 70 }, calibrated: false }, 60],
    ['the burst was cut from a stream', { told: null, pretriggerSamples: 100 }, 80],
  ])('of two is found when %s', (_, given, amplitudeDb) => {
    expect(measure(TWO_HITS, given).amplitudeDb).toBeCloseTo(amplitudeDb, 1);
  });

  it('is the same at any gain when no threshold is given', () => {
    const quiet = measure(TWO_HITS.map((x) => x / 1000));
    expect(quiet.amplitudeDb).toBeCloseTo(measure(TWO_HITS).amplitudeDb - 60, 4);
    expect(quiet.pretriggerSamples).toBe(measure(TWO_HITS).pretriggerSamples);
  });

  it('is not moved by a DC offset', () => {
    const hits = [{ atUs: 20, peak: 1000 }];
    const [plain, shifted] = [0, 20_000].map((offset) => measure(record(hits, { offset })));
    expect(shifted.amplitudeDb).toBeCloseTo(plain.amplitudeDb, 2);
    expect(shifted.energyEu / plain.energyEu).toBeCloseTo(1, 2);
    expect(shifted.peakFrequencyHz).toBe(plain.peakFrequencyHz);
  });
});

describe('the spectrum', () => {
  const spectrumAt = (sampleRateHz, atUs = 20) => {
    const samples = record([{ atUs, peak: 1000, hz: 150e3 }], { sampleRateHz, noise: 0 });
    return float32Of(measure(samples, { sampleRateHz, told: { thresholdDb: 40 } }).spectrum);
  };
  const reference = spectrumAt(5e6);
  const worstShare = (spectrum) =>
    Math.max(...spectrum.map((x, bin) => Math.abs(x - reference[bin]))) / Math.max(...reference);

  it('matches the transform of the burst, in volts', () => {
    // The envelope's area is e × peak × 10 µs; a carrier halves it, and 2 / 1,024 µs scales it.
    expect(Math.max(...reference) / ((Math.E * 1e-3 * 10) / 1024)).toBeCloseTo(1, 2);
    expect(reference.indexOf(Math.max(...reference))).toBe(Math.round(150e3 / (500e3 / 512)));
  });

  it.each([2e6, 2.5e6, 3_333_333.3, 1e7, 4e7])('is the same at %d samples a second', (rateHz) => {
    expect(spectrumAt(rateHz)).toHaveLength(512);
    expect(worstShare(spectrumAt(rateHz))).toBeLessThan(0.005);
  });

  it('is the same wherever the burst starts', () => {
    expect(worstShare(spectrumAt(5e6, 0))).toBeLessThan(0.001);
    expect(worstShare(spectrumAt(5e6, 1000))).toBeLessThan(0.005);
  });

  it('stops at the Nyquist frequency', () => {
    expect(spectrumAt(1e6)).toHaveLength(512);
    expect(spectrumAt(5e5)).toHaveLength(257);
  });

  it('follows the settings', () => {
    const event = measure(TWO_HITS, { settings: { spectrumBins: 200, spectrumMaxHz: 1e6 } });
    expect(event).toMatchObject({ spectrumBinHz: 5000, peakFrequencyHz: 250e3 });
    expect(float32Of(event.spectrum)).toHaveLength(200);
  });
});

it('keeps ids apart when names hold slashes', () => {
  const id = (asset, sensor) => measure(TWO_HITS, { asset, sensor }).eventId;
  expect(new Set([id('a/b', 'c'), id('a', 'b/c'), id('a%2Fb', 'c')]).size).toBe(3);
});

it('reads silence as no energy and no peak frequency', () => {
  for (const samples of [new Int16Array(0), new Int16Array(500), new Int16Array(500).fill(9)]) {
    expect(measure(samples)).toMatchObject({ amplitudeDb: -60, energyEu: 0, peakFrequencyHz: 0 });
  }
});

it('gives finite numbers for any samples', () => {
  const given = fc.record({
    sampleRateHz: fc.constantFrom(100, 44_100, 1e6, 1e8),
    pretriggerSamples: fc.option(fc.integer({ min: -10, max: 300 })),
    told: fc.option(fc.record({ thresholdDb: fc.option(fc.nat(120)) })),
  });
  const length = { maxLength: 200, size: 'max' };
  const property = fc.property(
    fc.oneof(fc.int16Array(length), fc.float32Array(length)),
    given,
    (samples, rest) => {
      const event = measure(samples, rest);
      const numbers = [
        ...Object.values(event).filter((x) => typeof x === 'number'),
        ...float32Of(event.spectrum),
      ];
      expect(numbers.filter((x) => !Number.isFinite(x))).toEqual([]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
