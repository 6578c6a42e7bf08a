import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Random } from '../../src/signal/random.ts';
import { addHit, chunksOf, noise, quantised, runEnd } from '../support/continuous-signals.ts';
import { drive, ofKind } from '../support/drive.ts';
import { eventRecord } from '../support/events.ts';
import { endRecord, stateRecord } from '../support/records.ts';
import {
  chainRecords,
  commandRecord,
  DRIFTED_CHAIN,
  PAPER_CHAIN,
  progressRecord,
} from '../support/rule-inputs.ts';

const judge = (settings, records, options = {}) => drive({ rule: settings, lifecycle: {} }, records, options);
const changesOf = ({ output }) => output.map(({ change, timeUs }) => `${change} ${timeUs / 1e6}`);
const statusesOf = ({ topics }) =>
  topics.rule.map(({ status }) => status).filter((status, i, all) => status !== all[i - 1]);
const series = (count, make, from = 0) => Array.from({ length: count }, (_, i) => make(from + i));
const hit = (seconds, amplitudeDb, fields = {}) =>
  eventRecord({
    timeUs: Math.round(seconds * 1e6),
    eventId: `e${seconds}`,
    amplitudeDb,
    saturated: false,
    ...fields,
  });
const usualHits = (count = 60) => series(count, (i) => hit(i, 40 + (i % 5)));

describe('drift', () => {
  const drift = (parts, settings = {}) =>
    judge({ watch: 'drift', ...settings }, chainRecords(new Random(1), ...parts));
  const second = { modelId: 'second' };

  test('is armed at once, stays quiet, and says why it trips', async () => {
    const result = await drift([
      [6000, PAPER_CHAIN],
      [600, DRIFTED_CHAIN],
    ]);
    expect(statusesOf(result)).toEqual(['armed']);
    expect(result.output).toHaveLength(1);
    const [{ timeUs, reason, priority }] = result.output;
    expect(timeUs / 1e6).toSatisfy((events) => events > 6000 && events < 6400);
    expect(reason.baseline).toBeCloseTo(0.2, 1);
    expect(reason.value).toBeGreaterThan(0.3);
    expect([reason.modelId, reason.eventIds.length, priority]).toEqual(['first', 5, 'high']);
  });

  test('does not learn a drift that begins while its baseline is still growing', async () => {
    const { output, topics } = await drift([
      [800, PAPER_CHAIN],
      [3000, DRIFTED_CHAIN],
    ]);
    expect(output.map(({ change }) => change)).toEqual(['raised']);
    expect(topics.rule.at(-1).reason.baseline).toBeLessThan(0.25);
  });

  test('is slower for a site that has more sensors to its budget', async () => {
    const parts = [
      [2000, PAPER_CHAIN],
      [1000, DRIFTED_CHAIN],
    ];
    const [few, many] = await Promise.all(
      [1, 10_000].map((sensors) => drift(parts, { budget: { sensors } })),
    );
    expect(many.output[0].timeUs).toBeGreaterThan(few.output[0].timeUs);
  });

  test('watches the highest state of a model that has no severe one', async () => {
    const unproven = { severeFrom: null };
    const { output } = await drift([
      [1000, PAPER_CHAIN, unproven],
      [600, DRIFTED_CHAIN, unproven],
    ]);
    expect(output).toMatchObject([{ change: 'raised', priority: 'high' }]);
  });

  test('learns anew under a new model, and has its old baseline back after a rollback', async () => {
    const result = await drift([
      [2000, PAPER_CHAIN],
      [100, PAPER_CHAIN, second],
      [450, DRIFTED_CHAIN],
    ]);
    const own = result.topics.rule.filter(({ reason }) => reason.modelId === 'second');
    expect(own[0].learnedBaseline).toBeNull();
    expect(result.output).toMatchObject([{ change: 'raised' }]);
  });

  test.each([second, { ...second, severeFrom: null }])(
    'holds its alarm under the new model %o',
    async (model) => {
      const result = await drift([
        [2000, PAPER_CHAIN],
        [600, DRIFTED_CHAIN],
        [3000, PAPER_CHAIN, model],
      ]);
      expect(result.output).toMatchObject([{ change: 'raised' }]);
      expect(result.topics.rule.at(-1)).toMatchObject({ status: 'held', active: true });
    },
  );

  test('a reset ends the hold, and a saved baseline arms it at once', async () => {
    const records = chainRecords(
      new Random(1),
      [2000, PAPER_CHAIN],
      [600, DRIFTED_CHAIN],
      [9, PAPER_CHAIN, second],
    );
    const { output, topics } = await judge({ watch: 'drift' }, [
      ...records,
      commandRecord('reset', {}, 2700),
    ]);
    expect(output.map(({ change }) => change)).toEqual(['raised', 'cleared']);
    expect(topics.rule.at(-1)).toMatchObject({ status: 'armed', learnedBaseline: null });

    const load = (baseline) => commandRecord('load', { rule: 'rule', sensor: '1', baseline });
    const drifted = chainRecords(new Random(2), [450, DRIFTED_CHAIN]);
    const loaded = await judge({ watch: 'drift' }, [load(topics.rule.at(-2).learnedBaseline), ...drifted]);
    expect([statusesOf(loaded), loaded.output.length]).toEqual([['armed'], 1]);
    const misfit = await judge({ watch: 'drift' }, [load({ modelId: null, values: [1, 2] })]);
    expect(misfit.rejected[0].error.message).toMatch(/does not fit/);
  });
});

