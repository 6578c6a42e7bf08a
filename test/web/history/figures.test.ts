import { expect, test } from 'vitest';
import { nextAlarm } from '../../../src/models/alarm-lifecycle.ts';
import { packSamples } from '../../../src/records/samples.ts';
import { NO_SETUP } from '../../../src/storage/setup.ts';
import { Figures } from '../../../src/web/history/figures.ts';
import { History } from '../../../src/web/history/history.ts';
import { ModelShelf } from '../../../src/web/model-shelf.ts';
import { eventRecord } from '../../support/events.ts';
import { conditionRecord } from '../../support/plant.ts';
import { stateRecord } from '../../support/records.ts';

const NAME = { asset: 'coupon', sensor: '1' };
const BUDGET = { hits: 600, traces: 100, latestShare: 0.3 };

function figuresOf(records) {
  const history = new History(BUDGET);
  for (const record of records) history.add(record);
  history.trim();
  return new Figures(history, new ModelShelf(() => undefined), NO_SETUP);
}

/** Every fourth is severe, and one in the middle is the loudest. */
function hits(count, fields = {}) {
  const own = Array.from({ length: count }, (_, i) => ({
    eventId: `${fields.sensor ?? ''}${fields.runId ?? ''}/${i}`,
    timeUs: 10_000 * i,
    amplitudeDb: i === count / 2 ? 99 : 40 + ((i * 7) % 30),
    ...fields,
  }));
  return {
    events: own.map(eventRecord),
    states: own.map((hit, i) => stateRecord({ ...hit, state: Number(i % 4 === 0), frequencyContent: 0.5 })),
  };
}

test('counts stay exact while the points are a bounded, even sample with the loudest', () => {
  const { events, states } = hits(20_000);
  const { points, categories, levels, shownShare } = figuresOf([...events, ...states]).sensor(NAME, 'all');
  expect(categories.map(({ role, events }) => [role, events])).toEqual([
    ['mild', 15_000],
    ['severe', 5000],
    ['noise', 0],
    ['novel', 0],
    ['none', 0],
  ]);
  expect(levels.content.map((sums) => sums.at(-1))).toEqual([7500, 2500]);
  expect(points.timeS.length).toBeLessThanOrEqual(BUDGET.hits);
  expect(points.timeS.length).toBeGreaterThan(0.9 * 20_000 * shownShare);
  expect(points.amplitudeDb).toContain(99);
  expect(points.timeS.filter((timeS) => timeS > 100).length / points.timeS.length).toBeCloseTo(0.5, 1);
  expect(points.category).toEqual(points.eventId.map((id) => Number(id.slice(1) % 4 === 0)));
});

test('the topics may be read in either order', () => {
  const { events, states } = hits(3000);
  const [first, second] = [
    [...events, ...states],
    [...states, ...events],
  ].map((records) => figuresOf(records).sensor(NAME, 'all'));
  expect(second.categories).toEqual(first.categories);
  expect(second.points.category).not.toContain(4);
  expect(second.points.magnitudeDb).not.toContain(null);
});

test('the latest span leaves out no event of its range', () => {
  const { events } = hits(3000);
  const { points, rangeS } = figuresOf(events).sensor(NAME, 'latest');
  expect(points.eventId.length).toBeGreaterThanOrEqual(180);
  expect(points.eventId).toEqual(
    events.filter(({ timeUs }) => timeUs / 1e6 > rangeS[0]).map(({ eventId }) => eventId),
  );
});

test('many sensors share the budget, also when they come one after another, all equally loud', () => {
  const sensors = Array.from({ length: 20 }, (_, i) => `${i}`);
  const figures = figuresOf(sensors.flatMap((sensor) => hits(500, { sensor, amplitudeDb: 100 }).events));
  const shown = sensors.flatMap((sensor) => figures.sensor({ ...NAME, sensor }, 'all').points.eventId);
  expect(shown.length).toBeGreaterThan(BUDGET.hits / 3);
  expect(shown.length).toBeLessThanOrEqual(BUDGET.hits);
});

test('an event that an alarm names keeps its waveform', async () => {
  const { events } = hits(5000);
  const alarm = {
    kind: 'alarm',
    ...NAME,
    rule: 'r',
    occurrence: 1,
    change: 'raised',
    raisedUs: 1e6,
    reason: { eventIds: ['/100'] },
  };
  expect(await figuresOf(events).event(NAME, '/100')).toBeNull();
  const figures = figuresOf([...events.slice(0, 110), alarm, ...events.slice(110)]);
  expect(await figures.event(NAME, '/100')).toMatchObject({ timeUs: 1e6 });
  expect(figures.sensor(NAME, 'all').alarms).toEqual([{ rule: 'r', timeS: 1 }]);
});

test('a long waveform is cut down without losing a peak of one sample', async () => {
  const samples = new Int16Array(100_001);
  [samples[33_333], samples[100_000]] = [1000, -500];
  const event = eventRecord({
    signal: { ...eventRecord().signal, ...packSamples(samples) },
    pretriggerSamples: 0,
  });
  const { waveform } = await figuresOf([event]).event(NAME, event.eventId);
  const levels = [...new Int8Array(Buffer.from(waveform.levels, 'base64'))];
  expect(Math.max(...levels) * waveform.perLevel).toBeCloseTo(1e-3, 5);
  expect(levels.at(-1) * waveform.perLevel).toBeCloseTo(-0.5e-3, 4);
  expect(Math.abs(levels.indexOf(127) * waveform.step - 33_333)).toBeLessThan(200);
});

test('the states of an earlier model are not counted with those of the live one', () => {
  const { events, states } = hits(100);
  const records = [...events, ...states.map((state, i) => ({ ...state, modelId: i < 60 ? 'old' : 'new' }))];
  const { categories, points } = figuresOf(records).sensor(NAME, 'all');
  expect(categories.map(({ events }) => events)).toEqual([30, 10, 0, 0, 60]);
  expect(points.category.slice(58, 62)).toEqual([4, 4, 1, 0]);
});

test('runs without a date are laid end to end, and dated ones keep their times', () => {
  const run = (runId, startUs) =>
    hits(101, { runId }).events.map((event) => ({ ...event, timeUs: startUs + event.timeUs }));
  expect(figuresOf([...run('a', 0), ...run('b', 0)]).sensor(NAME, 'all').rangeS).toEqual([0, 2]);
  expect(figuresOf([...run('a', 17e14), ...run('b', 16e14)]).sensor(NAME, 'all').rangeS).toEqual([
    16e8,
    17e8 + 1,
  ]);
});

test('an alarm that was raised again while it stood ends in all its occurrences', () => {
  const history = new History(BUDGET);
  const activeAfter = (fields) => {
    history.add(nextAlarm(history.alarms[0], conditionRecord(fields)));
    return history.alarms.map(({ active }) => active);
  };
  activeAfter({});
  expect(activeAfter({ worse: true })).toEqual([true, true]);
  expect(activeAfter({ active: false })).toEqual([false, false]);
});
