import { describe, expect, test } from 'vitest';
import { progressAt } from '../../src/records/progress.ts';
import { float32Of, packSamples, samplesOf } from '../../src/records/samples.ts';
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

const run = (records) => drive({ fft: {}, detect: {} }, records, { batchSize: 2 });
const timesOf = ({ output }) => ofKind(output, 'event').map(({ timeUs }) => Math.round(timeUs / 100) * 100);
const gapsOf = ({ output }) =>
  ofKind(output, 'gap').map(({ reason, timeUs, untilUs }) => [reason, timeUs, untilUs]);
const pause = (timeUs, untilUs) => ({ kind: 'gap', ...ORIGIN, timeUs, untilUs, reason: 'pause' });

// Six chunks of 50 ms. The offset would show any splice, and the hit at 149.5 ms rings on into the fourth chunk.
const HITS = [20_000, 120_000, 149_500, 280_000];
const samples = quantised(
  HITS.reduce((signal, at) => addHit(signal, at, 2000, { decay: 300 }), addTone(noise(300_000), 4000, 50e-6)),
);
const chunks = chunksOf(samples, { sizes: [50_000] });
const end = runEnd(300_000);
const clean = await run([...chunks, end]);

test('passes on every sample once, and adds little to them', () => {
  const pieces = ofKind(clean.topics.fft, 'spectra');
  const joined = Buffer.concat(pieces.map(({ signal }) => signal.samples));
  expect(joined.equals(packSamples(samples).samples)).toBe(true);
  const added = pieces.reduce(
    (sum, { windows }) => sum + windows.noiseRatios.length + windows.meanFftVolts.length,
    0,
  );
  expect(added / joined.length).toBeCloseTo(1 / 16, 3);
  expect(timesOf(clean)).toEqual(HITS);
  expect(clean.notices).toEqual({});
});

test('gives the mean FFT of a sine in volts', async () => {
  const { topics } = await run(runOf(addTone(new Float32Array(4096), 1000, 20 / 128)));
  // A Hann window shows a sine at its amplitude in one bin, and at half of it in the two beside.
  for (const volts of float32Of(topics.fft[1].windows.meanFftVolts)) expect(volts).toBeCloseTo(2e-3 / 61, 8);
});

describe('doubled chunks change nothing', () => {
  test.each([
    ['one sent twice', [...chunks.slice(0, 3), ...chunks.slice(2), end], 1],
    ['a run published again after its end', [...chunks, end, ...chunks, end], 6],
    [
      'a run begun again in other sizes',
      [...chunks.slice(0, 3), ...chunksOf(samples, { sizes: [70_001] }), end],
      3,
    ],
  ])('%s', async (_, records, count) => {
    const { output, notices } = await run(records);
    expect(output).toEqual(clean.output);
    expect(notices).toEqual({ duplicate_chunk: count });
  });

  test('nor do doubled markers', async () => {
    const later = chunksOf(samples, { index: 1_300_000 });
    const records = [...chunks, pause(300_000, 1_300_000), progressAt({ ...ORIGIN, timeUs: 1e6 }), ...later];
    const { output } = await run([...records.slice(0, -2), ...records, runEnd(1.6e6)]);
    expect(output).toEqual((await run([...records, runEnd(1.6e6)])).output);
    expect(ofKind(output, 'progress')).toHaveLength(2);
  });

  test('nor does an earlier run that comes again amid the next', async () => {
    const next = runOf(samples, { runId: 'next' });
    const { output } = await run([...chunks, end, ...next.slice(0, 2), ...chunks, end, ...next.slice(2)]);
    expect(output).toEqual([...clean.output, ...(await run(next)).output]);
  });
});

