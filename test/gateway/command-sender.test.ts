import { expect, it } from 'vitest';
import { testPlant } from '../support/plant.ts';

const from = { asset: 'blade', by: 'shift-a', via: 'test' };

it('ends a shelf and an inhibit when they run out, once each', async () => {
  const { sender, judge, commands, read } = testPlant();
  judge();
  await sender.submit({ ...from, action: 'shelve', rule: 'drift', seconds: 60 });
  await sender.submit({ ...from, action: 'inhibit', seconds: 120 });
  const shown = (afterS) => {
    sender.expire(Date.now() + afterS * 1000);
    return [read('Alarms/drift/State', 'blade').value, read('Inhibited', 'blade').value];
  };
  expect([30, 90, 150, 180].map(shown)).toEqual([
    ['shelved', true],
    ['unacknowledged', true],
    ['unacknowledged', false],
    ['unacknowledged', false],
  ]);
  expect(commands.map(({ action }) => action)).toEqual(['shelve', 'inhibit', 'unshelve', 'release']);
});

it.each([
  [{ action: 'acknowledge', rule: 'other' }, 'There is no alarm "other" at blade.'],
  [{ action: 'inhibit', asset: 'tower', seconds: 1 }, 'There is no asset "tower".'],
  [{ action: 'acknowledge', rule: 'drift', by: '' }, 'say who you are'],
])('refuses %j', async (request, message) => {
  const { sender, judge, commands } = testPlant();
  judge();
  await expect(sender.submit({ ...from, ...request })).rejects.toThrow(message);
  expect(commands).toEqual([]);
});
