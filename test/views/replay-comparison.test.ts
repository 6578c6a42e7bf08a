import { expect, it } from 'vitest';
import { Comparison } from '../../src/views/replay-comparison.ts';

const state = (modelId, eventId, rank, flag = 'ok') => {
  return {
    kind: 'state',
    modelId,
    eventId: `${eventId}`,
    state: rank,
    stateName: `s${rank}`,
    flag,
    severeFrom: 1,
  };
};

function compare(replayed, live, maxPaired) {
  const comparison = new Comparison(maxPaired);
  for (const record of replayed) comparison.add('replay', record);
  for (const record of live) comparison.add('live', record);
  return comparison;
}

it('pairs results by event, and counts every outcome', () => {
  const replayed = [
    state('B', 1, 0),
    state('B', 2, 2),
    state('B', 3, 1, 'novel'),
    state('B', 4, 0),
    state('B', 5, 0),
  ];
  const live = [state('A', 4, 0, 'noise'), state('A', 3, 1), state('A', 2, 1), state('A', 1, 0)];
  expect(compare(replayed, live).tasks).toMatchObject([
    {
      paired: 4,
      agreement: 0.25,
      severeAgreement: 0.75,
      live: [{ name: 's0' }, { name: 's1', severe: true, events: 2 }, { name: 'noise' }],
      replay: [{ name: 's0', events: 3 }, { name: 's2' }, { name: 'novel', severe: false }],
    },
  ]);
});

it('compares classes by task', () => {
  const diagnosis = (task, label) => ({ kind: 'diagnosis', modelId: 'A', eventId: '1', task, label });
  const { tasks } = compare(
    [diagnosis('depth', 'top'), diagnosis('side', 'left')],
    [diagnosis('depth', 'top')],
  );
  expect(tasks.map(({ agreement }) => agreement)).toEqual([1, null]);
});

it('pairs a sample of a long history, and still counts all of it', () => {
  const events = (rankOf) =>
    Array.from({ length: 20_000 }, (_, i) => state('A', `blade/1/run/${i * 977}`, rankOf(i)));
  const [{ paired, agreement, replay }] = compare(
    events(() => 0),
    events((i) => Number(i >= 15_000)),
    2000,
  ).tasks;
  expect(paired).toBeGreaterThan(900);
  expect(paired).toBeLessThanOrEqual(2000);
  expect(agreement).toBeCloseTo(0.75, 1);
  expect(replay[0].events).toBe(20_000);
});

it('counts an alarm each time that it is raised', () => {
  const alarms = (...changes) =>
    changes.map((change) => ({ kind: 'alarm', rule: 'drift', asset: 'a', change }));
  const { alarms: counted } = compare(
    alarms('raised', 'cleared', 'raised'),
    alarms('raised', 'acknowledged'),
  );
  expect(counted).toEqual([{ rule: 'drift', asset: 'a', live: 1, replay: 2 }]);
});
