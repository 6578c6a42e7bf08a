import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { nextAlarm } from '../../../src/models/alarm-lifecycle.ts';
import { packageFile } from '../../../src/package-files.ts';
import { progressAt } from '../../../src/records/progress.ts';
import { withoutBulk } from '../../../src/records/without-bulk.ts';
import { encodeRecord } from '../../../src/runtime/codec.ts';
import { Database } from '../../../src/views/history/database.ts';
import { History } from '../../../src/views/history/history.ts';
import {
  eventIn,
  lastRecords,
  occurrencesIn,
  recordsWhere,
  sensorsIn,
  summaryOf,
} from '../../../src/views/history/queries.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { eventRecord } from '../../support/events.ts';
import { feed, historyOf, hits } from '../../support/history.ts';
import { conditionRecord } from '../../support/plant.ts';
import { damageRecord, diagnosisRecord } from '../../support/records.ts';

const NAME = { asset: 'coupon', sensor: '1' };

async function opened(folder, options) {
  const history = await History.open(folder, options);
  onTestFinished(() => history.close());
  return history;
}

async function countsOf(history, selection) {
  const counts = history.topics.map(
    (table) => `(SELECT count(*) FROM ${table} WHERE ${history.where(selection)}) AS ${table}`,
  );
  return (await history.rows(`SELECT ${counts.join(', ')}`))[0];
}

function alarmNaming(eventIds) {
  const condition = conditionRecord(NAME);
  return nextAlarm(undefined, { ...condition, reason: { ...condition.reason, eventIds } });
}

test('records come back as they went in, and an event with its results and its waveform', async () => {
  const { events, states } = hits(4);
  const [event, state] = [events[1], states[1]];
  const diagnosis = diagnosisRecord(0.75, { eventId: event.eventId, timeUs: event.timeUs });
  const history = await historyOf([...events, ...states, diagnosis, alarmNaming(['a', 'b'])]);
  expect(await recordsWhere(history, 'alarm', 'true')).toEqual([alarmNaming(['a', 'b'])]);
  expect(await eventIn(history, NAME, event.eventId)).toEqual({
    features: withoutBulk(event),
    whole: event,
    state,
    diagnoses: [diagnosis],
    location: null,
  });
  expect(await eventIn(history, NAME, 'another')).toBeUndefined();
});

test('a selection includes its start and leaves out its end', async () => {
  const { events, states } = hits(100);
  const history = await historyOf([...events, ...states, ...hits(100, { sensor: '2' }).events]);
  const selection = { assets: ['coupon'], sensors: ['1'], fromUs: 100_000, toUs: 180_000 };
  expect(await summaryOf(history, selection)).toMatchObject({
    events: 8,
    firstUs: 100_000,
    lastUs: 170_000,
    states: [
      { stateName: 'minor', events: 6 },
      { stateName: 'major', events: 2 },
    ],
  });
  expect(await countsOf(history, { assets: ['coupon'] })).toMatchObject({
    events: 200,
    states: 100,
    alarms: 0,
  });
  expect(await countsOf(history, { sensors: ['2'] })).toMatchObject({ events: 100, states: 0 });
});

test("a copy in an operator's own topic is not counted", async () => {
  const history = await historyOf([eventRecord()]);
  await history.apply({ topic: 'loud-events', records: [eventRecord()] });
  await history.apply({ topic: 'states', records: [eventRecord()] });
  await history.commit();
  expect(await countsOf(history, {})).toMatchObject({ events: 1, states: 0 });
});

test("of a sensor's transitions, each second's last is kept", async () => {
  const times = [0, 999_999, 1e6, 1.5e6, 7e6];
  const history = await historyOf(
    ['1', '2'].flatMap((sensor) => times.map((timeUs) => ({ kind: 'transition', ...NAME, sensor, timeUs }))),
  );
  const kept = await recordsWhere(history, 'transition', "sensor = '1' ORDER BY seq");
  expect(kept.map(({ timeUs }) => timeUs)).toEqual([999_999, 1.5e6, 7e6]);
});

test('names stay text, and keep sensors apart', async () => {
  const names = ["x'); DROP TABLE events; --", '$1 ?', 'a\0b', 'a\nb', 'ab', 'a'].flatMap((asset) =>
    ['', 'b', '"'].map((sensor) => ({ asset, sensor })),
  );
  const history = await historyOf(names.map(eventRecord));
  for (const { asset, sensor } of names) {
    const selection = { assets: [asset], sensors: [sensor] };
    expect(await sensorsIn(history, selection)).toEqual([{ asset, sensor, firstUs: 0, lastUs: 0 }]);
    expect((await summaryOf(history, selection)).events).toBe(1);
  }
});

test('what was not committed when the process died is absent together with its position', async () => {
  const [folder, afterKill] = [scratchFolder(), scratchFolder()];
  const history = await opened(folder);
  history.position = { namespace: 'site', topicId: 'id', offsets: new Map() };
  const { events } = hits(20);
  await history.apply({ topic: 'events', records: events.slice(0, 10), next: { place: 'p', offset: 10 } });
  await history.commit();
  history.apply({ topic: 'events', records: events.slice(10), next: { place: 'p', offset: 20 } });
  cpSync(folder, afterKill, { recursive: true });
  appendFileSync(join(afterKill, 'waveforms', '00000001'), 'half of a waveform');

  const next = await opened(afterKill);
  expect(next.position.offsets).toEqual(new Map([['p', 10]]));
  await feed(next, events.slice(10));
  await next.commit();
  expect((await summaryOf(next, {})).events).toBe(20);
  expect((await eventIn(next, NAME, events[10].eventId)).whole).toEqual(events[10]);
});

