import { expect, it } from 'vitest';
import { gatewayMetrics } from '../../src/gateway/metrics.ts';
import { blockOf } from '../../src/gateway/modbus/registers.ts';
import { assignSlots, newSlots } from '../../src/gateway/modbus/slots.ts';
import { upgradeAsset } from '../../src/views/current/first-checkpoint.ts';
import { readingsOf } from '../../src/views/current/readings.ts';
import { subjectNamed } from '../../src/views/current/subjects.ts';
import { servePlant } from '../support/dashboard.ts';
import { conditionRecord, testPlant } from '../support/plant.ts';
import { damageRecord, stageRecord, stateRecord } from '../support/records.ts';
import { commandRecord } from '../support/rule-inputs.ts';

const asset = 'blade';

function crackedBlade() {
  const world = testPlant();
  world.plant.add('damage', damageRecord(44.5, { asset }));
  world.plant.add('stages', stageRecord(0.875, { asset, sensor: '1' }));
  world.plant.add('stages', stageRecord(0.25, { asset, sensor: '2', timeUs: 1 }));
  world.pass(1, () => void ['1', '2'].map((sensor) => world.hear(sensor)));
  return world;
}

it('gives an asset its latest index and the site the highest, also while the sensors are silent', () => {
  const { plant, read, pass } = crackedBlade();
  plant.add('damage', damageRecord(7, { asset: 'tower' }));
  pass(6);
  expect(read('DamageIndex')).toMatchObject({ value: 44.5, trust: 'good' });
  plant.add('damage', damageRecord(0, { asset, sensor: '' }));
  expect([read('DamageIndex', asset).value, read('DamageIndex').value]).toEqual([0, 7]);
  expect(plant.sensors).toHaveLength(2);
});

it("lets no sensor hide another's stage from Prometheus", async () => {
  const text = await gatewayMetrics(crackedBlade().plant).metrics();
  expect(text.match(/^crackle_(asset|site)_(damage|stages).*/gm)).toEqual([
    'crackle_site_damage_index 44.5',
    'crackle_asset_damage_index{asset="blade"} 44.5',
    'crackle_asset_stages_probability{asset="blade",task="severity"} 0.75',
    'crackle_asset_stages_probability_of{asset="blade",task="severity",label="minor"} 0.75',
    'crackle_asset_stages_probability_of{asset="blade",task="severity",label="severe"} 0.875',
  ]);
});

it('has them in the Modbus registers that the manual gives', () => {
  const { plant } = crackedBlade();
  plant.add('stages', stageRecord(0.625, { asset, task: 'site' }));
  plant.add('stages', stageRecord(0, { asset, task: 'type' }));
  const slots = newSlots();
  assignSlots(slots, plant);
  const block = (...names) => blockOf(readingsOf(subjectNamed(plant, names), 0), slots);
  expect([block(), block(asset)].map((registers) => registers.readFloatBE(2 * 24))).toEqual([44.5, 44.5]);
  const sensor = block(asset, '1');
  const labels = [27, 31, 35].map((at) => slots.label[sensor.readUInt16BE(2 * at)]);
  expect(labels).toEqual(['severe', 'severe', 'minor']);
  expect([38, 198, 8].map((at) => sensor.readFloatBE(2 * at))).toEqual([0.875, 0.625, 1]);
});

it('forgets a stage at the reset that ends it', () => {
  const { plant, read } = crackedBlade();
  const reset = (topic, fields) => plant.add(topic, commandRecord('reset', { asset, ...fields }));
  const labels = () => ['1', '2'].map((sensor) => read('Stages/severity/Label', asset, sensor)?.value);
  reset('events', {});
  reset('stages', { rule: 'drift' });
  expect(labels()).toEqual(['severe', 'minor']);
  reset('stages', { sensor: '1' });
  expect(labels()).toEqual([undefined, 'minor']);
});

it('takes up a checkpoint of 0.1.0, which has neither', () => {
  const { latest: _, ...saved } = crackedBlade().plant.assets.get(asset);
  for (const sensor of saved.sensors.values()) {
    delete sensor.latest;
    const rules = [conditionRecord({ active: false, status: 'learning' })];
    Object.assign(sensor, {
      state: stateRecord({ state: 1 }),
      chain: null,
      diagnoses: [],
      rules,
      rate: null,
    });
  }
  const { plant, read } = testPlant();
  plant.restore([upgradeAsset(saved)]);
  expect(['State', 'UnarmedRules', 'DamageIndex'].map((path) => read(path, asset).value)).toEqual([
    1,
    1,
    null,
  ]);
  plant.add('stages', stageRecord(0.875, { asset }));
  expect(read('Stages/severity/Label', asset).value).toBe('severe');
});

it('orders the overview by the index, after what needs a person now', async () => {
  const { plant, dashboard, raise } = await servePlant();
  for (const [asset, index] of Object.entries({ alarmed: 0, deaf: 1, fair: 5, worn: 120 })) {
    plant.add('states', stateRecord({ asset }));
    plant.add('damage', damageRecord(index, { asset }));
  }
  for (const view of plant.sensors) plant.setQuality(view, view.asset === 'deaf' ? 'silent' : 'good');
  raise({ asset: 'alarmed', priority: 'low' });
  expect(dashboard.overview({}).assets.map(({ asset }) => asset)).toEqual([
    'alarmed',
    'deaf',
    'worn',
    'fair',
  ]);
});
