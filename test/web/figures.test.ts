import { expect, test } from 'vitest';
import { nextAlarm } from '../../src/models/alarm-lifecycle.ts';
import { progressAt } from '../../src/records/progress.ts';
import { packSamples } from '../../src/records/samples.ts';
import { NO_SETUP } from '../../src/storage/setup.ts';
import { recentActivity } from '../../src/views/history/recent-activity.ts';
import { SensorAxis } from '../../src/views/history/sensor-axis.ts';
import { Figures } from '../../src/web/figures.ts';
import { BARS, figuresIn } from '../../src/web/in-range.ts';
import { ModelShelf } from '../../src/web/model-shelf.ts';
import { reportOf } from '../../src/web/run-report.ts';
import { eventRecord } from '../support/events.ts';
import { historyOf, hits } from '../support/history.ts';
import { conditionRecord } from '../support/plant.ts';
import { diagnosisRecord } from '../support/records.ts';

const NAME = { asset: 'coupon', sensor: '1' };
const models = new ModelShelf(() => undefined);
const figures = new Figures(models, NO_SETUP);
const CONTEXT = { title: '', topology: null, notices: {}, setup: NO_SETUP, models };

async function shown(history, range) {
  const axis = await SensorAxis.of(history, NAME);
  const panel = { axis, range: range ?? axis.whole };
  return figuresIn((await figures.sensors(history, [panel], { binsFor: () => BARS, hits: 500 }))[0]);
}

const countsOf = ({ categories }) => categories.map(({ events }) => events);

test('counts are exact while the hits are an even sample with the loudest, and a zoom shows them all', async () => {
  const { events, states } = hits(8000);
  const history = await historyOf([...events, ...states]);
  const whole = await shown(history);
  expect(countsOf(whole)).toEqual([6000, 2000, 0, 0, 0]);
  expect(whole.activity.content.map((sums) => sums.at(-1))).toEqual([3000, 1000]);
  const { timeS, amplitudeDb, category, eventId } = whole.hits;
  expect(timeS.length).toBeGreaterThan(450);
  expect(timeS.length).toBeLessThan(620);
  expect(amplitudeDb).toContain(99);
  expect(timeS.filter((one) => one > 40).length / timeS.length).toBeCloseTo(0.5, 1);
  expect(category).toEqual(eventId.map((id) => Number(id.split('/')[3] % 4 === 0)));

  const zoomed = await shown(history, [10e6, 11e6]);
  expect(countsOf(zoomed)).toEqual([75, 25, 0, 0, 0]);
  expect([whole.activity.widthS, zoomed.activity.widthS]).toEqual([1, 0.01]);
  expect(zoomed.hits.eventId).toEqual(events.slice(1000, 1100).map((event) => event.eventId));
  expect(zoomed.loudestDb).toBe(69);
});

test('a report is the same in whatever order the topics were read', async () => {
  const { events, states } = hits(200);
  const other = hits(200, { sensor: '2' }).events;
  const first = await reportOf(await historyOf([...events, ...other, ...states]), {}, CONTEXT);
  expect(await reportOf(await historyOf([...states, ...other, ...events]), {}, CONTEXT)).toEqual(first);
  expect(Object.keys(first.run.traces)).toHaveLength(400);
});

test("a report's zoom, which has no server, counts as a query does", async () => {
  const { events, states } = hits(1000);
  const diagnoses = events.map(({ eventId, timeUs }, i) =>
    diagnosisRecord(i < 420 ? 0 : 1, { eventId, timeUs }),
  );
  const history = await historyOf([...events, ...states, ...diagnoses]);
  const [data] = (await reportOf(history, {}, CONTEXT)).run.sensors;
  const [zoomed, asked] = [figuresIn(data, [4, 5]), await shown(history, [4e6, 5e6])];
  for (const field of ['events', 'loudestDb', 'categories', 'activity'])
    expect(zoomed[field]).toEqual(asked[field]);
  expect(zoomed.hits).toMatchObject(asked.hits);
  expect(zoomed.hits.diagnoses[0]).toEqual([['severity', 'minor', 1]]);
  expect(zoomed.activity.diagnoses[0].labels.map(({ counts }) => counts.reduce((a, b) => a + b))).toEqual([
    20, 80,
  ]);
});

