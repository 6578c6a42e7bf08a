import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Random } from '../../src/signal/random.ts';
import { drive, ofKind } from '../support/drive.ts';
import { endRecord, gapRecord, stateRecord } from '../support/records.ts';

const chain = (states, fields = {}) => states.map((state) => stateRecord({ state, ...fields }));

async function transitions(records, settings = {}, options = {}) {
  return ofKind((await drive({ markov: settings }, records, options)).output, 'transition');
}

function recount(pairs, stateCount) {
  const counts = Array.from({ length: stateCount }, () => new Array(stateCount).fill(0));
  for (const { from, to } of pairs) counts[from][to]++;
  return counts;
}

describe('counts agree with a recount', () => {
  const steps = fc.array(
    fc.record({ sensor: fc.constantFrom('a', 'b'), state: fc.nat(2), waitUs: fc.nat(400_000) }),
    { maxLength: 80, size: 'max' },
  );

  async function holds(settings, inWindow, steps, batchSize) {
    let timeUs = 0;
    const records = steps.map(({ waitUs, ...fields }) => {
      timeUs += waitUs;
      return stateRecord({ ...fields, timeUs, stateCount: 3 });
    });
    const output = await transitions(records, settings, { batchSize });
    for (const sensor of ['a', 'b']) {
      const own = records.filter((record) => record.sensor === sensor);
      const pairs = own.slice(1).map(({ state, timeUs }, i) => ({ from: own[i].state, to: state, timeUs }));
      const expected = pairs.map((_, i) => recount(inWindow(pairs.slice(0, i + 1)), 3));
      expect(output.filter((record) => record.sensor === sensor).map(({ counts }) => counts)).toEqual(
        expected,
      );
    }
  }

  test('in a window by count', () =>
    fc.assert(
      fc.asyncProperty(
        steps,
        fc.integer({ min: 1, max: 20 }),
        fc.integer({ min: 1, max: 30 }),
        (steps, window, batch) => holds({ window }, (pairs) => pairs.slice(-window), steps, batch),
      ),
      { seed: 1, numRuns: 60 },
    ));

  test('in a window by time', () => {
    const slot = ({ timeUs }) => Math.floor(timeUs / 50_000);
    const lastFiveSeconds = (pairs) => pairs.filter((pair) => slot(pair) > slot(pairs.at(-1)) - 100);
    return fc.assert(
      fc.asyncProperty(steps, fc.integer({ min: 1, max: 30 }), (steps, batch) =>
        holds({ windowSeconds: 5 }, lastFiveSeconds, steps, batch),
      ),
      { seed: 2, numRuns: 60 },
    );
  });
});

test("recovers the paper's chain", async () => {
  const paper = [
    [0.8, 0.2],
    [0.46, 0.54],
  ];
  const random = new Random(1);
  const states = [0];
  while (states.length <= 10_000) states.push(random.weighted(paper[states.at(-1)]));
  const last = (await transitions(chain(states), { window: 10_000 }, { batchSize: 5000 })).at(-1);

  // Three standard errors of the rarer state's row.
  for (const [i, row] of paper.entries()) {
    for (const [j, p] of row.entries()) expect(Math.abs(last.probabilities[i][j] - p)).toBeLessThan(0.028);
  }
  expect(Math.abs(last.stationary[1] - 0.2 / 0.66)).toBeLessThan(0.02);
});

test('forecasts by powers of the matrix', async () => {
  const last = (await transitions(chain([0, 0, 1, 0]), { forecastSteps: 3 })).at(-1);
  expect(last.probabilities).toEqual([
    [0.5, 0.5],
    [1, 0],
  ]);
  expect(last.forecast).toEqual([0.625, 0.375]);
  expect(last.stationary[0]).toBeCloseTo(2 / 3, 9);
});

test('a chain that alternates spends half its time in each state', async () => {
  const last = (await transitions(chain([0, 1, 0, 1]))).at(-1);
  expect(last.stationary).toEqual([0.5, 0.5]);
});

test('a first entry into a state does not make it look permanent', async () => {
  const last = (await transitions(chain([0, 0, 0, 0, 1]))).at(-1);
  expect(last.probabilities[1]).toEqual([0, 0]);
  expect(last.stationary[1]).toBeCloseTo(0.25, 9);
});

test.each([
  ['noise', stateRecord({ state: 0, flag: 'noise' }), [0, 2, 1, 1]],
  ['a novel signal', stateRecord({ state: 0, flag: 'novel' }), [0, 2, 1, 1]],
  ["the DAQ's pause", gapRecord({ reason: 'pause' }), [0, 2, 1, 1]],
  ['missing samples', gapRecord({ reason: 'missing' }), [0, 2, 1, 0]],
  ['an inhibit', stateRecord({ state: 0, inhibited: true }), [0, 2, 1, 0]],
  ['the end of the run', endRecord(), [0, 1, 1, 0]],
])('counts across %s', async (_, between, counts) => {
  const output = await transitions([...chain([0, 1]), between, ...chain([1, 0, 1])]);
  expect(output.at(-1).counts.flat()).toEqual(counts);
});

test.each([{ modelId: 'next' }, { runId: 'next' }])('starts anew at %o', async (change) => {
  const output = await transitions([...chain([0, 0, 0]), ...chain([1, 1], change)]);
  expect(output.at(-1).counts.flat()).toEqual([0, 0, 0, 1]);
});

test('a window in time slides on after the clock has been set back', async () => {
  const states = [3600, 0].flatMap((fromS) =>
    Array.from({ length: 100 }, (_, i) => stateRecord({ timeUs: (fromS + i) * 1e6 })),
  );
  const { output } = await drive({ markov: { windowSeconds: 10 } }, states);
  expect(output.at(-1).counts[0][0]).toBe(10);
});
