import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { eventsByModel } from '../../src/operators/live-models.ts';
import { Random } from '../../src/signal/random.ts';
import { add, recordOf, ringing } from '../support/clips-and-spikes.ts';
import { chunksOf, noise, quantised, runEnd } from '../support/continuous-signals.ts';
import { drive, ofKind } from '../support/drive.ts';
import { eventRecord } from '../support/events.ts';
import { endRecord } from '../support/records.ts';
import { commandRecord, progressRecord } from '../support/rule-inputs.ts';

const STEPS = { fft: {}, detect: {} };
const SENSORS = ['a', 'b', 'c'];
const SPIKE = Float32Array.of(40_000);
const BREAK = ringing(1e6);

const ofSensor = (records, name) => records.filter(({ sensor }) => sensor === name);
const marks = (records) =>
  SENSORS.map((name) =>
    ofKind(ofSensor(records, name), 'event')
      .map(({ interference }) => Number(interference))
      .join(''),
  );

/** Keeps each stream's order, and lets none lead another by over two seconds. */
function interleaved(streams, random) {
  const placed = streams.flatMap((records) => {
    let place = Number.NEGATIVE_INFINITY;
    return records.map((record) => {
      place = Math.max(place, record.timeUs + random.uniform(0, 2e6));
      return { record, place };
    });
  });
  return placed.sort((a, b) => a.place - b.place).map(({ record }) => record);
}

