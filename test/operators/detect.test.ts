import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sampleCount } from '../../src/records/samples.ts';
import {
  addHit,
  addTone,
  chunksOf,
  noise,
  ORIGIN,
  quantised,
  runEnd,
  runOf,
} from '../support/continuous-signals.ts';
import { drive, ofKind } from '../support/drive.ts';
import { NOISES } from '../support/noises.ts';

const run = (records, detect = {}, options = {}) => drive({ fft: {}, detect }, records, options);
const timesOf = ({ output }) => ofKind(output, 'event').map(({ timeUs }) => timeUs);
const timesIn = async (signal, detect = {}, options = {}) =>
  timesOf(await run(runOf(quantised(signal), options), detect));
const near = (times, tolerance = 10) =>
  times.map((time) => expect.toSatisfy((t) => Math.abs(t - time) <= tolerance, `near ${time}`));
const withHits = (signal, times, peak, shape = {}) =>
  times.reduce((sum, at) => addHit(sum, at, peak, shape), signal);
const every = (step, from, count) => Array.from({ length: count }, (_, i) => from + i * step);

const DETECTORS = [{}, { detector: 'mean-fft', thresholdVolts: 0.002 }, { detector: 'amplitude' }];

describe.each(DETECTORS)('the detector %o', (detect) => {
  test('gives each hit one event, with its onset and amplitude', async () => {
    const hits = [0, 3000, 65_500, 150_017, 199_700];
    const result = await run(runOf(quantised(withHits(noise(200_000), hits, 1000))), detect);
    expect(timesOf(result)).toEqual(near(hits, 4));
    for (const event of ofKind(result.output, 'event')) {
      expect(Math.abs(event.amplitudeDb - 60)).toBeLessThan(0.4);
      expect(Math.abs(event.peakFrequencyHz - 270_000)).toBeLessThan(3000);
      expect(event.pretriggerSamples).toBe(Math.min(100, event.timeUs));
    }
  });

  test('gives the same bits however the signal is chunked and batched', async () => {
    const sampleRateHz = 300_007;
    const signal = withHits(noise(330_000), [10, 20_000, 20_700, 32_700, 299_900, 329_950], 800);
    addHit(signal, 100_000, 20_000, { decay: 1500 });
    signal.fill(77, 150_000, 151_000).fill(0, 200_000, 230_000);
    const samples = quantised(signal);
    const { output: expected } = await run(runOf(samples, { sampleRateHz }), detect);
    expect(new Set(expected.map(({ kind }) => kind)).size).toBe(4);
    const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 300 }), fc.integer({ min: 1, max: 131_072 })));
    await fc.assert(
      fc.asyncProperty(sizes, fc.integer({ min: 1, max: 50 }), async (some, batchSize) => {
        const { output } = await run(runOf(samples, { sampleRateHz, sizes: [...some, 3001] }), detect, {
          batchSize,
        });
        expect(JSON.stringify(output)).toBe(JSON.stringify(expected));
      }),
      { seed: 1, numRuns: 12 },
    );
  });

  test('makes a gap and no event of constant samples, whatever the offset', async () => {
    const signal = addHit(
      noise(400_000).map((x) => x + 3000),
      350_000,
      1000,
    );
    signal.fill(0, 100_003, 100_400).fill(-200, 200_000, 300_000).fill(0, 399_000);
    const result = await run(runOf(quantised(signal)), detect);
    expect(timesOf(result)).toEqual(near([350_000]));
    expect(
      ofKind(result.output, 'gap').map(({ reason, timeUs, untilUs }) => [reason, timeUs, untilUs]),
    ).toEqual([
      ['flatline', 100_003, 100_400],
      ['flatline', 200_000, 300_000],
      ['flatline', 399_000, 400_000],
    ]);
  });
});