describe('shares and limits', () => {
  const states = (count, fields, from = 0) =>
    series(count, (i) => stateRecord({ timeUs: i * 1e6, inhibited: false, ...fields }), from);

  test('a structure that is severe from the start is not learned as normal', async () => {
    const result = await judge({ watch: 'severe-share', offDelaySeconds: 10 }, [
      ...states(200, { state: 1 }),
      ...states(200, {}, 200),
    ]);
    // It clears 10 s after the share has fallen under 45%.
    expect(changesOf(result)).toEqual(['raised 29', 'cleared 320']);
  });

  test('a new model clears neither the share of severe states nor that of novel signals', async () => {
    const after = states(100, { modelId: 'second' }, 50);
    const severe = await judge({ watch: 'severe-share', offDelaySeconds: 0 }, [
      ...states(50, { state: 1 }),
      ...after,
    ]);
    const novel = await judge({ watch: 'novel-share', offDelaySeconds: 0 }, [
      ...states(50, { flag: 'novel' }),
      ...after,
    ]);
    expect([changesOf(severe), changesOf(novel)]).toEqual([['raised 29'], ['raised 29']]);
  });

  test('the share of diagnoses follows the task that has a severe class', async () => {
    const diagnosis = (i, task, label) => ({
      ...stateRecord({ timeUs: i * 1e6 }),
      kind: 'diagnosis',
      task,
      modelId: task,
      label,
      probability: 1,
      probabilities: { [label]: 1 },
    });
    const places = series(40, (i) => diagnosis(i, 'location', 'top'));
    expect(statusesOf(await judge({ watch: 'diagnosis-share' }, places))).toEqual(['no_severe_state']);
    const both = places.flatMap((place, i) => [place, diagnosis(i, 'severity', 'Severe')]);
    expect(changesOf(await judge({ watch: 'diagnosis-share' }, both))).toEqual(['raised 29']);
  });

  test('any entry into a named state trips, and the off delay joins those that are close', async () => {
    const records = states(100, {}).map((record, i) =>
      [10, 20, 70].includes(i) ? { ...record, stateName: 'fibre' } : record,
    );
    const result = await judge({ watch: 'state-entry', state: 'fibre', offDelaySeconds: 15 }, records);
    expect(changesOf(result)).toEqual(['raised 10', 'cleared 36', 'raised 70', 'cleared 86']);
  });

  test('a rule is not armed while no model is live, and its alarm stays', async () => {
    const severe = (from) => series(40, (i) => stateRecord({ state: 1, timeUs: i * 1e6 }), from);
    const records = [...severe(0), progressRecord(40), progressRecord(41), ...severe(42)];
    const after = (live) => {
      const catalog = { live: () => live, byId() {}, async refresh() {} };
      return judge({ watch: 'severe-share', offDelaySeconds: 0 }, records, { catalog });
    };
    const rolledBack = await after([{ task: 'severity' }]);
    expect(statusesOf(rolledBack)).toEqual(['learning', 'armed', 'no_model', 'armed']);
    expect(rolledBack.output.map(({ change }) => change)).toEqual(['raised']);
    expect(statusesOf(await after([{ task: 'states' }]))).toEqual(['learning', 'armed']);
  });

  test('the rate of severe states falls in silence', async () => {
    const records = [...states(60, { state: 1 }), ...series(100, (i) => progressRecord(i), 60)];
    const result = await judge({ watch: 'severe-rate', perMinute: 30, offDelaySeconds: 0 }, records);
    expect(changesOf(result)).toEqual(['raised 41', 'cleared 80']);
  });

  test('a limit in absolute decibels does not act on an uncalibrated signal', async () => {
    const run = (calibrated) =>
      drive({ activity: {}, rule: { watch: 'activity', figure: 'maxAmplitudeDb', limit: 80 } }, [
        hit(0.5, 90, { calibrated }),
        endRecord({ timeUs: 2e6 }),
      ]);
    expect((await run(true)).output).toMatchObject([{ status: 'armed', active: true }]);
    expect((await run(false)).output).toMatchObject([{ status: 'uncalibrated', active: false }]);
  });
});

