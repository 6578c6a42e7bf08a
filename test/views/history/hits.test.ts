import { expect, test } from 'vitest';
import { progressAt } from '../../../src/records/progress.ts';
import { hitColumnsOf } from '../../../src/views/history/hit-columns.ts';
import { hitsPage } from '../../../src/views/history/hits.ts';
import { eventRecord } from '../../support/events.ts';
import { historyOf } from '../../support/history.ts';
import { diagnosisRecord, stateRecord } from '../../support/records.ts';

const NOON_US = Date.UTC(2026, 5, 1, 12) * 1000;
const event = (eventId, timeUs, fields) => eventRecord({ eventId, timeUs, ...fields });

async function hitsOf(topics, { selection = {}, limit = 100 } = {}) {
  const history = await historyOf(Object.values(topics).flat(), { only: selection, waveformBytes: 0 });
  const columns = await hitColumnsOf(history, selection);
  const all = [];
  for (let page = { next: undefined }; page.next !== null; all.push(...page.hits))
    page = await hitsPage(history, selection, { columns, limit, after: page.next });
  return all;
}

test('an event is one row with its latest results, however often it was stored or judged', async () => {
  const at = { eventId: 'a', timeUs: NOON_US + 361_800_901 };
  const hit = eventRecord({ ...at, recordingStartUs: NOON_US, load: 1.5, loadUnitNewtons: 1000 });
  const hits = await hitsOf({
    events: [hit, hit, event('b', at.timeUs + 1, { interference: true, load: 7 })],
    states: [stateRecord(at), stateRecord({ ...at, modelId: 'new', state: 1, stateName: 'cracks' })],
    diagnoses: [
      diagnosisRecord(0.2, at),
      diagnosisRecord(0.9, at),
      diagnosisRecord(0.25, { ...at, task: 'Severity' }),
      diagnosisRecord(0.25, { ...at, task: `it's "far"` }),
    ],
  });
  expect(hits).toMatchObject([
    {
      ...{ time: '2026-06-01T12:06:01.800901Z', seconds: 361.800901, load: 1500, loadUnit: 'N' },
      ...{ modelId: 'new', stateName: 'cracks', severe: true, interference: false },
      ...{ diagnosis_Severity: 'minor', diagnosis_severity_: 'severe', probability_severity_: 0.9 },
      probability_it_s__far_: 0.75,
    },
    { interference: true, state: null, severe: null, diagnosis_Severity: null, load: 7, loadUnit: null },
  ]);
});

test.each([1, 3, 100])('pages of %i rows give every event once, in order of time', async (limit) => {
  const events = [event('d', 2), event('c', 1), event('b', 2), event('b', 2), event('a', 2), event('e', 0)];
  expect((await hitsOf({ events }, { limit })).map(({ eventId }) => eventId).join('')).toBe('ecabd');
});

test('without a stated start, seconds count from 0, or from the first record of a dated run', async () => {
  const events = [
    event('undated', 5e6, { runId: 'other' }),
    progressAt({ asset: 'coupon', sensor: '2', runId: 'run', timeUs: NOON_US }),
    event('dated', NOON_US + 2e6),
  ];
  expect(await hitsOf({ events }, { selection: { sensors: ['1'] } })).toMatchObject([
    { time: null, seconds: 5 },
    { time: '2026-06-01T12:00:02.000000Z', seconds: 2 },
  ]);
});

test('every hit of a group has its position, also when the first is not selected', async () => {
  const events = [event('a', 100), event('b', 130, { sensor: '2' }), event('c', 900, { sensor: '2' })];
  const { kind, ...first } = stateRecord({ eventId: 'a', timeUs: 100 });
  const locations = [{ kind: 'location', ...first, method: 'linear', xMetres: 0.04, eventIds: ['a', 'b'] }];
  const located = { xMetres: 0.04, zone: '1', firstEventId: 'a' };
  expect(await hitsOf({ events, locations })).toMatchObject([located, located, { xMetres: null }]);
  expect(await hitsOf({ events, locations }, { selection: { sensors: ['2'], fromUs: 120 } })).toMatchObject([
    { eventId: 'b', ...located },
    { eventId: 'c', xMetres: null },
  ]);
});

test('the OpenAE features have columns only where events have them', async () => {
  const [plain] = await hitsOf({ events: [event('a', 0)] });
  const [rich] = await hitsOf({ events: [event('a', 0, { openae: { kurtosis: 3.5 } })] });
  expect([plain.openae_kurtosis, rich.openae_kurtosis]).toEqual([undefined, 3.5]);
});
