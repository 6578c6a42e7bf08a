/** `loud-hit`, `surge` and `growth` over the life of a plant. All hits are simulated. */
import { describe, expect, test } from 'vitest';
import { newSensorRule, takeRecord, withBaseline } from '../../src/operators/rules/sensor-rule.ts';
import { upgraded } from '../../src/operators/rules/upgrade.ts';
import { Random } from '../../src/signal/random.ts';
import { progressRecord } from '../support/rule-inputs.ts';
import {
  burstySensor,
  changesOf,
  DAY,
  HOUR,
  hitAt,
  MINUTE,
  powerLaw,
  ramp,
  ruleOf,
  simulatedHits,
} from '../support/simulated-hits.ts';

const ALL = ['loud-hit', 'surge', 'growth'].map((watch) => ({ watch }));
const [LOUD_HIT, SURGE, GROWTH] = ALL;

function hits(seconds, rateHz, fields = {}, seed = 1) {
  const random = new Random(seed);
  const amplitudeDb = () => random.uniform(45, 55);
  const rate = typeof rateHz === 'number' ? () => rateHz : rateHz;
  return [...simulatedHits(random, { seconds, rateHz: rate, amplitudeDb, ...fields })];
}
const later = (records, seconds, fields = {}) =>
  records.map((record) => ({ ...record, timeUs: record.timeUs + seconds * 1e6, ...fields }));
const louder = (records, riseDbAt) =>
  records.map((one) =>
    one.kind === 'event' ? hitAt(one.timeUs / 1e6, one.amplitudeDb + riseDbAt(one.timeUs / 1e6)) : one,
  );
const silence = (from, seconds) => Array.from({ length: seconds }, (_, i) => progressRecord(from + i));
const raisedRules = (records) =>
  changesOf(ALL, records).flatMap(({ active, rule }) => (active ? [rule] : []));

/** Every condition that a rule writes, from a state of the test's choosing. */
function follow(given, records, stateOf = newSensorRule) {
  const rule = ruleOf(given);
  const state = stateOf(rule.settings);
  const conditions = records.flatMap((record) => takeRecord(state, record, rule) ?? []);
  return { state, conditions, trip: conditions.find(({ active }) => active) };
}

describe('surge', () => {
  const quiet = [0, 100, 200, 300, 400, 500].map((seconds) => hitAt(seconds, 50));

  test.each([600, 604.7])('trips within 2 s after six hits, when it starts at %d s', (fromS) => {
    const [raised] = changesOf([SURGE], [...quiet, ...later(hits(10, 20), fromS)]);
    expect(raised.timeUs / 1e6 - fromS).toBeLessThan(2);
    expect(raised.reason.message).toMatch(/^\d+ hits came within 5 s, against a usual 1\.$/);
  });

  test('does not learn a surge that lasts, and clears when it is over', () => {
    const records = [...quiet, ...later(hits(HOUR, 5), 600), ...silence(600 + HOUR, 700)];
    const [raised, cleared] = changesOf([SURGE], records);
    expect([raised.active, cleared.reason.baseline]).toEqual([true, 0.2]);
    expect(cleared.timeUs / 1e6).toBeGreaterThan(600 + HOUR + 590);
  });

  test('waits for `learnEvents`', () => {
    expect(changesOf([{ ...SURGE, learnEvents: 1000 }], [...quiet, ...later(hits(10, 20), 600)])).toEqual([]);
  });
});

