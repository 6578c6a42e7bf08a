import { expect, test } from 'vitest';
import { drive } from '../support/drive.ts';
import { commandRecord } from '../support/rule-inputs.ts';

const condition = (active, sensor = '1', timeUs = 0) => ({
  kind: 'condition',
  asset: 'coupon',
  sensor,
  timeUs,
  rule: 'drift',
  priority: 'high',
  active,
  status: 'armed',
  learned: 0,
  needed: 0,
  reason: { message: 'Why.', unit: '', eventIds: [] },
});
const [on, off] = [condition(true), condition(false)];
const acknowledge = commandRecord('acknowledge', { rule: 'drift', by: 'night shift' }, 5);
const shelve = (seconds) => commandRecord('shelve', { rule: 'drift', seconds });
const expiry = (seconds) => commandRecord('unshelve', { rule: 'drift', untilUs: seconds * 1e6 });
const run = (records, publishedUs = ({ timeUs }) => timeUs) =>
  drive({ lifecycle: {} }, records, { batchSize: 1, publishedUs });

test.each([
  [
    'acknowledged, then cleared',
    [off, on, acknowledge, acknowledge, off],
    'unacknowledged acknowledged normal',
  ],
  ['cleared, then acknowledged', [on, off, acknowledge], 'unacknowledged returned normal'],
  [
    'raised again after an acknowledgement',
    [on, acknowledge, off, on],
    'unacknowledged acknowledged normal unacknowledged',
  ],
  [
    'tripped on two sensors',
    [on, condition(true, '2'), off, acknowledge, condition(false, '2')],
    'unacknowledged acknowledged normal',
  ],
  [
    'shelved, and active when the shelf expires',
    [on, acknowledge, shelve(60), off, on, expiry(60)],
    'unacknowledged acknowledged shelved shelved shelved unacknowledged',
  ],
  [
    'shelved anew before the first shelf expires',
    [on, shelve(60), shelve(90), expiry(60)],
    'unacknowledged shelved shelved',
  ],
  [
    'raised after its shelf ran out, with no gateway to end that',
    [on, off, shelve(60), condition(true, '1', 61e6)],
    'unacknowledged returned shelved returned unacknowledged',
  ],
  [
    'acknowledged, and then gets worse',
    [on, acknowledge, condition(true, '2'), { ...condition(true, '2'), worse: true }],
    'unacknowledged acknowledged unacknowledged',
  ],
])('an alarm that is %s', async (_, records, states) => {
  expect((await run(records)).output.map(({ state }) => state).join(' ')).toBe(states);
});

test.each([
  [1e15, 59e6, 'shelved'],
  [-1e15, 60e6, 'unacknowledged'],
])('a shelf of a minute takes no notice of the event time %d µs at %d µs', async (timeUs, nowUs, state) => {
  const late = condition(true, '1', timeUs);
  const { output } = await run([on, off, shelve(60), late], (record) =>
    record.timeUs === timeUs ? nowUs : 0,
  );
  expect(output.at(-1)).toMatchObject({ change: 'raised', state });
});

test('an acknowledgement records who gave it and when', async () => {
  const { output } = await run([on, acknowledge]);
  expect(output[1]).toMatchObject({
    acknowledgedBy: 'night shift',
    acknowledgedUs: 5e6,
    raisedUs: 0,
    occurrence: 1,
  });
});

test('a command for an unknown alarm is ignored, and an anonymous or endless one refused', async () => {
  const { output, rejected } = await run([
    acknowledge,
    on,
    { ...acknowledge, by: ' ' },
    { ...shelve(1), untilUs: null },
  ]);
  expect(output).toHaveLength(1);
  expect(rejected.map(({ error }) => error.message)).toEqual([
    'To acknowledge, say who you are.',
    'To shelve, give a duration of up to 31 days.',
  ]);
});
