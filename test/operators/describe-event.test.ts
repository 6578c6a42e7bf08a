import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { describeEvent, eventSettings } from '../../src/operators/describe-event.ts';
import { loudestDbOf } from '../../src/records/loudest.ts';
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
    const event = measure(TWO_HITS, given);
    expect(event.amplitudeDb).toBeCloseTo(amplitudeDb, 1);
    expect(loudestDbOf(event)).toBeCloseTo(80, 1);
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

describe('a louder sound in the record', () => {
  const faint = { atUs: 20, peak: 300 };
  const loud = { peak: 30_000, hz: 100e3 };
  const levelOf = ({ spectrum }) => Math.max(...float32Of(spectrum));
  const alone = measure(record([{ ...loud, atUs: 20 }]));

  it.each([400, 950, 1100, 1330])('is measured at any threshold and HDT when it comes at %d µs', (atUs) => {
    const samples = record([faint, { ...loud, atUs }]);
    for (const thresholdDb of [undefined, 10, 30, 45, 60, 85, 120]) {
      for (const hdtUs of [1, 150, 5000]) {
        const event = measure(samples, {
          told: { pretriggerSamples: 100 },
          settings: { thresholdDb, hdtUs },
        });
        expect(loudestDbOf(event)).toBeCloseTo(alone.amplitudeDb, 1);
        expect(event.energyEu / alone.energyEu).toBeGreaterThan(0.5);
        expect(levelOf(event) / levelOf(alone)).toBeGreaterThan(0.7);
        expect(Math.abs(event.peakFrequencyHz - loud.hz)).toBeLessThan(3000);
      }
    }
  });

  it('leaves the arrival and the triggering hit as they are without it', () => {
    const told = { thresholdDb: 40, pretriggerSamples: 100 };
    const plain = measure(record([faint]), { told });
    const event = measure(record([faint, { ...loud, atUs: 1100 }]), { told });
    const { amplitudeDb, riseTimeUs, durationUs, counts, onsetOffsetUs, crossingOffsetUs } = plain;
    expect(event).toMatchObject({
      amplitudeDb,
      riseTimeUs,
      durationUs,
      counts,
      onsetOffsetUs,
      crossingOffsetUs,
    });
    expect([plain.louderDb, event.louderDb]).toEqual([null, expect.closeTo(alone.amplitudeDb, 1)]);
  });

  it("is the hit itself where the instrument's hit reached it, at any threshold of the topology's", () => {
    const samples = new Int16Array(10_000).map(
      (_, i) => (i % 2 ? 1 : -1) * (i < 100 ? 0 : i < 200 ? 300 : i < 6000 ? 110 : 20_000),
    );
    const event = measure(samples, {
      told: { thresholdDb: 40, pretriggerSamples: 100 },
      settings: { thresholdDb: 45 },
    });
    expect(event).toMatchObject({ amplitudeDb: expect.closeTo(86, 0), louderDb: null });
  });

  it('is found by its energy behind a spike with a higher peak', () => {
    const samples = record([{ ...loud, atUs: 1100 }]);
    samples[100] = 32_000;
    expect(measure(samples).energyEu).toBeGreaterThan(alone.energyEu);
  });

  it('is all of a clipped break, however short the HDT', () => {
    const samples = record([{ ...loud, atUs: 20, peak: 1e6 }]).map((x) => Math.max(-8000, Math.min(x, 8000)));
    const [short, long] = [1, 5000].map((hdtUs) =>
      measure(samples, { settings: { thresholdDb: 75, hdtUs } }),
    );
    expect(short.energyEu / long.energyEu).toBeGreaterThan(0.9);
  });

  it('counts before the trigger of a record, but not of a burst, where it is the event before', () => {
    const samples = record([
      { ...loud, atUs: 20 },
      { ...faint, atUs: 500 },
    ]);
    const told = { pretriggerSamples: 2500 };
    expect(measure(samples, { told, ownsPretrigger: true }).louderDb).toBeCloseTo(alone.amplitudeDb, 1);
    expect(loudestDbOf(measure(samples, { told }))).toBeLessThan(50);
  });

  it('is in the spectrum of a long burst from a stream', () => {
    const event = measure(record([faint, { ...loud, atUs: 1200 }]), { told: null, pretriggerSamples: 100 });
    expect(levelOf(event) / levelOf(alone)).toBeCloseTo(1, 1);
  });

  it('is not a later hit that is fainter, which changes nothing', () => {
    const event = measure(
      record([
        { ...loud, atUs: 20 },
        { atUs: 1200, peak: 20_000 },
      ]),
    );
    expect(event).toMatchObject({ energyEu: alone.energyEu, spectrum: alone.spectrum, louderDb: null });
  });
});

