import { expect, it } from 'vitest';
import { gatewayMetrics } from '../../../src/gateway/metrics.ts';
import { commandOf } from '../../../src/records/commands.ts';
import { upgradeAsset } from '../../../src/views/current/first-checkpoint.ts';
import { MAX_NAMES } from '../../../src/views/current/plant.ts';
import { testPlant } from '../../support/plant.ts';
import { stateRecord } from '../../support/records.ts';

function twoSensors() {
  const world = testPlant();
  world.chain('1', [
    [60, 20],
    [10, 10],
  ]);
  world.chain(
    '2',
    [
      [90, 5],
      [4, 1],
    ],
    { state: 0, stateName: 'minor' },
  );
  world.pass(1, () => void ['1', '2'].map((sensor) => world.hear(sensor)));
  return world;
}

it('gives each sensor its own chain, and an asset that of its worst', () => {
  const { read } = twoSensors();
  const values = (...names) =>
    ['State', 'StateName', 'SevereShare', 'Escalation', 'SevereForecast', 'Transitions/1to0'].map(
      (path) => read(path, ...names).value,
    );
  expect(values('blade', '1')).toEqual([1, 'severe', 0.3, 0.25, 0.25, 0.5]);
  expect(values('blade', '2')).toEqual([0, 'minor', 0.06, 5 / 95, 0.25, 0.8]);
  expect(values('blade')).toEqual(values('blade', '1'));
});

it('has no severe share without a severe state, nor from the chain of an earlier model', () => {
  const { plant, read, chain } = twoSensors();
  chain(
    '1',
    [
      [1, 1],
      [1, 1],
    ],
    { severeFrom: null },
  );
  plant.add('states', stateRecord({ asset: 'blade', sensor: '2', modelId: 'newer' }));
  expect(read('SevereShare', 'blade').value).toBeNull();
});

it('counts the events of the last minute, and lets the rate fall with progress', () => {
  const world = testPlant();
  world.pass(120, () => world.hear('1', { kind: 'event' }));
  expect(world.read('EventRate', 'blade').value).toBeCloseTo(120, -0.7);
  world.pass(62, () => world.hear('1'));
  expect(world.read('EventRate', 'blade').value).toBe(0);
});

it('leaves interference and inhibited events out of the rate, as the activity operator does', () => {
  const world = testPlant();
  const rateOf = (fields) => {
    world.pass(62, () => world.hear('1', { kind: 'event', ...fields }));
    return world.read('EventRate', 'blade').value;
  };
  expect(rateOf({ interference: true })).toBe(0);
  expect(rateOf({ inhibited: true })).toBe(0);
  expect(rateOf({})).toBeCloseTo(120, -0.7);
  // Events that were detected beside the DAQ carry no tag.
  const inhibit = { asset: 'blade', action: 'inhibit', seconds: 3600, by: 'ann', via: 'test' };
  world.plant.add('conditions', commandOf(inhibit, world.nowMs * 1000));
  expect(rateOf({})).toBe(0);
});

it('goes on with the rate that a released gateway saved', () => {
  const { plant, hear, read } = testPlant();
  hear('1', { timeUs: 1030e6 });
  const [view] = plant.assets.values();
  const counts = [
    [980, 7],
    [1000, 20],
    [1030, 9],
  ];
  const saved = { ...view.sensors.get('1'), diagnoses: [], rules: [], rate: { fromS: 100, counts } };
  plant.restore([upgradeAsset({ ...view, sensors: new Map([['1', saved]]) })]);
  hear('1', { kind: 'event', timeUs: 1050e6 });
  expect(read('EventRate', 'blade').value).toBe(30);
});

it('stops taking new names at its limit, and goes on with those that it has', () => {
  const { plant, hear, judge } = testPlant();
  for (let sensor = 1; sensor <= MAX_NAMES + 5; sensor++) hear(String(sensor));
  judge();
  expect([plant.sensors.length, plant.alarms.length]).toEqual([MAX_NAMES - 1, 1]);
});

it('never shows a rule that is learning as armed', () => {
  const { judge, read } = twoSensors();
  judge({ active: false, status: 'learning', learned: 500, needed: 2000 });
  expect(read('Rules/drift/Status', 'blade', '1').value).toBe('learning');
  expect(read('Rules/drift/Learned', 'blade', '1').value).toBe(0.25);
  expect(read('UnarmedRules', 'blade').value).toBe(1);
});

it("distrusts a dead sensor's values, and leaves them out of the metrics", async () => {
  const world = twoSensors();
  world.pass(6, () => world.hear('2'));
  const trusts = [['blade', '1'], ['blade', '2'], ['blade']].map(
    (names) => world.read('State', ...names).trust,
  );
  expect(trusts).toEqual(['bad', 'good', 'uncertain']);
  const text = await gatewayMetrics(world.plant).metrics();
  expect(text.match(/^crackle_sensor_(severe_share|quality).*/gm)).toEqual([
    'crackle_sensor_quality{asset="blade",sensor="1"} 5',
    'crackle_sensor_quality{asset="blade",sensor="2"} 1',
    'crackle_sensor_severe_share{asset="blade",sensor="2"} 0.06',
  ]);
});

it('keeps an alarm that came and went between two scrapes firing, until it is acknowledged', async () => {
  const { plant, judge, sender } = twoSensors();
  const registry = gatewayMetrics(plant);
  const firing = async () => (await registry.metrics()).match(/^crackle_alarm_firing.* (\d)$/m)[1];
  judge();
  judge({ active: false });
  expect(await firing()).toBe('1');
  await sender.submit({ action: 'acknowledge', asset: 'blade', rule: 'drift', by: 'shift-a', via: 'test' });
  expect(await firing()).toBe('0');
});

it('shows a rule without a model as unarmed, and forgets one that is retired', () => {
  const { judge, read } = testPlant();
  const shown = () => [read('Rules/drift/Status', 'blade', '1')?.value, read('UnarmedRules', 'blade').value];
  judge({ active: false, status: 'no_model' });
  expect(shown()).toEqual(['no_model', 1]);
  judge({ active: false, status: 'retired' });
  expect(shown()).toEqual([undefined, 0]);
});