describe('without a model', () => {
  test.each([0, -20])(
    'a loud hit trips at a gain of %d dB, and the end of the run does not clear it',
    async (gainDb) => {
      const hits = [...usualHits(), hit(60, 75), hit(70, 90)].map((one) => ({
        ...one,
        amplitudeDb: one.amplitudeDb + gainDb,
      }));
      const { output } = await judge({ watch: 'loud-hit' }, hits);
      expect(output).toMatchObject([
        { timeUs: 70e6, reason: { value: 90 + gainDb, baseline: 42 + gainDb, eventIds: ['e70'] } },
      ]);
    },
  );

  test('a knock among the first hits does not deafen it', async () => {
    const records = [hit(0, 95), ...usualHits().slice(1), hit(70, 90)];
    expect(changesOf(await judge({ watch: 'loud-hit' }, records))).toEqual(['raised 70']);
  });

  test('a break is heard after a handful of hits', async () => {
    expect(changesOf(await judge({ watch: 'loud-hit' }, [...usualHits(6), hit(7, 95)]))).toEqual([
      'raised 7',
    ]);
  });

  test("a large site's budget raises the limit of loud hits", async () => {
    const random = new Random(1);
    const records = [...series(400, (i) => hit(i, 40 + random.exponential(5.8))), hit(400, 130)];
    const [few, many] = await Promise.all(
      [8, 480].map((sensors) => judge({ watch: 'loud-hit', budget: { sensors } }, records)),
    );
    expect([changesOf(few), changesOf(many)]).toEqual([['raised 400'], []]);
  });

  test('a saturated hit trips even if it is the first, and silence clears it', async () => {
    const records = [hit(0.5, 94, { saturated: true }), ...series(700, (i) => progressRecord(i), 1)];
    expect(changesOf(await judge({ watch: 'loud-hit' }, records))).toEqual(['raised 0.5', 'cleared 602']);
  });

  test('a surge trips on a steady sensor, but not on one whose hits have always come in bursts', async () => {
    const burst = (from) => series(100, (i) => hit(from + i / 100, 40));
    const settings = { watch: 'surge', learnEvents: 200 };
    const steady = await judge(settings, [...usualHits(300), ...burst(300)]);
    const bursty = await judge(
      settings,
      series(300, (i) => [progressRecord(i), ...(i % 50 === 0 ? burst(i) : [])]).flat(),
    );
    expect([steady.output.length, bursty.output.length, statusesOf(bursty).at(-1)]).toEqual([1, 0, 'armed']);
  });

  test('a level that rises 1 dB a second trips within 10 dB, and one stray reading does not', async () => {
    const levels = series(80, (i) =>
      progressRecord(i, { noiseFloorDb: 20 + Math.max(0, i - 60) + (i === 45 ? 7 : 0) }),
    );
    expect(changesOf(await judge({ watch: 'level' }, levels))).toEqual(['raised 67']);
  });

  test('a tripped rule says so again after an absence, in which it may have been retired', async () => {
    const { topics } = await judge({ watch: 'loud-hit' }, [
      hit(0, 99, { saturated: true }),
      ...[1, 50, 200, 201].map((seconds) => progressRecord(seconds)),
    ]);
    expect(topics.rule.map(({ active, timeUs }) => [active, timeUs / 1e6])).toEqual([
      [true, 0],
      [true, 200],
    ]);
  });

  test('a baseline outlives its run', async () => {
    const next = hit(3, 90, { runId: 'next' });
    expect(
      changesOf(await judge({ watch: 'loud-hit' }, [...usualHits(), endRecord({ timeUs: 60e6 }), next])),
    ).toEqual(['raised 3']);
  });
});

