import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { drive, ofKind } from '../support/drive.ts';
import { endRecord } from '../support/records.ts';
import { commandRecord, progressRecord } from '../support/rule-inputs.ts';
import { lifeEvents, statesModel } from '../support/states.ts';

const asset = 'coupon';
const model = await statesModel(lifeEvents([[600], [600, { gainDb: 10 }]]), { material: undefined });
const options = { models: [model], batchSize: 200 };
const cracking = { gainDb: 12 };

const statesOf = async (...parts) =>
  (await drive({ encode: {}, assign: {} }, lifeEvents(parts, { seed: 3 }), options)).output;
const ended = (records, sensors = ['1']) => [
  ...records,
  ...sensors.map((sensor) => endRecord({ asset, sensor, timeUs: records.at(-1).timeUs })),
];
const indices = async (records, sensors = ['1'], given = {}) =>
  ofKind((await drive({ damage: {} }, ended(records, sensors), { ...options, ...given })).output, 'damage');
const indexOf = async (records, sensors = ['1']) => (await indices(records, sensors)).at(-1).index;

const cracked = await statesOf([50], [200, cracking]);

test('a single state gives its asset an index', async () => {
  expect(await indices(cracked.slice(0, 1))).toMatchObject([{ asset, timeUs: 0, index: 0 }]);
});

test.each([0, 3])('it stays at 0 on a sound structure heard %d dB louder', async (gainDb) => {
  expect(await indexOf(await statesOf([5000, { gainDb }]))).toBe(0);
});

test('it grows by about the severe events beyond the baseline, and never falls', async () => {
  const states = await statesOf([50], [200, cracking], [1000]);
  const series = (await indices(states)).map(({ index }) => index);
  const severe = cracked.slice(50).filter(({ loud }) => loud).length;
  expect(series).toEqual(series.toSorted((a, b) => a - b));
  expect(series.at(-1)).toSatisfy((index) => index > 0.5 * severe && index < severe);
});

test('quiet hits do not make the ordinary ones that follow count as damage', async () => {
  expect(await indexOf(await statesOf([2100, { gainDb: -25 }], [1000]))).toBe(0);
});

test('an inhibit keeps events out', async () => {
  const inhibit = commandRecord('inhibit', { asset, seconds: 1000 }, 50);
  expect(await indexOf(cracked.toSpliced(50, 0, inhibit))).toBe(0);
});

test('a crack that two sensors hear counts once, and one that each hears alone counts for each', async () => {
  const twice = (delayUs) =>
    cracked.flatMap((state) => [state, { ...state, sensor: '2', timeUs: state.timeUs + delayUs }]);
  const alone = await indexOf(cracked);
  expect(await indexOf(twice(40), ['1', '2'])).toBeCloseTo(alone, 6);
  expect(await indexOf(twice(500_000), ['1', '2'])).toBeCloseTo(2 * alone, 6);
});

test('its records are the same however sensors interleave and batches are cut', async () => {
  const lanes = ['1', '2'].map((sensor, n) =>
    cracked
      .slice(0, 120)
      .map((state, i) => [
        progressRecord(i, { asset, sensor }),
        { ...state, sensor, timeUs: state.timeUs + n * 3000 },
      ]),
  );
  const run = (lags, batchSize) => {
    const records = Array.from({ length: 124 }, (_, i) =>
      lanes.flatMap((lane, n) => lane[i - lags[n]] ?? []),
    );
    return indices(records.flat(), ['1', '2'], { batchSize });
  };
  const level = await run([0, 0], 500);
  await fc.assert(
    fc.asyncProperty(
      fc.tuple(fc.nat(3), fc.nat(3)),
      fc.integer({ min: 1, max: 40 }),
      async (lags, batchSize) => {
        expect(await run(lags, batchSize)).toEqual(level);
      },
    ),
    { seed: 1, numRuns: 8 },
  );
});

test('a reset after a repair clears it and its alarm, and new cracks count again', async () => {
  const states = await statesOf([200, cracking], [300], [200, cracking]);
  const { output, topics } = await drive(
    { damage: {}, rule: { watch: 'damage', limit: 50 }, lifecycle: {} },
    ended(states.toSpliced(200, 0, commandRecord('reset', { asset }, 200))),
    options,
  );
  expect(output.map(({ change }) => change)).toEqual(['raised', 'cleared', 'raised']);
  const between = ofKind(topics.damage, 'damage').findLast(({ timeUs }) => timeUs < 500e6);
  expect(between.index).toBe(0);
});

test('a reset of one sensor, or of one rule, repairs nothing', async () => {
  const before = await indexOf(cracked);
  for (const scope of [{ sensor: '1' }, { rule: 'drift' }])
    expect(await indexOf([...cracked, commandRecord('reset', { asset, ...scope }, 250)])).toBe(before);
});

test('after a reset, a sensor that is merely loud stops adding to it', async () => {
  const states = await statesOf([3000, { gainDb: 9 }]);
  const series = await indices(states.toSpliced(100, 0, commandRecord('reset', { asset }, 100)));
  expect(series.find(({ timeUs }) => timeUs > 700e6).index).toBe(series.at(-1).index);
});
