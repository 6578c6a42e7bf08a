import { expect, test } from 'vitest';
import { drive } from '../support/drive.ts';
import { diagnosisRecord, endRecord, stageRecord } from '../support/records.ts';

/** What the rule says of these records, a second apart: `tripped`, or else its status. */
async function judged(records, settings = {}, before = {}) {
  const timed = [...records, endRecord()].map((record, at) => ({ ...record, timeUs: at * 1e6 }));
  const rule = { watch: 'stage', offDelaySeconds: 0, ...settings };
  const { output } = await drive({ ...before, rule }, timed, { batchSize: 3 });
  return output.map(({ active, status, timeUs }) => `${timeUs / 1e6} ${active ? 'tripped' : status}`);
}

test('it trips at the probability, and clears only past the hysteresis', async () => {
  const stages = [0.1, 0.89, 0.9, 0.7, 0.6].map((severe) => stageRecord(severe));
  expect(await judged(stages)).toEqual(['0 armed', '2 tripped', '4 armed']);
});

test('diagnoses that are each unsure trip it together', async () => {
  const diagnoses = Array(30).fill(diagnosisRecord(0.65));
  expect(await judged(diagnoses, {}, { pool: {} })).toEqual(['0 armed', '4 tripped']);
});

test('its labels add up, in any case', async () => {
  const stages = [stageRecord(0, { probabilities: { Sound: 0.05, Cracking: 0.5, Failing: 0.45 } })];
  expect(await judged(stages, { labels: ['cracking'] })).toEqual(['0 armed']);
  expect(await judged(stages, { labels: ['cracking', 'failing'] })).toEqual(['0 tripped']);
});

test('it follows the task that has its label, and is not armed without one', async () => {
  const place = stageRecord(0, { task: 'location', modelId: 'other', probabilities: { close: 1, far: 0 } });
  expect(await judged([place, stageRecord(0.95), place])).toEqual(['0 no_severe_state', '1 tripped']);
  expect(await judged([stageRecord(0.95), place], { task: 'location' })).toEqual(['1 no_severe_state']);
});