describe('loud-hit', () => {
  test('goes by the loudest sound in a record', () => {
    const records = [...hits(MINUTE, 1), { ...hitAt(MINUTE, 48), louderDb: 100 }];
    expect(changesOf([LOUD_HIT], records)).toMatchObject([{ reason: { value: 100 } }]);
  });

  test('is not walked upward by hits that grow', () => {
    const records = louder(hits(2 * HOUR, 0.5), (seconds) => 50 * ramp(seconds, HOUR, HOUR));
    const [raised, ...others] = changesOf([LOUD_HIT], records);
    expect([raised.reason.limit < 95, others]).toEqual([true, []]);
  });

  test('is not walked upward by a few hits among many, each a little louder than the last', () => {
    const random = new Random(1);
    const sound = hits(3 * DAY, 0.02, { amplitudeDb: powerLaw(random, 1.5) });
    const ladder = Array.from({ length: 20 }, (_, i) => hitAt(2 * DAY + i * HOUR, 70 + 3 * i));
    const limitOf = (records) => follow(LOUD_HIT, records).trip.reason.limit;
    const walked = [...sound, ...ladder].sort((a, b) => a.timeUs - b.timeUs);
    expect(limitOf(walked)).toBe(limitOf([...sound, hitAt(3 * DAY, 200)]));
  });

  test('excuses no loud hit in a short test', () => {
    const pulled = hits(MINUTE, 10, { amplitudeDb: powerLaw(new Random(1), 2) });
    expect(changesOf([LOUD_HIT], [...pulled, hitAt(MINUTE, 93)])).toMatchObject([{ reason: { value: 93 } }]);
  });

  test('excuses a rare loud hit on a power law, but not once all hits have grown', () => {
    const sound = hits(HOUR, 0.5, { amplitudeDb: powerLaw(new Random(1), 1.5) });
    const grown = later(
      louder(hits(2 * MINUTE, 0.5), () => 20),
      HOUR,
    );
    expect(changesOf([LOUD_HIT], [...sound, hitAt(2 * HOUR, 93)])).toEqual([]);
    expect(changesOf([LOUD_HIT], [...sound, ...grown, hitAt(2 * HOUR, 93)])).toMatchObject([
      { reason: { value: 93, message: expect.stringContaining('more frequent') } },
    ]);
  });
});

describe('growth', () => {
  const rise = (seconds) => ramp(seconds, 10 * DAY, 200 * DAY);

  test.each([
    ['rate', () => hits(210 * DAY, (seconds) => 0.0005 * 8 ** rise(seconds))],
    ['amplitude', () => louder(hits(210 * DAY, 0.0005), (seconds) => 9 * rise(seconds))],
    ['energy', () => hits(210 * DAY, 0.0005, { ringingDb: (seconds) => 9 * rise(seconds) })],
  ])('trips on a rise in %s over 200 days, and says so', (figure, make) => {
    const changes = changesOf([GROWTH], make());
    expect(rise(changes[0].timeUs / 1e6)).toBeGreaterThan(0.5);
    expect(changes.at(-1).active).toBe(true);
    // Energy grows with amplitude, so either may be named then.
    expect(changes[0].reason.message).toMatch(figure === 'amplitude' ? /amplitude|energy/ : figure);
  });

  test.each([1, 2, 3, 4, 5, 6])('does not absorb a rise that starts with the first hit (seed %d)', (seed) => {
    const risen = (seconds) => 100 ** (seconds / DAY);
    const [raised] = changesOf(
      [GROWTH],
      hits(DAY, (seconds) => risen(seconds) / 120, {}, seed),
    );
    expect(risen(raised.timeUs / 1e6)).toBeLessThan(15);
  });

  test.each([0.2, 1, 1.5, 2, 3, 10])('trips on a DAQ that runs for %d minutes an hour', (minutes) => {
    const hours = Array.from({ length: 80 }, (_, i) =>
      later(hits(minutes * MINUTE, i < 60 ? 0.5 : 5, {}, i), i * HOUR),
    );
    const [raised] = changesOf([GROWTH], hours.flat());
    expect(raised.timeUs / 1e6 / HOUR).toSatisfy((hour) => hour >= 60 && hour < 75);
  });

  test('trips on a sensor that had no hit at all to learn from', () => {
    const records = [...silence(0, HOUR), ...later(hits(10 * MINUTE, 1), HOUR)];
    expect(raisedRules(records)).toEqual(['growth']);
  });

  test('clears when hits are as they were. Silence clears an alarm for their rate alone', () => {
    const [sound, fast] = [hits(HOUR, 0.2), later(hits(10 * MINUTE, 2), HOUR)];
    const loud = later(
      louder(hits(10 * MINUTE, 0.2), () => 15),
      HOUR,
    );
    const after = (...parts) => changesOf([GROWTH], parts.flat()).map(({ active }) => active);
    const [calm, back] = [silence(2 * HOUR, 2 * HOUR), later(sound, 2 * HOUR)];
    expect([after(sound, fast, back), after(sound, loud, back)]).toEqual([
      [true, false],
      [true, false],
    ]);
    expect([after(sound, fast, calm), after(sound, loud, calm)]).toEqual([[true, false], [true]]);
  });
});