test('after a write has failed, no later one moves the position', async () => {
  const folder = scratchFolder();
  const history = await History.open(folder);
  history.position = { namespace: 'site', topicId: 'id', offsets: new Map() };
  await history.commit();
  rmSync(join(folder, 'waveforms'), { recursive: true });
  await history.apply({ topic: 'events', records: [eventRecord()], next: { place: 'p', offset: 1 } });
  await expect(history.commit()).rejects.toThrow('ENOENT');
  await expect(history.apply({ topic: 'damage', records: [damageRecord(1)] })).rejects.toThrow('ENOENT');
  await history.close();
  expect((await opened(folder)).position.offsets.size).toBe(0);
});

test('another process is refused the folder, also after a copy was made, and the copy is whole', async () => {
  const [folder, copy] = [scratchFolder(), scratchFolder()];
  const history = await opened(folder);
  await feed(history, [eventRecord()]);
  await history.copyTo(copy);
  const module = JSON.stringify(packageFile('src/views/history/history.ts'));
  const script = `await (await import(${module})).History.open(${JSON.stringify(folder)})`;
  expect(spawnSync(process.execPath, ['-e', script], { encoding: 'utf8' }).stderr).toContain(
    'Another gateway is using',
  );
  expect((await eventIn(await opened(copy), NAME, eventRecord().eventId)).whole).toEqual(eventRecord());
});

test('a field that a schema has gained is added with its default, and a later format is refused', async () => {
  const folder = scratchFolder();
  const edit = async (sql) => {
    const database = await Database.open(join(folder, 'history.duckdb'));
    await database.transaction((run) => run(sql));
    await database.close();
  };
  const first = await History.open(folder);
  await feed(first, hits(1).states);
  await first.close();
  await edit('ALTER TABLE states DROP COLUMN loud');
  const second = await History.open(folder);
  expect(await recordsWhere(second, 'state', 'true')).toEqual(hits(1).states);
  await second.close();
  await edit(`UPDATE saved SET json = '{"formatVersion": 2}'`);
  await expect(History.open(folder)).rejects.toThrow('from a later Crackle');
});

test('waveforms keep to their budget, with those behind alarms, the loudest of each sensor and the latest', async () => {
  const folder = scratchFolder();
  const [busy, faint] = [hits(1000).events, hits(10, { sensor: '2', amplitudeDb: 20 }).events];
  const waveformBytes = 200 * encodeRecord(busy[999]).length;
  const history = await opened(folder, { waveformBytes });
  await feed(history, [alarmNaming([busy[30].eventId]), ...faint]);
  for (let at = 0; at < busy.length; at += 100) {
    await feed(history, busy.slice(at, at + 100));
    await history.commit();
  }
  const files = readdirSync(join(folder, 'waveforms')).map((name) =>
    statSync(join(folder, 'waveforms', name)),
  );
  expect(files.reduce((sum, { size }) => sum + size, 0)).toBeLessThanOrEqual(waveformBytes);
  for (const event of [busy[30], busy[500], busy[990], faint[0]])
    expect((await eventIn(history, event, event.eventId)).whole).toEqual(event);
  expect(await eventIn(history, NAME, busy[60].eventId)).toMatchObject({
    whole: null,
    features: { amplitudeDb: 40 },
  });
});

test('sorting by sensor and thinning old levels lose no event and no peak', async () => {
  const history = await historyOf([], { sortRows: [50, 100], fineLevels: 120 });
  for (let minute = 0; minute < 5; minute++) {
    for (let second = 60 * minute + 1; second <= 60 * minute + 60; second++) {
      for (const sensor of ['1', '2']) {
        const origin = { ...NAME, sensor, runId: 'run', timeUs: 1e6 * second };
        await feed(history, [eventRecord(origin), { ...progressAt(origin), rmsDb: second === 17 ? 80 : 30 }]);
      }
    }
    await history.commit();
  }
  expect((await summaryOf(history, { assets: ['coupon'], sensors: ['2'] })).events).toBe(300);
  const levelsIn = (table) => history.rows(`FROM ${table} WHERE sensor = '1' ORDER BY timeUs`);
  const [old, fine] = [await levelsIn('old_levels'), await levelsIn('levels')];
  expect([old.length, fine.length]).toEqual([4, 60]);
  expect(old[0]).toMatchObject({ timeUs: 60e6, seconds: 60, rmsDb: 80 });
  expect(fine[0]).toMatchObject({ timeUs: 241e6, rmsDb: 30 });
});

test('an alarm that was raised again while it stood ends in all its occurrences', async () => {
  const history = await historyOf([]);
  const alarms = [];
  const activeAfter = async (fields) => {
    alarms.push(nextAlarm(alarms.at(-1), conditionRecord(fields)));
    await feed(history, alarms.slice(-1));
    await history.commit();
    return (await occurrencesIn(history, {}, 10)).map(({ active }) => active);
  };
  await activeAfter({ timeUs: 1 });
  expect(await activeAfter({ timeUs: 2, worse: true })).toEqual([true, true]);
  expect(await activeAfter({ timeUs: 3, active: false })).toEqual([false, false]);
  expect(await activeAfter({ timeUs: 4 })).toEqual([true, false, false]);
  expect(await occurrencesIn(history, { fromUs: 2, toUs: 4 }, 10)).toMatchObject([{ occurrence: 2 }]);
});

test('what stood at the end of a selection may be from before its start', async () => {
  const history = await historyOf([1, 2, 9].map((index) => damageRecord(index, { timeUs: index })));
  expect(await lastRecords(history, 'damage', { fromUs: 5, toUs: 8 }, ['asset'])).toMatchObject([
    { index: 2 },
  ]);
});
