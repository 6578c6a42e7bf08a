import { expect, test } from 'vitest';
import { describeRun } from '../../src/cli/run-summary.ts';
import { KINDS } from '../../src/records/kinds.ts';
import { Findings } from '../../src/views/findings.ts';
import { eventRecord } from '../support/events.ts';
import { damageRecord, diagnosisRecord, endRecord, stageRecord } from '../support/records.ts';

function cellsOf(records, models = []) {
  const findings = new Findings();
  for (const record of records) findings.apply({ topic: KINDS[record.kind]?.topic, records: [record] });
  const text = describeRun({
    models,
    assets: findings.assets,
    sensors: findings.sensors,
    notices: new Map(),
  });
  return text.split('\n').map((line) => line.split(/ {2,}/));
}

test('has the last index and stage, with the worst asset first', () => {
  const records = [
    endRecord({ asset: 'sound' }),
    damageRecord(9, { asset: 'sound' }),
    damageRecord(0, { asset: 'sound', sensor: '' }),
    ...[diagnosisRecord(0.6), stageRecord(0.2), stageRecord(0.93), damageRecord(44.25)],
  ];
  expect(cellsOf(records, [{ task: 'severity' }])).toEqual([
    ['asset', 'sensor', 'events', 'loudest', 'damage index', 'severity', 'severity stage'],
    ['coupon', '1', '0', '-', '44.3', '100% severe', 'severe (93%)'],
    ['sound', '1', '0', '-', '0.0', '-', '-'],
  ]);
});

test('has no column for what the run did not compute', () => {
  expect(cellsOf([endRecord()])[0]).toEqual(['asset', 'sensor', 'events', 'loudest']);
});

test('counts an event once, though an operator copies it to a topic of its own', () => {
  const findings = new Findings();
  for (const topic of ['events', 'loud-events']) findings.apply({ topic, records: [eventRecord()] });
  expect(findings.sensors).toMatchObject([{ events: 1 }]);
});