describe('across sensors', () => {
  const lane = (sensor, loudAt) =>
    series(30, (i) => [progressRecord(i, { sensor }), hit(i + loudAt, i === 20 ? 95 : 40, { sensor })]);

  test('one crack is one alarm, from the first sensor to report it, however their records interleave', async () => {
    const lanes = [lane('1', 0.5002), lane('2', 0.5), lane('3', 0.5001)];
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.nat(3), { minLength: 3, maxLength: 3 }),
        fc.integer({ min: 1, max: 40 }),
        async (lags, batchSize) => {
          const records = series(34, (i) => lanes.flatMap((seconds, n) => seconds[i - lags[n]] ?? [])).flat();
          const { output } = await judge({ watch: 'loud-hit' }, records, { batchSize });
          const { sensor, timeUs } = records.find(({ amplitudeDb }) => amplitudeDb === 95);
          expect(output).toMatchObject([{ sensor, timeUs, change: 'raised' }]);
        },
      ),
      { seed: 1, numRuns: 15 },
    );
  });

  test('no alarm waits for a dead sensor, or for anything after its hit', async () => {
    const records = [progressRecord(0, { sensor: 'dead' }), ...lane('1', 0.5).slice(0, 21).flat()];
    expect(changesOf(await judge({ watch: 'loud-hit' }, records))).toEqual(['raised 20.5']);
  });
});

describe('a standing alarm', () => {
  const usual = ['1', '2'].flatMap((sensor) => usualHits().map((one) => ({ ...one, sensor })));
  const raised = async (...loud) => {
    const hits = loud.map(([seconds, sensor, amplitudeDb]) => hit(seconds, amplitudeDb, { sensor }));
    const { output } = await judge({ watch: 'loud-hit' }, [...usual, ...hits], { batchSize: 1 });
    return output.map(
      ({ change, sensor, reason, occurrence }) => `${change} ${occurrence}: ${reason.value} on ${sensor}`,
    );
  };

  test.each(['1', '2'])('is announced again by a hit twice as loud on sensor %s', async (sensor) => {
    expect(await raised([60, '1', 90], [80, sensor, 95], [100, sensor, 96])).toEqual([
      'raised 1: 90 on 1',
      `raised 2: 96 on ${sensor}`,
    ]);
  });

  test('is announced once for a crack that is louder on the sensor that reports it later', async () => {
    expect(await raised([60, '1', 90], [60.001, '2', 110], [80, '1', 114])).toEqual(['raised 1: 90 on 1']);
  });

  test('that a dead sensor holds up is announced again by a lesser break, after the off-delay', async () => {
    expect(await raised([60, '1', 120], [700, '2', 100])).toEqual([
      'raised 1: 120 on 1',
      'raised 2: 100 on 2',
    ]);
  });

  test('forgets the worst hit of a sensor that has cleared', async () => {
    const held = [400, 800].map((seconds) => [seconds, '2', 90]);
    const changes = await raised([60, '1', 120], [62, '1', 40], ...held, [801, '1', 40], [900, '2', 100]);
    expect(changes).toEqual(['raised 1: 120 on 1', 'raised 2: 100 on 2']);
  });

  test('for a level is announced again when another sensor is 10 dB worse over its own reference', async () => {
    const records = series(200, (i) => [
      progressRecord(i, { noiseFloorDb: i < 60 ? 40 : 48 }),
      progressRecord(i, { sensor: '2', noiseFloorDb: i < 100 ? 10 : i < 150 ? 20 : 30 }),
    ]);
    expect(changesOf(await judge({ watch: 'level' }, records.flat()))).toEqual(['raised 61', 'raised 150']);
  });
});