describe('a sound sensor raises nothing, and is still heard afterwards', () => {
  const runs = (count, make) => Array.from({ length: count }, (_, i) => make(i)).flat();

  test.each([
    ['when it is silent for days', () => runs(4, (i) => later(hits(2 * HOUR, 0.5, {}, i), 4 * DAY * i))],
    [
      'on a DAQ that runs for a minute an hour',
      () => runs(200, (i) => later(hits(MINUTE, 0.5, {}, i), HOUR * i)),
    ],
    ['or for two minutes', () => runs(100, (i) => later(hits(2 * MINUTE, 0.5, {}, i), HOUR * i))],
    ['with a quiet night', () => hits(3 * DAY, (seconds) => (seconds % DAY < 8 * HOUR ? 0.3 : 0.03))],
    [
      'in short runs that each start at 0',
      () => runs(1500, (i) => later(hits(3, 1, {}, i), 0, { runId: `${i}` })),
    ],
    ['when its clock steps back', () => runs(3, (i) => later(hits(HOUR, 0.5, {}, i), -DAY * i))],
  ])('%s', (_, make) => {
    const sound = make();
    expect(raisedRules(sound)).toEqual([]);
    const damage = [...hits(10 * MINUTE, 30), hitAt(10 * MINUTE, 110)];
    expect(raisedRules([...sound, ...later(damage, 0, { runId: 'last' })])).toEqual([
      'surge',
      'growth',
      'loud-hit',
    ]);
  });
});

describe.each(ALL)('$watch', (given) => {
  const random = new Random(3);
  const sound = [...simulatedHits(random, burstySensor(random, 3 * DAY))];

  test('keeps a small state, and writes few conditions', () => {
    const { state, conditions } = follow(given, sound);
    expect(JSON.stringify(state.memory).length).toBeLessThan(1200);
    expect(conditions.length).toBeLessThan(30);
  });

  test('is armed at once by a baseline that it saved', () => {
    const { learnedBaseline, reason } = follow(given, sound).conditions.at(-1);
    const { conditions } = follow(given, [hitAt(0, 45)], (settings) =>
      withBaseline(undefined, learnedBaseline, settings),
    );
    expect(conditions).toMatchObject([{ status: 'armed', reason: { baseline: reason.baseline } }]);
  });
});

describe('what Crackle 0.1.0 saved', () => {
  const lastHit = { levelDb: 42, saturated: false, loudUs: null };
  const loudMemory = (sample, baseline) => ({
    sample,
    sampledUs: 2_000_000,
    loudestDb: 44,
    tail: { hits: 5, meanDb: 8.685889638065035 },
    baseline,
    hit: lastHit,
  });
  const usual = [0, 1, 2, 3].map((i) => hitAt(2000 + 10 * i, 41 + i));
  const loud = [...usual, hitAt(2100, 100)];
  const surging = [...usual, ...later(hits(5, 20), 2100)];
  const tripsOf = (watch, records, stateOf) =>
    follow({ watch }, records, stateOf).conditions.filter(({ active }) => active);

  test.each([
    ['loud-hit', [42, 44, 8.685889638065035], loud, 42],
    // Growing hits had walked this one's loudest upward.
    ['loud-hit', [42, 149, 5], loud, 42],
    ['surge', [1, 0, 200], surging, 1],
    ['surge', [0.0167, 0.0031, 12_000], surging, 0.0167],
  ])('as a baseline of %s, %j, still arms it', (watch, values, records, baseline) => {
    const loaded = (settings) => withBaseline(undefined, { modelId: null, values }, settings);
    expect(tripsOf(watch, records, loaded)).toMatchObject([{ reason: { baseline } }]);
  });

  test.each([
    ['loud-hit', loudMemory([40, 41, 42], null), loud],
    ['loud-hit', loudMemory([40, 41, 42, 43, 44, 40, 41, 42], [42, 44, 8.685889638065035]), loud],
    ['loud-hit', loudMemory(null, [42, 44, 8.685889638065035]), loud],
    [
      'surge',
      {
        window: 219,
        hits: 5,
        hitsBefore: 5,
        reference: { count: 219, mean: 1, squares: 0, adopted: [1, 0, 200] },
      },
      surging,
    ],
    [
      'surge',
      {
        window: 359,
        hits: 0,
        hitsBefore: 0,
        reference: { count: 359, mean: 0.016713091922005575, squares: 1.099721448467967, adopted: null },
      },
      surging,
    ],
  ])('as the state of %s, %j, carries on', (watch, memory, records) => {
    const trips = tripsOf(watch, records, (settings) =>
      upgraded({ ...newSensorRule(settings), memory, pending: null, seenUs: null }),
    );
    expect(trips[0].timeUs / 1e6).toBeGreaterThanOrEqual(2100);
    // A rule that had forgotten it would still be learning.
    expect(tripsOf(watch, records, newSensorRule)).toEqual([]);
  });
});