describe('the features of a hit', () => {
  const samples = new Int16Array(1000);
  samples.set([-150, 0, 400, 0, -300, 0, 200, 0, 1000, -900, 101, 100], 100);
  const told = { thresholdDb: 40, pretriggerSamples: 98, fractionUs: 0.25 };

  it('are those of an instrument', () => {
    expect(measure(samples, { sampleRateHz: 1e6, told })).toMatchObject({
      riseTimeUs: 8,
      durationUs: 10,
      counts: 4,
      signalStrengthNvs: expect.closeTo(3.151, 9),
      raMsPerVolt: expect.closeTo(8, 9),
      averageFrequencyHz: 400_000,
      thresholdDb: expect.closeTo(40, 4),
      crossingOffsetUs: 2.25,
      saturated: false,
      calibrated: true,
      openae: null,
    });
  });

  it('leave out what follows the last crossing if the instrument does', () => {
    const event = measure(samples, { sampleRateHz: 1e6, told: { ...told, sumsToLastCrossing: true } });
    expect(event.signalStrengthNvs).toBeCloseTo(3.051, 9);
  });

  it('end the rise when the PDT passes without a higher sample', () => {
    expect(measure(samples, { sampleRateHz: 1e6, told: { ...told, pdtUs: 5 } }).riseTimeUs).toBe(2);
    expect(measure(samples, { sampleRateHz: 1e6, told, settings: { pdtUs: 6 } }).riseTimeUs).toBe(8);
  });

  it('equal a plain recount, wherever the hit falls among the SIMD lanes', () => {
    const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 40 }), (seed, hdtUs) => {
      const random = new Random(seed);
      const noise = new Int16Array(1 + random.below(700)).map(() => 450 * random.normal());
      noise[random.below(noise.length)] = 30_000;
      const padded = Int16Array.from([...noise, ...new Int16Array(random.below(4) + 2000)]);
      const above = [...noise.keys()].filter((i) => Math.abs(noise[i]) >= 1000.5);
      const last = above.find((at, i) => !(above[i + 1] - at <= hdtUs));
      const lastSummed = noise.indexOf(30_000) > last ? above.at(-1) : last;
      const hit = [...noise.subarray(above[0], last + 1)];
      const withTail = noise.subarray(above[0], lastSummed + hdtUs + 1);
      const thresholdDb = 20 * Math.log10(1000.5);
      expect(measure(padded, { sampleRateHz: 1e6, told: { thresholdDb, hdtUs } })).toMatchObject({
        pretriggerSamples: above[0],
        durationUs: last - above[0],
        counts: hit.filter((x, i) => x > 1000 && (i > 0 ? hit[i - 1] <= 1000 : above[0] > 0)).length,
        amplitudeDb: expect.closeTo(20 * Math.log10(Math.max(...hit.map(Math.abs))), 9),
        signalStrengthNvs: expect.closeTo(withTail.reduce((sum, x) => sum + Math.abs(x), 0) / 1000, 6),
      });
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('put the onset at the arrival, ahead of a late crossing', () => {
    const event = measure(record([{ atUs: 60, peak: 1000 }]), {
      told: { thresholdDb: 58, pretriggerSamples: 250 },
    });
    expect(event.crossingOffsetUs).toBeGreaterThan(14);
    expect(Math.abs(event.onsetOffsetUs - 10)).toBeLessThan(0.5);
  });

  it('flag a hit that reaches the end of the range, also on an offset', () => {
    const clipped = (peak, offset) =>
      Int16Array.from(record([{ atUs: 20, peak }], { offset }), (x) =>
        Math.max(-32_768, Math.min(x, 32_767)),
      );
    expect(measure(clipped(50_000, 0)).saturated).toBe(true);
    expect(measure(clipped(20_000, 15_000)).saturated).toBe(true);
    expect(measure(clipped(20_000, -5000)).saturated).toBe(false);
  });

  it('flag a hit that clips well inside the range', () => {
    const clipped = (peak) =>
      Int16Array.from(record([{ atUs: 20, peak }]), (x) => Math.max(-8192, Math.min(x, 8191)));
    expect([7000, 30_000].map((peak) => measure(clipped(peak)).saturated)).toEqual([false, true]);
  });

  it('include OpenAE on request', () => {
    const tone = new Float32Array(1000).map((_, i) => 1000 * Math.cos((2 * Math.PI * 150 * i) / 1000));
    const { openae } = measure(tone, {
      sampleRateHz: 1e6,
      told: { thresholdDb: 40 },
      settings: { openae: true },
    });
    expect(Object.keys(openae)).toHaveLength(19);
    expect(openae).toMatchObject({
      rms: expect.closeTo(1e-3 / Math.SQRT2, 8),
      crestFactor: expect.closeTo(Math.SQRT2, 5),
      kurtosis: expect.closeTo(1.5, 5),
      zeroCrossingRate: expect.closeTo(300_000, -4),
      spectralPeakFrequency: 150_000,
      spectralCentroid: expect.closeTo(150_000, 0),
      spectralRolloff: 150_000,
      partialPower: expect.closeTo(1, 5),
      spectralEntropy: expect.closeTo(0, 5),
    });
    expect(measure(new Int16Array(9), { settings: { openae: true } }).openae).toMatchObject({
      rms: 0,
      kurtosis: null,
    });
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
    expect(event).toMatchObject({ spectrumBinHz: 5000, peakFrequencyHz: 100e3 });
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