describe('whatever the clock does', () => {
  const HOUR = 3600;
  const YEAR = 365 * 24 * HOUR;
  const START = 50 * YEAR;
  /** A minute of ordinary hits, the eleventh of which may be a break. */
  const minute = (fromS, { breaks = false, ...fields } = {}) =>
    series(60, (i) => hit(fromS + i, breaks && i === 10 ? 110 : 40 + (i % 5), fields));
  const kindsOf = ({ output }) => output.map(({ change }) => change).join(' ');

  test.each([-120, -HOUR, HOUR, 10 * YEAR])(
    'a break after a step of %d s is announced at once',
    async (stepS) => {
      const records = [...minute(START), ...minute(START + 60 + stepS, { breaks: true }).slice(0, 11)];
      expect(changesOf(await judge({ watch: 'loud-hit' }, records))).toEqual([
        `raised ${START + 70 + stepS}`,
      ]);
    },
  );

  test('one file from ten years ahead hides no later break', async () => {
    const records = [START, START + 10 * YEAR, START + 120].flatMap((fromS, i) =>
      minute(fromS, { breaks: i === 2 }),
    );
    expect(changesOf(await judge({ watch: 'loud-hit' }, records))).toEqual([`raised ${START + 130}`]);
  });

  test.each([
    ['runs with dates', (i) => [START + 60 * i, `run${i}`]],
    ['runs that all start at 0', (i) => [0, `run${i}`]],
    ['a clock that is set back every minute', (i) => [START - HOUR * i, 'run']],
  ])('the off-delay goes on through %s', async (_, placeOf) => {
    const over = (minutes) =>
      series(minutes, (i) =>
        minute(placeOf(i)[0], { runId: placeOf(i)[1], breaks: i === 1 || i === minutes - 1 }),
      );
    expect(kindsOf(await judge({ watch: 'loud-hit' }, over(10).flat()))).toBe('raised');
    expect(kindsOf(await judge({ watch: 'loud-hit' }, over(14).flat()))).toBe('raised cleared raised');
  });

  test.each([[[]], [[progressRecord(4 * HOUR)]]])(
    'a second break after hours without a hit is announced',
    async (before) => {
      const records = [...usualHits(), hit(60, 110), ...before, hit(4 * HOUR + 0.5, 110)];
      expect(kindsOf(await judge({ watch: 'loud-hit' }, records))).toBe('raised cleared raised');
    },
  );

  test.each([[[HOUR * 24]], [[10 * YEAR]], [[HOUR * 24, 10 * YEAR]]])(
    "steps of %j s among a sensor's first hits do not make its usual rate pass for growth",
    async (steps) => {
      const aheadAt = (i) => steps.slice(0, Math.floor(i / 4)).reduce((sum, step) => sum + step, 0);
      const records = series(300, (i) => hit(START + 60 * i + aheadAt(i), 40 + (i % 5)));
      const result = await judge({ watch: 'growth' }, records);
      expect([result.output, statusesOf(result).at(-1)]).toEqual([[], 'armed']);
    },
  );

  test('a level that stays high from one hourly file to the next is announced once', async () => {
    const records = series(4, (file) =>
      series(30, (i) => progressRecord(file * HOUR + i, { noiseFloorDb: file === 0 ? 20 : 30 })),
    );
    expect(kindsOf(await judge({ watch: 'level' }, records.flat()))).toBe('raised');
  });

  test('a limit on activity is heard after a step back, and in the last second of a file', async () => {
    const pause = { ...progressRecord(10.6), kind: 'gap', reason: 'pause', untilUs: null };
    const steps = {
      activity: {},
      rule: { watch: 'activity', figure: 'maxAmplitudeDb', limit: 80 },
      lifecycle: {},
    };
    const records = [...minute(HOUR), hit(10.5, 90), pause];
    expect(changesOf(await drive(steps, records))).toEqual(['raised 11']);
  });
});

