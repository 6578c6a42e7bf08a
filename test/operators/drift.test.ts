import { describe, expect, test } from 'vitest';
import { Random } from '../../src/signal/random.ts';
import { drive } from '../support/drive.ts';
import { endRecord } from '../support/records.ts';
import { chainRecords, commandRecord, DRIFTED_CHAIN, PAPER_CHAIN } from '../support/rule-inputs.ts';
import { lifeEvents, statesModel } from '../support/states.ts';

const ended = (records) => [
  ...records,
  endRecord({ asset: records[0].asset, timeUs: records.at(-1).timeUs }),
];

describe("drift, from the model's chain of sound material", async () => {
  const model = await statesModel(lifeEvents([[600], [600, { gainDb: 10 }]]), { material: undefined });
  const follow = (records) =>
    drive(
      { encode: {}, assign: {}, markov: {}, drift: { operator: 'rule', watch: 'drift' }, lifecycle: {} },
      ended(records),
      {
        models: [model],
        batchSize: 500,
      },
    );
  const life = (...parts) => lifeEvents(parts, { seed: 2 });

  test('hears a structure that cracks from its first events', async () => {
    const { output, topics } = await follow(life([100, { gainDb: 10 }]));
    expect(topics.drift[0]).toMatchObject({ status: 'armed', timeUs: 1e6 });
    expect(output).toMatchObject([{ change: 'raised', priority: 'high' }]);
    expect(output[0].timeUs).toBeLessThan(50e6);
  });

  test.each([-3, 3, 4.5])('is quiet on a sound sensor that is coupled %d dB better', async (gainDb) => {
    expect((await follow(life([2500, { gainDb }]))).output).toEqual([]);
  });

  test("holds a quiet sensor to its own chain, well under the model's", async () => {
    const { output } = await follow(life([1500, { gainDb: -8 }], [500]));
    expect(output[0].timeUs).toSatisfy((us) => us > 1500e6);
  });

  test("after a reset takes the person's word, and still hears what comes next", async () => {
    const events = life([800, { gainDb: 8 }], [200, { gainDb: 14 }]);
    const { output } = await follow(
      events.toSpliced(200, 0, commandRecord('reset', { asset: 'coupon' }, 200)),
    );
    expect(output.map(({ change }) => change)).toEqual(['raised', 'cleared', 'raised']);
    expect(output[2].timeUs).toBeGreaterThan(800e6);
  });

  test('does not absorb a drift of 1 dB in a thousand events', async () => {
    const { output } = await follow(life(...Array.from({ length: 60 }, (_, i) => [100, { gainDb: i / 10 }])));
    expect(output[0]).toMatchObject({ change: 'raised' });
  });
});

test("a chain that differs from the model's in shape alone, from its first event, is never learned as sound", async () => {
  const models = [await statesModel(lifeEvents([[1000]]))];
  const steps = { encode: {}, assign: {}, markov: {}, rule: { watch: 'drift' }, lifecycle: {} };
  const alarmsOf = async (chain, seed) =>
    (await drive(steps, ended(lifeEvents([[1500, { chain }]], { seed })), { models, batchSize: 500 })).output;
  for (const seed of [2, 3, 4, 5, 6]) {
    expect(await alarmsOf(DRIFTED_CHAIN, seed)).toMatchObject([{ change: 'raised' }]);
    expect(await alarmsOf({ up: 0.25, down: 0.42 }, seed)).toEqual([]);
  }
});

describe('chain-change', () => {
  const alarmsOf = async (watch, ...parts) =>
    (
      await drive({ rule: { watch }, lifecycle: {} }, ended(chainRecords(new Random(1), ...parts)), {
        batchSize: 1000,
      })
    ).output;

  test.each([
    ['a move downward', { up: 0.07, down: 0.7 }],
    ['states that last longer, in the same shares', { up: 0.07, down: 0.16 }],
  ])('is a low alarm for %s, which is no drift', async (_, chain) => {
    const parts = [
      [3000, PAPER_CHAIN],
      [600, chain],
    ];
    const [alarm] = await alarmsOf('chain-change', ...parts);
    expect(alarm).toMatchObject({ priority: 'low', timeUs: expect.toSatisfy((us) => us > 3000e6) });
    expect(await alarmsOf('drift', ...parts)).toEqual([]);
  });

  test('leaves a move upward to drift', async () => {
    expect(await alarmsOf('chain-change', [3000, PAPER_CHAIN], [3000, DRIFTED_CHAIN])).toEqual([]);
  });

  test('hears a change among the lower states, and clears when that is over', async () => {
    const three = { severeFrom: 2, counts: [0, 1, 2].map(() => [0, 0, 0]) };
    const chains = [PAPER_CHAIN, { up: 0.5, down: 0.2 }, PAPER_CHAIN];
    const alarms = await alarmsOf('chain-change', ...chains.map((chain) => [1500, chain, three]));
    expect(alarms.map(({ change }) => change)).toEqual(['raised', 'cleared']);
    expect(alarms[0].reason.message).toMatch(
      /state \d led to state \d \d+% of the time, against \d+% at first/,
    );
  });
});