describe('the adaptive detector', () => {
  test.each(Object.keys(NOISES))('keeps to its false rate in noise that is %s', async (name) => {
    const samples = quantised(NOISES[name](2_000_000));
    const loose = await run(runOf(samples), { falseEventsPerDay: 5 * 86_400 });
    expect(timesOf(loose).length).toBeLessThan(20);
    expect(timesOf(await run(runOf(samples)))).toEqual([]);
  });

  test('spends its false rate rather than being deaf', async () => {
    expect((await timesIn(noise(4_000_000), { falseEventsPerDay: 10 * 86_400 })).length).toBeGreaterThan(20);
  });

  test.each([44_100, 1e6, 1e7])('finds hits at %d S/s, at any gain', async (sampleRateHz) => {
    const hits = [20_000, 140_000, 200_000];
    const signal = withHits(noise(250_000), hits, 150, { decay: 100 });
    for (const gain of [1e-8, 1e4]) {
      const result = await run(
        runOf(
          signal.map((x) => x * gain),
          { sampleRateHz, voltsPerCount: 1 },
        ),
      );
      expect(timesOf(result).map((us) => (us * sampleRateHz) / 1e6)).toEqual(near(hits, 15));
    }
  });

  test('hears a broad hit of which no one bin stands out', async () => {
    const hits = every(5000, 70_000, 20);
    const signal = noise(175_000);
    // 200 µs of noise, 7 dB over the rest: a bin needs 14 dB.
    for (const at of hits) signal.set(noise(200, 10 * 10 ** (7 / 20), at), at);
    expect(await timesIn(signal)).toEqual(near(hits, 100));
  });

  test('hears hits far under a steady tone', async () => {
    const hits = every(5000, 2000, 40);
    expect(await timesIn(addTone(withHits(noise(205_000), hits, 50), 300, 0.11))).toEqual(near(hits, 200));
  });

  test.each([
    ['2 ms long', 2000, 300, 40],
    ['all one hit', 2048, 0, 250],
    ['loud from the start', 300_000, 0, 8000],
  ])('finds the hit in a recording that is %s', async (_, length, at, decay) => {
    expect(await timesIn(addHit(noise(length), at, 10_000, { decay }))).toEqual(near([at], 70));
  });

  test('finds hits in a signal without noise', async () => {
    const hits = [5000, 6200, 100_000];
    expect(await timesIn(withHits(new Float32Array(120_000), hits, 5000))).toEqual(near(hits));
  });

  test('hears every hit of a storm, and weak ones right after it', async () => {
    const [storm, weak] = [every(700, 0, 1000), every(5000, 750_000, 20)];
    const signal = withHits(withHits(noise(900_000), storm, 5000), weak, 50);
    expect(await timesIn(signal)).toEqual([...near(storm), ...near(weak, 100)]);
  });

  test('hears weak hits a second after a roar 50 dB over the noise', async () => {
    const weak = every(5000, 1_600_000, 20);
    const signal = withHits(noise(1_800_000), weak, 50);
    signal.set(noise(500_000, 3000, 2), 100_000);
    expect(await timesIn(signal)).toEqual(near([100_000, ...weak], 100));
  });

  test.each([3, 6, 9, 12, 30])(
    'gives at most one event for a step of %d dB, then hears again',
    async (stepDb) => {
      const gain = 10 ** (stepDb / 20);
      const signal = noise(700_000).map((x, i) => (i < 200_000 ? x : x * gain));
      const times = await timesIn(addHit(signal, 650_000, 55 * gain));
      expect(times.length).toBeLessThanOrEqual(2);
      expect(times.slice(-1)).toEqual(near([650_000], 100));
    },
  );

  test('cuts a long burst at its longest, and still hears a break on top of it', async () => {
    const signal = addHit(addTone(noise(300_000), 100, 0.2, 100_000), 115_000, 20_000);
    const events = ofKind((await run(runOf(quantised(signal)))).output, 'event');
    expect(events.map(({ timeUs }) => timeUs)).toEqual(near([100_000, 115_000]));
    expect(sampleCount(events[0].signal)).toBeLessThanOrEqual(10_100 + 64);
  });

  test('takes neither a clipped stretch for a flatline, nor its silence for the noise', async () => {
    const signal = addHit(noise(500_000), 100_000, 3e4).fill(32_767, 100_050, 115_000);
    const result = await run(runOf(quantised(signal)));
    expect(ofKind(result.output, 'gap')).toEqual([]);
    expect(timesOf(result).filter((timeUs) => timeUs > 115_100)).toEqual([]);
  });
});