describe('an inhibit', () => {
  const inhibit = commandRecord('inhibit', { seconds: 30 }, 60);
  const loud = (...times) => times.map((seconds) => hit(seconds, 99));

  test.each([0, 7200, -7200, -1.8e9])(
    'lasts its time by the wall clock, from which the DAQ is %d s',
    async (aheadS) => {
      const dated = commandRecord('inhibit', { seconds: 30 }, 1.8e9 + 60);
      const daqUs = (1.8e9 + aheadS) * 1e6;
      const [before, after] = [usualHits(), loud(61, 89, 90)].map((hits) =>
        hits.map((one) => ({ ...one, timeUs: one.timeUs + daqUs })),
      );
      const { output } = await judge({ watch: 'loud-hit' }, [...before, dated, ...after], {
        publishedUs: ({ kind, timeUs }) => (kind === 'command' ? timeUs : timeUs - aheadS * 1e6),
        batchSize: 7,
      });
      expect(output.map(({ timeUs }) => timeUs - daqUs)).toEqual([90e6]);
    },
  );

  test('ends at a release, but not at one meant for an earlier inhibit', async () => {
    const stale = commandRecord('release', { untilUs: 5 });
    const records = [...usualHits(), inhibit, stale, ...loud(61), commandRecord('release'), ...loud(62)];
    expect(changesOf(await judge({ watch: 'loud-hit' }, records))).toEqual(['raised 62']);
  });

  test('feeds no baseline', async () => {
    const { topics } = await judge({ watch: 'loud-hit' }, [
      commandRecord('inhibit', { seconds: 100 }),
      ...usualHits(),
    ]);
    expect(topics.rule).toEqual([]);
  });

  test('keeps events that carry no tag out of the activity and the Markov chain', async () => {
    const around = (make) => [make(58), make(59), inhibit, make(61), make(62), make(91), make(92)];
    const hits = [...around((seconds) => hit(seconds, 50)), endRecord({ timeUs: 99e6 })];
    const options = { batchSize: 1, publishedUs: ({ timeUs }) => timeUs };
    const activity = await drive({ activity: {} }, hits, options);
    expect(ofKind(activity.output, 'activity').at(-1).cumulativeHits).toBe(4);
    expect(ofKind(activity.output, 'command')).toMatchObject([inhibit, { action: 'release', via: 'expiry' }]);

    const states = around((seconds) => stateRecord({ timeUs: seconds * 1e6 }));
    const { output } = await drive({ markov: {} }, states, options);
    expect(ofKind(output, 'transition').map(({ timeUs }) => timeUs / 1e6)).toEqual([59, 92]);
  });

  test('passes down the stream with the samples, and tags the events that it covers', async () => {
    const samples = quantised(
      [80_000, 150_000, 250_000].reduce((signal, at) => addHit(signal, at, 1000), noise(300_000)),
    );
    const [first, second, third] = chunksOf(samples, { sizes: [100_000] });
    const records = [
      first,
      commandRecord('inhibit', { seconds: 60 }),
      second,
      commandRecord('release'),
      third,
      runEnd(3e5),
    ];
    const { output } = await drive({ fft: {}, detect: {} }, records);
    expect(ofKind(output, 'event').map(({ inhibited }) => inhibited)).toEqual([false, true, false]);
    expect(ofKind(output, 'command')).toHaveLength(2);
  });
});