describe('a break makes no false event', () => {
  test('a missing chunk is a gap, and the tail of a hit that began in it is no event', async () => {
    const result = await run([...chunks.toSpliced(2, 1), end]);
    expect(timesOf(result)).toEqual([20_000, 280_000]);
    expect(gapsOf(result)).toEqual([['missing', 100_000, 150_000]]);
    expect(result.notices).toEqual({ missing_chunk: 1 });
  });

  test('a chunk that comes after its successor stays missing', async () => {
    const result = await run([...[0, 1, 2, 4, 3, 5].map((i) => chunks[i]), end]);
    expect(timesOf(result)).toEqual(HITS);
    expect(gapsOf(result)).toEqual([['missing', 150_000, 200_000]]);
    expect(result.notices).toEqual({ missing_chunk: 1, late_chunk: 1 });
  });

  test.each([3600e6, -60e6])('times follow a clock that jumps by %d µs, even in a hit', async (jumpUs) => {
    const result = await run(
      chunks.map((chunk, i) => ({ ...chunk, timeUs: chunk.timeUs + (i < 3 ? 0 : jumpUs) })),
    );
    expect(timesOf(result)).toEqual([...HITS.slice(0, 3), HITS[3] + jumpUs]);
    expect(result.notices).toEqual({ clock_jump: 1 });
  });

  test('a file whose clock has been set back keeps its events, and its pause ends the open burst', async () => {
    const file = (index, startUs) => [
      ...chunksOf(samples.subarray(0, 150_000), { index, startUs }),
      pause(startUs + 150_000, null),
    ];
    const result = await run([...file(0, 3600e6), ...file(150_000, 0)]);
    expect(timesOf(result)).toEqual([3600e6, 0].flatMap((us) => HITS.slice(0, 3).map((at) => us + at)));
    expect(gapsOf(result).map(([, timeUs]) => timeUs)).toEqual([3600e6 + 150_000, 150_000]);
  });

  test('a sensor without a hit still shows that it is alive after its clock has been set back', async () => {
    const file = (timeUs) => [progressAt({ ...ORIGIN, timeUs }), pause(timeUs + 5e6, null)];
    const records = [...file(3600e6), ...file(0), ...file(10e6)];
    expect((await run(records)).output).toEqual(records);
  });

  test('jitter in the times of chunks is ignored', async () => {
    const result = await run([
      ...chunks.map((chunk, i) => ({ ...chunk, timeUs: chunk.timeUs + (i % 2) * 9000 })),
      end,
    ]);
    expect(result.output).toEqual(clean.output);
  });

  test.each([
    ['sample_rate_change', { sampleRateHz: 2e6 }, 350_000],
    ['scale_change', { voltsPerCount: 1e-7 }, 400_000],
  ])('the floor is learned anew after a %s', async (notice, change, timeUs) => {
    const louder = quantised(addHit(noise(200_000, 100), 100_000, 5000));
    const result = await run([
      ...chunks,
      ...chunksOf(louder, { ...change, index: 300_000, startUs: 300_000 }),
      end,
    ]);
    expect(timesOf(result)).toEqual([...HITS, timeUs]);
    expect(result.notices).toEqual({ [notice]: 1 });
  });

  test('a new run flushes the last, ended or not', async () => {
    const next = runOf(quantised(addHit(noise(100_000, 300), 0, 9000)), { runId: 'next' });
    const result = await run([...chunks.slice(0, 3), ...next]);
    expect(timesOf(result)).toEqual([...HITS.slice(0, 3), 0]);
    expect(result.notices).toEqual({ new_run: 1 });
  });

  test('the floor survives a pause, so a tone that came on meanwhile is heard', async () => {
    const later = chunksOf(quantised(addTone(noise(100_000), 100, 0.3)), { index: 1_300_000 });
    const result = await run([...chunks, pause(300_000, 1_300_000), ...later, runEnd(1_400_000)]);
    expect(timesOf(result)).toEqual([...HITS, 1_300_000]);
    expect(gapsOf(result)).toEqual([['pause', 300_000, 1_300_000]]);
    expect(result.notices).toEqual({});
  });

  test('a pause does not hide the chunks that are missing beside it', async () => {
    const later = chunksOf(samples, { index: 1_300_000, sizes: [50_000] });
    const result = await run([...chunks.slice(0, -1), pause(300_000, 1_300_000), ...later.slice(1)]);
    expect(gapsOf(result)).toEqual([
      ['missing', 250_000, 300_000],
      ['pause', 300_000, 1_300_000],
      ['missing', 1_300_000, 1_350_000],
    ]);
  });

  test('progress from an idle source flushes the open burst, and is passed on', async () => {
    const { output } = await run([...chunks.slice(0, 3), progressAt({ ...ORIGIN, timeUs: 1e6 })]);
    expect(output.map(({ kind }) => kind)).toEqual(['progress', 'event', 'event', 'event', 'progress']);
  });
});

describe('an absurd chunk is rejected before it touches state', () => {
  const altered = (signal, fields = {}) => ({
    ...chunks[4],
    ...fields,
    signal: { ...chunks[4].signal, ...signal },
  });
  const floats = (value) => packSamples(Float32Array.from(samplesOf(chunks[4].signal)).fill(value, 9, 10));
  test.each([
    ['value NaN at offset 9', altered(floats(Number.NaN))],
    ['value Infinity', altered(floats(Number.POSITIVE_INFINITY))],
    ['rate of 0 Hz', altered({ sampleRateHz: 0 })],
    ['rate of NaN Hz', altered({ sampleRateHz: Number.NaN })],
    ['scale of 0', altered({ voltsPerCount: 0 })],
    ['no whole number', altered({ samples: Buffer.alloc(101) })],
    ['over the limit', altered({ samples: Buffer.alloc(300_000) })],
    ['negative index', altered({}, { firstSampleIndex: -1 })],
    ['does not fit', altered({}, { trigger: { totalSamples: 9, partOffset: 0, fractionUs: 0 } })],
  ])('%s', async (message, chunk) => {
    const { output, rejected } = await run([...chunks.toSpliced(2, 0, chunk), end]);
    expect(rejected.map(({ error }) => error.message)).toEqual([expect.stringContaining(message)]);
    expect(output).toEqual(clean.output);
  });
});