describe('the amplitude detector', () => {
  const spikes = (times) => times.reduce((signal, at) => signal.fill(-150, at, at + 1), noise(20_000));

  test('joins crossings within HDT, and ignores those within HLT', async () => {
    const signal = spikes([1000, 1140, 1280, 1500, 1740, 5000]);
    expect(await timesIn(signal, { detector: 'amplitude', hdtUs: 150 })).toEqual([1000, 1500, 1740, 5000]);
    expect(await timesIn(signal, { detector: 'amplitude', hdtUs: 150, hltUs: 300 })).toEqual([
      1000, 1740, 5000,
    ]);
    expect(await timesIn(signal, { detector: 'amplitude', thresholdDb: 44 })).toEqual([]);
  });

  test('divides lasting sound into bursts of the longest length', async () => {
    const signal = addTone(noise(20_000), 1000, 0.23, 10_000);
    const times = await timesIn(signal, { detector: 'amplitude', maxDurationUs: 4000 });
    expect(times).toEqual(near([10_000, 14_000, 18_000]));
  });

  test('must be named for its threshold to be accepted', async () => {
    await expect(run([], { thresholdDb: 45 })).rejects.toThrow(/thresholdDb/);
  });
});

describe('progress', () => {
  test('falls on the grid with its levels, behind a burst that began before it', async () => {
    const signal = addHit(noise(2_100_000), 1_999_000, 1000, { decay: 500 });
    const { output } = await run(runOf(quantised(signal), { sizes: [10_000] }));
    expect(output.map(({ kind }) => kind)).toEqual(['progress', 'progress', 'event', 'progress', 'end']);
    const [first, quiet, loud] = ofKind(output, 'progress');
    expect([first.timeUs, quiet.timeUs, loud.timeUs]).toEqual([0, 1e6, 2e6]);
    // 10 µV is 20 dB, of which 61 bins in 64 are analysed.
    expect(quiet.rmsDb).toBeCloseTo(19.8, 1);
    expect(loud.noiseFloorDb).toBeCloseTo(19.8, 0);
    expect(loud.rmsDb).toBeGreaterThan(22);
    expect(quiet.detectionLevelDb).toBeLessThan(quiet.detectionThresholdDb);
    expect(loud.detectionLevelDb).toBeGreaterThan(loud.detectionThresholdDb + 20);
  });

  test('goes on through a flatline, which it shows as open', async () => {
    const samples = quantised(noise(250_000).fill(5, 50_000));
    const { output } = await run(chunksOf(samples, { sampleRateHz: 1e5 }));
    const open = { kind: 'gap', reason: 'flatline', timeUs: 500_000, untilUs: null };
    expect(output).toMatchObject([{ timeUs: 0 }, open, { timeUs: 1e6 }, open, { timeUs: 2e6, rmsDb: null }]);
  });
});

describe('triggered records', () => {
  const partsOf = (index, timeUs) =>
    chunksOf(quantised(withHits(noise(5000), [100, 3000], 1000)), { sizes: [2000], index, timeUs }).map(
      (part) => ({
        ...part,
        trigger: {
          totalSamples: 5000,
          partOffset: part.firstSampleIndex - index,
          pretriggerSamples: 100,
          fractionUs: 0,
          thresholdDb: null,
          hdtUs: null,
          pdtUs: null,
        },
      }),
    );
  const [first, second] = [partsOf(0, 500), partsOf(5000, 90_000)];
  const lengthsOf = ({ output }) => ofKind(output, 'event').map(({ signal }) => sampleCount(signal));

  test('are one event each, in parts or doubled', async () => {
    const result = await run([...first, first[1], ...first, ...second], {}, { batchSize: 1 });
    expect(timesOf(result)).toEqual([500, 90_000]);
    expect(lengthsOf(result)).toEqual([5000, 5000]);
    expect(result.changelogs.detect.filter(({ value }) => value).map(({ key }) => key)).toEqual([
      '["coupon"]',
    ]);
  });

  test('keep their start when a later part is lost, and make no event without it', async () => {
    const result = await run([first[0], first[2], ...second.slice(1), runEnd(1e5)]);
    expect(lengthsOf(result)).toEqual([2000]);
    expect(result.notices).toEqual({ missing_chunk: 2, truncated_record: 1, orphan_part: 3 });
  });
});

test('state stays within a few kilobytes a sensor', async () => {
  const { changelogs } = await run(chunksOf(quantised(noise(300_000))));
  expect(changelogs.fft[0].value.length + changelogs.detect[0].value.length).toBeLessThan(4096);
  expect(changelogs.fft[0].key).toContain(ORIGIN.asset);
});