test('a report of a selection has only that, from a history of everything or of the selection alone', async () => {
  const { events, states } = hits(300);
  const records = [...events, ...states, ...hits(10, { sensor: '2' }).events];
  const selection = { sensors: ['1'], fromUs: 1e6, toUs: 2e6 };
  const report = await reportOf(await historyOf(records), selection, CONTEXT);
  expect(report.run.sensors.map((data) => [data.rangeS, figuresIn(data).events])).toEqual([[[1, 2], 100]]);
  expect(await reportOf(await historyOf(records, { only: selection }), selection, CONTEXT)).toEqual(report);
});

test('an event opens with its features when its waveform is gone', async () => {
  const { events, states } = hits(4);
  const history = await historyOf([...events, ...states], { waveformBytes: 0 });
  expect(await figures.event(history, NAME, events[0].eventId)).toMatchObject({
    hit: { amplitudeDb: 40, energyEu: 200 },
    category: { name: 'major', role: 'severe' },
    traces: null,
  });
});

test('a long waveform is cut down without losing a peak of one sample', async () => {
  const samples = new Int16Array(100_001);
  [samples[33_333], samples[100_000]] = [1000, -500];
  const event = eventRecord({
    signal: { ...eventRecord().signal, ...packSamples(samples) },
    pretriggerSamples: 0,
  });
  const { waveform } = await figures.traces(event, null);
  const levels = [...new Int8Array(Buffer.from(waveform.levels, 'base64'))];
  expect(Math.max(...levels) * waveform.perLevel).toBeCloseTo(1e-3, 5);
  expect(levels.at(-1) * waveform.perLevel).toBeCloseTo(-0.5e-3, 4);
  expect(Math.abs(levels.indexOf(127) * waveform.step - 33_333)).toBeLessThan(200);
});

test('the states of two models are never counted together, and an earlier range has its own model', async () => {
  const { events, states } = hits(100);
  const history = await historyOf([
    ...events,
    ...states.map((one, i) => ({ ...one, modelId: i < 60 ? 'old' : 'new' })),
  ]);
  const whole = await shown(history);
  expect(countsOf(whole)).toEqual([30, 10, 0, 0, 60]);
  expect(whole.hits.category.slice(58, 62)).toEqual([4, 4, 1, 0]);
  expect(countsOf(await shown(history, [0, 600_000]))).toEqual([45, 15, 0, 0, 0]);
});

test('runs without a date are laid end to end with their alarms, and dated ones keep their times', async () => {
  const run = (runId, timeUs) => hits(101, { runId, timeUs }).events;
  const condition = conditionRecord({ ...NAME, timeUs: 500_000 });
  const alarm = nextAlarm(undefined, {
    ...condition,
    reason: { ...condition.reason, eventIds: ['coupon/1/b/50'] },
  });
  const history = await historyOf([...run('a', 0), ...run('b', 0), alarm]);
  expect(await shown(history)).toMatchObject({ rangeS: [0, 2.000001], alarms: [{ timeS: 1.5 }] });
  expect((await figures.event(history, NAME, 'coupon/1/b/50')).hit.timeS).toBe(1.5);
  const dated = await shown(await historyOf([...run('a', 17e14), ...run('b', 16e14)]));
  expect(dated.rangeS).toEqual([16e8, 17e8 + 1.000001]);
});

test('the latest minutes follow the records that came last, also after a file dated in the future', async () => {
  const [now, future] = [hits(400, { timeUs: 18e14 }), hits(10, { timeUs: 21e14 })];
  const history = await historyOf([...future.events, ...now.events, ...now.states]);
  expect((await SensorAxis.of(history, NAME)).latestUs).toBe(now.events.at(-1).timeUs);
  expect(await recentActivity(history, 300, 2)).toEqual([
    { ...NAME, startS: 18e8, widthS: 2, events: [200, 200], severe: [50, 50] },
  ]);
});

test("each second's levels are shown, and a minute's once that is all that is kept", async () => {
  const records = Array.from({ length: 120 }, (_, second) => ({
    ...progressAt({ ...NAME, runId: 'run', timeUs: 1e6 * (second + 1) }),
    rmsDb: second,
  }));
  const history = await historyOf(records, { sortRows: [120], fineLevels: 60 });
  const { startS, widthS, rmsDb } = (await shown(history, [0, 300e6])).levels;
  expect([startS, widthS]).toEqual([-1, 1]);
  expect(rmsDb).toEqual([null, ...Array(60).fill(59), ...records.slice(60).map((one) => one.rmsDb)]);
});