describe('in a continuous signal', () => {
  const sampleRateHz = 20_000;
  const sounds = [
    [0.5, 'abc', SPIKE],
    [0.6, 'a', BREAK],
    [2, 'abc', BREAK],
    [3, 'ab', SPIKE],
    [6, 'abc', SPIKE],
    [6.5, 'abc', SPIKE],
    [6.501, 'c', BREAK],
    [7.98, 'abc', SPIKE],
  ];
  const signals = SENSORS.map((sensor, i) => {
    const signal = noise(8 * sampleRateHz, 20, i);
    for (const [seconds, on, wave] of sounds) {
      if (on.includes(sensor))
        add(
          signal,
          Math.round(seconds * sampleRateHz),
          wave.map((x) => x / (-2) ** i),
        );
    }
    return quantised(signal);
  });
  const run = (seed, sizes, batchSize) => {
    const streams = SENSORS.map((sensor, i) => [
      ...chunksOf(signals[i], { sensor, sampleRateHz, sizes }),
      runEnd(8e6, { sensor }),
    ]);
    return drive(STEPS, interleaved(streams, new Random(seed)), { batchSize });
  };

  it('only a lone impulse on every sensor is marked and counted', async () => {
    const { output, notices } = await run(1, [10_000], 64);
    expect(marks(output)).toEqual(['1000101', '100101', '10101']);
    expect(notices).toEqual({ interference_event: 9 });
  });

  it('the records are the same however the signal is chunked, batched and interleaved', async () => {
    const bySensor = ({ output }) => SENSORS.map((name) => ofSensor(output, name));
    const expected = bySensor(await run(1, [10_000], 64));
    for (const records of expected) expect(records).toEqual(records.toSorted((a, b) => a.timeUs - b.timeUs));
    const sizes = fc.array(fc.integer({ min: 2000, max: 30_000 }), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(fc.nat(), sizes, fc.integer({ min: 1, max: 20 }), async (...given) => {
      expect(bySensor(await run(...given))).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 12 });
  });
});

describe('in triggered records', () => {
  /** Each step is [seconds, sensors, what]: a wave, 'progress' or 'end'. */
  function recordsOf(...steps) {
    const random = new Random(1);
    const next = { a: 0, b: 0, c: 0 };
    return steps.flatMap(([seconds, sensors, what, runId = 'run']) =>
      [...sensors].map((sensor) => {
        const origin = { sensor, runId, timeUs: Math.round(seconds * 1e6) };
        if (what === 'progress') return progressRecord(seconds, origin);
        if (what === 'end') return endRecord(origin);
        const samples = quantised(recordOf(random, what));
        const trigger = { totalSamples: samples.length, partOffset: 0, pretriggerSamples: 64, fractionUs: 0 };
        next[sensor] += samples.length;
        return chunksOf(samples, {
          ...origin,
          index: next[sensor] - samples.length,
          trigger,
          sizes: [1 << 17],
        })[0];
      }),
    );
  }
  const started = (sensors) => [0, 10].map((seconds) => [seconds, sensors, 'progress']);
  const spike = [10.5, 'ab', SPIKE];

  it.each([
    ['a spike on all is marked at once', [[10.5, 'abc', SPIKE]], ['1', '1', '1']],
    ['a break on all passes at once', [[10.5, 'abc', BREAK]], ['0', '0', '0']],
    ['a spike holds up no other sensor', [spike, [10.5, 'c', BREAK]], ['', '', '0']],
    ['a spike on some waits until the others pass it', [spike, [11, 'abc', 'progress']], ['0', '0', '']],
    [
      'spikes 20 µs apart are not one',
      [spike, [10.50002, 'c', SPIKE], [11, 'abc', 'progress']],
      ['0', '0', '0'],
    ],
    ['a dead sensor is waited for', [spike, [15, 'ab', 'progress']], ['', '', '']],
    ['but for no more than five seconds', [spike, [16, 'ab', 'progress']], ['0', '0', '']],
    ['an ended sensor is not', [[10.2, 'c', 'end'], spike, [11, 'ab', 'progress']], ['0', '0', '']],
    ['the end of the run frees all', [spike, [10.5, 'abc', 'end']], ['0', '0', '']],
    ['so does a new run', [spike, [0, 'c', 'progress', 'next']], ['0', '0', '']],
  ])('%s', async (_, steps, expected) => {
    const { output } = await drive(STEPS, recordsOf(...started('abc'), ...steps), { batchSize: 1 });
    expect(marks(output)).toEqual(expected);
  });

  it('a spike on the only sensor passes at once', async () => {
    const { output } = await drive(STEPS, recordsOf(...started('a'), [10.5, 'a', SPIKE]));
    expect(marks(output)).toEqual(['0', '', '']);
  });

  it('a sensor that is late to start is not taken for absent', async () => {
    const records = recordsOf([1, 'ab', SPIKE], [2, 'ab', 'progress'], [1, 'c', BREAK], [3, 'abc', 'end']);
    const { output, changelogs } = await drive(STEPS, records);
    expect(marks(output)).toEqual(['0', '0', '0']);
    expect(changelogs.detect.filter(({ value }) => value)).toEqual([]);
  });

  it('an inhibit does not overtake a break that waits behind a spike', async () => {
    const records = recordsOf(...started('abc'), [10.5, 'a', SPIKE], [10.6, 'a', BREAK]);
    const { output } = await drive(STEPS, [...records, commandRecord('inhibit', { seconds: 60 }, 11)]);
    expect(output.slice(-3).map(({ kind }) => kind)).toEqual(['event', 'event', 'command']);
  });

  it('no more is held than a changelog can take', async () => {
    const long = add(new Float32Array(120_000), 0, BREAK);
    const breaks = Array.from({ length: 20 }, (_, i) => [10.6 + i / 100, 'a', long]);
    const { output } = await drive(STEPS, recordsOf(...started('abc'), [10.5, 'a', SPIKE], ...breaks));
    expect(ofKind(output, 'event')).toHaveLength(21);
  });
});

describe('a marked event', () => {
  const pair = (interference) => ['a', 'b'].map((sensor) => eventRecord({ sensor, interference }));

  it.each([
    ['activity', { activity: {} }],
    ['location', { locate: { positionsMetres: { a: 0, b: 1 }, waveSpeedMps: 5000 } }],
  ])('makes no %s', async (kind, steps) => {
    const ends = ['a', 'b'].map((sensor) => endRecord({ sensor, timeUs: 1e6 }));
    const made = async (marked) => ofKind((await drive(steps, [...pair(marked), ...ends])).output, kind);
    expect(await made(false)).not.toEqual([]);
    expect(await made(true)).toEqual([]);
  });

  it('goes to no model', () => {
    const model = { misfit: () => null };
    const byModel = eventsByModel(
      [...pair(true), ...pair(false)],
      { models: { live: () => [model] } },
      () => true,
    );
    expect(byModel.get(model)).toEqual(pair(false));
  });
});
